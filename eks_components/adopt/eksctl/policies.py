"""The policies of a role, with those that eksctl knows by a short name."""

from eks_components.adopt.draft import Tree, compact, free_key
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.fields import Fields
from eks_components.adopt.source import parse_yaml, typed
from eks_components.errors import InputError
from eks_components.render import controller_policies
from eks_components.render.iam import Place

_MANAGED = {
    "cloudWatch": "CloudWatchAgentServerPolicy",
    "ebs": "service-role/AmazonEBSCSIDriverPolicy",
    "ebsCSIController": "service-role/AmazonEBSCSIDriverPolicy",
    "efs": "service-role/AmazonEFSCSIDriverPolicy",
    "efsCSIController": "service-role/AmazonEFSCSIDriverPolicy",
    "imageBuilder": "AmazonEC2ContainerRegistryPowerUser",
    "xRay": "AWSXRayDaemonWriteAccess",
}
# Name -> resource -> actions. A resource other than `*` is the end of an ARN.
_INLINE = {
    "autoScaler": {
        "*": [
            "autoscaling:DescribeAutoScalingGroups",
            "autoscaling:DescribeAutoScalingInstances",
            "autoscaling:DescribeLaunchConfigurations",
            "autoscaling:DescribeScalingActivities",
            "autoscaling:DescribeTags",
            "autoscaling:SetDesiredCapacity",
            "autoscaling:TerminateInstanceInAutoScalingGroup",
            "ec2:DescribeImages",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeLaunchTemplateVersions",
            "ec2:GetInstanceTypesFromInstanceRequirements",
            "eks:DescribeNodegroup",
        ]
    },
    "certManager": {
        "route53:::change/*": ["route53:GetChange"],
        "route53:::hostedzone/*": ["route53:ChangeResourceRecordSets"],
        "*": ["route53:ListHostedZonesByName", "route53:ListResourceRecordSets"],
    },
    "externalDNS": {
        "route53:::hostedzone/*": ["route53:ChangeResourceRecordSets"],
        "*": ["route53:ListHostedZones", "route53:ListResourceRecordSets", "route53:ListTagsForResource"],
    },
}


def by_key(arns: list[str]) -> dict[str, str]:
    """Each managed policy once, under a key made from its name."""
    managed: dict[str, str] = {}
    for arn in dict.fromkeys(arns):
        managed[free_key(arn.rpartition("/")[2], managed)] = arn
    return managed


def role_policies(arns: list[str], document: Tree, short_names: Fields, context: Context) -> Tree:
    """The `policies` and `inline_policies` of a role."""
    managed = by_key(arns)
    inline = compact(attached=document)
    for name in short_names:
        if not short_names.flag(name):
            continue
        if name in _MANAGED:
            policy = _MANAGED[name]
            if not any(each == policy or each.endswith(f":aws:policy/{policy}") for each in managed.values()):
                managed[free_key(policy.rpartition("/")[2], managed)] = policy
        elif name in _INLINE:
            inline[name] = _document(_INLINE[name], context.partition)
        elif name in ("albIngress", "awsLoadBalancerController"):
            place = Place(context.partition, context.region, account="*")
            inline["awsLoadBalancerController"] = controller_policies.load_balancer_controller(
                place, context.name
            )
        else:
            short_names.refuse(
                name,
                "this library has no policy of that name. Make the policy that the controller publishes, "
                "and list its ARN with the role's other policies in place of this.",
            )
    return compact(policies=managed, inline_policies=inline)


def refuse_short_names(short_names: Fields, role_key: str) -> None:
    for name in short_names:
        short_names.refuse_if_on(
            name, f"cannot go with `{role_key}`. Attach it to that role, and delete this."
        )


def _document(actions: dict[str, list[str]], partition: str) -> Tree:
    statements = [
        {"Effect": "Allow", "Action": names, "Resource": "*" if end == "*" else f"arn:{partition}:{end}"}
        for end, names in actions.items()
    ]
    return {"Version": "2012-10-17", "Statement": statements}


def attached_policies(fields: Fields, context: Context) -> Tree:
    """The policies of an add-on or a service account."""
    arns, document = fields.texts("attachPolicyARNs"), fields.document("attachPolicy")
    return role_policies(arns, document, fields.section("wellKnownPolicies"), context)


def embedded(fields: Fields, key: str) -> Tree:
    """A mapping that is written as text."""
    try:
        values = typed(parse_yaml(fields.text(key) or "{}", "the value").value)
    except InputError as error:
        fields.refuse(key, f"is neither JSON nor YAML: {error}")
        return {}
    if not isinstance(values, dict):
        fields.refuse(key, "must hold a JSON or YAML mapping.")
        return {}
    return values
