"""A cluster's workloads, pods, budgets and nodes at one moment."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eks_components.rehearsal.workloads.api import Api
from eks_components.rehearsal.workloads.objects import (
    CONTROLLERS,
    Json,
    at,
    condition,
    controller_of,
    each,
    holds,
    selects,
)

_OTHER_KINDS = ("Pod", "Node", "PodDisruptionBudget", "PersistentVolumeClaim", "PersistentVolume")


class Name(NamedTuple):
    namespace: str
    kind: str
    name: str


@dataclass(frozen=True)
class Pod:
    """As much of a pod as a verdict needs."""

    uid: str
    workload: Name
    labels: dict[str, str]
    node: str
    ready: bool
    """And not terminating, as a Service and a budget count it."""
    evicted: bool
    retired: bool
    """Deleted in the ordinary way, as by its own controller."""

    @classmethod
    def of(cls, item: Json) -> "Pod":
        metadata, spec = item["metadata"], item["spec"]
        disruption = condition(item, "DisruptionTarget").get("reason")
        grace = metadata.get("deletionGracePeriodSeconds")
        return cls(
            uid=metadata["uid"],
            workload=workload_of(item),
            labels=at(metadata, "labels"),
            node=spec.get("nodeName", ""),
            ready=holds(item, "Ready") and "deletionTimestamp" not in metadata,
            evicted=disruption == "EvictionByEvictionAPI",
            retired=not disruption and grace == spec.get("terminationGracePeriodSeconds"),
        )


def workload_of(pod: Json) -> Name:
    metadata, owner = pod["metadata"], controller_of(pod)
    revision = at(metadata, "labels").get("pod-template-hash")
    if owner.get("kind") == "ReplicaSet" and owner["name"].endswith(f"-{revision}"):
        return Name(metadata["namespace"], "Deployment", owner["name"].removesuffix(f"-{revision}"))
    return Name(metadata["namespace"], owner.get("kind", "Pod"), owner.get("name", metadata["name"]))


def _name_of(item: Json) -> Name:
    """A Deployment's ReplicaSet that was given without it goes by the Deployment's name, as its pods do."""
    metadata = item["metadata"]
    revision = at(item, "spec", "template", "metadata", "labels").get("pod-template-hash")
    if item["kind"] == "ReplicaSet" and metadata["name"].endswith(f"-{revision}"):
        return Name(metadata["namespace"], "Deployment", metadata["name"].removesuffix(f"-{revision}"))
    return Name(metadata["namespace"], item["kind"], metadata["name"])


def _is_a_part(item: Json) -> bool:
    owner = controller_of(item).get("kind")
    return bool(owner) if item["kind"] == "Pod" else owner in CONTROLLERS


@dataclass(frozen=True)
class Budget:
    namespace: str
    name: str
    selector: Json | None
    needs: int
    """How many Ready pods, as Kubernetes' own controller worked it out."""
    allows: int
    covers: int

    @classmethod
    def of(cls, item: Json) -> "Budget":
        counts = (
            at(item, "status").get(k, 0) for k in ("desiredHealthy", "disruptionsAllowed", "expectedPods")
        )
        return cls(
            item["metadata"]["namespace"], item["metadata"]["name"], item["spec"].get("selector"), *counts
        )

    def guards(self, pod: Pod) -> bool:
        return pod.workload.namespace == self.namespace and selects(self.selector, pod.labels)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class Census:
    items: dict[str, list[Json]]
    revisions: dict[str, int]

    @classmethod
    def take(cls, api: Api) -> "Census":
        found = {kind: api.listing(kind) for kind in (*CONTROLLERS, *_OTHER_KINDS)}
        return cls({kind: found[kind][0] for kind in found}, {kind: found[kind][1] for kind in found})

    @cached_property
    def workloads(self) -> dict[Name, Json]:
        """All but EKS's add-ons, which the invariants judge."""
        return {
            _name_of(item): item
            for kind in (*CONTROLLERS, "Pod")
            for item in self.items[kind]
            if not _is_a_part(item)
            and not item["metadata"].get("deletionTimestamp")
            and not any(entry["manager"] == "eks" for entry in each(item["metadata"], "managedFields"))
        }

    @cached_property
    def pods(self) -> dict[Name, list[Pod]]:
        found = defaultdict(list)
        for pod in map(Pod.of, self.items["Pod"]):
            found[pod.workload].append(pod)
        return found

    @cached_property
    def nodes(self) -> dict[str, Json]:
        return {node["metadata"]["name"]: node for node in self.items["Node"]}

    @cached_property
    def budgets(self) -> dict[str, Budget]:
        return {str(budget): budget for budget in map(Budget.of, self.items["PodDisruptionBudget"])}

    def budgets_of(self, name: Name) -> list[Budget]:
        nearby = (budget for budget in self.budgets.values() if budget.namespace == name.namespace)
        return [budget for budget in nearby if any(map(budget.guards, self.pods[name]))]

    def ready(self, name: Name) -> int:
        return sum(pod.ready for pod in self.pods[name])

    def desired(self, name: Name) -> int:
        item = self.workloads.get(name)
        if name.kind == "DaemonSet":
            return int(at(item, "status").get("desiredNumberScheduled", 0))
        return int(at(item, "spec").get("replicas", 1))
