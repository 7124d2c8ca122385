"""An external login provider. While EKS attaches one, the cluster is updating and takes no new children."""

from collections.abc import Iterable
from typing import Any

import pulumi_aws as aws
from pulumi import Resource

from eks_components.components.cluster.site import Site
from eks_components.components.core.base import child_of
from eks_components.components.core.ref import ClusterRef


def attach_login(site: Site, ref: ClusterRef, after: Iterable[Resource] = ()) -> list[Resource]:
    made: list[Resource] = []
    for key, login in site.spec.oidc_login.items():
        oidc: Any = {"identity_provider_config_name": key}
        oidc |= {name: value for name, value in dict(login).items() if value not in (None, {})}
        made.append(
            aws.eks.IdentityProviderConfig(
                ref.per_generation(f"{site.name}-login"),
                cluster_name=ref.name,
                oidc=oidc,
                tags=site.defaults.all_tags() or None,
                opts=child_of(site.owner, after, delete_before_replace=True),  # A cluster can have only one.
            )
        )
    return made
