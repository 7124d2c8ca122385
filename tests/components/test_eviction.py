"""The order of a drain's evictions, against an API server on which each one takes a second."""

from collections import Counter
from types import SimpleNamespace

from eks_components.components.actions.drain import clock
from eks_components.components.actions.drain.eviction import Eviction

READY = {"conditions": [{"type": "Ready", "status": "True"}]}


class SlowCluster:
    """It is the clock too. An evicted pod's replacement is Ready by the time that pods are listed again."""

    def __init__(self, workloads, replicas):
        self.now, self.most_away, self._away = 0.0, 0, Counter()
        self._nodes = {f"app{w}-{r}": "old" for w in range(workloads) for r in range(replicas)}

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def items(self, path, **_):
        if path.endswith("nodes"):
            return [{"metadata": {"name": name}, "spec": {}, "status": READY} for name in ("old", "new")]
        self._away.clear()
        return [
            {
                "metadata": {
                    "namespace": "shop",
                    "name": name,
                    "uid": name,
                    "ownerReferences": [{"controller": True, "uid": name.partition("-")[0]}],
                },
                "spec": {"nodeName": node},
                "status": READY,
            }
            for name, node in self._nodes.items()
        ]

    def post(self, _path, eviction):
        name = eviction["metadata"]["name"]
        self._nodes[name] = "new"
        self._away[name.partition("-")[0]] += 1
        self.most_away = max(self.most_away, *self._away.values())
        self.now += 1


def test_a_pass_that_outlasts_the_patience_still_takes_one_pod_of_each_workload(monkeypatch):
    cluster = SlowCluster(workloads=20, replicas=2)
    monkeypatch.setattr(clock, "time", cluster)
    monkeypatch.setenv(clock.PATIENCE, "12s")

    Eviction(cluster, clock.Clock()).empty({"old": SimpleNamespace(name="web", timeout="15m", percent=100)})

    assert {pod["spec"]["nodeName"] for pod in cluster.items("pods")} == {"new"}
    assert cluster.most_away == 1
