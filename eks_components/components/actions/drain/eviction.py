"""Move the pods off cordoned nodes, through the eviction API, so that disruption budgets hold.

A workload with no budget is moved a part at a time too, for as long as its new pods turn Ready.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from eks_components.components.actions.api_server import ApiServer, Object, Refused
from eks_components.components.actions.drain import nodes
from eks_components.components.actions.drain.clock import Clock
from eks_components.components.actions.drain.memory import Group
from eks_components.components.actions.failure import Stopped

_AT_ONCE = 1 / 3  # Of a workload's pods.
_GENTLE_FOR = 1 / 3  # Of the timeout. After that only budgets hold pods back.
_FOR_A_NODE_SECONDS = 90.0  # An autoscaler may bring one for a pod that fits nowhere.
_AFTER_GRACE_SECONDS = 30.0  # Its containers are dead by then, and only a finalizer keeps the pod.
_MOST_RETURNS = 5
_MOST_NAMED = 5


class Blocked(Stopped):
    """Pods would not leave, or had nowhere to go."""


@dataclass(frozen=True)
class Pod:
    namespace: str
    name: str
    uid: str
    node: str | None
    owner: str  # Its own uid, if it has none.
    ready: bool
    fits_nowhere: bool
    grace: float | None  # Once it is ending.
    goes_with_node: bool

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def _pod(pod: Object) -> Pod:
    meta, conditions = pod["metadata"], pod["status"].get("conditions", [])
    owner: Object = next((each for each in meta.get("ownerReferences", []) if each.get("controller")), meta)
    ending = "deletionTimestamp" in meta
    return Pod(
        meta["namespace"],
        meta["name"],
        meta["uid"],
        pod["spec"].get("nodeName"),
        owner["uid"],
        ready=nodes.is_ready(pod) and not ending,
        fits_nowhere=any(each.get("reason") == "Unschedulable" for each in conditions),
        grace=meta.get("deletionGracePeriodSeconds", 0) if ending else None,
        goes_with_node=owner.get("kind") in ("DaemonSet", "Node"),
    )


class Eviction:
    def __init__(self, api: ApiServer, clock: Clock) -> None:
        self._api, self._clock = api, clock
        self._had: Counter[str] = Counter()  # Ready pods by owner, before the first of them was evicted.
        self._ending_since: dict[str, float] = {}
        self._homeless_since: dict[str, float] = {}
        self._obstacles: dict[str, str] = {}  # By owner.

    def empty(self, going: Mapping[str, Group]) -> None:
        """Return once the nodes that `going` names have no pod but those that belong to a node."""
        first: set[str] | None = None
        returned: dict[str, set[str]] = defaultdict(set)
        while True:
            pods = self._pods()
            left = [pod for pod in pods if pod.node in going and not self._has_ended(pod)]
            ready = {node.name for node in nodes.read(self._api) if node.ready} if left else set()
            # A node that is down never confirms that a pod has ended.
            left = [pod for pod in left if pod.grace is None or pod.node in ready]
            if not left or (ready <= going.keys() and _serve_no_one(left, pods)):
                return
            first = {pod.uid for pod in left} if first is None else first
            for pod in (pod for pod in left if pod.uid not in first):
                returned[pod.owner].add(pod.uid)
                if len(returned[pod.owner]) > _MOST_RETURNS * max(1, self._had[pod.owner]):
                    raise Blocked(
                        f"{pod} keeps coming back to a cordoned node. Take away its toleration of "
                        "node.kubernetes.io/unschedulable (or of every taint), or its `nodeName`."
                    )
            self._clock.see(([(p.uid, p.grace) for p in left], sum(pod.ready for pod in pods)))
            self._evict_some(pods, left, going)
            if late := [pod for pod in left if self._clock.is_past(going[pod.node or ""].timeout)]:
                raise Blocked("\n".join(self._explained(late, pods)))
            self._clock.pause()

    def _pods(self) -> list[Pod]:
        unfinished = "status.phase!=Succeeded,status.phase!=Failed"
        found = map(_pod, self._api.items("/api/v1/pods", fieldSelector=unfinished))
        return sorted((pod for pod in found if not pod.goes_with_node), key=str)

    def _has_ended(self, pod: Pod) -> bool:
        if pod.grace is None:
            return False
        now = self._clock.elapsed
        return now - self._ending_since.setdefault(pod.uid, now) > pod.grace + _AFTER_GRACE_SECONDS

    def _evict_some(self, pods: list[Pod], left: list[Pod], going: Mapping[str, Group]) -> None:
        ready = Counter(pod.owner for pod in pods if pod.ready)
        given_up = Counter(pod.owner for pod in pods if self._has_no_hope(pod))
        in_turn, refused = _in_turn(left, going), set()
        for pod in left:
            if pod.grace is not None or pod.node not in in_turn or (pod.owner, pod.ready) in refused:
                continue
            had = self._had.setdefault(pod.owner, ready[pod.owner])
            away = had - ready[pod.owner] - given_up[pod.owner]
            gentle = not self._clock.is_past(going[pod.node].timeout, _GENTLE_FOR)
            if pod.ready and gentle and away >= max(1, int(had * _AT_ONCE)):
                continue
            if self._evict(pod):
                ready[pod.owner] -= pod.ready
                self._clock.note_progress()  # One pass over many pods can outlast the patience.
            else:
                refused.add((pod.owner, pod.ready))

    def _has_no_hope(self, pod: Pod) -> bool:
        if not pod.fits_nowhere:
            return False
        now = self._clock.elapsed
        return now - self._homeless_since.setdefault(pod.owner, now) > _FOR_A_NODE_SECONDS

    def _evict(self, pod: Pod) -> bool:
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": pod.namespace, "name": pod.name},
            "deleteOptions": {"preconditions": {"uid": pod.uid}},  # A StatefulSet's new pod has its name.
        }
        try:
            self._api.post(f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}/eviction", eviction)
        except Refused as refusal:
            if refusal.code == 401:
                raise
            if refusal.code not in (404, 409):
                self._obstacles[pod.owner] = _obstacle(pod, refusal)
            return False
        self._obstacles.pop(pod.owner, None)
        return True

    def _explained(self, late: list[Pod], pods: list[Pod]) -> Iterator[str]:
        held: dict[str, list[Pod]] = defaultdict(list)
        for pod in late:
            waiting = "still to be evicted" if pod.grace is None else "still shutting down"
            held[self._obstacles.get(pod.owner, waiting) if pod.grace is None else waiting].append(pod)
        yield "these pods did not leave in time:"
        for reason, its_pods in held.items():
            owners = {pod.owner for pod in its_pods}
            homeless = [pod for pod in pods if pod.fits_nowhere and pod.owner in owners]
            more = f"; no node can take {_listed(homeless)}" if homeless else ""
            yield f"  {_listed(its_pods)}: {reason}{more}"
        yield (
            "Give the workload more Ready replicas, loosen its budget or raise `drain_timeout`. A budget "
            "that this same update removes is deleted only after the drain: remove it in an earlier one."
        )


def _serve_no_one(left: list[Pod], pods: list[Pod]) -> bool:
    """For a cluster's last nodes. Budgets such as CoreDNS's would hold them for good."""
    homeless = {pod.owner for pod in pods if pod.fits_nowhere}
    return all(pod.namespace == "kube-system" and pod.owner in homeless for pod in left)


def _in_turn(left: list[Pod], going: Mapping[str, Group]) -> set[str]:
    """The nodes that may be drained now."""
    sizes = Counter(group.name for group in going.values())
    taken: dict[str, list[str]] = defaultdict(list)
    for node in sorted({pod.node or "" for pod in left}):
        group = going[node]
        if len(taken[group.name]) < math.ceil(sizes[group.name] * group.percent / 100):
            taken[group.name].append(node)
    return {node for some in taken.values() for node in some}


def _obstacle(pod: Pod, refusal: Refused) -> str:
    for cause in refusal.status.get("details", {}).get("causes", []):
        if budget := re.match(r"The disruption budget (\S+) (.*)", cause.get("message", "")):
            return f"the disruption budget {pod.namespace}/{budget[1]} {budget[2].rstrip('.')}"
    return str(refusal)


def _listed(pods: list[Pod]) -> str:
    more = len(pods) - _MOST_NAMED
    return ", ".join(map(str, pods[:_MOST_NAMED])) + (f" and {more} more" if more > 0 else "")
