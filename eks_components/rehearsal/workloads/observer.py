"""Follows the workloads of a sandbox's clusters through each step."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from eks_components.rehearsal.report import Workload, worst_first
from eks_components.rehearsal.workloads import applying, verdicts
from eks_components.rehearsal.workloads.api import Api
from eks_components.rehearsal.workloads.census import Census, Name, Pod, workload_of
from eks_components.rehearsal.workloads.history import History, name_if_cordoned
from eks_components.rehearsal.workloads.selection import Workloads
from eks_components.rehearsal.workloads.watch import Watch
from eks_components.sandbox.cloud.client import CloudClient, Cluster
from eks_components.spec.unjudged import Unjudged

_MOST_NAMED = 3


@dataclass
class Observed:
    workloads: list[Workload] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    not_judged: list[Unjudged] = field(default_factory=list)


@dataclass(frozen=True)
class _Watched:
    before: Census
    pods: Watch[Pod]
    nodes: Watch[str]


class Observer:
    """It judges whatever runs in the clusters, whoever made it. `given` goes into the newest cluster."""

    def __init__(self, cloud: CloudClient, given: Workloads | None) -> None:
        self._cloud, self._given = cloud, given
        self._home = ""
        """The endpoint of the cluster that has the given workloads."""
        self._has_applied = False
        """During this step."""
        self._is_half_done = False
        self._watched: dict[str, _Watched] = {}
        self._observed = Observed()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Call `conclude` in the block, when the step is over."""
        self._observed, self._watched, self._has_applied = Observed(), {}, False
        self._apply()
        with ExitStack() as stack:
            for endpoint, (cluster, before) in self._censuses().items():
                api = stack.enter_context(closing(Api(cluster)))
                pods = stack.enter_context(closing(Watch(api, "Pod", before, Pod.of)))
                nodes = stack.enter_context(closing(Watch(api, "Node", before, name_if_cordoned)))
                self._watched[endpoint] = _Watched(before, pods, nodes)
            yield

    def conclude(self, succeeded: bool) -> Observed:
        observed, remaining = self._observed, {cluster.endpoint for cluster in self._clusters()}
        lost = [watched.before for endpoint, watched in self._watched.items() if endpoint not in remaining]
        self._is_half_done = not succeeded
        if not lost:
            self._apply()
        censuses = {endpoint: census for endpoint, (_, census) in self._censuses(*self._watched).items()}
        refused = [] if succeeded else self._cloud.refused_evictions()
        for endpoint, after in censuses.items():
            self._judge(self._watched.get(endpoint), after, {(each.namespace, each.pod) for each in refused})
        elsewhere = {name for census in censuses.values() for name in census.workloads}
        for before in lost:
            observed.workloads += verdicts.of_a_lost_cluster(before, elsewhere)
        observed.workloads = worst_first(observed.workloads)
        return observed

    def withdraw(self) -> None:
        """Delete the given workloads, as their owner would before the cluster is deleted."""
        for cluster in self._clusters():
            if self._given and cluster.endpoint == self._home:
                with closing(Api(cluster)) as api:
                    applying.remove(api, self._given)
                self._home = ""
                self._cloud.settle()

    def _clusters(self) -> list[Cluster]:
        return [cluster for cluster in self._cloud.clusters() if cluster.status in ("ACTIVE", "UPDATING")]

    def _apply(self) -> None:
        clusters = self._clusters() if self._given and not self._is_half_done else []
        if not (self._given and clusters) or any(cluster.endpoint == self._home for cluster in clusters):
            return
        with closing(Api(clusters[-1])) as api:
            there = applying.apply(api, self._given, self._cloud.settle)
        self._home, self._has_applied = clusters[-1].endpoint, True
        self._observed.skipped = self._given.skipped + there
        if orphans := [Name(each.namespace, each.kind, each.name) for each in self._given.orphans]:
            reason = "the controller of these pods is not among the workloads, so they are left out."
            self._observed.not_judged.append(Unjudged(_some(orphans), reason))

    def _censuses(self, *even_if_empty: str) -> dict[str, tuple[Cluster, Census]]:
        """Of the clusters that have workloads, once nothing in them moves any more."""
        found = {}
        for cluster in self._clusters():
            with closing(Api(cluster)) as api:
                if cluster.endpoint in (self._home, *even_if_empty) or Census.take(api).workloads:
                    self._cloud.settle()
                    found[cluster.endpoint] = cluster, Census.take(api)
        return found

    def _judge(self, watched: _Watched | None, after: Census, refused: set[tuple[str, str]]) -> None:
        before = watched.before if watched else after
        events = (watched.pods.until(after), watched.nodes.until(after)) if watched else ([], [])
        pods = {(pod["metadata"]["namespace"], pod["metadata"]["name"]): pod for pod in after.items["Pod"]}
        held = {workload_of(pods[key]) for key in refused & pods.keys()}
        judged = verdicts.Verdicts(before, after, History(before, after, *events), held)
        self._observed.workloads += judged.all()
        new = after.workloads.keys() - (before.workloads if watched and not self._has_applied else {})
        if idle := [
            name for name in new if after.desired(name) and not before.ready(name) + after.ready(name)
        ]:
            reason = "no pod of theirs runs at the start, so no change can take one away."
            self._observed.not_judged.append(Unjudged(_some(idle), reason))
        if moved := judged.moved_to_another_architecture():
            reason = "their pods moved to another architecture. Check that their images are built for it."
            self._observed.not_judged.append(Unjudged(_some(moved), reason))


def _some(names: list[Name]) -> str:
    shown = [f"{name.namespace}/{name.name}" for name in sorted(names)[:_MOST_NAMED]]
    return ", ".join(shown) + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
