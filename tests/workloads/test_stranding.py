"""One step that changes a group under each application. Those that still fit are the controls."""

import pytest

from eks_components.rehearsal import Rehearsal
from tests.support.specs import NETWORK, SMALL, edited
from tests.support.workloads import deployment, on_pool, pod, stateful_set, verdicts, written

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

FIRST, SECOND = NETWORK["subnet_ids"]
LARGE = {"instance_types": ["m6i.xlarge"]}
OLD = edited(
    SMALL,
    {
        "node_groups": {
            "system": {},
            "size": on_pool("size", **LARGE),
            "taint": on_pool("taint"),
            "zone": on_pool("zone", subnet_ids=[FIRST]),
        }
    },
)
EDITS = {
    "size": {"instance_types": ["m7g.large"]},
    "taint": {"taints": [{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}], **LARGE},
    "zone": {"subnet_ids": [SECOND]},
}
APPS = [
    deployment("search", 1, pool="size", cpu="3"),
    deployment("intel", 1, pool="size", selector={"kubernetes.io/arch": "amd64"}),
    deployment("small", 1, pool="size"),
    pod("debug", pool="size"),
    deployment("plain", 1, pool="taint"),
    deployment("agent", kind="DaemonSet", pool="taint"),
    deployment("tolerant", 1, pool="taint", tolerations=[{"key": "dedicated", "operator": "Exists"}]),
    stateful_set("db", pool="zone"),
    deployment("stateless", 1, pool="zone", priorityClassName="not-given"),
    deployment("everywhere", kind="DaemonSet", tolerations=[{"operator": "Exists"}]),
    deployment("huge", 1, cpu="64"),
    {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}},
]


@pytest.fixture(scope="module")
def report(module_sandbox, tmp_path_factory):
    rehearsal = Rehearsal(module_sandbox, workloads=written(tmp_path_factory.mktemp("apps"), *APPS))
    for spec in (OLD, edited(OLD, {"node_groups": EDITS})):
        print(step := rehearsal.deploy(spec, preview=False))
        assert step.result == "ok"
    return rehearsal.finish()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("search", "0 of 1 ready: needs 3 CPUs, and m7g.large offers 1.93. "),
        ("intel", "needs kubernetes.io/arch=amd64, and m7g.large has arm64. "),
        ("debug", "no controller makes it again"),
        ("plain", "does not tolerate the taint dedicated=batch:NoSchedule. "),
        ("agent", "runs on no node: does not tolerate the taint dedicated=batch:NoSchedule. "),
        ("db", "its volume data-db-0 is in eu-west-1a, which has no node for it. "),
    ],
)
def test_what_no_longer_fits_is_stranded_with_its_cause(report, name, words):
    workload = report.steps[1].workload(f"shop/{name}")
    assert (workload.verdict, workload.lowest_ready, workload.ready_after) == ("stranded", 0, 0)
    assert words in workload.message


def test_what_still_fits_only_moves(report):
    step = report.steps[1]
    for name in ("small", "tolerant", "stateless"):
        assert (verdicts(step)[name], step.workload(f"shop/{name}").ready_after) == ("interrupted", 1)
    assert verdicts(step)["everywhere"] == "ok"
    assert report.summary == "Found: 6 stranded workloads."


def test_what_never_ran_is_not_blamed_on_the_change(report):
    for step in report.steps:
        assert step.workload("shop/huge").message.startswith("has not run yet. 0 of 1 ready: needs 64 CPUs")
        assert not step.workload("shop/huge").is_finding


def test_the_report_says_what_it_skipped_and_could_not_judge(report):
    first, second = map(str, report.steps)
    assert "\n  skipped: 1 object (1 Secret)\n" in first
    assert "not judged: shop/huge: no pod of theirs runs at the start" in first
    assert "shop/everywhere, shop/small: their pods moved to another architecture" in second
