"""What a `ClusterSpec` implies beyond what it lists: default add-ons, a home for CoreDNS, group order."""

from fnmatch import fnmatchcase
from graphlib import TopologicalSorter
from typing import Any

from eks_components.render.merge import merged
from eks_components.spec import AddonSpec, ClusterSpec, FargateProfileSpec, SelectorSpec
from eks_components.spec.addons import DEFAULT_ADDONS, EARLY_ADDONS, POD_IDENTITY_AGENT

_COREDNS_LABELS = {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}


def has_compute(spec: ClusterSpec) -> bool:
    return bool(spec.node_groups or spec.fargate_profiles or spec.auto_mode)


def addons(spec: ClusterSpec) -> dict[str, AddonSpec]:
    """The add-ons to make: first the pod identity agent, which others may need, then the other early ones."""
    chosen = {name: AddonSpec() for name in _default_addons(spec)} | spec.addons
    chosen = {name: addon for name, addon in chosen.items() if addon.enabled}
    for name, values in _needed_values(spec).items():
        if name in chosen:
            chosen[name] = chosen[name].model_copy(update={"values": merged(values, chosen[name].values)})
    order = sorted(chosen, key=lambda name: (name != POD_IDENTITY_AGENT, name not in EARLY_ADDONS, name))
    return {name: chosen[name] for name in order}


def _default_addons(spec: ClusterSpec) -> list[str]:
    if spec.auto_mode and not (
        spec.node_groups or spec.fargate_profiles or spec.karpenter or spec.hybrid_nodes
    ):
        return []  # Auto Mode's own nodes have all of these built in.
    unwanted = {"vpc-cni": spec.cni != "vpc-cni", "coredns": not has_compute(spec)}
    identities = [
        *spec.workload_identities.values(),
        *(addon.identity for addon in spec.addons.values() if addon.enabled),
        spec.karpenter,
    ]
    needs_agent = any(identity and identity.mode == "pod_identity" for identity in identities)
    return [name for name in DEFAULT_ADDONS if not unwanted.get(name)] + [POD_IDENTITY_AGENT] * needs_agent


def has_windows(spec: ClusterSpec) -> bool:
    return any(group.os == "windows" for group in spec.node_groups.values())


def _needed_values(spec: ClusterSpec) -> dict[str, dict[str, Any]]:
    needed: dict[str, dict[str, Any]] = {}
    if has_windows(spec):
        prefixes = {"enableWindowsPrefixDelegation": "true"} if spec.prefix_delegation else {}
        needed["vpc-cni"] = {"enableWindowsIpam": "true", **prefixes}
    if _coredns_runs_on_fargate(spec):
        needed["coredns"] = {"computeType": "Fargate"}
    return needed


def _selects_coredns(selector: SelectorSpec) -> bool:
    return fnmatchcase("kube-system", selector.namespace) and all(
        fnmatchcase(_COREDNS_LABELS.get(key, ""), value) for key, value in selector.labels.items()
    )


def _coredns_is_selected(spec: ClusterSpec) -> bool:
    return any(_selects_coredns(s) for profile in spec.fargate_profiles.values() for s in profile.selectors)


def _coredns_runs_on_fargate(spec: ClusterSpec) -> bool:
    """Where a profile asks for it, or there is no other place."""
    has_nodes = spec.auto_mode or any(
        group.os != "windows"
        and group.desired_size > 0
        and all(t.key == "CriticalAddonsOnly" or t.effect == "PreferNoSchedule" for t in group.taints)
        for group in spec.node_groups.values()
    )
    return bool(spec.fargate_profiles) and (_coredns_is_selected(spec) or not has_nodes)


def fargate_profiles(spec: ClusterSpec) -> dict[str, FargateProfileSpec]:
    profiles = dict(spec.fargate_profiles)
    if _coredns_runs_on_fargate(spec) and not _coredns_is_selected(spec) and "coredns" in addons(spec):
        selector = SelectorSpec(namespace="kube-system", labels={"k8s-app": "kube-dns"})
        profiles["kube-dns" if "coredns" in profiles else "coredns"] = FargateProfileSpec(
            selectors=[selector]
        )
    return profiles


def group_order(spec: ClusterSpec) -> list[str]:
    """Each group after those that it names."""
    return list(
        TopologicalSorter({key: group.after for key, group in spec.node_groups.items()}).static_order()
    )
