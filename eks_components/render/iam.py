"""IAM documents and policy names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Document = dict[str, Any]

CLUSTER_POLICIES = ("AmazonEKSClusterPolicy",)
AUTO_MODE_CLUSTER_POLICIES = (
    "AmazonEKSComputePolicy",
    "AmazonEKSBlockStoragePolicy",
    "AmazonEKSLoadBalancingPolicy",
    "AmazonEKSNetworkingPolicy",
)
WINDOWS_CLUSTER_POLICY = "AmazonEKSVPCResourceController"
NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly")
IPV4_CNI_POLICY = "AmazonEKS_CNI_Policy"
FARGATE_POLICIES = ("AmazonEKSFargatePodExecutionRolePolicy",)
AUTO_MODE_NODE_POLICIES = ("AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly")


@dataclass(frozen=True)
class Place:
    """Where the provider deploys."""

    partition: str
    region: str
    account: str

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.region}:{self.account}:{resource}"

    @property
    def ec2_principals(self) -> list[str]:
        return ["ec2.amazonaws.com", *(["ec2.amazonaws.com.cn"] if self.partition == "aws-cn" else [])]


def managed_policy_arn(policy: str, partition: str) -> str:
    return policy if policy.startswith("arn:") else f"arn:{partition}:iam::aws:policy/{policy}"


def access_policy_name(policy: str) -> str:
    """`View`, `AmazonEKSViewPolicy` and that policy's ARN all give `AmazonEKSViewPolicy`."""
    name = policy.rpartition("/")[2]
    return name if name.startswith(("Amazon", "AWS")) else f"AmazonEKS{name.removesuffix('Policy')}Policy"


def access_policy_arn(policy: str, partition: str) -> str:
    return f"arn:{partition}:eks::aws:cluster-access-policy/{access_policy_name(policy)}"


def default_username(principal: str) -> str:
    """The Kubernetes user name that EKS gives a standard access entry which names none."""
    account, is_role, path = principal.partition(":role/")
    if not is_role:
        return principal
    return f"{account.replace(':iam:', ':sts:')}:assumed-role/{path.rpartition('/')[2]}/{{{{SessionName}}}}"


def document(*statements: Document) -> Document:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def allow(actions: list[str], resources: Any = "*", **conditions: Mapping[str, Any]) -> Document:
    statement = {"Effect": "Allow", "Action": actions, "Resource": resources}
    return {**statement, "Condition": conditions} if conditions else statement


def _trust(principal: Document, actions: list[str], **conditions: Mapping[str, Any]) -> Document:
    statement = {"Effect": "Allow", "Principal": principal, "Action": actions}
    return document({**statement, "Condition": conditions} if conditions else statement)


def cluster_trust() -> Document:
    """With `sts:TagSession` always, so that Auto Mode can be turned on in one update."""
    return _trust({"Service": "eks.amazonaws.com"}, ["sts:AssumeRole", "sts:TagSession"])


def node_trust(place: Place) -> Document:
    services = place.ec2_principals
    return _trust({"Service": services if len(services) > 1 else services[0]}, ["sts:AssumeRole"])


def fargate_trust(place: Place) -> Document:
    return _trust(
        {"Service": "eks-fargate-pods.amazonaws.com"},
        ["sts:AssumeRole"],
        ArnLike={"aws:SourceArn": place.arn("eks", "fargateprofile/*")},
    )


def hybrid_trust(place: Place, trust_anchor_arn: str | None) -> Document:
    if not trust_anchor_arn:
        return _trust(
            {"Service": "ssm.amazonaws.com"},
            ["sts:AssumeRole"],
            StringEquals={"aws:SourceAccount": place.account},
            ArnEquals={"aws:SourceArn": place.arn("ssm", "*")},
        )
    service, anchor = {"Service": "rolesanywhere.amazonaws.com"}, {"aws:SourceArn": trust_anchor_arn}
    # The session's name becomes the node's, so a certificate may ask only for its own.
    own_name = {"sts:RoleSessionName": "${aws:PrincipalTag/x509Subject/CN}"}
    return document(
        *_trust(service, ["sts:TagSession", "sts:SetSourceIdentity"], ArnEquals=anchor)["Statement"],
        *_trust(service, ["sts:AssumeRole"], ArnEquals=anchor, StringEquals=own_name)["Statement"],
    )


