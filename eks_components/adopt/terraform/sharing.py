"""What a cluster shares with others. It is not imported, or a destroy would take it from them.

Any resource of the state that names a thing counts as using it, unless it is known to be part of the cluster.
"""

from eks_components.adopt.terraform.discovery import Group, joins
from eks_components.adopt.terraform.machines import Machine
from eks_components.adopt.terraform.policies import service_accounts, trusts_outsiders
from eks_components.adopt.terraform.references import identifiers, references, used_by
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover

_CHILDREN = (
    "aws_eks_addon",
    "aws_eks_capability",
    "aws_eks_fargate_profile",
    "aws_eks_node_group",
    "aws_eks_pod_identity_association",
)
_ABOUT_THE_CLUSTER = ("aws_eks_access_entry", "aws_eks_access_policy_association")
_SHAREABLE = (
    "aws_cloudwatch_log_group",
    "aws_iam_instance_profile",
    "aws_iam_role",
    "aws_kms_key",
    "aws_launch_template",
    "aws_security_group",
)
# A type that only describes another resource -> the attribute that names that resource.
PART_OF = {
    "aws_autoscaling_group_tag": "autoscaling_group_name",
    "aws_autoscaling_lifecycle_hook": "autoscaling_group_name",
    "aws_autoscaling_schedule": "autoscaling_group_name",
    "aws_ec2_tag": "resource_id",
    "aws_iam_role_policies_exclusive": "role_name",
    "aws_iam_role_policy": "role",
    "aws_iam_role_policy_attachment": "role",
    "aws_iam_role_policy_attachments_exclusive": "role_name",
    "aws_kms_alias": "target_key_id",
    "aws_kms_key_policy": "key_id",
    "aws_security_group_rule": "security_group_id",
    "aws_vpc_security_group_egress_rule": "security_group_id",
    "aws_vpc_security_group_ingress_rule": "security_group_id",
}
ONLY_IN_TERRAFORM = ("local_", "null_", "random_", "terraform_", "time_", "tls_")
IN_KUBERNETES = ("helm_", "kubectl_", "kubernetes_")
# To let a role or the members of a security group in is not to use that role or group.
_GRANTS = (
    "assume_role_policy",
    "egress",
    "ingress",
    "inline_policy",
    "policy",
    "referenced_security_group_id",
    "source_security_group_id",
)


def shared_with_others(takeover: Takeover, groups: list[Group], also: list[Resource]) -> set[Resource]:
    """`also` belong to the cluster, though nothing of it names them."""
    state = takeover.state
    core = {takeover.cluster, *(group.resource for group in groups)}
    core.update(child for type_ in _CHILDREN for child in takeover.children(type_))
    # A template that joins this cluster is part of it, though no group may use it today.
    joining = [t for t in state.of("aws_launch_template") if joins(takeover, t, Machine(t))]
    joining += [group for group in state.of("aws_security_group") if takeover.cluster_tag in group.tags]
    entries = [
        e for e in takeover.children("aws_eks_access_entry") if e.text("type") in ("EC2", "HYBRID_LINUX")
    ]
    users = [*core, *entries, *(each for each in joining if each.type == "aws_launch_template")]
    reached = {*used_by(state, users), *joining, *also, *filter(None, [takeover.log_group])}
    names = {r: _names(takeover, r) for r in reached if r.type in _SHAREABLE}
    ours = core | names.keys() | {r for r in reached if r.type == "aws_launch_configuration"}
    ours.update(child for type_ in _ABOUT_THE_CLUSTER for child in takeover.children(type_))
    # A grant to a role is no use of that role, but a grant of a key is a use of the key.
    granted = references(_policies_of_others(takeover))
    found = {r for r in names if r.type == "aws_kms_key" and names[r] & granted}
    found |= {r for r in names if r.type == "aws_iam_role" and _serves_outsiders(takeover, r)}
    # With one cluster in the state, what it puts into Kubernetes goes with that cluster.
    is_alone = len(state.of("aws_eks_cluster")) == 1
    of_pods = {r for r in names if r.type == "aws_iam_role" and service_accounts(takeover, r)}
    used_inside = {r for r in names if r.type != "aws_kms_key"} if is_alone else of_pods
    shared: set[Resource] = set()
    while True:  # What stays with Terraform goes on using what it names.
        shared |= found
        others = _others(takeover, ours - shared)
        named = references(others, without=_GRANTS)
        outside = references((r for r in others if not r.type.startswith(IN_KUBERNETES)), without=_GRANTS)
        nearby = references(filter(takeover.is_near, others))  # A template's name holds only in its region.
        found = {r for r in names if names[r] & (outside if r in used_inside else named)} - shared
        found |= {r for r in names if r.type == "aws_launch_template" and r.text("name") in nearby} - shared
        if not found:
            return shared


def _serves_outsiders(takeover: Takeover, role: Resource) -> bool:
    is_for_pods = service_accounts(takeover, role) or "pods.eks." in str(role.whole.get("assume_role_policy"))
    return bool(is_for_pods) and trusts_outsiders(takeover, role)


def _names(takeover: Takeover, resource: Resource) -> set[str]:
    """All by which another resource can name it. A key goes by its aliases too."""
    own = identifiers([resource])
    aliases = [r for r in takeover.state.resources if r.type == "aws_kms_alias"]
    return own | identifiers(alias for alias in aliases if alias.text("target_key_id") in own)


def _others(takeover: Takeover, ours: set[Resource]) -> list[Resource]:
    own_ids = identifiers(ours) | {takeover.primary_security_group_id or takeover.name}
    return [
        resource
        for resource in takeover.state.resources
        if resource.managed
        and resource not in ours
        and not resource.type.startswith(ONLY_IN_TERRAFORM)
        and not (resource.type in PART_OF and resource.text(PART_OF[resource.type]) in own_ids)
        and not _is_aws_auth(resource)
    ]


def _is_aws_auth(resource: Resource) -> bool:
    is_config_map = resource.type.startswith("kubernetes_config_map")
    return is_config_map and resource.block("metadata").text("name") == "aws-auth"


def _policies_of_others(takeover: Takeover) -> list[Resource]:
    """Roles, users and groups other than the cluster's own role, with their inline and attached policies."""
    own = takeover.cluster.required("role_arn").rpartition("/")[2]
    iam = [r for r in takeover.state.resources if r.managed and r.type.startswith("aws_iam_")]
    holders = [
        resource
        for resource in iam
        if resource.type != "aws_iam_policy"
        and own not in (resource.values.get("role"), resource.values.get("id"))
    ]
    attached = references(holders)
    return holders + [r for r in iam if r.type == "aws_iam_policy" and identifiers([r]) & attached]
