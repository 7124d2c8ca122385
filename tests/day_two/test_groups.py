"""Groups come, go and are replaced, and their neighbours never notice."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

SHARED_ROLE = {**SELF_MANAGED, "role_arn": role("nodes")}


def created(sandbox):
    groups = {
        "first": SHARED_ROLE,
        "second": SHARED_ROLE,
        "third": {"ssh_key": "old"},
        "fourth": SELF_MANAGED,
    }
    return Live(sandbox, node_groups=groups, node_security_group=True).created()


def test_reordering_groups_changes_nothing_and_removing_one_leaves_the_others_their_entry(live):
    live.spec["node_groups"] = dict(reversed(live.spec["node_groups"].items()))
    with live.changing_nothing():
        assert live.change().operations == []

    others = live.instances("second", "third", "fourth")
    step = live.change(node_groups={"first": None})
    assert done(step) == [
        "delete Group cluster-first",
        "delete InstanceProfile cluster-first",
        "delete LaunchTemplate cluster-first",
    ]
    assert live.instances() == others
    assert live.entries().count(role("nodes")) == 1
    assert all(node.ready for node in live.nodes())


@pytest.mark.soak
def test_a_new_ssh_key_rolls_only_its_group_to_the_next_template_version(live):
    others, own = live.instances("second", "fourth"), live.instances("third")
    step = live.change(node_groups={"third": {"ssh_key": "new"}})
    assert done(step) == ["update LaunchTemplate cluster-third", "update NodeGroup cluster-third"]
    (group,) = (operation for operation in step.operations if operation.type.endswith("NodeGroup"))
    versions = [inputs["launchTemplate"]["version"] for inputs in (group.old_inputs, group.new_inputs)]
    assert versions == ["1", "2"]
    assert live.instances("second", "fourth") == others
    assert live.instances("third").isdisjoint(own)
    assert step.message == "rolls node group third (1 node), because of node_groups.third.ssh_key: old -> new"


@pytest.mark.soak
def test_a_new_instance_type_is_ready_before_the_old_nodes_go(live):
    others = live.instances("second")
    larger = {"instance_types": ["m6i.xlarge"]}
    step = live.change(node_groups={"third": larger, "fourth": larger})
    assert ends_before(step, "create-replacement NodeGroup cluster-third", "delete-replaced NodeGroup *")
    nodes = live.nodes("third", "fourth")
    assert [(node.instance_type, node.ready) for node in nodes] == [("m6i.xlarge", True)] * 2
    assert live.instances("second") == others
    edit = "instance_types: [m6i.large] -> [m6i.xlarge]"
    for key in ("third", "fourth"):
        assert f"replaces node group {key}, because of node_groups.{key}.{edit}" in step.message.splitlines()
    assert sorted(step.drained) == ["node group fourth", "node group third"]


def test_a_destroy_takes_the_groups_before_all_that_their_nodes_need(live):
    step = live.destroy()
    for group, name in (("NodeGroup", "third"), ("Group", "fourth")):
        for needed in (
            f"RolePolicyAttachment cluster-{name}-*",
            "Addon cluster-vpc-cni",
            "SecurityGroup *",
            "SecurityGroup*Rule *",
            "Cluster *",
        ):
            assert ends_before(step, f"delete {group} cluster-{name}", f"delete {needed}"), needed
    assert ends_before(step, "delete Group cluster-fourth", "delete AccessEntry cluster-fourth-*")
    detach = "delete RolePolicyAttachment cluster-AmazonEKSClusterPolicy"
    assert ends_before(step, "delete Cluster *", detach)
    assert ends_before(step, detach, "delete Role cluster")
