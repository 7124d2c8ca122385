"""Enough of the controllers and the scheduler to show where pods run. No container does."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from eks_components.sandbox.kube import scheduling
from eks_components.sandbox.kube.api import CONTROLLER_MANAGER, Api, ApiError, path_of
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, now
from eks_components.sandbox.kube.on_demand import FARGATE_PROFILE

_KINDS = {"DaemonSet": "daemonsets", "Deployment": "deployments", "StatefulSet": "statefulsets"}


class Pass:
    """One pass over all workloads, which leaves their pods and statuses up to date."""

    def __init__(
        self, api: Api, profile_for: Callable[[Json], str | None], start_node: Callable[[Json], str | None]
    ) -> None:
        self._api = api
        self._profile_for = profile_for
        self._start_node = start_node
        self._nodes: dict[str, Json] = {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}
        self._workloads = [item for kind in _KINDS.values() for item in api.items(f"/apis/apps/v1/{kind}")]
        self._pods: list[Json] = []

    def run(self) -> set[str]:
        """Returns the names of the nodes that hold a pod other than a DaemonSet's."""
        wanted = {path_of(pod): pod for workload in self._workloads for pod in self._pods_of(workload)}
        for pod in self._api.items("/api/v1/pods"):
            if self._may_stay(pod, wanted.get(path_of(pod))):
                self._pods.append(pod)
                wanted.pop(path_of(pod), None)
            else:
                self._api.delete(path_of(pod))
        for pod in wanted.values():
            with suppress(ApiError):  # Admission refused it; the workload's status shows it missing.
                self._pods.append(self._api.create(self._admitted(pod), CONTROLLER_MANAGER))
        for pod in self._pods:
            self._place(pod)
        for workload in self._workloads:
            self._report(workload)
        return {pod["spec"].get("nodeName") for pod in self._pods if _owner(pod).get("kind") != "DaemonSet"}

    def _pods_of(self, workload: Json) -> list[Json]:
        name, spec = workload["metadata"]["name"], workload["spec"]
        if workload["kind"] == "DaemonSet":
            return [
                _pod(workload, f"{name}-{_digest(node_name, 5)}", node_name)
                for node_name, node in self._nodes.items()
                if scheduling.fits_node(spec["template"]["spec"], node) and not _is_fargate(node)
            ]
        revision = _digest(spec["template"], 10)
        return [
            _pod(workload, f"{name}-{revision}-{n}" if workload["kind"] == "Deployment" else f"{name}-{n}")
            for n in range(spec["replicas"])
        ]

    def _may_stay(self, pod: Json, wanted: Json | None) -> bool:
        if "deletionTimestamp" in pod["metadata"]:
            return False
        if _owner(pod).get("kind") in _KINDS and (wanted is None or _revision(wanted) != _revision(pod)):
            return False
        if "nodeName" not in pod["spec"]:
            return True
        node = self._nodes.get(pod["spec"]["nodeName"])
        return node is not None and all(
            scheduling.tolerates(pod["spec"], taint)
            for taint in node["spec"].get("taints", ())
            if taint["effect"] == "NoExecute"
        )

    def _admitted(self, pod: Json) -> Json:
        if "nodeName" not in pod["spec"] and (profile := self._profile_for(pod)):
            pod["metadata"]["labels"][FARGATE_PROFILE] = profile
        return pod

    def _place(self, pod: Json) -> None:
        if "nodeName" not in pod["spec"] and (name := self._choose_node(pod)):
            binding = {
                "metadata": {"name": pod["metadata"]["name"]},
                "target": {"kind": "Node", "name": name},
            }
            self._api.request("POST", f"{path_of(pod)}/binding", binding)
            pod["spec"]["nodeName"] = name
        node = self._nodes.get(pod["spec"].get("nodeName"))
        running = node is not None and scheduling.is_ready(node)
        if running != scheduling.is_ready(pod):
            pod["status"] = _pod_status(pod, running)
            self._api.patch(f"{path_of(pod)}/status", {"status": pod["status"]})

    def _choose_node(self, pod: Json) -> str | None:
        if not _owner(pod) and (profile := self._profile_for(pod)):  # Made by hand, so not yet admitted.
            pod["metadata"].setdefault("labels", {})[FARGATE_PROFILE] = profile
        load = Counter(other["spec"].get("nodeName") for other in self._pods)
        candidates = [
            name
            for name, node in self._nodes.items()
            if FARGATE_PROFILE not in pod["metadata"].get("labels", {})
            and scheduling.is_ready(node)
            and not node["spec"].get("unschedulable")
            and load[name] < int(node["status"].get("allocatable", {}).get("pods", 0))
            and scheduling.fits_node(pod["spec"], node)
        ]
        if candidates:
            return min(candidates, key=load.__getitem__)
        if name := self._start_node(pod):
            self._nodes[name] = self._api.request("GET", f"/api/v1/nodes/{name}")
        return name

    def _report(self, workload: Json) -> None:
        pods = [pod for pod in self._pods if _owner(pod).get("uid") == workload["metadata"]["uid"]]
        status = _workload_status(workload, len(pods), sum(map(scheduling.is_ready, pods)))
        counts = status.keys() - {"conditions"}
        if any(workload["status"].get(key, 0) != status[key] for key in counts):
            self._api.patch(f"{path_of(workload)}/status", {"status": status})


