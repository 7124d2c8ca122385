"""The roles that belong to a cluster: its own, and those of Auto Mode's and hybrid nodes."""

from typing import Any

from pulumi import Input, Output

from eks_components.components.cluster.site import Site
from eks_components.components.core.base import child_of
from eks_components.components.core.ref import ClusterRef
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.role import Purpose, Role
from eks_components.render import iam
from eks_components.spec import AccessEntrySpec, AccessPolicySpec, AutoModeSpec, ControlPlaneSpec
from eks_components.spec.iam import RoleChoice


def _role(
    site: Site, name: str, choice: RoleChoice | AutoModeSpec | ControlPlaneSpec, purpose: Purpose
) -> Role:
    opts = child_of(site.owner)
    return Role(name, choice.role, purpose, arn=choice.role_arn, defaults=site.defaults, opts=opts)


def cluster_role(site: Site, key_arn: Input[str] | None, windows: bool) -> Role:
    policies = [
        *iam.CLUSTER_POLICIES,
        *(iam.AUTO_MODE_CLUSTER_POLICIES if site.spec.auto_mode else ()),
        *([iam.WINDOWS_CLUSTER_POLICY] if windows else ()),
    ]
    documents: dict[str, Any] = {} if key_arn is None else {"encryption": iam.encryption_policy(key_arn)}
    if site.spec.auto_mode and site.spec.auto_mode.custom_tags:
        documents["custom-tags"] = site.lookups.partition.apply(iam.custom_tags_policy)
    purpose = Purpose(iam.cluster_trust(), policies, documents, stem=f"{site.record.stem}-cluster")
    return _role(site, site.name, site.spec, purpose)


def auto_mode_role(site: Site) -> Role | None:
    if not site.spec.auto_mode:
        return None
    trust = site.lookups.place.apply(iam.node_trust)
    purpose = Purpose(trust, iam.AUTO_MODE_NODE_POLICIES, stem=f"{site.record.stem}-auto-mode")
    return _role(site, f"{site.name}-auto-mode", site.spec.auto_mode, purpose)


def auto_mode_entry(site: Site, ref: ClusterRef, role: Role | None) -> AccessEntry | None:
    """EKS makes the node role's entry only for its built-in pools."""
    auto_mode = site.spec.auto_mode
    if role and auto_mode and not auto_mode.node_pools:
        entry = AccessEntrySpec(principal=role.arn, type="EC2", policies=[AccessPolicySpec(name="AutoNode")])
        return AccessEntry(role.logical_name, ref, entry, opts=child_of(site.owner))
    return None


def hybrid_role(site: Site, ref: ClusterRef) -> Role | None:
    hybrid, place = site.spec.hybrid_nodes, site.lookups.place
    if not hybrid:
        return None
    uses_ssm = hybrid.trust_anchor_arn is None
    purpose = Purpose(
        Output.all(place, hybrid.trust_anchor_arn).apply(lambda args: iam.hybrid_trust(*args)),
        ["AmazonEC2ContainerRegistryPullOnly", *(["AmazonSSMManagedInstanceCore"] if uses_ssm else [])],
        {"join": place.apply(lambda here: iam.hybrid_policy(here, site.record.name, uses_ssm=uses_ssm))},
        stem=f"{site.record.stem}-hybrid",
    )
    role = _role(site, f"{site.name}-hybrid", hybrid, purpose)
    entry = AccessEntrySpec(principal=role.arn, type="HYBRID_LINUX")
    AccessEntry(role.logical_name, ref, entry, opts=child_of(site.owner))
    return role
