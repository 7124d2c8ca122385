"""Whether a spec has somewhere for pods, and CoreDNS above all, to run. What might work passes."""

from collections.abc import Iterable, Mapping

from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.compute import SelectorSpec
from eks_components.spec.node_group import NodeGroupSpec, TaintSpec

DNS_NAMESPACE = "kube-system"
DNS_LABELS = {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}
KARPENTER_LABELS = {"app.kubernetes.io/name": "karpenter", "app.kubernetes.io/instance": "karpenter"}
USE_IRSA = "Use `mode: irsa`, and set `irsa: true`."
OR_OTHER_NODES = "If Linux nodes join from outside this spec, set `other_nodes: true`."
_TOLERATED_BY_DNS = ("CriticalAddonsOnly", "node-role.kubernetes.io/control-plane")


def has_compute(spec: ClusterSpec) -> bool:
    return bool(spec.node_groups or spec.fargate_profiles) or _has_other_nodes(spec)


def auto_mode_alone(spec: ClusterSpec) -> bool:
    return bool(spec.auto_mode) and not (
        spec.node_groups or spec.fargate_profiles or spec.karpenter or spec.hybrid_nodes
    )


def _has_other_nodes(spec: ClusterSpec) -> bool:
    """Nodes of which the spec says nothing more. Karpenter's do not count: it needs DNS to start any."""
    return spec.auto_mode is not None or nodes_join_from_elsewhere(spec)


def nodes_join_from_elsewhere(spec: ClusterSpec) -> bool:
    node_entries = any(entry.type != "STANDARD" for entry in spec.access_entries.values())
    return spec.other_nodes or bool(spec.hybrid_nodes or spec.aws_auth.node_roles or node_entries)


def _selectors(spec: ClusterSpec) -> list[SelectorSpec]:
    return [selector for profile in spec.fargate_profiles.values() for selector in profile.selectors]


def fargate_runs(spec: ClusterSpec, namespace: str, labels: Mapping[str, str]) -> bool:
    return any(selector.covers(namespace, labels) for selector in _selectors(spec))


def fargate_runs_dns(spec: ClusterSpec) -> bool:
    return fargate_runs(spec, DNS_NAMESPACE, DNS_LABELS)


def takes_namespace(selectors: Iterable[SelectorSpec], namespace: str) -> bool:
    """Whether all its pods go to Fargate, whatever nodes there are."""
    return any(selector.covers(namespace, {}) for selector in selectors)


def where_pod_identity_fails(spec: ClusterSpec, namespace: str) -> str | None:
    """The only place that the namespace's pods have, if the agent cannot run there."""
    if takes_namespace(_selectors(spec), namespace):
        return "Fargate"
    if spec.karpenter or _has_other_nodes(spec) or any(g.os != "windows" for g in spec.node_groups.values()):
        return None
    if any(selector.covers(namespace, selector.labels) for selector in _selectors(spec)):
        return "Fargate"
    return "Windows" if spec.node_groups else None


def karpenter_needs_a_group(spec: ClusterSpec) -> bool:
    """Whether its controller, which keeps off the nodes that it starts, has nothing else to run on."""
    karpenter = spec.karpenter
    return karpenter is not None and not (
        _has_other_nodes(spec) or fargate_runs(spec, karpenter.namespace, KARPENTER_LABELS)
    )


def running_linux_groups(spec: ClusterSpec) -> dict[str, NodeGroupSpec]:
    groups = spec.node_groups.items()
    return {key: group for key, group in groups if group.os != "windows" and group.desired_size != 0}


def why_no_node_runs_dns(spec: ClusterSpec, *, at_first: bool = False) -> str | None:
    """None if some node can run CoreDNS. Fargate is left out of it.

    `at_first` counts only what the first deploy starts: nodes made elsewhere join after it.
    """
    if spec.auto_mode if at_first else _has_other_nodes(spec):
        return None
    coredns = spec.addons.get("coredns")
    tolerant = coredns is not None and "tolerations" in coredns.values
    reasons = {key: _unfit(group, tolerant) for key, group in spec.node_groups.items()}
    if None in reasons.values():
        return None
    return (
        "; ".join(f"group {key} {reason}" for key, reason in list(reasons.items())[:5])
        or "there is no node group"
    )


def _unfit(group: NodeGroupSpec, tolerant: bool) -> str | None:
    if group.os == "windows":
        return "runs Windows"
    if group.desired_size == 0:
        return "starts with no nodes"
    taint = None if tolerant else next(filter(repels_dns, group.taints), None)
    return f"has the taint {taint.key}" if taint else None


def repels_dns(taint: TaintSpec) -> bool:
    lifted_by_an_agent = taint.key.endswith("not-ready") or taint.key.startswith("startup-taint.")
    return (
        taint.effect != "PreferNoSchedule" and taint.key not in _TOLERATED_BY_DNS and not lifted_by_an_agent
    )
