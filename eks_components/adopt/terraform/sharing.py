"""What a cluster shares with others. It is not imported, or a destroy would take it from them."""

from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.references import used_by
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover

_CHILDREN = ("aws_eks_node_group", "aws_eks_fargate_profile", "aws_eks_pod_identity_association")
_USERS = ("aws_eks_cluster", *_CHILDREN, "aws_autoscaling_group", "aws_instance")
_SHAREABLE = ("aws_iam_role", "aws_iam_instance_profile", "aws_launch_template", "aws_security_group")
# These name a cluster's key with no data of others under it.
_ABOUT_A_KEY = ("aws_kms_", "aws_iam_", "aws_launch_template", "aws_cloudwatch_log_group")


def shared_with_others(takeover: Takeover, groups: list[Group]) -> set[Resource]:
    state = takeover.state
    ours = {takeover.cluster, *(group.resource for group in groups)}
    ours.update(child for type_ in _CHILDREN for child in takeover.children(type_))
    others = [resource for resource in state.resources if resource.managed and resource not in ours]
    compute = [resource for resource in others if resource.type in _USERS]
    stores = [r for r in others if r.type.startswith("aws_") and not r.type.startswith(_ABOUT_A_KEY)]
    return {
        *(resource for resource in used_by(state, compute) if resource.type in _SHAREABLE),
        *(resource for resource in used_by(state, stores) if resource.type == "aws_kms_key"),
    }