def _digest(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def _owner(pod: Json) -> Json:
    return next(iter(pod["metadata"].get("ownerReferences", ())), {})


def _revision(pod: Json) -> tuple[str | None, str]:
    return pod["metadata"].get("labels", {}).get("pod-template-hash"), _owner(pod)["uid"]


def _is_fargate(node: Json) -> bool:
    return bool(node["metadata"].get("labels", {}).get(COMPUTE_TYPE) == "fargate")


def _pod(workload: Json, name: str, node_name: str | None = None) -> Json:
    template, metadata = workload["spec"]["template"], workload["metadata"]
    owner = {
        "apiVersion": "apps/v1",
        "kind": workload["kind"],
        "name": metadata["name"],
        "uid": metadata["uid"],
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": metadata["namespace"],
            "labels": template["metadata"].get("labels", {}) | {"pod-template-hash": _digest(template, 10)},
            "annotations": template["metadata"].get("annotations", {}),
            "ownerReferences": [owner | {"controller": True}],
        },
        "spec": template["spec"] | ({"nodeName": node_name} if node_name else {}),
    }


def _pod_status(pod: Json, ready: bool) -> Json:
    state = {"ready": ready, "restartCount": 0, "imageID": "", "state": {"running": {"startedAt": now()}}}
    return {
        "phase": "Running",
        "conditions": [
            {"type": "PodScheduled", "status": "True"},
            {"type": "Ready", "status": str(ready)},
        ],
        "containerStatuses": [
            state | {"name": c["name"], "image": c["image"]} for c in pod["spec"]["containers"]
        ],
    }


def _workload_status(workload: Json, pods: int, ready: int) -> Json:
    status: Json = {"observedGeneration": workload["metadata"]["generation"]}
    if workload["kind"] == "DaemonSet":
        scheduled = ("currentNumberScheduled", "desiredNumberScheduled", "updatedNumberScheduled")
        return status | dict.fromkeys(scheduled, pods) | {"numberReady": ready, "numberAvailable": ready}
    status |= {"replicas": pods, "updatedReplicas": pods, "readyReplicas": ready, "availableReplicas": ready}
    if workload["kind"] == "Deployment":
        done = ready == workload["spec"]["replicas"]
        progress = "NewReplicaSetAvailable" if done else "ReplicaSetUpdated"
        status["conditions"] = [
            {"type": "Available", "status": str(done)},
            {"type": "Progressing", "status": "True", "reason": progress},
        ]
    return status
