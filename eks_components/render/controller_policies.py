"""What the controllers may do in AWS. Karpenter's policy is with the rest of Karpenter."""

from collections.abc import Sequence

from eks_components.render.iam import Document, Place, allow, document

BALANCER_TAG = "elbv2.k8s.aws/cluster"

_EC2_READS = (
    "AccountAttributes Addresses AvailabilityZones CoipPools Instances InternetGateways IpamPools "
    "NetworkInterfaces RouteTables SecurityGroups Subnets Tags VpcPeeringConnections Vpcs"
)
_ELB_READS = (
    "CapacityReservation ListenerAttributes ListenerCertificates Listeners LoadBalancerAttributes "
    "LoadBalancers Rules SSLPolicies Tags TargetGroupAttributes TargetGroups TargetHealth TrustStores"
)
_ON_OWN_BALANCERS = (
    "DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes "
    "ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType "
    "SetSecurityGroups SetSubnets"
)
# A listener or a rule may have no tags, so these cannot be limited to the cluster's.
_ON_LISTENERS = (
    "AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule "
    "RemoveListenerCertificates SetRulePriorities SetWebAcl"
)
_FIREWALLS = "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"


def _actions(start: str, names: str) -> list[str]:
    return [f"{start}{name}" for name in names.split()]


def load_balancer_controller(place: Place, cluster: str) -> Document:
    """Lets it delete and retag only the balancers, target groups and security groups of this cluster."""

    def elb(*kinds: str) -> list[str]:
        return [f"arn:{place.partition}:elasticloadbalancing:*:*:{kind}/*" for kind in kinds]

    def of_elb(names: str) -> list[str]:
        return _actions("elasticloadbalancing:", names)

    requested, owned = ({f"aws:{kind}Tag/{BALANCER_TAG}": cluster} for kind in ("Request", "Resource"))
    keeps_the_tag = {f"aws:RequestTag/{BALANCER_TAG}": "true"}
    groups, balancers = f"arn:{place.partition}:ec2:*:*:security-group/*", elb("loadbalancer", "targetgroup")
    creating = {"elasticloadbalancing:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"]}
    return document(
        allow(
            [
                *_actions("ec2:Describe", _EC2_READS),
                *_actions("ec2:Get", "CoipPoolUsage SecurityGroupsForVpc"),
                *_actions("elasticloadbalancing:Describe", _ELB_READS),
                *_actions("acm:", "DescribeCertificate ListCertificates"),
                *_actions("iam:", "GetServerCertificate ListServerCertificates"),
                "cognito-idp:DescribeUserPoolClient",
                *_actions(
                    "shield:", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"
                ),
                *_actions("waf-regional:", _FIREWALLS),
                *_actions("wafv2:", _FIREWALLS),
                # It opens the nodes' and the pods' groups, which are not its own, to its balancers.
                *_actions(
                    "ec2:", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"
                ),
                *of_elb(_ON_LISTENERS),
            ]
        ),
        allow(
            ["iam:CreateServiceLinkedRole"],
            StringEquals={"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"},
        ),
        allow(
            ["ec2:CreateTags"], groups, StringEquals=requested | {"ec2:CreateAction": "CreateSecurityGroup"}
        ),
        allow(["ec2:CreateTags", "ec2:DeleteTags"], groups, StringEquals=owned, Null=keeps_the_tag),
        allow(of_elb("CreateLoadBalancer CreateTargetGroup"), StringEquals=requested),
        allow(of_elb("AddTags"), balancers, StringEquals=requested | creating),
        allow(of_elb("AddTags RemoveTags"), balancers, StringEquals=owned, Null=keeps_the_tag),
        allow(of_elb("AddTags RemoveTags"), elb("listener", "listener-rule")),
        allow(["ec2:DeleteSecurityGroup", *of_elb(_ON_OWN_BALANCERS)], StringEquals=owned),
        # A TargetGroupBinding may name a target group of the user's.
        allow(of_elb("DeregisterTargets RegisterTargets"), elb("targetgroup")),
    )


def cluster_autoscaler(place: Place, cluster: str) -> Document:
    reads = "AutoScalingGroups AutoScalingInstances LaunchConfigurations ScalingActivities"
    return document(
        allow(
            [
                *_actions("autoscaling:Describe", reads),
                *_actions("ec2:Describe", "Images InstanceTypes LaunchTemplateVersions"),
                "ec2:GetInstanceTypesFromInstanceRequirements",
            ]
        ),
        allow(["eks:DescribeNodegroup"], place.arn("eks", f"nodegroup/{cluster}/*")),
        allow(
            _actions("autoscaling:", "SetDesiredCapacity TerminateInstanceInAutoScalingGroup"),
            StringEquals={f"aws:ResourceTag/k8s.io/cluster-autoscaler/{cluster}": "owned"},
        ),
    )


def _zones(partition: str, zones: Sequence[str]) -> list[str]:
    return [f"arn:{partition}:route53:::hostedzone/{zone}" for zone in zones]


def external_dns(partition: str, zones: Sequence[str]) -> Document:
    names = "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResource ListTagsForResources"
    return document(
        allow(_actions("route53:", names), _zones(partition, zones)), allow(["route53:ListHostedZones"])
    )


def cert_manager(partition: str, zones: Sequence[str]) -> Document:
    only_text = {"ForAllValues:StringEquals": {"route53:ChangeResourceRecordSetsRecordTypes": ["TXT"]}}
    return document(
        allow(["route53:ChangeResourceRecordSets"], _zones(partition, zones), **only_text),
        allow(["route53:ListResourceRecordSets"], _zones(partition, zones)),
        allow(["route53:GetChange"], f"arn:{partition}:route53:::change/*"),
        allow(["route53:ListHostedZonesByName"]),
    )
