"""The engine is killed in mid-call. After the steps of docs/recovery.md, running again converges."""

import json
import re

import pytest

from eks_components.rehearsal.recovery.tasks import RECIPES, kind_of
from tests.faults.calls import CLUSTER, NETWORK, OPERATIONS, points
from tests.faults.specs import ONE_GROUP, every_kind
from tests.support.specs import SELF_MANAGED, edited, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

TWO_GROUPS = edited(ONE_GROUP, {"auth_mode": "CONFIG_MAP", "node_groups": {"own": SELF_MANAGED}})
NETWORK_PROGRAM = """\
import pulumi

from eks_components import Network, NetworkSpec

config = pulumi.Config()
spec = NetworkSpec(zones=2, nat=config.require("nat"), pod_cidr="100.64.0.0/16", endpoints=["s3"])
Network("net", spec, ip_family="ipv6", tags={"nat": config.require("nat")})
"""
ROLE_PROGRAM = 'from eks_components import NodeRole\nNodeRole("nodes")\n'


def test_a_cluster_and_its_group_survive_kills_while_they_are_made_upgraded_and_destroyed(victim):
    it = victim(spec=ONE_GROUP)
    ec2 = it.sandbox.client("ec2")
    neighbours = {"LaunchTemplateName": "cluster-a-20200101000000000000000001"}  # Another stack's.
    ec2.create_launch_template(**neighbours, LaunchTemplateData={"InstanceType": "m6i.large"})

    kinds = ["eks/cluster", "eks/nodeGroup", "ec2/launchTemplate", "iam/role"]
    it.converge("up", points("creating", kinds, ["after"]) + points("creating", ["iam/role"], ["before"]))
    assert sorted(it.deleted) == sorted(kinds)
    ec2.delete_launch_template(**neighbours)  # It is still there.
    ids = it.ids()

    it.stack.set_spec(edited(ONE_GROUP, {"version": "1.34"}))
    it.converge("up", points("updating", kinds[:1], ["after"]) + points("updating", kinds[1:2], ["before"]))
    it.assert_settled()
    assert (it.ids(), it.groups()) == (ids, {("cluster-a", "1.34"): 1})

    it.converge(
        "destroy", points("deleting", kinds[:1], ["before"]) + points("deleting", kinds[1:2], ["after"])
    )
    it.assert_gone()


@pytest.mark.soak
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_kind_in_a_cluster_survives_a_kill_before_and_after_each_call(victim, operation):
    it = victim(spec=every_kind(1))
    made, changed, deleted = (points(each, CLUSTER) if each == operation else [] for each in OPERATIONS)

    it.converge("up", made)
    assert it.groups() == {("cluster-a", "1.33"): 1, ("cluster-own", "1.33"): 1}
    if made:
        it.assert_settled()
        assert set(it.deleted) == RECIPES.keys() & CLUSTER
    if changed:
        ids = it.ids()
        it.stack.set_spec(every_kind(2))
        it.converge("up", changed)
        it.assert_settled()
        assert (it.ids(), it.groups()) == (ids, {("cluster-a", "1.34"): 1, ("cluster-own", "1.34"): 1})
    it.converge("destroy", deleted)
    it.assert_gone()


@pytest.mark.soak
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_kind_in_a_network_survives_a_kill_before_and_after_each_call(victim, operation):
    it = victim(program=NETWORK_PROGRAM, config={"nat": "single"})
    made, changed, deleted = (points(each, NETWORK) if each == operation else [] for each in OPERATIONS)

    it.converge("up", made)
    if made:
        it.assert_settled()
        assert set(it.deleted) == RECIPES.keys() & NETWORK
    if changed:
        ids = it.ids()
        it.stack.set_config("nat", "per_zone")
        it.converge("up", changed)
        it.assert_settled()
        assert ids.items() <= it.ids().items()
    it.converge("destroy", deleted)
    it.assert_gone()


@pytest.mark.parametrize("instead", ["nothing", "--import-pending-creates"])
def test_without_the_documented_step_a_role_is_made_twice(victim, instead):
    it = victim(program=ROLE_PROGRAM)
    it.kill_at("up", points("creating", ["iam/role"], ["after"]))
    (stray,), (entry,) = it.cloud.leftovers(), it.pending()
    if instead != "nothing":
        it.stack.refresh(instead, entry["resource"]["urn"], instead, stray.split()[-1], check=True)
    it.stack.up(check=True)
    it.stack.destroy(check=True)
    assert it.cloud.leftovers() == [stray]


