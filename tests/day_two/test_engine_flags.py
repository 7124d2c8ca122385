"""What `--target`, `--replace` and renaming a component do, beyond the refusals in `test_losses`."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

CLUSTER = "aws:eks/cluster:Cluster"
OTHER_RANGE = "10.200.0.0/16"


def created(sandbox):
    return Live(sandbox, node_groups={"a": {}, "b": SELF_MANAGED}).created()


def urn(live, type_):
    (found,) = (resource["urn"] for resource in live.stack.resources() if resource["type"] == type_)
    return found


def test_a_target_changes_only_what_it_names(live):
    target = f"--target={urn(live, 'aws:eks/nodeGroup:NodeGroup')}"
    step = live.attempt(target, node_group_defaults={"max_size": 4})
    assert (step.result, done(step)) == ("ok", ["update NodeGroup cluster-a"])
    assert done(live.change(node_group_defaults={"max_size": 4})) == ["update Group cluster-b"]


def test_targeting_the_cluster_with_no_preview_fails_on_its_name_and_loses_nothing(live):
    nodes, target = live.instances(), f"--target={urn(live, CLUSTER)}"
    assert "make the cluster itself anew" in live.refusal(target, service_cidr=OTHER_RANGE)
    step = live.attempt(target, service_cidr=OTHER_RANGE)
    assert done(step) == ["create-replacement Cluster cluster"]
    assert "Cluster already exists" in step.message
    assert (live.instances(), step.violations) == (nodes, [])


def test_replacing_the_cluster_on_request_fails_on_its_name_and_loses_nothing(live):
    nodes = live.instances()
    step = live.attempt(f"--replace={urn(live, CLUSTER)}")
    assert "Cluster already exists" in step.message
    assert (live.instances(), step.violations) == (nodes, [])
    assert done(live.change()) == []


def test_replacing_groups_on_request_creates_the_new_ones_first(live):
    nodes = live.instances()
    types = ("aws:eks/nodeGroup:NodeGroup", "aws:autoscaling/group:Group")
    for key in "ab":
        live.cloud.autoscale(f"cluster-{key}-", 3)
    step = live.change(*(f"--replace={urn(live, type_)}" for type_ in types))
    assert ends_before(step, "create-replacement *", "delete-replaced *")
    assert live.instances().isdisjoint(nodes)
    assert [len(live.nodes(key)) for key in "ab"] == [3, 3]


def test_replacing_an_attachment_with_no_preview_detaches_its_policy_until_a_refresh(live):
    (attachment,) = (r for r in live.stack.resources() if r["urn"].endswith("a-node-AmazonEKS_CNI_Policy"))
    step = live.attempt(f"--replace={attachment['urn']}")
    assert [violation.invariant for violation in step.violations] == ["role-policies", "false-success"]
    assert "create RolePolicyAttachment cluster-a-node-AmazonEKS_CNI_Policy" in done(live.change("--refresh"))


def test_with_an_alias_a_renamed_component_keeps_its_cluster_and_gets_new_groups(live):
    created = live.cluster["createdAt"]
    with live.configured(name="renamed", aliases=["cluster"]):
        step = live.change()
    assert live.cluster["createdAt"] == created
    assert step.replaced[:2] == ["node group a", "node group b"]
    assert ends_before(step, "create-replacement *", "delete-replaced *")
