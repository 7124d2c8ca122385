"""What `--target`, `--replace` and renaming a component do. They can pass the guards, but not `protect`."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

CLUSTER = "aws:eks/cluster:Cluster"
OTHER_RANGE = "10.200.0.0/16"


@pytest.fixture(scope="module")
def live(module_sandbox):
    return Live(module_sandbox, node_groups={"a": {}, "b": SELF_MANAGED}).created()


def urn(live, type_):
    (found,) = (resource["urn"] for resource in live.stack.resources() if resource["type"] == type_)
    return found


def test_a_target_changes_only_what_it_names(live):
    target = f"--target={urn(live, 'aws:eks/nodeGroup:NodeGroup')}"
    step = live.attempt(target, node_group_defaults={"max_size": 4})
    assert (step.result, done(step)) == ("ok", ["update NodeGroup cluster-a"])
    assert done(live.change(node_group_defaults={"max_size": 4})) == ["update Group cluster-b"]


def test_targeting_the_cluster_passes_the_guards_but_fails_on_its_name(live):
    nodes = live.instances()
    step = live.attempt(f"--target={urn(live, CLUSTER)}", service_cidr=OTHER_RANGE)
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


def test_replacing_an_attachment_on_request_detaches_its_policy_until_a_refresh(live):
    (attachment,) = (r for r in live.stack.resources() if r["urn"].endswith("a-node-AmazonEKS_CNI_Policy"))
    step = live.attempt(f"--replace={attachment['urn']}")
    assert [violation.invariant for violation in step.violations] == ["role-policies"]
    assert "create RolePolicyAttachment cluster-a-node-AmazonEKS_CNI_Policy" in done(live.change("--refresh"))


def test_renaming_the_component_plans_a_new_cluster_and_the_deletion_of_the_old(live):
    with live.configured(name="renamed"):
        result = live.preview().check()
    assert {"create Cluster renamed", "delete Cluster cluster"} <= set(done(result))


def test_protect_stops_all_three(live):
    live.change(protect=True)
    cluster = urn(live, CLUSTER)
    assert "protect" in live.refusal(f"--target={cluster}", service_cidr=OTHER_RANGE)
    assert "protect" in live.refusal(f"--replace={cluster}")
    with live.configured(name="renamed"):
        assert "protect" in live.refusal()


def test_with_an_alias_a_renamed_component_keeps_its_cluster_and_gets_new_groups(live):
    created = live.cluster["createdAt"]
    with live.configured(name="renamed", aliases=["cluster"]):
        step = live.change()
    assert live.cluster["createdAt"] == created
    assert step.replaced[:2] == ["node group a", "node group b"]
    assert ends_before(step, "create-replacement *", "delete-replaced *")
