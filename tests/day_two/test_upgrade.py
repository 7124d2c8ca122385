"""A Kubernetes upgrade, in its order, and the way back."""

from itertools import pairwise

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.long]


def created(sandbox):
    groups = {"a": {"after": ["b"]}, "b": SELF_MANAGED, "old": {"version": "1.31"}}
    live = Live(sandbox, node_groups=groups).created()
    live.change(version="1.34")
    return live


@pytest.fixture
def upgrade(live):
    return live.rehearsal.steps[-1]


def versions(live):
    return {key: {node.version for node in live.nodes(key)} for key in live.spec["node_groups"]}


def test_an_upgrade_goes_control_plane_early_add_ons_groups_as_ordered_late_add_ons(live, upgrade):
    stages = [
        "update Cluster *",
        "update Addon *-kube-proxy",
        "create-replacement Group cluster-b",
        "update NodeGroup cluster-a",
        "update Addon *-coredns",
    ]
    for first, second in pairwise(stages):
        assert ends_before(upgrade, first, second), (first, second)
    assert {line.split(" ", 1)[1] for line in done(upgrade) if not line.startswith("update")} == {
        "Group cluster-b"
    }
    assert versions(live) == {"a": {"1.34"}, "b": {"1.34"}, "old": {"1.31"}}


def test_the_verdict_of_an_upgrade_names_the_groups_that_roll(upgrade):
    assert {
        "replaces node group b, because of version: 1.33 -> 1.34",
        "rolls node group a (1 node), because of version: 1.33 -> 1.34",
        "updates the cluster (version: 1.33 -> 1.34)",
    } <= set(upgrade.message.splitlines())


def test_an_upgrade_that_would_leave_running_nodes_four_versions_behind_is_refused(live):
    """The new spec is valid by itself, but the control plane moves before the group does."""
    assert "1.31" in live.refusal(version="1.35", node_groups={"old": {"version": "1.32"}})


def test_a_rollback_needs_asking_for_and_goes_one_version_only(live):
    assert "allow_rollback: true" in live.refusal(version="1.33")
    assert "no further" in live.refusal(version="1.32", allow_rollback=True)


def test_a_rollback_under_newer_nodes_is_refused(live):
    assert "1.34" in live.refusal(version="1.33", allow_rollback=True)


@pytest.mark.soak
def test_a_rollback_takes_the_nodes_back_and_then_the_control_plane_in_place(live):
    created = live.cluster["createdAt"]
    live.change(node_group_defaults={"version": "1.33"})
    assert versions(live) == {"a": {"1.33"}, "b": {"1.33"}, "old": {"1.31"}}
    nodes = live.instances()
    live.change(version="1.33", allow_rollback=True, node_group_defaults={"version": None})
    assert (live.cluster["version"], live.cluster["createdAt"], live.instances()) == ("1.33", created, nodes)


@pytest.mark.soak
def test_the_opposite_order_of_groups_is_followed_too(sandbox):
    live = Live(sandbox, node_groups={"a": {}, "b": {**SELF_MANAGED, "after": ["a"]}}).created()
    assert ends_before(live.change(version="1.34"), "update NodeGroup cluster-a", "update Group cluster-b")
