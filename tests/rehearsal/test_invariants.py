"""A rehearsal reports each invariant when a program breaks it, and only then."""

import pytest

from eks_components.rehearsal import Rehearsal
from tests.support.by_hand import MISTAKES
from tests.support.specs import NETWORK

pytestmark = pytest.mark.sandbox

# Each mistake stays for the steps after it.
STEPS = {
    "sound": {"groups": ["m6i.large"], "logs": ["audit"], "retain": True},
    "delete first": {"groups": ["m6i.xlarge"]},
    "no admin": {"drop": ["admin"]},
    "no node entry": {"drop": ["admin", "node entry"]},
    "no policy": {"drop": ["admin", "node entry", "cluster policy"]},
}


@pytest.fixture(scope="module")
def report(module_sandbox):
    rehearsal = Rehearsal(module_sandbox, MISTAKES, config={"cluster": NETWORK})
    for label, config in STEPS.items():
        step = rehearsal.deploy(config=config, label=label, preview=False)
        assert step.result == "ok", step.output
    return rehearsal.finish()


def broken(report, label):
    return {each.invariant: each.message for each in report.violations if each.step == label}


def test_a_sound_step_has_no_violation(report):
    assert broken(report, "sound") == {}


def test_a_group_that_is_deleted_before_its_replacement_is_reported(report):
    (message,) = broken(report, "delete first").values()
    assert message.startswith("Group workers-0 had no Ready nodes after eks:DeleteNodegroup")


def test_with_no_spec_the_cause_of_a_replacement_is_the_providers_argument(report):
    assert report.steps[1].message == (
        "replaces node group workers-0, because of instance_types: [m6i.large] -> [m6i.xlarge]"
    )


def test_a_deployer_who_is_locked_out_is_reported(report):
    assert list(broken(report, "no admin")) == ["deployer-access"]


def test_running_nodes_that_are_locked_out_are_reported(report):
    assert "node group workers-0 lost access" in broken(report, "no node entry")["node-access"]


def test_a_role_that_loses_a_policy_in_use_is_reported(report):
    assert "lost AmazonEKSClusterPolicy while cluster by-hand" in broken(report, "no policy")["role-policies"]


def test_what_a_destroy_leaves_is_reported_unless_the_program_asked_to_keep_it(report):
    assert any(item.startswith("log group /aws/eks/by-hand/cluster") for item in report.leftovers)
    # With no policy, EKS could not remove what it had made.
    assert any("eks-cluster-sg-by-hand" in item for item in report.leftovers)
    assert report.kept == ["IAM policy kept-policy", "IAM role kept-role"]


def test_the_assertion_shows_the_whole_report(report):
    with pytest.raises(
        AssertionError, match=r"(?s)no admin: ok.*violation: The deployer.*left over: .*Found: "
    ):
        report.assert_clean()
