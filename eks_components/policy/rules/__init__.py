"""Every rule, in the order in which findings are reported."""

from eks_components.policy.rule import Rule
from eks_components.policy.rules import access, cluster, nodes, order

RULES: tuple[Rule, ...] = (
    order.compute_waits_for_aws_auth,
    order.nodes_wait_for_access_entry,
    order.cni_before_nodes,
    order.coredns_after_compute,
    order.cluster_waits_for_policies,
    order.nodes_wait_for_policies,
    order.log_group_before_cluster,
    access.node_role_authorised,
    access.one_access_entry_per_principal,
    access.aws_auth_updated_in_place,
    access.aws_auth_well_formed,
    access.no_stored_token,
    access.no_system_masters,
    access.no_anonymous_access,
    access.irsa_trust_scoped,
    nodes.replaceable_node_group_names,
    nodes.pinned_launch_template_version,
    nodes.node_version_skew,
    nodes.one_tagged_security_group,
    nodes.imdsv2_required,
    nodes.disks_encrypted,
    nodes.no_ssh_from_anywhere,
    nodes.supported_node_os,
    cluster.public_endpoint_restricted,
    cluster.secrets_encrypted,
    cluster.audit_log_enabled,
    cluster.supported_version,
    cluster.required_tags,
)
