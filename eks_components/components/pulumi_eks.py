"""Both ways between our cluster and pulumi-eks's. Only programs that use them import its SDK."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_eks
from pulumi import Output, Resource

from eks_components.components import pulumi_eks_nodes
from eks_components.components.base import ANY_AWS_TYPE
from eks_components.components.lookups import Lookups
from eks_components.components.node_role import NodeRole
from eks_components.components.outputs import after, checked, gated, refuse
from eks_components.components.ref import ClusterRef, Order
from eks_components.spec.access import AuthMode
from eks_components.spec.network import IpFamily

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster


def reference(
    cluster: pulumi_eks.Cluster, auth_mode: AuthMode, ip_family: IpFamily, irsa: bool
) -> ClusterRef:
    eks, core = cluster.eks_cluster, cluster.core
    network = eks.kubernetes_network_config
    name = cluster.pulumi_resource_name

    def same(setting: str, stated: str, actual: Output[Any]) -> Output[Any]:
        def check(value: Any) -> None:
            if value != stated:
                refuse(setting, f"{stated} was stated, but the cluster {name} has {value}. State that.")

        return checked(actual, check)

    def issuer(arn: str) -> None:
        if not arn:
            refuse("irsa", f"the cluster {name} has no OIDC provider. Give it `create_oidc_provider=True`.")

    agreed_name = gated(
        eks.name,
        same("auth_mode", auth_mode, eks.access_config.authentication_mode),
        same("ip_family", ip_family, network.ip_family),
    )
    edges: list[Resource] = [cluster]  # It installs the CNI and writes aws-auth itself.
    return ClusterRef(
        name=agreed_name,
        version=eks.version,
        endpoint=eks.endpoint,
        certificate_authority=eks.certificate_authority.data,
        service_cidr=network.service_ipv6_cidr if ip_family == "ipv6" else network.service_ipv4_cidr,
        security_group_id=eks.vpc_config.cluster_security_group_id,
        control_plane_security_group_id=eks.vpc_config.cluster_security_group_id,
        vpc_id=core.vpc_id,
        subnet_ids=core.apply(lambda data: data.private_subnet_ids or data.subnet_ids),
        ip_family=ip_family,
        auth_mode=auth_mode,
        oidc_provider_arn=checked(cluster.oidc_provider_arn, issuer) if irsa else None,
        node_role_arns=cluster.instance_roles.apply(lambda roles: Output.all(*(r.arn for r in roles or []))),
        order=Order(
            name=name,
            lookups=Lookups(cluster.get_provider(ANY_AWS_TYPE)),
            before_addons=list(edges),
            before_compute=list(edges),
        ),
    )


def core_data(cluster: "Cluster", roles: Sequence[NodeRole]) -> pulumi_eks.CoreDataArgs:
    """What pulumi-eks's node groups take as their `cluster`."""
    ref, role, auth = cluster.ref, cluster.role.resource, cluster.ref.order.aws_auth
    node_roles = [node_role.resource for node_role in roles if node_role.resource]
    if role is None or len(node_roles) < len(roles):
        refuse(
            "role_arn",
            "pulumi-eks needs roles as resources. Let the library make the cluster's and the nodes'.",
        )
    edges = [
        *ref.order.before_compute,
        *roles,
        *([auth.resource] if auth else []),  # EKS writes its own aws-auth if a managed group starts first.
        *pulumi_eks_nodes.entries(cluster, roles),  # Self-managed nodes cannot join without.
    ]
    core = pulumi_eks.CoreDataArgs(
        cluster=cluster.resource,
        cluster_iam_role=role,
        # So its nodes wait as ours do.
        endpoint=gated(after(ref.endpoint, edges), *pulumi_eks_nodes.rows(cluster, roles)),
        eks_node_access=auth.resource if auth else None,
        instance_roles=node_roles,
        node_group_options=pulumi_eks.ClusterNodeGroupOptionsArgs(),
        provider=cluster.kubernetes_provider(),
        subnet_ids=ref.subnet_ids,
        private_subnet_ids=ref.subnet_ids,
        vpc_id=ref.vpc_id,
        kubeconfig=Output.json_loads(cluster.kubeconfig),
        oidc_provider=cluster.oidc_provider,
        tags=ref.defaults.all_tags(),
    )
    pulumi.runtime.register_stack_transformation(pulumi_eks_nodes.connector(cluster, core))
    return core
