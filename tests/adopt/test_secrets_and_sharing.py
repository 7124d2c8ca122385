"""`adopt` copies no secret, claims nothing that others use, and changes no template."""

import base64
import json

import pytest

from eks_components.testing import plan_spec

TOKEN = "x7Kq2mZp9Lw4Rt8Vb3Nc6Hd1"


def assert_uncopied(adoption, address, argument, secret="hunter2"):
    assert secret not in adoption.text + adoption.report
    assert argument in adoption.spec["keep"][address]
    assert "may hold a secret" in adoption.report


def policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


@pytest.mark.parametrize(
    "values",
    [
        {"exporter": {"headers": {"Authorization": "Bearer hunter2"}}},
        {"replicaCount": 2, "innocent": "hunter2"},
        {"env": {"PIN": 920417731}},
        {"nodeSelector": {"password": "hunter2"}},
        {"exporter": {"auth": {"mode": "hunter2"}}},
        {"args": ["--login", "hunter2"]},
        {"corefile": "forward . tls://hunter2"},
    ],
)
def test_add_on_values_are_copied_only_where_all_are_known_to_be_harmless(new, values):
    new.values("aws_eks_addon", "coredns")["configuration_values"] = json.dumps(values)
    adoption = new.adopt()
    assert "values" not in adoption.spec["addons"]["coredns"]
    assert_uncopied(adoption, "eks.Addon/coredns", "configuration_values")


def test_sizes_switches_and_scheduling_are_copied(new):
    values = {
        "replicaCount": 3,
        "resources": {"limits": {"memory": "170Mi"}},
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
        "autoScaling": {"enabled": False},
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone"}],
    }
    new.values("aws_eks_addon", "coredns")["configuration_values"] = json.dumps(values)
    assert new.adopt().spec["addons"]["coredns"]["values"] == values


@pytest.mark.parametrize(
    ("key", "value", "secret"),
    [
        ("db_password", "hunter2", "hunter2"),
        ("DatadogApiKey", "hunter2", "hunter2"),
        ("header", "Bearer hunter2", "hunter2"),
        ("repository", "https://ci:hunter2@example.com/a", "hunter2"),
        ("note", TOKEN, TOKEN),
    ],
)
def test_a_tag_that_may_be_secret_is_copied_from_no_resource(new, key, value, secret):
    expected = new.adopt().spec["imports"].keys()
    for resource in new.resources:
        for values in (instance["attributes"] for instance in resource["instances"]):
            specifications = [block["tags"] for block in values.get("tag_specifications", [])]
            for tags in filter(None, [values.get("tags"), values.get("tags_all"), *specifications]):
                tags[key] = value
    new.values("aws_autoscaling_group")["tag"].append(
        {"key": key, "value": value, "propagate_at_launch": True}
    )
    adoption = new.adopt()
    assert adoption.spec["imports"].keys() == expected
    for address in ("eks.Cluster", "autoscaling.Group/edge", "iam.Role", "ec2.LaunchTemplate/general"):
        assert_uncopied(adoption, address, "tags", secret)
    assert "tag_specifications" in adoption.spec["keep"]["ec2.LaunchTemplate/general"]


def test_a_policy_with_a_shared_secret_and_a_description_with_one_are_not_copied(new):
    role = new.values("aws_iam_role")
    condition = {"StringEquals": {"sts:ExternalId": "hunter2"}}
    role["assume_role_policy"] = policy(Action="sts:AssumeRole", Principal={"AWS": "*"}, Condition=condition)
    documents = {
        "secret": policy(Action="s3:*", Resource="*", Condition={"StringLike": {"aws:Referer": "hunter2"}}),
        "plain": policy(Action="s3:*", Resource="*", Condition={"StringLike": {"aws:ResourceTag/team": "a"}}),
    }
    for name, document in documents.items():
        new.add("aws_iam_role_policy", name, {"role": role["name"], "name": name, "policy": document})
    new.values("aws_kms_key")["description"] = "recovery password: hunter2"
    adoption = new.adopt()
    assert_uncopied(adoption, "iam.Role", "assume_role_policy")
    assert_uncopied(adoption, "kms.Key", "description")
    assert list(adoption.spec["role"]["inline_policies"]) == ["plain"]
    assert "aws_iam_role_policy.secret: its document may hold a secret" in adoption.report


