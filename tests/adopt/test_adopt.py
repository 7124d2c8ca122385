"""`adopt` on recorded states, and on edits of them. The sandbox tests prove the imports themselves."""

import base64
import copy
import json
import re

import pytest

from eks_components.adopt.terraform import adopt
from eks_components.errors import InputError
from eks_components.spec import parse_spec
from eks_components.testing import plan_spec
from tests.adopt.support import ACCOUNT, SHARED, Edited, made, needs_shared
from tests.support.repository import examples


def addresses(resources):
    return {
        ".".join(filter(None, [r.get("module"), r["type"], r["name"]]))
        + (f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else "")
        for r in resources
        if r["mode"] == "managed"
        for instance in r["instances"]
    }


def assert_each_is_released_or_listed(resources, adoption):
    assert sorted([*adoption.adopted, *adoption.safe, *adoption.in_use]) == sorted(addresses(resources))
    for address, reason in (adoption.safe | adoption.in_use).items():
        assert f"  {address}: {reason}" in adoption.report


@pytest.mark.parametrize("shape", ["old", "new"])
def test_each_resource_is_released_or_listed_and_no_secret_is_copied(shape, tmp_path):
    state = Edited(shape, tmp_path)
    adoption = state.adopt()
    assert_each_is_released_or_listed(state.resources, adoption)
    user_data = state.values("aws_launch_template", "workers" if shape == "old" else "this")["user_data"]
    assert b"hunter2" in base64.b64decode(user_data)
    for secret in ("hunter2", user_data[:40]):
        assert secret not in adoption.text + adoption.report


@needs_shared
def test_a_state_of_terraform_aws_eks_21_plans_with_its_names_and_descriptions():
    path = SHARED / "inputs/terraform-aws-eks-v21.tfstate"
    adoption = adopt(path)
    assert_each_is_released_or_listed(json.loads(path.read_text())["resources"], adoption)
    plan = plan_spec(parse_spec(adoption.text), region="us-east-1")
    assert [r for r in plan.resources if r.type.startswith("aws:") and not r.import_id] == []
    assert (adoption.in_use, adoption.code) == ({}, ["module.eks"])
    assert plan.one("ec2.SecurityGroup", "*-nodes").inputs["description"] == "EKS node shared security group"
    assert plan.one("kms.Key").inputs["description"] == "demo cluster encryption key"
    assert plan.one("eks.NodeGroup", "*-batch").inputs["nodeGroupNamePrefix"] == "batch-"


@needs_shared
def test_of_a_rich_state_nothing_in_aws_is_left_and_nothing_is_added():
    path = SHARED / "inputs/terraform/v21-rich.tfstate"
    adoption = adopt(path)
    assert_each_is_released_or_listed(json.loads(path.read_text())["resources"], adoption)
    assert (len(adoption.adopted), adoption.in_use, made(adoption.spec)) == (89, {}, [])
    assert adoption.code == ["aws_iam_role.ebs", "aws_iam_role.efs", "module.eks", "module.karpenter"]
    assert adoption.spec["node_groups"]["system"]["max_pods"] == 110
    assert "(true -> false)" not in adoption.report


def test_module_addresses_and_the_order_of_resources_do_not_matter(new):
    expected = new.adopt().spec
    new.resources.reverse()
    for number, resource in enumerate(new.resources):
        resource["module"] = ".".join(filter(None, [f"module.wrapper{number}", resource.get("module")]))
    ids = [
        sorted(entry if isinstance(entry, str) else entry["id"] for entry in spec["imports"].values())
        for spec in (expected, new.adopt().spec)
    ]
    assert ids[0] == ids[1]


