"""A pool of nodes that Karpenter or Auto Mode starts: a NodePool and its class."""

from typing import Any

import pulumi_kubernetes as k8s
from pulumi import Input, Output, Resource, ResourceOptions

from eks_components.components.cluster.cluster import Cluster
from eks_components.components.controllers.installation import Installation
from eks_components.components.controllers.karpenter import Karpenter
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import after, refuse, refuse_all
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.guards import Pin
from eks_components.render import node_pools
from eks_components.spec import NodePoolSpec
from eks_components.spec.checks import pools

# A class that finds no image or subnet would otherwise fail in silence, when a pod first needs a node.
_UNTIL_READY = {"pulumi.com/waitFor": "condition=Ready"}
# The clean-up waits for the nodes instead, as it can say what holds them.
_AT_ONCE = {"pulumi.com/deletionPropagationPolicy": "background"}
_SWAP = (
    "a NodePool cannot move between Karpenter and Auto Mode. Give the pool another name: the new one is "
    "made first, and then the old one's nodes are drained."
)


class NodePool(Component):
    """`pool` is its name in the cluster. It is Karpenter's if this program has installed that before it.

    Otherwise it is Auto Mode's, and for a cluster declared elsewhere it needs Auto Mode's `node_role_name`.
    """

    kind = "NodePool"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        pool: str,
        spec: NodePoolSpec | Dict | None = None,
        *,
        node_role_name: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, NodePoolSpec, spec)
        wiring = wiring_of(cluster)
        karpenter = wiring.karpenter if isinstance(wiring.karpenter, Karpenter) else None
        _check(name, cluster, pool, spec, karpenter, node_role_name)
        super().__init__(name, opts, wiring.lookups)
        flavour = node_pools.KARPENTER if karpenter else node_pools.AUTO_MODE
        fixed = Fixed({f"node_pools.{pool}": flavour.kind}, _SWAP, scope=f"{pool}/{cluster.generation}")
        self._gate = Lock(name, fixed, opts=child_of(self))
        settings, needs = (
            self._of_karpenter(cluster, spec, karpenter)
            if karpenter
            else _of_auto_mode(name, cluster, spec, node_role_name)
        )
        network = Output.all(cluster.subnet_ids, cluster.security_group_id).apply(
            lambda ids: node_pools.network(*ids)
        )
        site = Installation(self, cluster)
        self.node_class = k8s.apiextensions.CustomResource(
            site.named(name),
            api_version=f"{flavour.group}/v1",
            kind=flavour.kind,
            metadata={"name": node_pools.class_name(pool, flavour), "annotations": _UNTIL_READY},
            spec=settings | {key: network[key] for key in node_pools.network([], None)},
            opts=site.options(needs),
        )
        # A destroy deletes the pool, waits here for its nodes, and only then deletes their class.
        cleanup = site.cleanup(name, "pool", [self.node_class], pool, spec.drain_timeout)
        self.resource = k8s.apiextensions.CustomResource(
            site.named(name),
            api_version="karpenter.sh/v1",
            kind="NodePool",
            metadata={"name": pool, "annotations": _AT_ONCE},
            spec=node_pools.node_pool(pool, spec, flavour),
            opts=site.options([cleanup]),
        )
        self.name = after(pool, [site.join(Stage.NODE_POOLS, [self.resource])])
        self.register_outputs({"name": self.name})

    def _of_karpenter(
        self, cluster: ClusterRef, spec: NodePoolSpec, karpenter: Karpenter
    ) -> tuple[dict[str, Any], list[Resource]]:
        asked = spec.release_version
        release: Input[str] = asked or self.lookups.parameter(
            cluster.version.apply(lambda version: node_pools.newest_release_parameter(spec, version))
        )
        image = Pin(
            f"{self.logical_name}-image",
            key=Output.concat(cluster.version, f"/{spec.os or 'al2023'}", "/latest" * (asked == "latest")),
            value=Output.from_input(release).apply(lambda name: node_pools.alias(spec, name)),
            follow=asked is not None,
            opts=child_of(self),
        ).value
        defaults = cluster.defaults
        settings = node_pools.ec2_node_class(
            spec,
            image,
            karpenter.instance_profile_name,
            defaults.tags,
            ipv6=cluster.ip_family == "ipv6",
            prefixes=defaults.prefix_delegation,
        )
        return settings, karpenter.ready


def _of_auto_mode(
    name: str, cluster: ClusterRef, spec: NodePoolSpec, role_name: Input[str] | None
) -> tuple[dict[str, Any], list[Resource]]:
    owner = wiring_of(cluster).owner
    needs: list[Resource] = []
    if isinstance(owner, Cluster) and owner.auto_mode_role:
        role_name = role_name or owner.auto_mode_role.name
        needs = [owner.auto_mode_role, *filter(None, [owner.auto_mode_entry])]
    if role_name is None:
        refuse(
            name,
            "its cluster is declared elsewhere, so give the role of Auto Mode's nodes as `node_role_name`.",
        )
    tags = cluster.defaults.tags if _custom_tags(cluster) else {}
    if isinstance(owner, Cluster) and (tags or spec.tags):
        needs.append(owner.role)  # Without its policy, no node with these tags starts.
    return node_pools.auto_mode_node_class(spec, role_name, tags), [
        *needs,
        *wiring_of(cluster).before(Stage.COMPUTE),
    ]


def _custom_tags(cluster: ClusterRef) -> bool | None:
    """Whether Auto Mode may set them. None for a cluster that is declared elsewhere."""
    owner = wiring_of(cluster).owner
    return owner.spec.auto_mode.custom_tags if isinstance(owner, Cluster) and owner.spec.auto_mode else None


def _check(
    name: str,
    cluster: ClusterRef,
    pool: str,
    spec: NodePoolSpec,
    karpenter: Karpenter | None,
    role_name: Input[str] | None,
) -> None:
    auto_mode = cluster.auto_mode_pools is not None
    if not isinstance(pool, str):
        refuse(name, "give the pool's name as plain text after the cluster, such as `apps`.")
    refuse_all(name, pools.key_problems(pool, auto_mode=auto_mode))
    if cluster.ip_family == "ipv6" or cluster.defaults.prefix_delegation:
        refuse_all(name, pools.with_prefixes(spec))
    if karpenter and role_name is not None:
        refuse(name, "`node_role_name` is for Auto Mode, and this pool is Karpenter's. Remove it.")
    if not karpenter:
        if not auto_mode:
            refuse(name, f'{pools.NO_PROVISIONER} Declare a Karpenter with {{"install": True}} first.')
        refuse_all(name, pools.on_auto_mode(spec, may_tag=_custom_tags(cluster) is not False))
    wiring_of(cluster).claim(f"the node pool {pool}", name)