@pytest.mark.soak
def test_without_the_documented_step_a_cluster_collides_with_itself_and_the_step_still_mends_it(victim):
    it = victim(spec=edited(ONE_GROUP, {"deletion_protection": True}))
    it.kill_at("up", points("creating", ["eks/cluster"], ["after"]))
    assert "Cluster already exists" in "".join(it.stack.up().errors)
    it.recover()
    it.converge("up")
    assert it.groups() == {("cluster-a", "1.33"): 1}


@pytest.mark.soak
def test_the_steps_spare_what_a_later_run_has_made(victim):
    it = victim(spec=ONE_GROUP)
    kinds = ["eks/cluster", "eks/addon", "eks/nodeGroup"]
    for kind in kinds:
        it.kill_at("up", points("creating", [kind], ["before"]))
    it.converge("up")
    assert set(kinds) <= {kind_of(entry["resource"]) for entry in it.pending()}
    nodes = it.cloud.nodes()
    it.recover()
    assert (it.deleted, it.cloud.nodes()) == ([], nodes)


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_nodes_keep_running_through_kills_while_a_group_or_the_cluster_is_replaced(victim):
    spec = TWO_GROUPS
    it = victim(spec=spec)
    it.converge("up")

    def replace(kinds, **edits):
        it.stack.set_spec(edited(spec, edits))
        it.converge("up", points("creating", kinds) + points("deleting", kinds))
        it.assert_settled()
        assert it.groups() == {("cluster-a", "1.33"): 1, ("cluster-own", "1.33"): 1}
        return edited(spec, edits)

    spec = replace(["eks/nodeGroup"], node_groups={"a": {"instance_types": ["m7i.large"]}})
    (old,) = it.cloud.clusters()
    replace(["eks/cluster", "eks/nodeGroup", "autoscaling/group"], generation=2)
    (new,) = it.cloud.clusters()
    assert new.name != old.name

    it.converge("destroy")
    it.assert_gone()


@pytest.mark.soak
def test_aws_auth_keeps_its_rows_through_kills_while_it_is_written_and_while_a_group_is_removed(victim):
    spec = TWO_GROUPS
    it = victim(spec=spec)

    def rows():
        text = it.sandbox.kube_get("configmap/aws-auth")["data"]["mapRoles"]
        return sorted(re.findall(r"role/(cluster-\w+|ops|other)", text))

    it.kill_at_aws_auth("creating")
    it.converge("up")
    assert rows() == ["cluster-a", "cluster-own"]

    other = '- {rolearn: "arn:aws:iam::123456789012:role/other", groups: [other]}\n'
    text = it.sandbox.kube_get("configmap/aws-auth")["data"]["mapRoles"] + other
    patch = json.dumps({"data": {"mapRoles": text}})
    it.sandbox.kubectl("patch", "-n", "kube-system", "configmap/aws-auth", "-p", patch, check=True)
    ops = {"arn": role("ops"), "username": "ops", "groups": ["ops"]}
    it.stack.set_spec(spec := edited(spec, {"aws_auth": {"roles": [ops]}}))
    it.kill_at_aws_auth("updating")
    it.converge("up")
    assert rows() == ["cluster-a", "cluster-own", "ops", "other"]

    it.stack.set_spec(edited(spec, {"node_groups": {"own": None}}))
    it.converge("up", points("deleting", ["autoscaling/group"]))
    it.converge("up")  # A node row goes one update after its group.
    it.assert_settled()
    assert rows() == ["cluster-a", "ops", "other"]

    it.converge("destroy")
    it.assert_gone()


@pytest.mark.soak
def test_a_self_managed_group_that_was_changed_but_not_rolled_is_rolled_by_the_next_run(victim):
    spec = edited(ONE_GROUP, {"node_groups": {"a": SELF_MANAGED | {"drain": False}}})
    it = victim(spec=spec)
    it.converge("up")
    it.stack.set_spec(edited(spec, {"version": "1.34"}))
    it.kill_at("up", points("updating", ["autoscaling/group"], ["after"]))
    it.converge("up", flags=["--refresh"])
    assert it.groups() == {("cluster-a", "1.34"): 1}
