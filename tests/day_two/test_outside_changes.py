"""The autoscaler moves sizes and AWS publishes releases. A deploy undoes none and takes none unasked."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

GROUPS = ("managed", "own")
SIZES = {"min_size": 1, "desired_size": 2, "max_size": 10}


def created(sandbox):
    groups = {"managed": {}, "own": SELF_MANAGED}
    return Live(sandbox, node_groups=groups, node_group_defaults=SIZES).created()


def autoscale(live, size):
    for key in GROUPS:
        live.cloud.autoscale(f"cluster-{key}-", size)


def sizes(live):
    return [len(live.nodes(key)) for key in GROUPS]


def images(live):
    return [{node.image_id for node in live.nodes(key)} for key in GROUPS]


def coredns(live):
    addon = live.eks.describe_addon(clusterName=live.cluster["name"], addonName="coredns")
    return addon["addon"]["addonVersion"]


@pytest.mark.soak
@pytest.mark.parametrize("flags", [(), ("--refresh",)], ids=str)
def test_new_bounds_move_the_live_size_only_as_far_as_they_must(live, flags):
    autoscale(live, 7)
    for bounds, size in (
        ({"min_size": 3, "desired_size": 3, "max_size": 12}, 7),  # A spec's sizes must be in order.
        ({"min_size": 8, "desired_size": None}, 8),
        ({"min_size": 1, "max_size": 5}, 5),
    ):
        step = live.change(*flags, node_group_defaults=bounds)
        assert sizes(live) == [size, size], bounds
        assert (step.replaced, step.rolled) == ([], [])


def test_a_deploy_leaves_the_autoscaler_alone_unless_the_desired_size_is_edited(live):
    for flags, size in (((), 4), (("--refresh",), 3)):
        autoscale(live, size)
        nodes = live.instances()
        live.change(*flags)
        assert live.instances() == nodes
    live.change(node_group_defaults={"desired_size": 1})
    assert sizes(live) == [1, 1]


@pytest.mark.soak
def test_without_the_live_size_a_deploy_undoes_the_autoscaler(live):
    autoscale(live, 4)
    with live.configured(without="live_size"):
        step = live.attempt(node_group_defaults={"max_size": 11})
    assert sizes(live) == [2, 4]
    assert [violation.invariant for violation in step.violations] == ["capacity"]


@pytest.mark.soak
def test_new_releases_change_nothing_until_they_are_asked_for(live):
    old_images, old_coredns = images(live), coredns(live)
    live.cloud.publish_ami()
    live.cloud.publish_addon("coredns")
    with live.changing_nothing():
        assert done(live.change()) == []

    step = live.change(
        node_group_defaults={"release_version": "latest"}, addons={"coredns": {"version": "latest"}}
    )
    assert (step.rolled, step.replaced) == (["node group managed"], ["node group own"])
    assert all(old.isdisjoint(new) for old, new in zip(old_images, images(live), strict=True))
    assert coredns(live) != old_coredns

    live.cloud.publish_ami()
    live.cloud.publish_addon("coredns")
    with live.changing_nothing():  # Nor does it go back to the first release.
        live.change(node_group_defaults={"release_version": None}, addons=None)


@pytest.mark.soak
def test_resource_tags_roll_no_node_and_the_preview_of_tags_says_that_they_do(live):
    nodes = live.instances()
    step = live.change(resource_tags={"owner": "core"})
    assert (live.instances(), step.warnings, step.replaced, step.drained) == (nodes, [], [], [])
    assert live.cluster["tags"]["owner"] == "core"

    output = live.preview(tags={"cost": "42"}).output
    for key in GROUPS:
        assert f"This edit of `tags` rolls the nodes of cluster-{key}" in output
    step = live.change(tags={"cost": "42"})
    assert (step.rolled, step.replaced) == (["node group managed"], ["node group own"])
    assert "because of tags.cost: unset -> 42" in step.message
    assert sum("`tags`" in warning for warning in step.warnings) == 2
