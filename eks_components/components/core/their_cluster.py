"""The values of a pulumi-eks cluster, as `ClusterRef` takes them."""

from typing import TYPE_CHECKING, Any

from pulumi import Output, Resource

from eks_components.components.core.base import ANY_AWS_TYPE
from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import checked, gated, refuse
from eks_components.components.core.wiring import Stage, Wiring
from eks_components.spec.access import AuthMode
from eks_components.spec.network import IpFamily

if TYPE_CHECKING:
    import pulumi_eks


def is_theirs(cluster: object) -> bool:
    return isinstance(cluster, Resource) and cluster.pulumi_resource_type == "eks:index:Cluster"


def ref_arguments(
    cluster: "pulumi_eks.Cluster", auth_mode: AuthMode, ip_family: IpFamily, irsa: bool
) -> dict[str, Any]:
    if not is_theirs(cluster):
        fix = "A Platform or a Cluster of this library needs no conversion."
        refuse(
            "cluster", f"`from_pulumi_eks` takes a pulumi_eks.Cluster, not {type(cluster).__name__}. {fix}"
        )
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
    wiring = Wiring(name=name, lookups=Lookups(cluster.get_provider(ANY_AWS_TYPE)))
    wiring.add(Stage.CONTROL_PLANE, cluster)  # It installs the CNI and writes aws-auth itself.
    return {
        "name": agreed_name,
        "version": eks.version,
        "endpoint": eks.endpoint,
        "certificate_authority": eks.certificate_authority.data,
        "service_cidr": network.service_ipv6_cidr if ip_family == "ipv6" else network.service_ipv4_cidr,
        "security_group_id": eks.vpc_config.cluster_security_group_id,
        "control_plane_security_group_id": eks.vpc_config.cluster_security_group_id,
        "vpc_id": core.vpc_id,
        "subnet_ids": core.apply(lambda data: data.private_subnet_ids or data.subnet_ids),
        "ip_family": ip_family,
        "auth_mode": auth_mode,
        "oidc_provider_arn": checked(cluster.oidc_provider_arn, issuer) if irsa else None,
        "node_role_arns": cluster.instance_roles.apply(
            lambda roles: Output.all(*(r.arn for r in roles or []))
        ),
        "_wiring": wiring,
    }
