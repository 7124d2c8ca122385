"""The place of a cluster's `Sweep`: a destroy meets it after the cluster, and before the network."""

from dataclasses import asdict

from pulumi import Input, Output

from eks_components.components.actions.sweep import Sweep
from eks_components.components.cluster.security import ClusterSecurity
from eks_components.components.cluster.site import Site
from eks_components.components.core import kubeconfig
from eks_components.components.core.base import child_of
from eks_components.components.network.vpc import Network
from eks_components.render import names


def sweep(site: Site, net: Network | None, security: ClusterSecurity, vpc_id: Input[str]) -> Sweep:
    login = kubeconfig.provider_login(site.spec.kubeconfig, site.lookups).apply(
        lambda who: Output.secret(asdict(who)) if "AWS_SECRET_ACCESS_KEY" in who.env else asdict(who)
    )
    return Sweep(
        names.per_generation(f"{site.name}-sweep", site.spec.generation),
        cluster=site.record.name,
        login=login,
        vpc_id=vpc_id,
        subnet_ids=[*net.private_subnet_ids, *net.public_subnet_ids, *net.pod_subnet_ids] if net else [],
        group_ids=[security.control_plane.id] if security.control_plane else [],
        node_group_ids=[security.nodes.id] if security.nodes else [],
        opts=child_of(site.owner),
    )