def test_of_several_clusters_one_must_be_chosen_and_the_other_is_left_whole(new, old):
    alone = old.adopt()
    for resource in new.resources:
        resource["module"] = ".".join(filter(None, ["module.other", resource.get("module")]))
    old.resources += new.resources
    with pytest.raises(InputError, match=r"(?s)has 2 clusters. Which one\?.*--cluster.*legacy.*modern"):
        old.adopt()
    with pytest.raises(InputError, match="has no cluster 'shop'"):
        old.adopt("shop")
    chosen = old.adopt("legacy")
    assert (chosen.spec, chosen.removed) == (alone.spec, alone.removed)
    assert all(address.startswith("module.other") for address in old.adopt("modern").code)


def test_a_cluster_of_the_same_name_in_another_region_is_not_mixed_in(new):
    alone = new.adopt().spec
    text = json.dumps(new.resources).replace("eu-west-1", "us-west-2").replace("role/modern-", "role/west-")
    twins = json.loads(re.sub(r"\b(sg|lt)-0", r"\1-f", text))
    regional = [r for r in twins if r["type"].startswith(("aws_eks", "aws_autoscaling", "aws_cloudwatch"))]
    new.resources = [r | {"module": "module.west"} for r in regional] + new.resources
    assert new.adopt("arn:aws:eks:eu-west-1:123456789012:cluster/modern").spec == alone


def test_what_is_marked_as_sensitive_or_looks_secret_stays_in_aws(new):
    new.values("aws_eks_addon", "coredns")["configuration_values"] = '{"env": {"API_KEY": "hunter2"}}'
    new.values("aws_eks_node_group")["labels"] = {"licence": "hunter2"}
    new.mark("aws_eks_node_group", "this", "labels")
    new.values("aws_kms_key")["tags_all"] = new.values("aws_kms_key")["tags"] = {"owner": "hunter2"}
    new.mark("aws_kms_key", "this", "tags")
    adoption = new.adopt()
    assert "hunter2" not in adoption.text + adoption.report
    kept = adoption.spec["keep"]
    assert (kept["eks.NodeGroup/general"], kept["kms.Key"]) == (["labels"], ["tags"])
    assert kept["eks.Addon/coredns"] == ["configuration_values"]


@pytest.mark.parametrize("addons", [True, False])
@pytest.mark.parametrize("creator", [True, False, None])
def test_only_the_two_create_only_flags_are_never_compared(old, creator, addons):
    old.drop("aws_autoscaling_group", "aws_eks_node_group")
    cluster = old.values("aws_eks_cluster")
    cluster["bootstrap_self_managed_addons"] = addons
    flag = {"authentication_mode": "CONFIG_MAP", "bootstrap_cluster_creator_admin_permissions": creator}
    cluster["access_config"] = [] if creator is None else [flag]
    planned = plan_spec(old.adopt().spec).one("aws.eks.Cluster")
    assert planned.inputs["bootstrapSelfManagedAddons"] is addons
    assert {path for path in planned.ignore_changes if path != "forceUpdateVersion"} == {
        "accessConfig.bootstrapClusterCreatorAdminPermissions",
        "bootstrapSelfManagedAddons",
    }


def test_a_state_from_an_old_provider_lacks_attributes_and_rule_ids(old):
    known = ("arn", "id", "name", "role_arn", "version", "vpc_config", "endpoint", "tags")
    cluster = old.values("aws_eks_cluster")
    for key in cluster.keys() - known:
        del cluster[key]
    del old.values("aws_security_group_rule", "workers_self")["security_group_rule_id"]
    group = old.values("aws_autoscaling_group")
    group["tags"] = [tag | {"propagate_at_launch": "true"} for tag in group.pop("tag")]
    adoption = old.adopt()
    assert adoption.spec["auth_mode"] == "CONFIG_MAP"
    assert adoption.spec["node_groups"]["workers-0"]["tags"] == {"Name": "legacy-0"}
    own = old.values("aws_security_group", "workers")["id"]
    rule = adoption.spec["imports"]["vpc.SecurityGroupIngressRule/nodes-workers_self"]
    assert rule == f"{own}_ingress_-1_0_0_{own}"


