"""Karpenter's AWS side in a Terraform state."""

import pytest

from eks_components.adopt.terraform import adopt
from tests.adopt.support import SHARED, Edited, needs_shared, released


@pytest.fixture
def state(tmp_path):
    return Edited("karpenter", tmp_path)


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
    assert 'aws_ec2_tag.discovery["group"]' in released(found.report)


@pytest.mark.parametrize("index", [0, 2], ids=["subnet", "security group"])
def test_a_discovery_tag_of_another_value_is_never_overwritten(state, index):
    state.values("aws_ec2_tag", index=index)["value"] = "another"
    found = state.adopt()
    assert ("karpenter" in found.spec, len(found.spec["workload_identities"])) == (False, 1)
    assert "shows no tag karpenter.sh/discovery=elastic" in found.report


def test_a_subnets_tag_that_the_state_does_not_show_is_imported_and_not_set(state):
    del state.block("aws_ec2_tag")["instances"][0]
    found = state.adopt()
    assert "ec2.Tag/discovery-subnet-0000000000000000a" in found.spec["imports"]
    assert "fails unless that tag is elastic" in found.report


def test_what_others_use_too_stays_with_terraform(state):
    role = next(i for i in state.block("aws_iam_role")["instances"] if i["index_key"] == "launched")[
        "attributes"
    ]
    state.add("aws_iam_instance_profile", "nodes", {"id": "nodes", "name": "nodes", "role": role["name"]})
    target = state.values("aws_cloudwatch_event_target")
    state.add(
        "aws_cloudwatch_event_target", "pager", target | {"target_id": "pager", "arn": "arn:aws:sns:x:1:y"}
    )
    state.add("helm_release", "karpenter", {"id": "karpenter", "chart": "karpenter"})
    found = state.adopt()
    assert found.spec["karpenter"]["role_arn"] == role["arn"]
    assert "cloudwatch.EventRule/karpenter-spot" not in found.spec["imports"]
    assert "helm_release.karpenter: a Helm release is not imported" in found.report


@needs_shared
def test_nothing_of_the_terraform_modules_karpenter_is_left_but_its_policy():
    found = adopt(SHARED / "inputs/terraform/v21-rich.tfstate")
    left = [line.strip() for line in found.report.splitlines() if line.startswith("  module.karpenter.")]
    assert left == ["module.karpenter.aws_iam_policy.controller[0]"]
