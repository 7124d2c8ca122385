"""No group's nodes go undrained, and a drain that cannot finish leaves a way on.

A budget that allows nothing is the witness: an update that succeeds while it stands has skipped the drain.
"""

from pathlib import Path

import pytest

from eks_components.components.actions.drain.clock import PATIENCE
from tests.day_two.live import Live
from tests.day_two.pods import BUDGET, WEB, cordoned, cordons, hold, let_go, running
from tests.support.runs import done
from tests.support.specs import SELF_MANAGED, SMALL, edited, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

BY_HAND = Path(__file__).parent / "programs" / "groups_by_hand.py"
SHORT = {"drain_timeout": "6s"}
OTHER_TYPE = {"instance_types": ["m5.large"]}


def assert_blocked(run, pod):
    assert BUDGET in run.output, run.output
    assert f"default/{pod}" in run.output
    assert "Traceback" not in run.output
    assert [each for each in done(run) if each.startswith("delete")] == []


def test_a_budget_that_allows_nothing_keeps_every_old_group(sandbox):
    live = Live(sandbox, node_groups={"a": WEB, "b": {}}).created()
    pod, old = hold(sandbox), live.instances()
    short = {"node_group_defaults": {"drain_timeout": "6s"}}

    both = {"a": OTHER_TYPE, "b": None, "c": {}}
    assert "drains node group cluster-b" in live.preview(node_groups=both).output
    assert_blocked(live.attempt("--continue-on-error", **short, node_groups=both), pod)
    assert (old <= live.instances(), cordoned(sandbox)) == (True, [])

    # The revert makes a third group, and the first still goes.
    assert_blocked(live.attempt(**short), pod)
    assert old <= live.instances()

    let_go(sandbox)
    live.change()
    assert (len(live.nodes()), cordoned(sandbox)) == (2, [])
    assert running(sandbox) != pod
    assert done(live.change()) == []


def test_an_unreachable_cluster_stops_what_would_drain_and_nothing_else(sandbox):
    empty = {"min_size": 0, "desired_size": 0}
    live = Live(sandbox, node_groups={"a": {}, "b": SELF_MANAGED, "empty": empty}).created()
    live.cloud.cut_endpoint()
    live.stack.env[PATIENCE] = "1s"

    for edit in ({"a": OTHER_TYPE}, {"b": {"ssh_key": "new"}}, {"a": None}):
        with live.changing_nothing():
            output = live.attempt(node_groups=edit).output
        assert "Deploy from where the cluster's endpoint is reachable" in output
        assert "`drain: false`" in output

    live.change(node_groups={"empty": None})
    live.change(node_group_defaults={"drain": False}, node_groups={"a": None})
    assert len(live.nodes()) == 1


def test_a_removal_that_is_killed_and_reverted_leaves_no_cordon_and_a_destroy_never_waits(sandbox):
    live = Live(sandbox, node_groups={"a": WEB, "b": {}}).created()
    pod = hold(sandbox)
    live.stack.set_spec(edited(live.spec, {"node_groups": {"a": None}}))
    assert live.stack.up(kill_when=cordons(sandbox)).killed

    live.change()
    assert (cordoned(sandbox), running(sandbox)) == ([], pod)
    assert "Draining" not in live.destroy().output


@pytest.mark.parametrize(
    ("drain", "stays"), [(True, True), pytest.param(False, False, marks=pytest.mark.soak)], ids=str
)
def test_old_nodes_stay_until_their_self_managed_successors_are_ready(sandbox, drain, stays):
    live = Live(sandbox, node_groups={"a": SELF_MANAGED | {"drain": drain}}).created()
    old = live.instances()
    never_joins = {"os": "al2023", "ami_id": "ami-0123456789abcdef0", "user_data_template": "#!/bin/sh\n"}

    step = live.attempt(node_groups={"a": never_joins | SHORT})
    assert (old <= live.instances()) == stays
    assert ("cluster-a has 0 of 1 nodes Ready" in step.output) == stays

    live.change()
    assert [node.ready for node in live.nodes()] == [True]


