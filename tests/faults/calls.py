"""For each kind of resource that the library makes, the AWS calls that create, update and delete it.

A call is its action, then any text that tells it from the same action on another kind. Where one operation
takes two calls, both are listed. An empty update means that no setting changes the kind in place.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """A moment at which to kill the engine."""

    kind: str
    operation: str
    call: str
    when: str


def _ec2(name, id_prefix, create="Create", delete="Delete"):
    return f"ec2:{create}{name}", f"ec2:CreateTags ['{id_prefix}-", f"ec2:{delete}{name}"


NETWORK = {
    "ec2/vpc": _ec2("Vpc", "vpc"),
    "ec2/vpcIpv4CidrBlockAssociation": ("ec2:AssociateVpcCidrBlock", "", "ec2:DisassociateVpcCidrBlock"),
    "ec2/subnet": _ec2("Subnet", "subnet"),
    "ec2/internetGateway": (
        "ec2:CreateInternetGateway, ec2:AttachInternetGateway",
        "ec2:CreateTags ['igw-",
        "ec2:DetachInternetGateway, ec2:DeleteInternetGateway",
    ),
    "ec2/egressOnlyInternetGateway": _ec2("EgressOnlyInternetGateway", "eigw"),
    "ec2/eip": _ec2("Address", "eipalloc", "Allocate", "Release"),
    "ec2/natGateway": _ec2("NatGateway", "nat"),
    "ec2/routeTable": _ec2("RouteTable", "rtb"),
    "ec2/routeTableAssociation": ("ec2:AssociateRouteTable", "", "ec2:DisassociateRouteTable"),
    "ec2/route": ("ec2:CreateRoute", "ec2:ReplaceRoute", "ec2:DeleteRoute"),
    "ec2/vpcEndpoint": ("ec2:CreateVpcEndpoint", "ec2:CreateTags ['vpce-", "ec2:DeleteVpcEndpoints"),
}
CLUSTER = {
    "eks/cluster": ("eks:CreateCluster", "eks:UpdateClusterVersion", "eks:DeleteCluster"),
    "eks/nodeGroup": ("eks:CreateNodegroup", "eks:UpdateNodegroupVersion", "eks:DeleteNodegroup"),
    "eks/addon": ("eks:CreateAddon", "eks:UpdateAddon", "eks:DeleteAddon"),
    "eks/fargateProfile": (
        "eks:CreateFargateProfile",
        "eks:TagResource :fargateprofile/",
        "eks:DeleteFargateProfile",
    ),
    "eks/capability": ("eks:CreateCapability", "eks:TagResource :capability/", "eks:DeleteCapability"),
    "eks/accessEntry": ("eks:CreateAccessEntry", "eks:UpdateAccessEntry", "eks:DeleteAccessEntry"),
    "eks/accessPolicyAssociation": ("eks:AssociateAccessPolicy", "", "eks:DisassociateAccessPolicy"),
    "eks/podIdentityAssociation": (
        "eks:CreatePodIdentityAssociation",
        "eks:TagResource :podidentityassociation/",
        "eks:DeletePodIdentityAssociation",
    ),
    "eks/identityProviderConfig": (
        "eks:AssociateIdentityProviderConfig",
        "eks:TagResource :identityproviderconfig/",
        "eks:DisassociateIdentityProviderConfig",
    ),
    "autoscaling/group": (
        "autoscaling:CreateAutoScalingGroup",
        "autoscaling:UpdateAutoScalingGroup",
        "autoscaling:DeleteAutoScalingGroup",
    ),
    "autoscaling/tag": (
        "autoscaling:CreateOrUpdateTags 'eks-cluster-",
        "autoscaling:CreateOrUpdateTags 'eks-cluster-",
        "autoscaling:DeleteTags",
    ),
    "ec2/launchTemplate": (
        "ec2:CreateLaunchTemplate",
        "ec2:CreateLaunchTemplateVersion",
        "ec2:DeleteLaunchTemplate",
    ),
    "ec2/placementGroup": _ec2("PlacementGroup", "pg"),
    "ec2/securityGroup": (
        "ec2:CreateSecurityGroup",
        "ec2:CreateTags 'group-revision'",
        "ec2:DeleteSecurityGroup",
    ),
    "ec2/tag": ("ec2:CreateTags 'single-", "ec2:CreateTags 'single-", "ec2:DeleteTags"),
    "vpc/securityGroupIngressRule": (
        "ec2:AuthorizeSecurityGroupIngress",
        "ec2:ModifySecurityGroupRules inward",
        "ec2:RevokeSecurityGroupIngress",
    ),
    "vpc/securityGroupEgressRule": (
        "ec2:AuthorizeSecurityGroupEgress",
        "ec2:ModifySecurityGroupRules outward",
        "ec2:RevokeSecurityGroupEgress",
    ),
    "iam/role": ("iam:CreateRole", "iam:TagRole", "iam:DeleteRole"),
    "iam/policy": ("iam:CreatePolicy", "iam:CreatePolicyVersion", "iam:DeletePolicy"),
    "iam/rolePolicyAttachment": ("iam:AttachRolePolicy", "", "iam:DetachRolePolicy"),
    "iam/rolePolicy": ("iam:PutRolePolicy", "iam:PutRolePolicy", "iam:DeleteRolePolicy"),
    "iam/instanceProfile": (
        "iam:CreateInstanceProfile, iam:AddRoleToInstanceProfile",
        "iam:TagInstanceProfile",
        "iam:RemoveRoleFromInstanceProfile, iam:DeleteInstanceProfile",
    ),
    "iam/openIdConnectProvider": (
        "iam:CreateOpenIDConnectProvider",
        "iam:TagOpenIDConnectProvider",
        "iam:DeleteOpenIDConnectProvider",
    ),
    "kms/alias": ("kms:CreateAlias", "", "kms:DeleteAlias"),
    "kms/key": ("kms:CreateKey", "kms:TagResource", "kms:ScheduleKeyDeletion"),
    "cloudwatch/logGroup": ("logs:CreateLogGroup", "logs:PutRetentionPolicy", "logs:DeleteLogGroup"),
    "sqs/queue": ("sqs:CreateQueue", "sqs:TagQueue", "sqs:DeleteQueue"),
    "sqs/queuePolicy": ("sqs:SetQueueAttributes", "", "sqs:SetQueueAttributes"),
    "cloudwatch/eventRule": ("events:PutRule", "events:TagResource", "events:DeleteRule"),
    "cloudwatch/eventTarget": ("events:PutTargets", "", "events:RemoveTargets"),
}
CALLS = NETWORK | CLUSTER
OPERATIONS = ("creating", "updating", "deleting")


def points(operation, kinds, whens=("before", "after")):
    return [
        Point(kind, operation, call, when)
        for kind in kinds
        for call in filter(None, CALLS[kind][OPERATIONS.index(operation)].split(", "))
        for when in whens
    ]
