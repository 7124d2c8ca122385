"""An external login provider. While EKS attaches one, the cluster is updating and takes no new children."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pulumi_aws as aws
from pulumi import Resource

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster


def attach_login(cluster: "Cluster", after: Iterable[Resource] = ()) -> list[Resource]:
    made: list[Resource] = []
    for key, login in cluster.spec.oidc_login.items():
        oidc: Any = {"identity_provider_config_name": key}
        oidc |= {name: value for name, value in dict(login).items() if value not in (None, {})}
        made.append(
            aws.eks.IdentityProviderConfig(
                cluster.ref.per_generation(f"{cluster.logical_name}-login"),
                cluster_name=cluster.ref.name,
                oidc=oidc,
                tags=cluster.defaults.all_tags() or None,
                opts=cluster.child(after, delete_before_replace=True),  # A cluster can have only one.
            )
        )
    return made
