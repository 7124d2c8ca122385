"""The spec's plan against the state: what the cluster has is carried or reported, and nothing is new."""

import json
import tomllib

import pytest

from eks_components import SpecError
from eks_components.adopt.terraform.findings import Fate
from eks_components.errors import InputError
from eks_components.render.scaling import DESIRED_SIZE_TAG, GROUP_TAG
from eks_components.testing import plan_spec
from tests.adopt.support import made
from tests.components.support import rows, user_data

NODE_CONFIG = """\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  instance: {localStorage: {strategy: RAID0}}
  kubelet:
    config: {maxPods: 20, shutdownGracePeriod: 30s, staticPodURLHeader: {Authorization: [hunter2]}}
    flags: ["--v=2", "--token=hunter2"]
"""
TOML = """\
[settings.kubernetes]
cluster-name = "modern"
max-pods = 20
bootstrap-token = "hunter2"
node-labels = {pool = "edge"}
node-taints = {edge = ["true:NoSchedule"]}
[settings.kernel]
lockdown = "integrity"
[settings.host-containers.admin]
enabled = true
user-data = "hunter2"
"""


def section(report, heading):
    return report.partition(heading)[2].partition("\n\n")[0]


def planned_user_data(spec, key):
    return user_data(plan_spec(spec).one("ec2.LaunchTemplate", f"*-{key}"))


@pytest.mark.parametrize(("template", "key"), [("this", "general"), ("edge", "edge")])
def test_a_node_config_becomes_settings_and_the_rest_of_it_is_named(new, template, key):
    new.set_user_data(template, NODE_CONFIG)
    found = new.adopt()
    rendered = planned_user_data(found.spec, key)
    assert all(part in rendered for part in ("maxPods: 20", 'shutdownGracePeriod: "30s"', "--v=2"))
    assert f"{key}: instance, kubelet.config.staticPodURLHeader, --token" in found.report
    assert "hunter2" not in found.text + found.report


def test_bottlerockets_settings_become_settings_and_the_rest_is_named(new):
    new.set_user_data("edge", TOML)
    found = new.adopt()
    settings = tomllib.loads(planned_user_data(found.spec, "edge"))["settings"]
    kubernetes = [settings["kubernetes"][key] for key in ("max-pods", "node-labels", "node-taints")]
    assert kubernetes == [20, {"pool": "edge"}, {"edge": ["true:NoSchedule"]}]
    assert (settings["kernel"], settings["host-containers"]) == (
        {"lockdown": "integrity"},
        {"admin": {"enabled": True}},
    )
    assert "settings.kubernetes.bootstrap-token, settings.host-containers.admin" in found.report
    assert "hunter2" not in found.text + found.report


def test_a_pod_limit_that_no_spec_may_have_is_kept_and_reported(new):
    new.set_user_data("this", NODE_CONFIG.replace("maxPods: 20", "maxPods: 900"))
    found = new.adopt()
    assert "user_data" in found.spec["keep"]["ec2.LaunchTemplate/general"]
    assert "node_groups.general.max_pods is pinned, and no setting: 900" in found.report


def test_a_tag_that_only_some_instances_have_goes_on_propagating(new):
    new.values("aws_launch_template", "this")["tag_specifications"] = []
    live = new.values("aws_autoscaling_group")["tag"]
    live.append({"key": "quiet", "value": "yes", "propagate_at_launch": False})
    spec = new.adopt().spec
    assert "env" in spec["resource_tags"]
    planned = {
        t["key"]: t["propagateAtLaunch"] for t in plan_spec(spec).one("autoscaling.Group").inputs["tags"]
    }
    assert {tag["key"]: tag["propagate_at_launch"] for tag in live}.items() <= planned.items()