def pod_identity_trust() -> Document:
    return _trust({"Service": "pods.eks.amazonaws.com"}, ["sts:AssumeRole", "sts:TagSession"])


def capability_trust() -> Document:
    return _trust({"Service": "capabilities.eks.amazonaws.com"}, ["sts:AssumeRole", "sts:TagSession"])


def irsa_trust(provider_arn: str, namespace: str, service_account: str) -> Document:
    issuer = provider_arn.partition(":oidc-provider/")[2]
    return _trust(
        {"Federated": provider_arn},
        ["sts:AssumeRoleWithWebIdentity"],
        StringEquals={
            f"{issuer}:sub": f"system:serviceaccount:{namespace}:{service_account}",
            f"{issuer}:aud": "sts.amazonaws.com",
        },
    )


def encryption_policy(key_arn: Any) -> Document:
    return document(allow(["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"], key_arn))


def chaining_policy(target_role_arn: Any) -> Document:
    return document(allow(["sts:AssumeRole", "sts:TagSession"], target_role_arn))


def custom_tags_policy(partition: str) -> Document:
    """AWS's policies for Auto Mode allow these calls only with its own tag keys. This drops that limit."""
    ours = {"aws:RequestTag/eks:eks-cluster-name": "${aws:PrincipalTag/eks:eks-cluster-name}"}

    def marked(*keys: str) -> dict[str, str]:
        return {f"aws:RequestTag/eks:kubernetes-{key}-name": "*" for key in keys}

    launching = ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"]
    balancing = [
        f"elasticloadbalancing:Create{x}" for x in ("Listener", "LoadBalancer", "Rule", "TargetGroup")
    ]
    disks = [f"arn:{partition}:ec2:*:*:{kind}/*" for kind in ("snapshot", "volume")]
    return document(
        allow(launching, StringEquals=ours, StringLike=marked("node-class", "node-pool")),
        allow(["ec2:CreateNetworkInterface"], StringEquals=ours, StringLike=marked("cni-node")),
        allow(["ec2:CreateSnapshot", "ec2:CreateVolume"], disks, StringEquals=ours),
        allow([*balancing, "ec2:CreateSecurityGroup", "shield:CreateProtection"], StringEquals=ours),
        allow(["shield:TagResource"], f"arn:{partition}:shield::*:protection/*", StringEquals=ours),
    )


def ipv6_cni_policy(place: Place) -> Document:
    """AWS has no managed policy for the CNI on IPv6."""
    describe = [
        f"ec2:Describe{what}"
        for what in ("Instances", "InstanceTypes", "NetworkInterfaces", "SecurityGroups", "Subnets", "Tags")
    ]
    return document(
        allow(["ec2:AssignIpv6Addresses", *describe]),
        allow(["ec2:CreateTags"], f"arn:{place.partition}:ec2:*:*:network-interface/*"),
    )


def hybrid_policy(place: Place, cluster: str, *, uses_ssm: bool) -> Document:
    join = allow(
        ["eks:DescribeCluster", "eks:ListAccessEntries", "eks-auth:AssumeRoleForPodIdentity"],
        place.arn("eks", "cluster/*"),
    )
    if not uses_ssm:
        return document(join)
    # For `nodeadm uninstall`. An activation passes its tags on to the machines that it registers.
    ours = {"ssm:resourceTag/EKSClusterARN": place.arn("eks", f"cluster/{cluster}")}
    return document(
        join,
        allow(["ssm:DescribeInstanceInformation"]),
        allow(["ssm:DeregisterManagedInstance"], place.arn("ssm", "managed-instance/*"), StringEquals=ours),
    )
