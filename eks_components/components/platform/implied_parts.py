"""The add-ons and Fargate profiles of a `Platform`: those of its spec, and those that it still has."""

import json
from typing import Any, NamedTuple

import pulumi
import pulumi_aws as aws
from pulumi import Alias, InvokeOptions, ResourceOptions, dynamic

from eks_components.components.addons.addon import Addon, Pinned, refuse_without_credentials
from eks_components.components.cluster.cluster import Cluster
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Judged, Lock
from eks_components.components.core.outputs import wait
from eks_components.components.core.ref import wiring_of
from eks_components.components.guards import PinProvider
from eks_components.render import addon_roles, history, implied
from eks_components.spec import AddonSpec, ClusterSpec, FargateProfileSpec
from eks_components.spec.addons import USUAL_ROLES
from eks_components.spec.base import unchecked


class Parts(NamedTuple):
    addons: dict[str, AddonSpec]
    profiles: dict[str, FargateProfileSpec]
    pins: dict[str, Pinned]


class _OldPin(dynamic.Resource, module="eks-components", name="Pin"):
    """Takes over the `Pin` that an add-on has in the state, if any, and leaves its record as it is."""

    key: pulumi.Output[str]
    value: pulumi.Output[str]

    def __init__(self, name: str, platform: Component, opts: ResourceOptions) -> None:
        addon = pulumi.create_urn(name, f"eks-components:index:{Addon.kind}", platform)
        opts = ResourceOptions.merge(opts, ResourceOptions(aliases=[Alias(parent=addon)]))
        super().__init__(PinProvider(), name, {"key": "", "value": "", "peek": True}, opts)


def parts(platform: Component, cluster: Cluster, spec: ClusterSpec) -> Parts:
    name, record = platform.logical_name, cluster.record
    opts = child_of(platform, depends_on=[cluster.identity])  # A refused edit is not remembered.
    facts = history.facts(spec, record.name, inherited=record.inherited, adopted=record.adopted)
    lock = Lock(f"{name}-addons", Judged(history.remember, facts), opts=opts)
    # Once more, as under `--target` the guard may not have run.
    kept, _ = history.remember(wait(lock.facts()), facts)

    old = {addon: _OldPin(f"{name}-{addon}", platform, opts) for addon in kept["unsure"]}
    pins = {addon: Pinned(wait(pin.key) or "", wait(pin.value) or "") for addon, pin in old.items()}
    staying = {*kept["stay"], *(addon for addon, pin in pins.items() if pin.version)}
    dns = kept["dns"] or {}
    listed = "coredns" in facts["listed"]
    if "coredns" in staying and implied.why_dns_has_no_home(spec) and (kept["dns"] is None or not listed):
        live = _live_dns(cluster)
        if live is None:  # It was never made, or this is a new generation. It could not start.
            staying.discard("coredns")
        elif kept["dns"] is None:
            settings = ("computeType",) if listed else ("computeType", "tolerations")
            dns = {key: live[key] for key in settings if key in live}

    addons = implied.addons(spec, staying, dns)
    if "coredns" in staying and implied.why_dns_has_no_home(spec):
        wiring_of(cluster.ref).other_nodes = True  # Or its `Addon` would ask for compute first.
    for addon in addons.keys() & USUAL_ROLES.keys():
        addons[addon] = _with_role(spec, addon, addons[addon], kept["roles"][f"{record.name}/{addon}"])
    if (
        "coredns" not in addons
        and "coredns" not in spec.addons
        and (why := implied.why_dns_has_no_home(spec))
    ):
        pulumi.log.warn(
            f"CoreDNS is left out, as it has nowhere to run: {why}. "
            "If nodes have joined from elsewhere, set `other_nodes: true` and list it in `addons`. If this "
            'program adds nodes later, set `addons: {coredns: false}`, and call `add_addon("coredns")` after '
            "them.",
            platform,
        )
    return Parts(addons, implied.fargate_profiles(spec, dns if "coredns" in addons else None), pins)


def _with_role(spec: ClusterSpec, name: str, addon: AddonSpec, source: str) -> AddonSpec:
    if source != addon_roles.DEFAULT:
        return unchecked(addon, default_role=False)
    mode = addon_roles.mode(spec, name) or refuse_without_credentials(f"addons.{name}", name)
    return unchecked(addon, identity=addon_roles.usual_identity(name, mode, addon.namespace))


def _live_dns(cluster: Cluster) -> dict[str, Any] | None:
    """The values of the cluster's CoreDNS add-on, or None if it has none."""
    options = InvokeOptions(provider=cluster.lookups.provider)
    try:
        live = aws.eks.get_addon(addon_name="coredns", cluster_name=cluster.record.name, opts=options)
    except Exception as error:  # The SDK has no narrower type, and AWS no call that lists add-ons here.
        if "couldn't find resource" in str(error):
            return None
        raise
    text = live.configuration_values or ""
    return dict(json.loads(text)) if text.startswith("{") else {}
