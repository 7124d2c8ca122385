"""What kubelets do with pods: start those bound to their nodes, and end those deleted. No container runs."""

import ipaddress
import itertools
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress

from eks_components.sandbox.kube.api import Api, ApiError, path_of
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
        self._acted_on: set[str] = set()  # Resource versions: the watch has yet to show what came of it.
        self._at_rest: set[str] = set()  # Those that need nothing while the nodes have this `_health`.
        self._health: dict[str, tuple[bool, bool]] = {}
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

    def sync(self, pods: list[Json], nodes: Mapping[str, Node], lock: AbstractContextManager[object]) -> bool:
        """Returns whether some pod has yet to start. The lock is taken for each pod in turn."""
        health = {name: (node.status.ready, node.status.authorized) for name, node in nodes.items()}
        if health != self._health:
            self._health, self._at_rest = health, set()
        by_version = {pod["metadata"]["resourceVersion"]: pod for pod in pods}
        self._acted_on.intersection_update(by_version)
        self._at_rest.intersection_update(by_version)
        put_off = False
        for version, pod in by_version.items():
            if version in self._at_rest or version in self._acted_on:
                continue
            if (node := nodes.get(pod["spec"].get("nodeName"))) and not is_gone(pod):
                with lock, suppress(ApiError):  # The pod has gone, or a user's webhook objects.
                    put_off |= self._sync_pod(pod, node)
        return put_off

    def _sync_pod(self, pod: Json, node: Node) -> bool:
        is_deleted, runs = "deletionTimestamp" in pod["metadata"], node.status.ready
        if is_deleted and node.status.authorized:
            self._api.kill(pod)
            self._acted_on.add(pod["metadata"]["resourceVersion"])
        elif has_ended(pod) or runs == is_ready(pod):
            if (runs, node.status.authorized) == self._health[pod["spec"]["nodeName"]]:
                self._at_rest.add(pod["metadata"]["resourceVersion"])
        elif not runs:
            self._report(pod, {"conditions": _conditions(False, "Ready")})
        elif self._holders or time.monotonic() < self._starts_from:
            return True
        else:
            self._report(pod, self._started(pod, node))
        return False

    def _report(self, pod: Json, status: Json) -> None:
        changes = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
        self._api.request("PATCH", f"{path_of(pod)}/status", changes, "strategic-merge-patch+json")
        self._acted_on.add(pod["metadata"]["resourceVersion"])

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


def _conditions(holds: bool, *kinds: str) -> list[Json]:
    return [{"type": kind, "status": str(holds), "lastTransitionTime": now()} for kind in kinds]
