"""Negative controls: a cluster written by hand meets each failure that the library's own tests rule out."""

import pytest

from eks_components.rehearsal import Rehearsal
from tests.support.by_hand import MISTAKES
from tests.support.specs import NETWORK

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

GROUPS = ["m6i.large", "c6i.large", "r6i.large"]


def by_hand(sandbox, **config):
    return Rehearsal(sandbox, MISTAKES, config={"cluster": NETWORK, "groups": GROUPS, **config})


@pytest.fixture
def rehearsal(sandbox):
    rehearsal = by_hand(sandbox)
    assert rehearsal.deploy(preview=False).result == "ok"
    return rehearsal


def test_user_data_from_a_lookup_cannot_be_planned(sandbox):
    step = by_hand(sandbox, look_up=True).deploy()
    assert step.result == "refused"
    assert "reading EKS Cluster (by-hand): couldn't find resource" in step.message


def test_a_group_with_a_fixed_name_cannot_be_created_before_the_old_one_goes(rehearsal):
    config = {"create_first": True, "groups": ["m6i.xlarge", *GROUPS[1:]]}
    step = rehearsal.deploy(config=config, preview=False)
    assert step.result == "failed"
    assert "NodeGroup already exists with name workers-0" in step.message


@pytest.mark.soak
def test_a_cluster_with_a_fixed_name_cannot_be_created_before_the_old_one_goes(rehearsal):
    config = {"create_first": True, "service_cidr": "10.200.0.0/16"}
    step = rehearsal.deploy(config=config, preview=False)
    assert step.result == "failed"
    assert "Cluster already exists with name: by-hand" in step.message


@pytest.mark.soak
def test_removing_the_first_of_a_list_of_groups_takes_the_others_down(rehearsal):
    before = {node.instance_id for node in rehearsal.sandbox.cloud.nodes()}
    config = {"groups": GROUPS[1:]}
    step = rehearsal.deploy(config=config, preview=False)
    assert step.replaced == ["node group workers-0", "node group workers-1"]
    assert [violation.invariant for violation in step.violations] == ["ready-nodes"] * 2
    assert before.isdisjoint(node.instance_id for node in rehearsal.sandbox.cloud.nodes())