@pytest.mark.parametrize(
    ("type_", "name", "edit", "fate", "line"),
    [
        (
            "aws_autoscaling_group",
            "edge",
            {"force_delete": True},
            Fate.CHANGED,
            "force_delete (true -> unset)",
        ),
        ("aws_autoscaling_group", "edge", {"health_check_type": "ELB"}, Fate.LEFT, "health_check_type"),
        (
            "aws_autoscaling_group",
            "edge",
            {"max_instance_lifetime": 86400},
            Fate.OVERRIDDEN,
            "max_instance_l",
        ),
        (
            "aws_launch_template",
            "edge",
            {"ebs_optimized": "true"},
            Fate.KEPT,
            "ebs_optimized (true -> unset)",
        ),
        ("aws_eks_addon", "coredns", {"timeouts": {"create": "1h"}}, Fate.LEFT, "timeouts"),
        (
            "aws_eks_cluster",
            "this",
            {"of_a_later_provider": [{"on": True}]},
            Fate.LEFT,
            "of_a_later_provider",
        ),
    ],
)
def test_each_difference_is_reported_with_what_becomes_of_it(new, type_, name, edit, fate, line):
    new.values(type_, name).update(edit)
    assert line in section(new.adopt().report, fate.value)


def test_nothing_is_made_but_the_aws_auth_that_terraform_had(new, old):
    assert made(new.adopt().spec) == []
    spec = old.adopt().spec
    assert {resource.type.partition(":")[0] for resource in made(spec)} == {"kubernetes"}
    del spec["omit"]
    assert "aws:ec2/launchTemplate:LaunchTemplate" in {resource.type for resource in made(spec)}


def test_a_group_with_no_template_is_sent_none_and_cannot_take_a_setting_of_one(old):
    spec = old.adopt().spec
    before = plan_spec(spec)
    assert "launchTemplate" not in before.one("eks.NodeGroup").inputs
    spec["node_groups"]["plain"]["detailed_monitoring"] = True
    with pytest.raises(InputError, match="delete the argument from `keep`"):
        plan_spec(spec, previous=before)
    del spec["keep"]["eks.NodeGroup/plain"]
    with pytest.raises(SpecError, match=r"the group needs ec2\.LaunchTemplate/plain"):
        plan_spec(spec)


def test_a_resource_gains_no_tag_that_the_rest_of_the_cluster_has(new):
    new.values("aws_kms_key")["tags"] = new.values("aws_kms_key")["tags_all"] = {}
    assert "tags" not in plan_spec(new.adopt().spec).one("kms.Key").inputs


def test_a_group_gains_no_tag_but_the_librarys_marks(new):
    scaling, template = new.values("aws_autoscaling_group"), new.values("aws_launch_template", "this")
    scaling["tag"] = [tag for tag in scaling["tag"] if tag["key"] not in ("env", "Name")]
    template["tag_specifications"] = [{"resource_type": "instance", "tags": {"backup": "daily"}}]
    found = new.adopt()
    assert section(found.report, Fate.CHANGED.value).count("tags") == 1  # The line of the marks.
    plan = plan_spec(found.spec)
    managed = plan.one("eks.NodeGroup").inputs["tags"].keys() - new.values("aws_eks_node_group")["tags_all"]
    own = {tag["key"] for tag in plan.one("autoscaling.Group").inputs["tags"]}
    assert managed == own - {tag["key"] for tag in scaling["tag"]} == {DESIRED_SIZE_TAG, GROUP_TAG}


@pytest.mark.parametrize("has_aws_auth", [True, False])
def test_nodes_that_only_aws_auth_admits_get_no_entry_and_keep_their_row(new, has_aws_auth):
    new.values("aws_eks_cluster")["access_config"][0]["authentication_mode"] = "API_AND_CONFIG_MAP"
    arn = new.values("aws_eks_access_entry", "edge")["principal_arn"]
    new.resources.remove(new.block("aws_eks_access_entry", "edge"))
    if has_aws_auth:
        row = {"rolearn": arn, "username": "system:node:{{EC2PrivateDNSName}}", "groups": ["system:nodes"]}
        metadata = [{"name": "aws-auth", "namespace": "kube-system"}]
        data = {"mapRoles": json.dumps([row])}
        new.add("kubernetes_config_map_v1_data", "auth", {"metadata": metadata, "data": data})
    spec = new.adopt().spec
    assert [resource.name for resource in made(spec) if resource.type.startswith("aws:")] == []
    if has_aws_auth:
        (written,) = rows(plan_spec(spec))
        assert written["rolearn"] == arn
    else:  # Whoever keeps the row knows the role by its name.
        assert spec["node_groups"]["edge"]["role"]["name"] == arn.rpartition("/")[2]


