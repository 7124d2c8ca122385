"""The Karpenter controller's policy, the events that it listens for, and its chart's values."""

from collections.abc import Sequence
from typing import Any

from eks_components.render.iam import Document, Place, allow, document
from eks_components.render.names import CLUSTER_TAG
from eks_components.spec import ClusterSpec
from eks_components.spec.scheduling import karpenter_needs_a_group, repels_dns, running_linux_groups

DISCOVERY_TAG = "karpenter.sh/discovery"

EVENTS = {
    "health": ("aws.health", "AWS Health Event"),
    "spot": ("aws.ec2", "EC2 Spot Instance Interruption Warning"),
    "rebalance": ("aws.ec2", "EC2 Instance Rebalance Recommendation"),
    "state": ("aws.ec2", "EC2 Instance State-change Notification"),
    "reservation": ("aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning"),
}

_LAUNCH = ["ec2:RunInstances", "ec2:CreateFleet"]
_CREATED = ("fleet", "instance", "volume", "network-interface", "launch-template", "spot-instances-request")
_DESCRIBED = (
    "AvailabilityZones", "CapacityReservations", "Images", "Instances", "InstanceStatus",
    "InstanceTypeOfferings", "InstanceTypes", "LaunchTemplates", "PlacementGroups", "SecurityGroups",
    "SpotPriceHistory", "Subnets",
)  # fmt: skip


def controller_policy(place: Place, cluster: str, node_role_arn: str, queue_arn: str | None) -> Document:
    """Lets the controller make and end only what carries this cluster's tag."""
    return document(
        *_machines(place, cluster),
        *_instance_profiles(place, cluster),
        allow(["iam:PassRole"], node_role_arn, StringEquals={"iam:PassedToService": place.ec2_principals}),
        allow(["iam:CreateServiceLinkedRole"], StringEquals={"iam:AWSServiceName": "spot.amazonaws.com"}),
        *(
            [allow(["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"], queue_arn)]
            if queue_arn
            else []
        ),
        allow(["ssm:GetParameter"], f"arn:{place.partition}:ssm:{place.region}::parameter/aws/service/*"),
        allow(["pricing:GetProducts"]),
        allow(["eks:DescribeCluster"], place.arn("eks", f"cluster/{cluster}")),
    )


def _owned(kind: str, cluster: str) -> dict[str, str]:
    return {f"aws:{kind}Tag/{CLUSTER_TAG}{cluster}": "owned"}


def _machines(place: Place, cluster: str) -> list[Document]:
    def ec2(*kinds: str) -> list[str]:
        return [f"arn:{place.partition}:ec2:{place.region}:*:{kind}/*" for kind in kinds]

    requested = {
        "StringEquals": _owned("Request", cluster),
        "StringLike": {"aws:RequestTag/karpenter.sh/nodepool": "*"},
    }
    existing = {
        "StringEquals": _owned("Resource", cluster),
        "StringLike": {"aws:ResourceTag/karpenter.sh/nodepool": "*"},
    }
    creating = {"ec2:CreateAction": ["RunInstances", "CreateFleet", "CreateLaunchTemplate"]}
    late_tags = {"aws:TagKeys": ["eks:eks-cluster-name", "karpenter.sh/nodeclaim", "Name"]}
    return [
        allow(
            _LAUNCH,
            ec2("image", "snapshot", "security-group", "subnet", "capacity-reservation", "placement-group"),
        ),
        allow(_LAUNCH, ec2("launch-template"), **existing),
        allow([*_LAUNCH, "ec2:CreateLaunchTemplate"], ec2(*_CREATED), **requested),
        allow(["ec2:CreateTags"], ec2(*_CREATED), StringEquals=_owned("Request", cluster) | creating),
        allow(["ec2:CreateTags"], ec2("instance"), **existing, **{"ForAllValues:StringEquals": late_tags}),
        allow(
            ["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"],
            ec2("instance", "launch-template"),
            **existing,
        ),
        allow(
            [f"ec2:Describe{what}" for what in _DESCRIBED], StringEquals={"aws:RequestedRegion": place.region}
        ),
    ]


def _instance_profiles(place: Place, cluster: str) -> list[Document]:
    profiles = f"arn:{place.partition}:iam::{place.account}:instance-profile/*"
    requested, existing = _owned("Request", cluster), _owned("Resource", cluster)
    return [
        allow(["iam:CreateInstanceProfile"], profiles, StringEquals=requested),
        allow(["iam:TagInstanceProfile"], profiles, StringEquals=requested | existing),
        allow(
            [
                "iam:AddRoleToInstanceProfile",
                "iam:RemoveRoleFromInstanceProfile",
                "iam:DeleteInstanceProfile",
            ],
            profiles,
            StringEquals=existing,
        ),
        allow(["iam:GetInstanceProfile"], profiles),
        allow(["iam:ListInstanceProfiles"]),
    ]


def queue_policy(queue_arn: Any) -> Document:
    senders = {"Service": ["events.amazonaws.com", "sqs.amazonaws.com"]}
    return document(
        {**allow(["sqs:SendMessage"], queue_arn), "Principal": senders},
        {
            "Effect": "Deny",
            "Principal": "*",
            "Action": "sqs:*",
            "Resource": queue_arn,
            "Condition": {"Bool": {"aws:SecureTransport": "false"}},
        },
    )


def chart_values(cluster: Any, endpoint: Any, queue: Any, service_account: str, irsa_role: Any) -> Document:
    account: Document = {"name": service_account}
    if irsa_role is not None:
        account["annotations"] = {"eks.amazonaws.com/role-arn": irsa_role}
    return {
        "settings": {"clusterName": cluster, "clusterEndpoint": endpoint, "interruptionQueue": queue},
        "serviceAccount": account,
    }


def network_values(*, isolated: bool, custom_networking: bool) -> Document:
    """With custom networking a node's first interface holds no pods."""
    reserved = {"reservedENIs": "1"} if custom_networking else {}
    return {"settings": {**({"isolatedVPC": True} if isolated else {}), **reserved}}


def auto_mode_values(pools: Sequence[str] | None) -> Document:
    """The chart keeps the controller off every node of a NodePool, though Auto Mode's are not its own."""
    if pools is None:
        return {}
    no_pool = {"key": "karpenter.sh/nodepool", "operator": "DoesNotExist"}
    built_in = {"key": "karpenter.sh/nodepool", "operator": "In", "values": list(pools)}
    any_auto = {"key": "eks.amazonaws.com/compute-type", "operator": "In", "values": ["auto"]}
    terms = [{"matchExpressions": [wish]} for wish in (no_pool, built_in if pools else any_auto)]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


def group_values(spec: ClusterSpec) -> Document:
    """What fits the controller to the groups, if they are all that it has. The chart wants two hosts."""
    groups = running_linux_groups(spec)
    if not (groups and karpenter_needs_a_group(spec)):
        return {}
    values: Document = {}
    hosts = [group for group in groups.values() if not any(map(repels_dns, group.taints))]
    if not hosts:
        hosts = [groups[min(groups)]]
        keys = dict.fromkeys(["CriticalAddonsOnly", *(taint.key for taint in hosts[0].taints)])
        values["tolerations"] = [{"key": key, "operator": "Exists"} for key in keys]
    if sum(group.desired_size or 0 for group in hosts) < 2:
        values["replicas"] = 1
    return values
