"""Roles for pods, and the policies that eksctl knows by a short name."""

from dataclasses import dataclass, field
from typing import Any

from eks_components.adopt.draft import Tree, compact, free_key
from eks_components.adopt.fields import Fields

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
_SERVICE_ACCOUNT_IS_YOURS = "the library makes the role alone. Create the ServiceAccount yourself"


@dataclass(frozen=True)
class Context:
    """What the parts of one conversion need to know about the cluster, and the overrides that they add."""

    name: str
    region: str
    irsa: bool
    ipv6: bool
    overrides: dict[str, Tree] = field(default_factory=dict)

    @property
    def partition(self) -> str:
        if self.region.startswith("cn-"):
            return "aws-cn"
        return "aws-us-gov" if self.region.startswith("us-gov-") else "aws"


def role_policies(arns: list[str], document: Tree, short_names: Fields, context: Context) -> Tree:
    """The `policies` and `inline_policies` of a role."""
    managed: dict[str, str] = {}
    inline = compact(attached=document)
    for arn in dict.fromkeys(arns):
        managed[free_key(arn.rpartition("/")[2], managed)] = arn
    for name in short_names:
        if not short_names.flag(name):
            continue
        if name in _MANAGED:
            managed.setdefault(_MANAGED[name].rpartition("/")[2], _MANAGED[name])
        elif name in _INLINE:
            inline[name] = _document(_INLINE[name], context.partition)
        else:
            short_names.drop(name, "add the policy that this controller publishes to `role.policies`.")
    return compact(policies=managed, inline_policies=inline)


def _document(actions: dict[str, list[str]], partition: str) -> dict[str, Any]:
    statements = [
        {"Effect": "Allow", "Action": names, "Resource": "*" if end == "*" else f"arn:{partition}:{end}"}
        for end, names in actions.items()
    ]
    return {"Version": "2012-10-17", "Statement": statements}


def attached_policies(fields: Fields, context: Context) -> Tree:
    """The policies of an add-on or a service account."""
    arns, document = fields.texts("attachPolicyARNs"), fields.document("attachPolicy")
    return role_policies(arns, document, fields.section("wellKnownPolicies"), context)


def workload_identities(iam: Fields, context: Context) -> Tree:
    found = [(account, _service_account(account, context)) for account in iam.sections("serviceAccounts")]
    for association in iam.sections("podIdentityAssociations"):
        target = compact(target_role_arn=association.text("targetRoleARN"))
        found.append((association, pod_identity(association, context) | target))
    identities: Tree = {}
    for fields, identity in found:
        if identity:
            key = free_key(identity["service_account"], identities)
            iam.report.origins["workload_identities", key] = fields.path
            identities[key] = identity
    return identities


def _service_account(account: Fields, context: Context) -> Tree | None:
    if role_arn := account.text("attachRoleARN"):
        account.drop_all(
            f"its role exists, so AWS needs nothing. Annotate the ServiceAccount with {role_arn}."
        )
        return None
    metadata = account.section("metadata")
    for key in ("labels", "annotations"):
        metadata.drop(key, f"{_SERVICE_ACCOUNT_IS_YOURS}.")
    if account.flag("roleOnly"):
        account.note("roleOnly", "needs no setting: the library always makes the role alone.")
    else:
        account.note("metadata", f"{_SERVICE_ACCOUNT_IS_YOURS}, annotated with `eks.amazonaws.com/role-arn`.")
    return compact(
        namespace=metadata.text("namespace") or "default",
        service_account=metadata.required("name"),
        mode="irsa",
        role=compact(
            name=account.text("roleName"),
            permissions_boundary=account.text("permissionsBoundary"),
            **attached_policies(account, context),
            tags=account.labels("tags"),
        ),
    )


def pod_identity(association: Fields, context: Context) -> Tree:
    if association.flag("createServiceAccount"):
        association.drop("createServiceAccount", f"{_SERVICE_ACCOUNT_IS_YOURS}.")
    identity = {
        "namespace": association.text("namespace") or "kube-system",
        "service_account": association.required("serviceAccountName"),
    }
    if role_arn := association.text("roleARN"):
        return identity | {"role_arn": role_arn}
    arns, document = association.texts("permissionPolicyARNs"), association.document("permissionPolicy")
    role = compact(
        name=association.text("roleName"),
        permissions_boundary=association.text("permissionsBoundaryARN"),
        **role_policies(arns, document, association.section("wellKnownPolicies"), context),
        tags=association.labels("tags"),
    )
    return identity | compact(role=role)
