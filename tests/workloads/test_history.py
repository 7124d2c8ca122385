"""Which losses of pods count against a workload and its budget."""

import pytest

from eks_components.rehearsal.workloads.census import Census, Name, Pod
from eks_components.rehearsal.workloads.history import History
from eks_components.rehearsal.workloads.objects import CONTROLLERS
from eks_components.rehearsal.workloads.watch import Event
from tests.support.workloads import budget, deployment

WEB = Name("shop", "StatefulSet", "web")


def census(needs):
    owner = {"kind": WEB.kind, "name": WEB.name, "controller": True}
    metadata = {"namespace": "shop", "name": "web", "labels": {"app": "web"}, "ownerReferences": [owner]}
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    items = {kind: [] for kind in (*CONTROLLERS, "Node")} | {
        WEB.kind: [deployment("web", 2, WEB.kind)],
        "Pod": [
            {"kind": "Pod", "metadata": metadata | {"uid": uid}, "spec": {}, "status": status} for uid in "ab"
        ],
        "PodDisruptionBudget": [budget("web") | {"status": {"desiredHealthy": needs, "expectedPods": 2}}]
        * needs,
    }
    return Census(items, {})


def replayed(story, needs):
    events = [
        Event(
            revision,
            verb == "kill",
            Pod(uid, WEB, {"app": "web"}, "node", verb == "start", verb == "evict", False),
        )
        for revision, (verb, uid) in enumerate(map(str.split, story.split(", ")))
    ]
    return History(census(needs), census(needs), events, [])


@pytest.mark.parametrize(
    ("story", "needs", "lowest", "is_broken"),
    [
        ("evict a, evict b, start c, start d", 0, 0, False),
        ("evict a, start c, evict b, start d", 1, 1, False),
        ("kill a, start c, kill b, start d", 1, 1, False),
        ("evict a, kill b, start c, start d", 1, 0, True),
        ("evict a, kill a, start c", 1, 1, False),  # The end of an evicted pod is no second loss.
    ],
)
def test_the_fewest_ready_pods(story, needs, lowest, is_broken):
    history = replayed(story, needs)
    assert (history.lowest[WEB], bool(history.broken)) == (lowest, is_broken)