def test_an_aws_auth_that_terraform_never_wrote_is_left_alone(old):
    old.drop("kubernetes_config_map_v1")
    old.values("aws_eks_cluster")["vpc_config"][0] |= {
        "endpoint_public_access": False,
        "endpoint_private_access": True,
    }
    found = old.adopt()
    plan = plan_spec(found.spec)
    assert (found.spec["aws_auth"], made(found.spec)) == (False, [])
    assert plan.one("AccessWait").inputs["needs_route"] is False
    assert "reaches the endpoint" not in found.report


def test_nodes_with_entries_get_no_row_in_an_aws_auth_that_terraform_wrote(new):
    new.values("aws_eks_cluster")["access_config"][0]["authentication_mode"] = "API_AND_CONFIG_MAP"
    rows = "- {rolearn: 'arn:aws:iam::123456789012:role/ops', username: ops}"
    metadata = [{"name": "aws-auth", "namespace": "kube-system"}]
    new.add("kubernetes_config_map_v1_data", "auth", {"metadata": metadata, "data": {"mapRoles": rows}})
    written = plan_spec(new.adopt().spec).one("ConfigMap", "cluster-aws-auth").inputs["data"]["mapRoles"]
    assert (written.count("rolearn"), "role/ops" in written) == (1, True)


def test_each_source_of_a_rule_is_imported_by_what_it_allows(old):
    rule, found = old.values("aws_security_group_rule", "workers_offices"), old.adopt()
    ports = f"{rule['security_group_id']}_ingress_tcp_{rule['from_port']}_{rule['to_port']}"
    assert {f"{ports}_{cidr}" for cidr in rule["cidr_blocks"]} <= set(
        map(str, found.spec["imports"].values())
    )
    assert "aws_security_group_rule.workers_offices" in found.adopted


def test_a_groups_own_security_group_and_placement_group_are_adopted(new):
    group = new.add(
        "aws_security_group", "own", {"id": "sg-0123456789abcdef0", "name": "own", "description": "Own"}
    )
    rule = {"security_group_id": group["id"], "security_group_rule_id": "sgr-1", "ip_protocol": "-1"}
    new.add(
        "aws_vpc_security_group_ingress_rule", "all", rule | {"referenced_security_group_id": group["id"]}
    )
    new.add("aws_placement_group", "own", {"id": "own", "name": "own", "strategy": "spread"})
    template = new.values("aws_launch_template", "edge")
    template["vpc_security_group_ids"].append(group["id"])
    template["placement"] = [{"group_name": "own"}]
    found = new.adopt()
    edge = found.spec["node_groups"]["edge"]
    assert edge["security_group_rules"] == {"all": {"protocol": "all", "security_group": "self"}}
    assert edge["placement"] == {"strategy": "spread"}
    assert not {"placement", "vpc_security_group_ids"} & set(found.spec["keep"]["ec2.LaunchTemplate/edge"])
    assert (list(found.in_use), made(found.spec)) == (["aws_ssm_parameter.unrelated"], [])


def test_a_rule_that_lets_the_nodes_into_a_database_does_not_keep_their_group_behind(new):
    nodes = new.values("aws_launch_template", "this")["vpc_security_group_ids"][0]
    rule = {"security_group_id": "sg-0123456789abcdef0", "source_security_group_id": nodes}
    new.add("aws_security_group_rule", "db", rule)
    found = new.adopt()
    assert found.spec["imports"]["ec2.SecurityGroup/nodes"] == nodes
    assert found.in_use["aws_security_group_rule.db"].startswith("it names aws_security_group.this")