def test_roles_and_keys_that_the_state_does_not_hold_are_named_by_arn(new):
    arn = new.values("aws_eks_node_group")["node_role_arn"]
    new.drop("aws_iam_role", "aws_kms_key")
    spec = new.adopt().spec
    assert spec["node_groups"]["general"]["role_arn"] == arn
    assert spec["encryption"] == {"key_arn": new.values("aws_kms_alias")["target_key_arn"]}
    assert not [address for address in spec["imports"] if address.startswith(("iam.Role", "kms."))]


def test_a_template_that_two_groups_use_is_named_by_its_id(new):
    block = new.block("aws_eks_node_group")
    twin = copy.deepcopy(block) | {"module": 'module.group["twin"]'}
    twin["instances"][0]["attributes"] |= {"node_group_name": "twin", "node_group_name_prefix": ""}
    new.resources.append(twin)
    adoption = new.adopt()
    groups, template = adoption.spec["node_groups"], new.values("aws_launch_template", "this")
    by_id = {"id": template["id"], "version": 1}
    assert groups["general"]["launch_template"] == groups["twin"]["launch_template"] == by_id
    assert groups["general"]["role"] == groups["twin"]["role"]
    assert "several groups use it" in adoption.report


def test_a_group_behind_its_template_stays_on_its_version(new):
    new.values("aws_launch_template", "this")["latest_version"] = 4
    kept = new.adopt().spec["keep"]
    assert "launch_template" in kept["eks.NodeGroup/general"]
    assert "update_default_version" in kept["ec2.LaunchTemplate/general"]


def test_an_auto_scaling_group_of_something_else_is_left_behind(old):
    other = old.values("aws_autoscaling_group", index=2)
    other |= {"tag": [], "launch_configuration": "bastion"}
    adoption = old.adopt()
    assert list(adoption.spec["node_groups"]) == ["plain", "workers-0", "workers-1"]
    assert "aws_autoscaling_group.workers[2]" in adoption.in_use


def test_rows_of_aws_auth_give_nobody_new_access(old):
    old.values("kubernetes_config_map_v1")["data"]["mapRoles"] += f"""
- {{rolearn: {ACCOUNT}:role/team/dormant, groups: [system:masters]}}
- rolearn: {ACCOUNT}:role/karpenter
  username: system:node:{{{{EC2PrivateDNSName}}}}
  groups: [system:bootstrappers, system:nodes]
"""
    auth = old.adopt().spec["aws_auth"]
    assert [row["username"] for row in auth["roles"]] == ["ops"]
    assert auth["node_roles"] == [{"arn": f"{ACCOUNT}:role/karpenter"}]
    assert auth["accounts"] == ["000000000000"]


def test_auto_mode_hybrid_networks_and_oidc_login_are_kept(new):
    role = new.values("aws_iam_role", index=1)
    new.drop("aws_autoscaling_group")
    new.values("aws_eks_access_entry", "edge")["type"] = "EC2"
    on = [{"enabled": True}]
    cluster = new.values("aws_eks_cluster")
    cluster["compute_config"] = [{"enabled": True, "node_pools": ["system"], "node_role_arn": role["arn"]}]
    cluster["storage_config"] = [{"block_storage": on}]
    cluster["kubernetes_network_config"][0]["elastic_load_balancing"] = on
    cluster["remote_network_config"] = [{"remote_node_networks": [{"cidrs": ["10.80.0.0/24"]}]}]
    oidc = {
        "identity_provider_config_name": "sso",
        "issuer_url": "https://sso.example.com",
        "client_id": "eks",
    }
    login = {"cluster_name": "modern", "oidc": [oidc], "tags": {"env": "lab"}}
    new.add("aws_eks_identity_provider_config", "sso", login)
    plan = plan_spec(new.adopt().spec)
    inputs = plan.one("aws.eks.Cluster").inputs
    assert inputs["computeConfig"]["nodePools"] == ["system"]
    assert inputs["remoteNetworkConfig"] == {"remoteNodeNetworks": {"cidrs": ["10.80.0.0/24"]}}
    assert plan.one("iam.Role", "*-auto-mode").import_id == role["name"]
    assert plan.one("eks.IdentityProviderConfig").import_id == "modern:sso"


