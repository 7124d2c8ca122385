"""The roles that belong to a cluster: its own, and those of Auto Mode's and hybrid nodes."""

from typing import TYPE_CHECKING

from pulumi import Output

from eks_components.components.access_entry import AccessEntry
from eks_components.components.role import Role
from eks_components.render import iam
from eks_components.spec import AccessEntrySpec, AccessPolicySpec
from eks_components.spec.iam import RoleChoice

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster
    from eks_components.spec import AutoModeSpec, ControlPlaneSpec


def _role(cluster: "Cluster", name: str, choice: "RoleChoice | AutoModeSpec | ControlPlaneSpec") -> Role:
    return Role(name, choice.role, arn=choice.role_arn, defaults=cluster.defaults, opts=cluster.child())


def cluster_role(cluster: "Cluster", windows: bool) -> Role:
    policies = [
        *iam.CLUSTER_POLICIES,
        *(iam.AUTO_MODE_CLUSTER_POLICIES if cluster.spec.auto_mode else ()),
        *([iam.WINDOWS_CLUSTER_POLICY] if windows else ()),
    ]
    documents = {} if cluster.key_arn is None else {"encryption": iam.encryption_policy(cluster.key_arn)}
    role = _role(cluster, cluster.logical_name, cluster.spec)
    return role.build(iam.cluster_trust(), policies, documents, stem=f"{cluster.record.stem}-cluster")


def auto_mode_role(cluster: "Cluster") -> Role | None:
    if not cluster.spec.auto_mode:
        return None
    role = _role(cluster, f"{cluster.logical_name}-auto-mode", cluster.spec.auto_mode)
    trust = cluster.lookups.place.apply(iam.node_trust)
    return role.build(trust, iam.AUTO_MODE_NODE_POLICIES, stem=f"{cluster.record.stem}-auto-mode")


def auto_mode_entry(cluster: "Cluster") -> None:
    """EKS makes the node role's entry only for its built-in pools."""
    role, auto_mode = cluster.auto_mode_role, cluster.spec.auto_mode
    if role and auto_mode and not auto_mode.node_pools:
        entry = AccessEntrySpec(principal=role.arn, type="EC2", policies=[AccessPolicySpec(name="AutoNode")])
        AccessEntry(role.logical_name, cluster.ref, entry, opts=cluster.child())


def hybrid_role(cluster: "Cluster") -> Role | None:
    hybrid, place = cluster.spec.hybrid_nodes, cluster.lookups.place
    if not hybrid:
        return None
    uses_ssm = hybrid.trust_anchor_arn is None
    role = _role(cluster, f"{cluster.logical_name}-hybrid", hybrid).build(
        Output.all(place, hybrid.trust_anchor_arn).apply(lambda args: iam.hybrid_trust(*args)),
        ["AmazonEC2ContainerRegistryPullOnly", *(["AmazonSSMManagedInstanceCore"] if uses_ssm else [])],
        {"join": place.apply(lambda here: iam.hybrid_policy(here, cluster.record.name, uses_ssm=uses_ssm))},
        stem=f"{cluster.record.stem}-hybrid",
    )
    entry = AccessEntrySpec(principal=role.arn, type="HYBRID_LINUX")
    AccessEntry(role.logical_name, cluster.ref, entry, opts=cluster.child())
    return role