@pytest.mark.soak
def test_a_group_that_a_failed_update_made_is_drained_by_the_revert(sandbox):
    live = Live(sandbox, node_groups={"a": {}}).created()
    live.cloud.fail_node_group("cluster-c")
    assert live.attempt(node_groups={"b": WEB, "c": {"after": ["b"]}}).result != "ok"
    pod = hold(sandbox)

    assert_blocked(live.attempt("--refresh", "--continue-on-error", node_group_defaults=SHORT), pod)
    let_go(sandbox)
    live.change("--refresh")
    assert len(live.nodes()) == 1


@pytest.mark.soak
def test_a_group_that_was_replaced_while_its_drain_was_skipped_is_drained_by_the_next_update(sandbox):
    live = Live(sandbox, node_groups={"a": WEB | SHORT}).created()
    pod, old = hold(sandbox), live.instances()
    live.cloud.fail_node_group("cluster-c")
    failing = {"a": OTHER_TYPE, "c": {"after": ["a"]}}
    assert live.attempt("--continue-on-error", node_groups=failing).result != "ok"
    assert_blocked(live.attempt("--refresh", node_groups={"a": OTHER_TYPE}), pod)
    assert old <= live.instances()

    let_go(sandbox)
    live.change("--refresh", node_groups={"a": OTHER_TYPE})
    assert (old.isdisjoint(live.instances()), cordoned(sandbox)) == (True, [])


@pytest.mark.soak
def test_a_targeted_replacement_must_take_its_drain_along(sandbox):
    live = Live(sandbox, node_groups={"a": {}}).created()
    old, target = live.instances(), "--target=**NodeGroup::cluster-a"
    assert "--target-dependents" in live.refusal(target, node_groups={"a": OTHER_TYPE})
    assert "--target-dependents" in live.attempt(target, node_groups={"a": OTHER_TYPE}).output
    assert old <= live.instances()

    step = live.change("--refresh", target, "--target-dependents", node_groups={"a": OTHER_TYPE})
    assert "Draining node group cluster-a" in step.output
    assert old.isdisjoint(live.instances())


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["managed", "self_managed"])
def test_nodes_with_a_role_of_your_own_keep_their_row_through_failed_drains(sandbox, kind):
    own = {**WEB, **SHORT, "kind": kind, "role_arn": role("mine")}
    live = Live(sandbox, auth_mode="CONFIG_MAP", node_groups={"a": own, "b": {}}).created()
    pod = hold(sandbox)
    for _attempt in range(3):
        assert_blocked(live.attempt(node_groups={"a": None}), pod)
        assert "mine" in live.rows()

    live.change(node_group_defaults={"drain": False}, node_groups={"a": None})
    live.change()
    assert "mine" not in live.rows()


@pytest.mark.parametrize("place", ["this stack", pytest.param("another stack", marks=pytest.mark.soak)])
def test_a_programs_last_group_is_drained_and_taken_back_but_not_in_a_destroy(sandbox, place):
    plane = edited(SMALL, {"node_group_defaults": None})
    stack = sandbox.stack(program=BY_HAND, config={"control_plane": plane, "groups": {}})
    sandbox.cloud.seed(plane)
    if place == "another stack":
        stack.up(check=True)
        stack = sandbox.stack(program=BY_HAND, name="nodes", config={"exported": stack.outputs()["ref"]})

    def up(groups, **options):
        stack.set_config("groups", groups)
        return stack.up(**options)

    up({"web": WEB}, check=True)
    pod = hold(sandbox)
    assert up({}, kill_when=cordons(sandbox)).killed
    up({"web": WEB | SHORT}, check=True)
    assert cordoned(sandbox) == []
    assert_blocked(up({}), pod)
    stack.destroy(check=True)
    assert sandbox.cloud.nodes() == []