def test_an_object_that_an_interrupted_apply_left_is_listed_and_not_adopted(new):
    instances = new.block("aws_eks_node_group")["instances"]
    instances.append(copy.deepcopy(instances[0]) | {"deposed": "00000001"})
    adoption = new.adopt()
    assert list(adoption.spec["node_groups"]) == ["general", "edge"]
    assert re.search(r"interrupted apply.*\n.*aws_eks_node_group", adoption.report)


def test_a_value_that_no_spec_may_have_is_pinned_and_does_not_stop_the_adoption(new):
    labels = {"node-role.kubernetes.io/worker": "true"}
    new.values("aws_eks_node_group")["labels"] = labels
    adoption = new.adopt()
    assert plan_spec(adoption.spec).one("eks.NodeGroup").inputs["labels"] == labels
    assert "node_groups.general.labels is pinned" in adoption.report


def test_what_others_use_too_is_named_and_left_to_terraform(new):
    cluster, key = new.values("aws_eks_cluster"), new.values("aws_kms_key")["arn"]
    twin = {"name": "twin", "arn": cluster["arn"] + "2", "role_arn": cluster["role_arn"]}
    new.add("aws_eks_cluster", "other", twin | {"vpc_config": cluster["vpc_config"]})
    new.add("aws_db_instance", "other", {"kms_key_id": key})
    new.add("aws_instance", "other", {"iam_instance_profile": new.values("aws_iam_instance_profile")["name"]})
    adoption = new.adopt("modern")
    spec, edge = adoption.spec, adoption.spec["node_groups"]["edge"]
    assert (spec["role_arn"], spec["encryption"]) == (cluster["role_arn"], {"key_arn": key})
    assert spec["security_group_ids"] == cluster["vpc_config"][0]["security_group_ids"]
    assert {"role_arn", "instance_profile_arn"} <= edge.keys()
    assert "aws_kms_key.this: something else uses it too" in adoption.report


@pytest.mark.parametrize("beside_eks_group", [False, True])
def test_an_untagged_group_becomes_the_nodes_own_unless_they_carry_a_tagged_one(new, beside_eks_group):
    new.drop("aws_autoscaling_group")
    group = new.values("aws_security_group", index=1)
    group["tags"] = group["tags_all"] = {}
    if beside_eks_group:
        primary = new.values("aws_eks_cluster")["vpc_config"][0]["cluster_security_group_id"]
        new.values("aws_launch_template", "this")["vpc_security_group_ids"].append(primary)
    spec = new.adopt().spec
    assert ("node_security_group" in spec) is not beside_eks_group
    assert "vpc_security_group_ids" not in spec["keep"]["ec2.LaunchTemplate/general"]


def test_only_the_username_that_eks_would_choose_is_left_out(new):
    def usernames():
        return {entry.username for entry in parse_spec(new.adopt().text).access_entries.values()}

    assert usernames() == {None}
    entries = (each["attributes"] for each in new.block("aws_eks_access_entry")["instances"])
    next(entry for entry in entries if entry["type"] == "STANDARD")["user_name"] = own = (
        "arn:team:{{SessionName}}"
    )
    assert own in usernames()


def test_the_specs_of_the_manual_plan():
    specs = examples("docs/migrating.md", "yaml")
    imported = [[r.type for r in plan_spec(parse_spec(text)).resources if r.import_id] for text in specs]
    assert imported == [["aws:eks/cluster:Cluster"], ["aws:cloudwatch/logGroup:LogGroup"]]
