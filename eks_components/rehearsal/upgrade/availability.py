"""What happens to the workloads when their nodes are drained, as far as their manifests say."""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

from eks_components.rehearsal.upgrade.findings import Finding, Route
from eks_components.rehearsal.upgrade.objects import Object, at, mappings, selects
from eks_components.rehearsal.upgrade.pins import ipvs

_REPLICATED = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet")
_INGRESS_NGINX = re.compile(r"(^|/)ingress-nginx/controller(-chroot)?([:@]|$)")
_DOCKER_SOCKET = re.compile(r"/docker(shim)?\.sock$")

_WARNINGS = {
    "bare-pod": "No controller owns it, so it is gone once its node is drained. Run it from a Deployment.",
    "single-replica": "With one replica, it is down while its pod moves. Run two or more.",
    "no-budget": "No disruption budget covers it, so a drain may evict all its pods at once. Add one.",
    "no-spread": "All its pods may share a node. Add `topologySpreadConstraints` or `podAntiAffinity`.",
    "no-readiness-probe": "A new pod counts as Ready before it can serve. Add a `readinessProbe`.",
    "min-ready-seconds": "A new pod counts as available as soon as it is Ready. Set `minReadySeconds`.",
    "no-grace-period": "With `terminationGracePeriodSeconds: 0`, two pods can have one identity. Raise it.",
    "docker-socket": "It mounts Docker's socket, which EKS's nodes do not have. Remove that volume.",
    "ingress-nginx": "The Kubernetes project has retired Ingress NGINX. Move to another controller.",
}


def findings(objects: Sequence[Object], route: Route) -> Iterator[Finding]:
    budgets = [each for each in objects if each.kind == "PodDisruptionBudget"]
    scalers = [each for each in objects if each.kind == "HorizontalPodAutoscaler"]
    counts = {each: _replicas(each, scalers) for each in objects if _keeps_running(each)}
    covered = {budget: [each for each in counts if _covers(budget, each)] for budget in budgets}
    for budget, workloads in covered.items():
        yield from _blocking(budget, {each: counts[each] for each in workloads})
    budgets_of: dict[Object, list[Object]] = {}
    for budget, workloads in covered.items():
        for each in workloads:
            budgets_of.setdefault(each, []).append(budget)
    for each in objects:
        own = budgets_of.get(each, [])
        if len(own) > 1 and counts[each]:
            names = " and ".join(budget.name for budget in own)
            message = f"Kubernetes evicts no pod that has several budgets, and it has {names}. Keep one."
            yield Finding("overlapping-budgets", "blocker", str(each), message)
        for check in (*_fragility(each, counts.get(each, 0), bool(own)), *_outdated(each)):
            yield Finding(check, "warning", str(each), _WARNINGS[check])
        if _sets_ipvs(each):
            yield from ipvs(str(each), route)


def _keeps_running(each: Object) -> bool:
    """An exported ReplicaSet or Pod is counted with its owner. An operator's Deployment counts by itself."""
    is_owned = each.kind in ("Pod", "ReplicaSet") and at(each.data, "metadata", "ownerReferences")
    has_ended = at(each.data, "status", "phase") in ("Succeeded", "Failed")
    return each.kind in (*_REPLICATED, "Pod") and not is_owned and not has_ended


def _replicas(workload: Object, scalers: Sequence[Object]) -> int:
    """The fewest that it runs with."""
    for scaler in scalers:
        target = tuple(at(scaler.data, "spec", "scaleTargetRef", key) for key in ("kind", "name"))
        if (scaler.namespace, *target) == (workload.namespace, workload.kind, workload.name):
            return _number(at(scaler.data, "spec", "minReplicas"), 1)
    return _number(at(workload.data, "spec", "replicas"), 1)


def _number(value: Any, default: int) -> int:
    return int(value) if re.fullmatch(r"[0-9]{1,9}", str(value)) else default


def _covers(budget: Object, workload: Object) -> bool:
    labels = at(workload.pod, "metadata", "labels")
    return budget.namespace == workload.namespace and selects(at(budget.data, "spec", "selector"), labels)


def _blocking(budget: Object, counts: dict[Object, int]) -> Iterator[Finding]:
    pods = sum(counts.values())
    if counts and not pods:
        return
    for key in ("maxUnavailable", "minAvailable"):
        value = at(budget.data, "spec", key)
        if value is None:
            continue
        # With no workload among the files, only a value that suits no number of pods is known to block.
        total = pods or 10**9
        is_share = str(value).endswith("%")
        number = _number(str(value).removesuffix("%"), -1)
        amount = ceil(number * total / 100) if is_share else number  # Kubernetes rounds both up.
        if number >= 0 and (amount if key == "maxUnavailable" else total - amount) <= 0:
            whose = " and ".join(each.name for each in counts)
            message = (
                f"`{key}: {value}` lets no pod{f' of {whose} ({pods} in all)' if pods else ''} be evicted, "
                "so its nodes cannot be drained. Allow one disruption, or add a replica where that helps."
            )
            yield Finding("blocking-budget", "blocker", str(budget), message)


def _fragility(each: Object, replicas: int, has_budget: bool) -> Iterator[str]:
    if not replicas:
        return
    pod = at(each.pod, "spec")
    if each.kind == "Pod":
        yield "bare-pod"
        return
    if replicas == 1:
        yield "single-replica"
    else:
        if not has_budget:
            yield "no-budget"
        if not (at(pod, "topologySpreadConstraints") or at(pod, "affinity", "podAntiAffinity")):
            yield "no-spread"
        if each.kind == "StatefulSet" and not _number(at(each.data, "spec", "minReadySeconds"), 0):
            yield "min-ready-seconds"
    if not any(container.get("readinessProbe") for container in mappings(at(pod, "containers"))):
        yield "no-readiness-probe"
    if each.kind == "StatefulSet" and not _number(at(pod, "terminationGracePeriodSeconds"), 1):
        yield "no-grace-period"


def _outdated(each: Object) -> Iterator[str]:
    pod = at(each.pod, "spec")
    if any(_DOCKER_SOCKET.search(str(at(item, "hostPath", "path"))) for item in mappings(at(pod, "volumes"))):
        yield "docker-socket"
    if any(_INGRESS_NGINX.search(str(item.get("image"))) for item in mappings(at(pod, "containers"))):
        yield "ingress-nginx"


def _sets_ipvs(each: Object) -> bool:
    is_config = each.kind == "ConfigMap" and each.name.startswith("kube-proxy")
    config = str(at(each.data, "data", "config"))
    return is_config and bool(re.search(r"""^mode: *["']?ipvs""", config, re.MULTILINE))
