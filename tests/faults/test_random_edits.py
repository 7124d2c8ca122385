"""Seeded sequences of edits on a live cluster, with the outside world moving in between.

To search further, set FIRST_SEED and run the soak tests.
"""

import os
from random import Random

import pytest

from eks_components.rehearsal.workloads.observer import Observer
from eks_components.rehearsal.workloads.selection import read_workloads
from tests.faults import edits
from tests.faults.calls import CLUSTER, OPERATIONS, points
from tests.support.specs import edited
from tests.support.workloads import written

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

FIRST_SEED = int(os.environ.get("FIRST_SEED", "10"))
EDITS_IN_A_STEP = 3
# Edits of the whole cluster that may roll any group's nodes.
ROLLING = {"upgrade", "change_tags", "change_node_security_group", "new_generation"}
KILL_POINTS = [point for operation in OPERATIONS for point in points(operation, CLUSTER)]


def nodes_by_key(it):
    found = {}
    for node in it.cloud.nodes():
        found.setdefault(it.group_keys()[node.group], []).append(node)
    return found


def assert_cloud_matches(it, spec):
    (cluster,) = it.cloud.clusters()
    live = it.sandbox.client("eks").describe_cluster(name=cluster.name)["cluster"]
    assert live["version"] == spec["version"]
    assert live["accessConfig"]["authenticationMode"] == spec["auth_mode"]
    groups = nodes_by_key(it)
    assert groups.keys() == spec["node_groups"].keys()
    for key, nodes in groups.items():
        group = spec["node_group_defaults"] | spec["node_groups"][key]
        assert group["min_size"] <= len(nodes) <= group["max_size"], key
        for node in nodes:
            assert (node.ready, node.version) == (True, spec["version"]), key
            assert (node.kind, node.os) == (group["kind"], group["os"]), key
            assert node.instance_type == group["instance_types"][0], key
            assert node.labels.get("tier") == group.get("labels", {}).get("tier"), key


def assert_nothing_is_left_to_do(it):
    """But for aws-auth, which keeps the row of a removed node role for one more update."""
    changes = it.stack.preview(check=True).changes
    if changes and all(each.type == "kubernetes:core/v1:ConfigMap" for each in changes):
        it.converge("up")
        changes = it.stack.preview(check=True).changes
    assert changes == []


def assert_applications_stayed_up(workloads, patches):
    print("workloads:", [(each.name, each.verdict, each.lowest_ready) for each in workloads])
    assert len(workloads) == len(edits.BUDGETS) + 1
    for each in workloads:
        if "new_generation" in patches:
            assert each.verdict == "stranded", each
        elif "resize" in patches:  # AWS shrinks a group with no regard for budgets.
            assert each.ready_after == each.desired, each
        else:
            assert each.verdict == "ok" or (each.name, each.verdict) == ("unguarded", "interrupted"), each


def let_the_world_move(it, random, spec):
    key, nodes = random.choice(sorted(nodes_by_key(it).items()))
    group = spec["node_group_defaults"] | spec["node_groups"][key]
    it.cloud.autoscale(nodes[0].group, random.randint(group["min_size"], group["max_size"]))
    it.cloud.publish_ami()
    it.cloud.publish_addon("coredns")


def try_a_refused_edit(it, random, spec):
    patch, setting = edits.refused(random, spec)
    print("refused:", patch)
    start = len(it.cloud.journal())
    it.stack.set_spec(edited(spec, patch))
    assert f"{setting}: " in "".join(it.stack.preview().errors)
    assert [call for call in it.cloud.journal(start) if call.mutating] == []


def deploy(it, random, spec, patches, kills):
    before = nodes_by_key(it)
    it.stack.set_spec(spec)
    if kills and random.random() < 0.5:
        result = it.kill_at("up", random.sample(KILL_POINTS, len(KILL_POINTS) // 8))
        assert result.ok or result.killed, result.output
        if result.killed:
            it.recover()
    it.converge("up")
    assert_cloud_matches(it, spec)
    if not ROLLING & patches.keys():
        touched = {key for patch in patches.values() for key in patch.get("node_groups", ())}
        after = nodes_by_key(it)
        for key in before.keys() - touched:
            assert after[key] == before[key], key


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("seed", "steps", "thorough"),
    [
        (1, 2, False),
        pytest.param(2, 2, False, marks=pytest.mark.soak),
        *(pytest.param(FIRST_SEED + number, 5, True, marks=pytest.mark.soak) for number in range(4)),
    ],
)
def test_any_sequence_of_edits_keeps_the_invariants_and_leaves_nothing(
    victim, tmp_path, seed, steps, thorough
):
    """A thorough sequence also has kills, and a preview after each step."""
    random = Random(seed)
    spec = edits.first_spec(random)
    print("start:", spec)
    it = victim(spec=spec)
    it.converge("up")
    apps = written(tmp_path, *edits.applications(Random(f"{seed}-apps")))
    observer = Observer(it.cloud, read_workloads(apps))
    refusal_at = random.randrange(steps)
    for step in range(steps):
        let_the_world_move(it, random, spec)
        if step == refusal_at:
            try_a_refused_edit(it, random, spec)
        spec, patches = edits.accepted(random, spec, EDITS_IN_A_STEP)
        print("edits:", patches)
        with observer.watching():
            deploy(it, Random(f"{seed}-{step}"), spec, patches, kills=thorough)
            assert_applications_stayed_up(observer.conclude(succeeded=True).workloads, patches)
        if thorough or step == steps - 1:
            assert_nothing_is_left_to_do(it)
    it.converge("destroy")
    it.assert_gone()
