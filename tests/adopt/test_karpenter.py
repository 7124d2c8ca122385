"""Karpenter's AWS side in a Terraform state."""

import pytest

from tests.adopt.support import ACCOUNT, Edited, document, made


@pytest.fixture
def state(tmp_path):
    return Edited("karpenter", tmp_path)


def role(state, key):
    return next(i for i in state.block("aws_iam_role")["instances"] if i["index_key"] == key)["attributes"]


def test_it_becomes_the_setting_and_keeps_the_name_that_the_chart_knows_its_queue_by(state):
    found = state.adopt()
    karpenter, imports = found.spec["karpenter"], found.spec["imports"]
    assert (karpenter["namespace"], karpenter["role"]["name_prefix"]) == ("scaling", "elastic-launched-")
    assert karpenter["controller_role"]["name_prefix"] == "elastic-controller-"
    assert not {"workload_identities", "access_entries"} & found.spec.keys()
    assert found.spec["overrides"]["sqs.Queue/karpenter"] == {
        "name": "Karpenter-elastic",
        "name_prefix": None,
    }
    assert {"eks.AccessEntry/karpenter-nodes", "cloudwatch.EventTarget/karpenter-spot"} <= imports.keys()
    assert (found.in_use, made(found.spec)) == ({}, [])


@pytest.mark.parametrize("index", [0, 2], ids=["subnet", "security group"])
def test_a_discovery_tag_of_another_value_is_never_overwritten(state, index):
    state.values("aws_ec2_tag", index=index)["value"] = "another"
    found = state.adopt()
    assert "karpenter" in found.spec
    assert (len(found.in_use), made(found.spec)) == (1, [])
    assert sum(address.startswith("ec2.Tag/") for address in found.spec["imports"]) == 2


def test_with_no_queue_and_no_tags_it_gets_none(state):
    state.drop("aws_ec2_tag", "aws_sqs_queue", "aws_sqs_queue_policy")
    state.drop("aws_cloudwatch_event_rule", "aws_cloudwatch_event_target")
    found = state.adopt()
    assert "sqs.Queue/karpenter" in found.spec["omit"]
    assert made(found.spec) == []


def test_as_in_release_19_it_has_irsa_an_instance_profile_and_the_role_of_a_group(state):
    state.drop("aws_eks_pod_identity_association", "aws_eks_addon", "aws_eks_access_entry")
    trust, system = state.irsa("karpenter:karpenter"), role(state, "system")
    provider = trust["Principal"]["Federated"]
    url = provider.partition("/")[2]
    state.add("aws_iam_openid_connect_provider", "this", {"id": provider, "arn": provider, "url": url})
    role(state, "controller")["assume_role_policy"] = document(trust)
    policy = state.values("aws_iam_policy")
    policy["policy"] = policy["policy"].replace(role(state, "launched")["arn"], system["arn"])
    policy["policy"] = policy["policy"].replace("karpenter.sh/nodepool", "karpenter.sh/discovery")
    profile = {"id": "nodes", "name": "nodes", "arn": f"{ACCOUNT}:instance-profile/nodes"}
    state.add("aws_iam_instance_profile", "nodes", profile | {"role": system["name"]})
    found = state.adopt()
    karpenter, (group,) = found.spec["karpenter"], found.spec["node_groups"].values()
    assert (karpenter["mode"], karpenter["namespace"], karpenter["instance_profile"]) == (
        "irsa",
        "karpenter",
        True,
    )
    assert karpenter["role"] == group["role"]
    assert found.spec["imports"]["iam.InstanceProfile/karpenter"] == "nodes"
    assert made(found.spec) == []


def test_what_others_use_too_stays_with_terraform(state):
    launched = role(state, "launched")
    state.add("aws_iam_instance_profile", "nodes", {"id": "nodes", "name": "nodes", "role": launched["name"]})
    state.add("aws_instance", "bastion", {"iam_instance_profile": "nodes"})
    target = state.values("aws_cloudwatch_event_target")
    state.add(
        "aws_cloudwatch_event_target", "pager", target | {"target_id": "pager", "arn": "arn:aws:sns:x:1:y"}
    )
    found = state.adopt()
    assert found.spec["karpenter"]["role_arn"] == launched["arn"]
    assert "such as aws_instance.bastion" in found.in_use["aws_iam_instance_profile.nodes"]
    assert "cloudwatch.EventRule/karpenter-spot" in found.spec["omit"]
    attachments = [why for address, why in found.in_use.items() if '"launched/' in address]
    assert attachments == ['it is part of aws_iam_role.this["launched"]'] * 3


def test_its_chart_and_classes_name_its_roles_and_do_not_keep_them_from_being_adopted(state):
    before = state.adopt().spec
    values = [f"role: {role(state, key)['arn']}" for key in ("controller", "launched")]
    state.add("helm_release", "karpenter", {"id": "karpenter", "values": values})
    found = state.adopt()
    assert found.spec == before
    assert "It keeps running" in found.in_use["helm_release.karpenter"]
