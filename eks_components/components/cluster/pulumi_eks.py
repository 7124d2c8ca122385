"""Our cluster as pulumi-eks's node groups take it. Only programs that use them import its SDK."""

from collections.abc import Callable, Sequence

import pulumi
import pulumi_aws as aws
import pulumi_eks
from pulumi import Output, ProviderResource

from eks_components.components.cluster import pulumi_eks_nodes
from eks_components.components.cluster.site import Site
from eks_components.components.core.outputs import after, gated, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole


def core_data(
    site: Site,
    ref: ClusterRef,
    roles: Sequence[NodeRole],
    *,
    cluster: aws.eks.Cluster,
    cluster_role: aws.iam.Role | None,
    oidc_provider: aws.iam.OpenIdConnectProvider | None,
    kubeconfig: Output[str],
    provider: Callable[[], ProviderResource],
) -> pulumi_eks.CoreDataArgs:
    wiring = wiring_of(ref)
    node_roles = [node_role.resource for node_role in roles if node_role.resource]
    if cluster_role is None or len(node_roles) < len(roles):
        refuse(
            "role_arn",
            "pulumi-eks needs roles as resources. Let the library make the cluster's and the nodes'.",
        )
    edges = [
        *wiring.before(Stage.COMPUTE),
        *roles,
        *pulumi_eks_nodes.entries(site, ref, roles),  # Self-managed nodes cannot join without.
    ]
    core = pulumi_eks.CoreDataArgs(
        cluster=cluster,
        cluster_iam_role=cluster_role,
        # So its nodes wait as ours do.
        endpoint=gated(after(ref.endpoint, edges), *pulumi_eks_nodes.rows(ref, roles)),
        eks_node_access=wiring.node_rows.config_map if wiring.node_rows else None,
        instance_roles=node_roles,
        node_group_options=pulumi_eks.ClusterNodeGroupOptionsArgs(),
        provider=provider(),
        subnet_ids=ref.subnet_ids,
        private_subnet_ids=ref.subnet_ids,
        vpc_id=ref.vpc_id,
        kubeconfig=Output.json_loads(kubeconfig),
        oidc_provider=oidc_provider,
        tags=ref.defaults.all_tags(),
    )
    peers = {"eks": cluster.vpc_config.cluster_security_group_id}
    if site.spec.node_security_group:
        peers["nodes"] = ref.security_group_id
    pulumi.runtime.register_stack_transformation(pulumi_eks_nodes.connector(site, core, peers))
    return core