@pytest.mark.parametrize(("label", "marked"), [("token=hunter2", False), ("licence=hunter2", True)])
def test_labels_in_user_data_are_not_copied_if_they_may_be_secret(new, label, marked):
    template = new.values("aws_launch_template", "edge")
    text = base64.b64decode(template["user_data"]) + f"\n# --node-labels={label}\n".encode()
    template["user_data"] = base64.b64encode(text).decode()
    if marked:
        new.mark("aws_launch_template", "edge", "user_data")
    assert_uncopied(new.adopt(), "ec2.LaunchTemplate/edge", "user_data")


def test_a_fault_in_aws_auth_is_reported_without_its_text(old):
    old.values("kubernetes_config_map_v1")["data"]["mapUsers"] = "hunter2"
    report = old.adopt().report
    assert ("mapUsers" in report, "hunter2" in report) == (True, False)


def users_of_the_key(key, alias):
    grant = policy(Action="kms:Decrypt", Resource=key["arn"])
    return {
        "aws_cloudwatch_log_group": {"name": "/app", "kms_key_id": key["arn"]},
        "aws_launch_template": {"block_device_mappings": [{"ebs": [{"kms_key_id": key["arn"]}]}]},
        "aws_sqs_queue": {"kms_master_key_id": key["id"]},
        "aws_sns_topic": {"kms_master_key_id": alias["name"]},
        "aws_kms_grant": {"key_id": key["id"]},
        "aws_iam_role_policy": {"role": "app", "policy": grant},
        "helm_release": {"values": [f"key: '{key['arn']}'"]},
    }


@pytest.mark.parametrize("type_", users_of_the_key({"arn": "", "id": ""}, {"name": ""}))
def test_a_key_that_anything_else_uses_is_left_to_terraform(new, type_):
    key, before = new.values("aws_kms_key"), new.adopt().spec["imports"].keys()
    new.add(type_, "other", users_of_the_key(key, new.values("aws_kms_alias"))[type_])
    adoption = new.adopt()
    assert adoption.spec["encryption"] == {"key_arn": key["arn"]}
    assert before - adoption.spec["imports"].keys() == {"kms.Key", "kms.Alias/eks/modern"}
    assert "aws_kms_key.this: something else uses it too" in adoption.report


def test_a_role_group_template_or_log_group_that_anything_else_uses_is_left_to_terraform(new):
    def lost(type_, values):
        before = new.adopt().spec["imports"].keys()
        new.add(type_, "other", values)
        return {place for place in before - new.adopt().spec["imports"].keys() if "Attachment" not in place}

    role, logs = (
        new.values("aws_eks_pod_identity_association")["role_arn"],
        new.values("aws_cloudwatch_log_group"),
    )
    assert lost("aws_s3_bucket_policy", {"policy": policy(Principal={"AWS": role})}) == set()
    assert lost("aws_lambda_function", {"role": role}) == {"iam.Role/reports"}
    assert lost("aws_flow_log", {"log_destination": f"{logs['arn']}:*"}) == {"cloudwatch.LogGroup"}
    nodes = new.values("aws_launch_template", "this")["vpc_security_group_ids"]
    assert "ec2.SecurityGroup/nodes" in lost("aws_db_instance", {"vpc_security_group_ids": nodes})
    by_name = [{"name": new.values("aws_launch_template", "edge")["name"]}]
    assert lost("aws_instance", {"launch_template": by_name}) == {
        "ec2.LaunchTemplate/edge",
        "iam.InstanceProfile/edge",
        "iam.Role/edge-self-node",
        "eks.AccessEntry/edge-self-node",  # It is imported under the role's ARN instead.
    }


@pytest.mark.parametrize(
    ("argument", "block"),
    [
        ("monitoring", {"enabled": False}),
        ("hibernation_options", {"configured": False}),
        ("private_dns_name_options", {"enable_resource_name_dns_a_record": False, "hostname_type": ""}),
        ("placement", {"group_name": "", "partition_number": 0}),
    ],
)
def test_a_block_in_which_all_is_off_keeps_its_template_at_its_version(new, argument, block):
    assert argument not in new.adopt().spec["keep"]["ec2.LaunchTemplate/edge"]
    new.values("aws_launch_template", "edge")[argument] = [block]
    template = plan_spec(new.adopt().spec).one("ec2.LaunchTemplate", "*-edge")
    assert argument.replace("_", "") in [path.lower() for path in template.ignore_changes]
