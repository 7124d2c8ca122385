"""AWS throttles its calls, or a node group fails. Pulumi itself lives to tell."""

import pytest

from tests.faults.calls import points
from tests.faults.specs import ONE_GROUP
from tests.support.specs import edited

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

ESSENTIAL = ["eks/cluster", "eks/nodeGroup", "eks/addon", "eks/accessEntry", "iam/role", "ec2/launchTemplate"]
THROTTLED = ("Throttling", "ThrottlingException", "RequestLimitExceeded")


def statuses(it):
    eks, (cluster,) = it.sandbox.client("eks"), it.cloud.clusters()
    names = eks.list_nodegroups(clusterName=cluster.name)["nodegroups"]
    return sorted(
        eks.describe_nodegroup(clusterName=cluster.name, nodegroupName=n)["nodegroup"]["status"]
        for n in names
    )


@pytest.mark.soak
def test_a_run_gets_through_although_its_calls_are_throttled(victim):
    it = victim(spec=ONE_GROUP)

    def run(command, operation):
        actions = {point.call for point in points(operation, ESSENTIAL)} | {"eks:DescribeNodegroup"}
        for action in actions:
            it.cloud.throttle(action, times=2)
        start = len(it.cloud.journal())
        it.converge(command)
        calls = it.cloud.journal(start)
        assert actions == {f"{call.service}:{call.action}" for call in calls if call.error in THROTTLED}

    run("up", "creating")
    assert it.groups() == {("cluster-a", "1.33"): 1}
    run("destroy", "deleting")
    it.assert_gone()


def test_a_group_that_failed_is_replaced_by_the_next_run_and_the_old_one_serves_until_then(victim):
    it = victim(spec=ONE_GROUP)

    def fails():
        it.cloud.fail_node_group()
        assert "NodeCreationFailure" in "".join(it.stack.up().errors)
        it.judge()

    fails()
    assert statuses(it) == ["CREATE_FAILED"]
    it.converge("up", flags=["--refresh"])
    assert (statuses(it), it.groups()) == (["ACTIVE"], {("cluster-a", "1.33"): 1})

    old = it.cloud.nodes()
    it.stack.set_spec(spec := edited(ONE_GROUP, {"node_groups": {"a": {"instance_types": ["m7i.large"]}}}))
    fails()
    assert (statuses(it), it.cloud.nodes()) == (["ACTIVE", "CREATE_FAILED"], old)
    it.converge("up")  # Even with no refresh, the old group must not go before a new one is Ready.
    assert (statuses(it), [node.instance_type for node in it.cloud.nodes()]) == (["ACTIVE"], ["m7i.large"])

    old = it.cloud.nodes()
    it.stack.set_spec(edited(spec, {"version": "1.34"}))
    fails()
    assert it.cloud.nodes() == old
    it.converge("up", flags=["--refresh"])
    assert it.groups() == {("cluster-a", "1.34"): 1}

    it.assert_settled()
    it.converge("destroy")
    it.assert_gone()


@pytest.mark.soak
def test_a_failed_group_with_an_exact_name_is_refused_until_it_is_deleted(victim):
    it = victim(spec=edited(ONE_GROUP, {"node_groups": {"a": {"name": "blue"}}}))
    it.converge("up")
    old = it.cloud.nodes()
    it.stack.set_spec(edited(ONE_GROUP, {"node_groups": {"a": {"name": "green"}}}))
    it.cloud.fail_node_group()
    assert not it.stack.up().ok

    assert "green failed to start" in "".join(it.stack.up().errors)
    assert it.cloud.nodes() == old
    it.sandbox.client("eks").delete_nodegroup(clusterName=old[0].cluster, nodegroupName="green")
    it.converge("up", flags=["--refresh"])
    assert [(node.group, node.ready) for node in it.cloud.nodes()] == [("green", True)]
    it.converge("destroy")
    it.assert_gone()
