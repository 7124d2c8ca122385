"""What a `ClusterSpec` implies beyond what it lists: default add-ons, a home for CoreDNS, group order."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import Any

from eks_components.render.merge import merged
from eks_components.spec import AddonSpec, ClusterSpec, FargateProfileSpec, NodeGroupSpec, SelectorSpec, homes
from eks_components.spec.addons import DEFAULT_ADDONS, EARLY_ADDONS, POD_IDENTITY_AGENT
from eks_components.spec.base import unchecked
from eks_components.spec.scheduling import (
    DNS_NAMESPACE,
    auto_mode_alone,
    fargate_runs_dns,
    why_no_node_runs_dns,
)


def addons(
    spec: ClusterSpec, staying: Iterable[str] = (), last_dns: Mapping[str, Any] | None = None
) -> dict[str, AddonSpec]:
    """The add-ons to make: first the pod identity agent, which others may need, then the other early ones.

    `staying` are those that an earlier update implied, and `last_dns` is where it put CoreDNS.
    """
    chosen = {name: AddonSpec() for name in (*default_addons(spec), *staying)} | dict(spec.addons)
    chosen = {name: addon for name, addon in chosen.items() if addon.enabled}
    for name, values in {"vpc-cni": _cni_values(spec), "coredns": dns_values(spec, last_dns)}.items():
        if name in chosen:
            chosen[name] = unchecked(chosen[name], values=merged(values, chosen[name].values))
    order = sorted(chosen, key=lambda name: (name != POD_IDENTITY_AGENT, name not in EARLY_ADDONS, name))
    return {name: chosen[name] for name in order}


def default_addons(spec: ClusterSpec) -> list[str]:
    if auto_mode_alone(spec):
        return []  # Auto Mode's own nodes have all of these built in.
    unwanted = {"vpc-cni": spec.cni != "vpc-cni", "coredns": why_dns_has_no_home(spec)}
    identities = [
        *spec.workload_identities.values(),
        *(addon.identity for addon in spec.addons.values() if addon.enabled),
        spec.karpenter,
    ]
    needs_agent = any(identity and identity.mode == "pod_identity" for identity in identities)
    needs_agent |= any(each.account and each.mode(spec) == "pod_identity" for each in homes.tenants(spec))
    return [name for name in DEFAULT_ADDONS if not unwanted.get(name)] + [POD_IDENTITY_AGENT] * needs_agent


def with_drivers(spec: ClusterSpec) -> ClusterSpec:
    """`spec`, as if it listed the add-ons that `storage` needs. One that it does list keeps its settings."""
    tolerations = homes.tolerations(spec)
    placement = {"controller": {"tolerations": tolerations}} if tolerations else {}
    own = {name: spec.addons.get(name, AddonSpec()) for name in homes.drivers(spec)}
    drivers = {name: unchecked(addon, values=merged(placement, addon.values)) for name, addon in own.items()}
    return unchecked(spec, addons={**spec.addons, **drivers}) if drivers else spec


def node_group(spec: ClusterSpec, key: str) -> NodeGroupSpec:
    """Cluster Autoscaler finds a group by its tags, which EKS gives only to a managed one."""
    group = spec.node_groups[key]
    needs_tags = spec.cluster_autoscaler and group.kind == "self_managed" and group.autoscaler_tags is None
    return unchecked(group, autoscaler_tags=True) if needs_tags else group


def has_windows(spec: ClusterSpec) -> bool:
    return any(group.os == "windows" for group in spec.node_groups.values())


def _cni_values(spec: ClusterSpec) -> dict[str, Any]:
    prefixes = {"enableWindowsPrefixDelegation": "true"} if spec.prefix_delegation else {}
    return {"enableWindowsIpam": "true", **prefixes} if has_windows(spec) else {}


def dns_values(spec: ClusterSpec, last: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """What puts CoreDNS in its place. If the spec has none for it, it stays where it `last` was."""
    if _coredns_runs_on_fargate(spec):
        return {"computeType": "Fargate"}
    if tolerations := _tolerations(spec):
        return {"tolerations": tolerations}
    return dict(last or {}) if why_dns_has_no_home(spec) else {}


def _coredns_runs_on_fargate(spec: ClusterSpec) -> bool:
    """Where a profile asks for it, or there is no other place."""
    return fargate_runs_dns(spec) or bool(spec.fargate_profiles and why_no_node_runs_dns(spec, at_first=True))


def _tolerations(spec: ClusterSpec) -> list[dict[str, str]]:
    """If every group that could run CoreDNS repels it, what lets it onto the first of them."""
    fit = [key for key, group in spec.node_groups.items() if group.os != "windows" and group.desired_size]
    if not fit or spec.fargate_profiles or not why_no_node_runs_dns(spec, at_first=True):
        return []
    keys = ["CriticalAddonsOnly", *(taint.key for taint in spec.node_groups[min(fit)].taints)]
    return [{"key": key, "operator": "Exists"} for key in dict.fromkeys(keys)]


def why_dns_has_no_home(spec: ClusterSpec) -> str | None:
    """With nowhere to run, a new CoreDNS would hold the deploy for 20 minutes and then fail it."""
    if spec.fargate_profiles or _tolerations(spec):
        return None
    return why_no_node_runs_dns(spec, at_first=True)


def why_coredns_is_left_out(spec: ClusterSpec) -> str | None:
    return None if "coredns" in spec.addons else why_dns_has_no_home(spec)


def fargate_profiles(
    spec: ClusterSpec, last_dns: Mapping[str, Any] | None = None
) -> dict[str, FargateProfileSpec]:
    profiles = dict(spec.fargate_profiles)
    on_fargate = dns_values(spec, last_dns).get("computeType") == "Fargate"
    if on_fargate and not fargate_runs_dns(spec) and spec.addons.get("coredns", AddonSpec()).enabled:
        selector = SelectorSpec(namespace=DNS_NAMESPACE, labels={"k8s-app": "kube-dns"})
        profiles["kube-dns" if "coredns" in profiles else "coredns"] = FargateProfileSpec(
            selectors=[selector]
        )
    return profiles


def compute_subnets(spec: ClusterSpec) -> dict[str, Any]:
    """The subnets of all that has nodes, by setting. None stands for the cluster's."""
    parts: dict[str, Mapping[str, Any]] = {
        "node_groups": spec.node_groups,
        "fargate_profiles": fargate_profiles(spec),
    }
    return {
        f"{section}.{key}.subnet_ids": part.subnet_ids
        for section, members in parts.items()
        for key, part in members.items()
    } | ({"karpenter": None} if spec.karpenter else {})


def group_order(spec: ClusterSpec) -> list[str]:
    """Each group after those that it names."""
    return list(
        TopologicalSorter({key: group.after for key, group in spec.node_groups.items()}).static_order()
    )
