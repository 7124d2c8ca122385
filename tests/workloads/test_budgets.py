"""A budget holds through each change that takes nodes away, and breaks once the protection is off."""

import time

import pytest

from eks_components.rehearsal import Rehearsal
from tests.support.specs import SELF_MANAGED, SMALL, edited
from tests.support.workloads import budget, deployment, guarded, on_pool, verdicts, written

pytestmark = pytest.mark.sandbox

FROM_CONFIG = """\
from eks_components import Platform, spec_from_config

Platform("cluster", spec_from_config())
"""
LARGER = {"instance_types": ["m6i.xlarge"]}


class Configured:
    """A stack with its spec in its config, where an edit also changes the config of the drain's provider."""

    def __init__(self, sandbox, workloads, **settings):
        self.rehearsal = Rehearsal(sandbox, FROM_CONFIG, workloads=workloads)
        self.spec = SMALL
        assert set(verdicts(self.change(**settings)).values()) == {"ok"}

    def change(self, **edits):
        self.spec = edited(self.spec, edits)
        return self.rehearsal.deploy(config={"cluster": self.spec}, preview=False)


@pytest.mark.long
@pytest.mark.parametrize(
    ("protected", "verdict", "lowest"), [(True, "ok", 2), (False, "budget_broken", None)]
)
def test_a_budget_holds_only_with_the_protection(sandbox, tmp_path, protected, verdict, lowest):
    keys = ["replaced", "removed", "rolled"]
    apps = [item for key in keys for item in guarded(key, pool=key)]
    groups = {key: on_pool(key) for key in keys}
    groups["rolled"] |= SELF_MANAGED
    stack = Configured(
        sandbox,
        written(
            tmp_path, *apps, deployment("single", 1, pool="replaced"), deployment("two", 2, pool="replaced")
        ),
        node_groups=groups,
        node_group_defaults={"drain": protected},
    )
    heir = on_pool("removed")
    step = stack.change(
        node_groups={"replaced": LARGER, "removed": None, "heir": heir, "rolled": {"disk_gb": 50}}
    )
    unguarded = {"single": "interrupted", "two": "ok" if protected else "interrupted"}
    assert (step.result, verdicts(step)) == ("ok", dict.fromkeys(keys, verdict) | unguarded)
    assert step.drained == ([f"node group {key}" for key in sorted(keys)] if protected else [])
    assert step.clean == protected
    assert step.workload("shop/single").message.startswith("down while its only pod moved: run 2 replicas")
    for key in keys:
        app = step.workload(f"shop/{key}")
        assert app.ready_after == 3
        assert app.lowest_ready == lowest if protected else app.lowest_ready < 2


@pytest.mark.long
def test_a_budget_that_allows_nothing_stops_a_change_but_not_the_destroy(sandbox, tmp_path):
    apps = [deployment("db", 1), budget("db", minAvailable=1), *guarded("web"), *guarded("big", cpu="1")]
    twice = [deployment("twice"), budget("twice"), budget("again", "twice")]
    stack = Configured(sandbox, written(tmp_path, *apps, *twice), node_groups={"a": LARGER})
    old = sandbox.cloud.nodes()
    step = stack.change(node_groups={"a": {"instance_types": ["m6i.large"]}})
    blocking = dict.fromkeys(["big", "db", "twice"], "blocks")
    assert (step.result, verdicts(step)) == ("failed", blocking | {"web": "ok"})
    assert (
        "no other node takes: needs 1 CPU, and no m6i.large has that free"
        in step.workload("shop/big").message
    )
    assert step.workload("shop/db").message.startswith(
        "its budget shop/db needs 1 of 1 pod: run more replicas"
    )
    assert "several budgets, here shop/again and shop/twice" in step.workload("shop/twice").message
    assert step.workload("shop/db").lowest_ready == 1
    assert {node.instance_id for node in old} < {node.instance_id for node in sandbox.cloud.nodes()}
    stack.rehearsal.stack.destroy(check=True)  # `finish` would delete the workloads first.
    report = stack.rehearsal.finish()
    assert report.leftovers == []
    assert report.summary == "Found: 1 failed step, 3 blocking workloads."


@pytest.mark.long
def test_a_budget_holds_through_an_upgrade_unless_that_is_forced(sandbox, tmp_path):
    """Force kills only what a budget still holds, so the control is a budget that allows nothing."""
    apps = [deployment("db", 1, pool="b"), budget("db", minAvailable=1), *guarded("web", pool="a")]
    groups = {"a": on_pool("a", desired_size=2), "b": on_pool("b")}
    stack = Configured(
        sandbox, written(tmp_path, *apps, deployment("spread", 2, pool="a")), node_groups=groups
    )
    step = stack.change(version="1.34")
    assert (step.result, verdicts(step)) == ("failed", {"db": "blocks", "web": "ok", "spread": "ok"})
    assert (step.rolled, "PodEvictionFailure" in step.message) == (["node group a"], True)
    assert [step.workload(f"shop/{name}").lowest_ready for name in ("db", "web", "spread")] == [1, 2, 1]
    step = stack.change(node_groups={"b": {"force_update": True}})
    assert (step.result, verdicts(step)["db"]) == ("ok", "budget_broken")


@pytest.mark.soak
def test_a_kill_in_the_middle_of_a_drain_converges_with_the_budget_kept(sandbox, tmp_path):
    apps = written(tmp_path, deployment("web", 8), budget("web"))
    stack = Configured(sandbox, apps, node_groups={"a": {}})
    (old,) = (node["metadata"]["name"] for node in sandbox.kube_get("nodes")["items"])

    def pods_on_the_old_node():
        flags = ("-n=shop", f"--field-selector=spec.nodeName={old}", "-o=name")
        return len(sandbox.kubectl("get", "pods", *flags, admin=True, check=True).stdout.split())

    pulumi = stack.rehearsal.stack
    pulumi.set_config("cluster", edited(stack.spec, {"node_groups": {"a": LARGER}}))
    run = pulumi.start("up")
    while run.running and pods_on_the_old_node() == 8:
        time.sleep(0.1)
    run.kill()
    assert run.wait().killed
    assert 0 < pods_on_the_old_node() < 8
    assert len(sandbox.cloud.nodes()) == 2

    step = stack.change(node_groups={"a": LARGER})
    assert (step.result, verdicts(step), step.workload("shop/web").lowest_ready) == ("ok", {"web": "ok"}, 7)
    assert step.drained == ["node group a"]
    assert [node.instance_type for node in sandbox.cloud.nodes()] == ["m6i.xlarge"]
    assert [node["spec"].get("unschedulable") for node in sandbox.kube_get("nodes")["items"]] == [None]
    stack.rehearsal.finish().assert_clean()
