"""The place of a cluster's `Sweep`: a destroy meets it after the cluster, and before the network."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from pulumi import Input, Output

from eks_components.components import kubeconfig
from eks_components.components.cluster_security import ClusterSecurity
from eks_components.components.sweep import Sweep
from eks_components.render import names

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster


def sweep(cluster: "Cluster", security: ClusterSecurity, vpc_id: Input[str]) -> Sweep:
    net = cluster.network
    login = kubeconfig.provider_login(cluster.spec.kubeconfig, cluster.lookups).apply(
        lambda who: Output.secret(asdict(who)) if "AWS_SECRET_ACCESS_KEY" in who.env else asdict(who)
    )
    return Sweep(
        names.per_generation(f"{cluster.logical_name}-sweep", cluster.spec.generation),
        cluster=cluster.record.name,
        login=login,
        vpc_id=vpc_id,
        subnet_ids=[*net.private_subnet_ids, *net.public_subnet_ids, *net.pod_subnet_ids] if net else [],
        group_ids=[security.control_plane.id] if security.control_plane else [],
        node_group_ids=[security.nodes.id] if security.nodes else [],
        opts=cluster.child(),
    )
