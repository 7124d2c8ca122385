"""What kubelets do with pods: start those bound to their nodes, and end those deleted. No container runs."""

import ipaddress
import itertools
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from eks_components.sandbox.kube.api import Api, ApiError, path_of
from eks_components.sandbox.kube.mirror import Key, Mirror, key_of
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.nodes import Node, now

# A real pod takes far longer to start than a drain takes to ask for its next eviction.
START_AFTER_EVICTION_SECONDS = 1.0

# Ranges that are set aside for benchmarks.
_FIRST_IPV4, _FIRST_IPV6 = ipaddress.ip_address("198.19.0.1"), ipaddress.ip_address("2001:2::1")


def condition(item: Json, kind: str) -> Json:
    return next((each for each in item["status"].get("conditions", ()) if each["type"] == kind), {})


def is_ready(item: Json) -> bool:
    """Of a pod or a node."""
    return condition(item, "Ready").get("status") == "True"


def serves(pod: Json) -> bool:
    return is_ready(pod) and "deletionTimestamp" not in pod["metadata"]


def is_unschedulable(pod: Json) -> bool:
    """The scheduler has tried, and found no node."""
    return is_waiting(pod) and condition(pod, "PodScheduled").get("reason") == "Unschedulable"


def is_waiting(pod: Json) -> bool:
    return "nodeName" not in pod["spec"] and "deletionTimestamp" not in pod["metadata"]


def awaits_scheduler(pod: Json) -> bool:
    is_its_own = pod["spec"]["schedulerName"] == "default-scheduler" and "schedulingGates" not in pod["spec"]
    return is_its_own and is_waiting(pod) and not is_unschedulable(pod)


def has_ended(pod: Json) -> bool:
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def is_gone(pod: Json) -> bool:
    """Only a finalizer keeps its object."""
    return bool(pod["metadata"].get("deletionGracePeriodSeconds") == 0)


def owner(pod: Json) -> Json:
    return next((each for each in pod["metadata"].get("ownerReferences", ()) if each.get("controller")), {})


def needs_its_node(pod: Json) -> bool:
    """A DaemonSet's pod is there only because its node is."""
    return owner(pod).get("kind") != "DaemonSet" and not has_ended(pod) and not is_gone(pod)


class Kubelets:
    def __init__(self, api: Api, is_ipv6: bool) -> None:
        self._api = api
        first = _FIRST_IPV6 if is_ipv6 else _FIRST_IPV4
        self._addresses = (str(first + number) for number in itertools.count())
        # Of thousands of pods, only those are looked at that changed, unless a node's health did.
        self._due: dict[Key, None] = {}
        self._to_start: dict[Key, None] = {}
        self._health: dict[str, tuple[bool, bool]] = {}
        self._acted_on: dict[Key, str] = {}  # At this version: the watch may not yet show what came of it.
        self._starts_from = 0.0
        self._holders: set[int] = set()

    def put_off_starts(self) -> None:
        self._starts_from = time.monotonic() + START_AFTER_EVICTION_SECONDS

    @contextmanager
    def holding_starts(self) -> Iterator[None]:
        self._holders.add(threading.get_ident())
        try:
            yield
        finally:
            self.put_off_starts()
            self._holders.remove(threading.get_ident())

    def sync(self, pods: Mirror, nodes: Mapping[str, Node], lock: AbstractContextManager[object]) -> bool:
        """Returns whether some pod has yet to start. The lock is taken for each pod in turn."""
        self._due |= dict.fromkeys(pods.take_changes())
        health = {name: _health(node) for name, node in nodes.items()}
        if health != self._health:
            self._health = health
            self._due |= dict.fromkeys(map(key_of, pods.all()))
        if self._may_start:
            self._due |= self._to_start
        for namespace, name in list(self._due):
            self._to_start.pop(key := (namespace, name), None)
            if not (pod := pods.get(name, namespace)):
                self._acted_on.pop(key, None)
            elif (node := nodes.get(pod["spec"].get("nodeName"))) and self._is_news(pod):
                try:
                    with lock:
                        self._sync_pod(pod, node)
                        if _health(node) != health[node.status.name]:  # It may change back unseen.
                            self._health = {}
                except ApiError:  # The pod has gone, or a user's webhook objects.
                    continue
            del self._due[key]
        return bool(self._to_start)

    @property
    def _may_start(self) -> bool:
        return not self._holders and time.monotonic() >= self._starts_from

    def _is_news(self, pod: Json) -> bool:
        return not is_gone(pod) and self._acted_on.get(key_of(pod)) != pod["metadata"]["resourceVersion"]

    def _sync_pod(self, pod: Json, node: Node) -> None:
        is_deleted, runs = "deletionTimestamp" in pod["metadata"], node.status.ready
        if is_deleted and node.status.authorized:
            self._api.kill(pod)
        elif has_ended(pod) or runs == is_ready(pod):
            return
        elif not runs:
            self._report(pod, {"conditions": _conditions(False, "Ready")})
        elif self._may_start:
            self._report(pod, self._started(pod, node))
        else:
            self._to_start[key_of(pod)] = None
            return
        self._acted_on[key_of(pod)] = pod["metadata"]["resourceVersion"]

    def _report(self, pod: Json, status: Json) -> None:
        changes = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
        self._api.request("PATCH", f"{path_of(pod)}/status", changes, "strategic-merge-patch+json")

    def _started(self, pod: Json, node: Node) -> Json:
        """A Job's pod has done its work as soon as it starts."""
        runs = owner(pod).get("kind") != "Job"
        state = {"running": {"startedAt": now()}} if runs else {"terminated": {"exitCode": 0}}
        each = {"ready": runs, "started": runs, "restartCount": 0, "imageID": "", "state": state}
        return {
            "phase": "Running" if runs else "Succeeded",
            "startTime": now(),
            "hostIP": node.machine.private_ip,
            "podIP": pod["status"].get("podIP") or next(self._addresses),
            "conditions": _conditions(True, "Initialized") + _conditions(runs, "ContainersReady", "Ready"),
            "containerStatuses": [
                each | {"name": container["name"], "image": container["image"]}
                for container in pod["spec"]["containers"]
            ],
        }


def _health(node: Node) -> tuple[bool, bool]:
    return node.status.ready, node.status.authorized


def _conditions(holds: bool, *kinds: str) -> list[Json]:
    return [{"type": kind, "status": str(holds), "lastTransitionTime": now()} for kind in kinds]
