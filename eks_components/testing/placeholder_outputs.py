"""Plausible outputs for the resources of an EKS program. The same program always gets the same."""

import base64
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from eks_components.testing.account import Account, digits
from eks_components.testing.records import Resource, dotted

Values = dict[str, Any]

# The prefix of the id, and the resource type in the ARN.
_EC2 = {
    "DefaultSecurityGroup": ("sg", "security-group"),
    "EgressOnlyInternetGateway": ("eigw", "egress-only-internet-gateway"),
    "Eip": ("eipalloc", "elastic-ip"),
    "Instance": ("i", "instance"),
    "InternetGateway": ("igw", "internet-gateway"),
    "LaunchTemplate": ("lt", "launch-template"),
    "NatGateway": ("nat", "natgateway"),
    "RouteTable": ("rtb", "route-table"),
    "RouteTableAssociation": ("rtbassoc", "route-table-association"),
    "SecurityGroup": ("sg", "security-group"),
    "SecurityGroupEgressRule": ("sgr", "security-group-rule"),
    "SecurityGroupIngressRule": ("sgr", "security-group-rule"),
    "SecurityGroupRule": ("sgrule", "security-group-rule"),
    "Subnet": ("subnet", "subnet"),
    "Vpc": ("vpc", "vpc"),
    "VpcEndpoint": ("vpce", "vpc-endpoint"),
    "VpcIpv4CidrBlockAssociation": ("vpc-cidr-assoc", "vpc-cidr-association"),
}
# The property that holds the name, for the types that get one when the program sets none.
_NAME_KEYS = {
    "aws.eks.NodeGroup": "nodeGroupName",
    "aws.eks.FargateProfile": "fargateProfileName",
} | dict.fromkeys(
    (
        "aws.autoscaling.Group",
        "aws.cloudwatch.EventRule",
        "aws.cloudwatch.LogGroup",
        "aws.ec2.LaunchTemplate",
        "aws.ec2.PlacementGroup",
        "aws.ec2.SecurityGroup",
        "aws.eks.Cluster",
        "aws.iam.InstanceProfile",
        "aws.iam.Policy",
        "aws.iam.Role",
        "aws.iam.RolePolicy",
        "aws.iam.User",
        "aws.kms.Alias",
        "aws.sqs.Queue",
    ),
    "name",
)


@dataclass(frozen=True)
class _Subject:
    inputs: Values
    account: Account
    name: str
    seed: str

    @property
    def cluster(self) -> str:
        return str(self.inputs.get("clusterName", "cluster"))

    @property
    def uuid(self) -> str:
        return str(uuid.UUID(digits(self.seed, 32)))


def auto_name(resource: Resource) -> Values:
    """The name that Pulumi gives a resource which has neither a name nor a prefix."""
    key = _NAME_KEYS.get(dotted(resource.type))
    if not key or key in resource.inputs or f"{key}Prefix" in resource.inputs:
        return {}
    return {key: f"{resource.name}-{digits(resource.urn, 7)}"}


def outputs_of(resource: Resource, inputs: Values, account: Account) -> Values:
    """The inputs, with all that the provider would add, `id` included."""
    kind, existing = dotted(resource.type), resource.import_id or resource.id
    key = _NAME_KEYS.get(kind, "name")
    name = inputs.get(key) or existing.rpartition(":")[2] or _generated_name(resource, inputs, key)
    subject = _Subject(inputs, account, name, existing or f"{resource.urn}{name}")
    outputs: Values = {"id": name} | ({key: name} if kind in _NAME_KEYS else {})
    if kind.startswith("aws."):
        outputs |= _any_aws(kind, subject, existing)
    if kind in _BUILDERS:
        outputs |= _BUILDERS[kind](subject)
    for field, given in inputs.items():
        both_maps = isinstance(given, dict) and isinstance(outputs.get(field), dict)
        outputs[field] = outputs[field] | given if both_maps else given
    return outputs | ({"id": existing} if existing else {})


def _generated_name(resource: Resource, inputs: Values, key: str) -> str:
    if prefix := inputs.get(f"{key}Prefix"):
        return f"{prefix}20260101000000000000{digits(resource.urn, 6)}"
    return f"{resource.name}-{digits(resource.urn, 7)}"


def _any_aws(kind: str, it: _Subject, existing: str) -> Values:
    service, member = kind.split(".")[1], kind.rpartition(".")[2]
    if service in ("ec2", "vpc") and member in _EC2:
        prefix, arn_type = _EC2[member]
        id_ = existing or f"{prefix}-0{digits(it.seed, 16)}"
        return {"id": id_, "arn": it.account.arn("ec2", f"{arn_type}/{id_}"), "ownerId": it.account.id}
    return {"arn": it.account.arn(service, f"{member.lower()}/{it.name}")}


def cluster_outputs(name: str, inputs: Values, account: Account) -> Values:
    unique = digits(f"{account.region}{name}", 32).upper()
    ipv6 = inputs.get("kubernetesNetworkConfig", {}).get("ipFamily") == "ipv6"
    subnets = inputs.get("vpcConfig", {}).get("subnetIds") or [""]
    subnet = account.made.get(subnets[0], {})
    ipv4 = "172.20.0.0/16" if subnet.get("cidrBlock", "10.").startswith("10.") else "10.100.0.0/16"
    network = {"serviceIpv6Cidr": "fd12:3456:789a::/108"} if ipv6 else {"serviceIpv4Cidr": ipv4}
    body = base64.b64encode(f"placeholder for the CA of {name}".encode()).decode()
    pem = f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"
    authority = {"data": base64.b64encode(pem.encode()).decode()}
    issuer = f"https://oidc.eks.{account.region}.{account.dns_suffix}/id/{unique}"
    return {
        "arn": account.arn("eks", f"cluster/{name}"),
        "endpoint": f"https://{unique}.gr7.{account.region}.eks.{account.dns_suffix}",
        "certificateAuthority": authority,
        "certificateAuthorities": [authority],
        "identities": [{"oidcs": [{"issuer": issuer}]}],
        "kubernetesNetworkConfig": {"ipFamily": "ipv6" if ipv6 else "ipv4"} | network,
        "vpcConfig": {
            "clusterSecurityGroupId": f"sg-0{digits(unique, 16)}",
            "vpcId": subnet.get("vpcId", f"vpc-0{digits(account.region, 16)}"),
        },
        "accessConfig": {"authenticationMode": "CONFIG_MAP"},
        "version": "1.35",
        "platformVersion": "eks.1",
        "status": "ACTIVE",
        "createdAt": "2026-01-01T00:00:00Z",
    }


def _of_cluster(it: _Subject, arn_type: str, name: str) -> Values:
    arn = it.account.arn("eks", f"{arn_type}/{it.cluster}/{name}/{it.uuid}")
    return {"id": f"{it.cluster}:{name}", "arn": arn, "status": "ACTIVE"}


def _node_group(it: _Subject) -> Values:
    version = it.inputs.get("version") or it.account.made.get(it.cluster, {}).get("version", "1.35")
    return _of_cluster(it, "nodegroup", it.name) | {
        "resources": [{"autoscalingGroups": [{"name": f"eks-{it.name}-{it.uuid}"}]}],
        "version": version,
        "releaseVersion": f"{version}.0-20260101",
    }


def _access_entry(it: _Subject) -> Values:
    return {
        "id": f"{it.cluster}:{it.inputs.get('principalArn', it.name)}",
        "accessEntryArn": it.account.arn("eks", f"access-entry/{it.cluster}/role/{it.uuid}"),
    }


def _pod_identity(it: _Subject) -> Values:
    id_ = f"a-{digits(it.seed, 17)}"
    arn = it.account.arn("eks", f"podidentityassociation/{it.cluster}/{id_}")
    whose = (it.inputs.get("namespace", ""), it.inputs.get("serviceAccount", ""))
    external = "/".join((it.account.region, it.account.id, it.cluster, *whose))
    return {"id": id_, "associationId": id_, "associationArn": arn, "externalId": external}


def _iam(arn_type: str) -> Callable[[_Subject], Values]:
    def build(it: _Subject) -> Values:
        arn = it.account.arn("iam", f"{arn_type}{it.inputs.get('path', '/')}{it.name}")
        unique = f"AROA{digits(it.seed, 17).upper()}"
        return {"arn": arn, "id": arn if arn_type == "policy" else it.name, "uniqueId": unique}

    return build


def _oidc_provider(it: _Subject) -> Values:
    arn = it.account.arn("iam", f"oidc-provider/{it.inputs.get('url', it.name).removeprefix('https://')}")
    return {"id": arn, "arn": arn}


def _queue(it: _Subject) -> Values:
    url = f"https://sqs.{it.account.region}.{it.account.dns_suffix}/{it.account.id}/{it.name}"
    return {"id": url, "url": url, "arn": it.account.arn("sqs", it.name)}


def _vpc(it: _Subject) -> Values:
    ipv6 = (
        {"ipv6CidrBlock": "2001:db8:1234:1a00::/56"} if it.inputs.get("assignGeneratedIpv6CidrBlock") else {}
    )
    return ipv6 | {
        "cidrBlock": "10.0.0.0/16",
        "defaultSecurityGroupId": f"sg-0{digits(f'{it.seed}sg', 16)}",
        "defaultRouteTableId": f"rtb-0{digits(f'{it.seed}rtb', 16)}",
        "mainRouteTableId": f"rtb-0{digits(f'{it.seed}rtb', 16)}",
    }


_BUILDERS: dict[str, Callable[[_Subject], Values]] = {
    "aws.autoscaling.Group": lambda it: {
        "arn": it.account.arn("autoscaling", f"autoScalingGroup:{it.uuid}:autoScalingGroupName/{it.name}")
    },
    "aws.cloudwatch.EventRule": lambda it: {"arn": it.account.arn("events", f"rule/{it.name}")},
    "aws.cloudwatch.LogGroup": lambda it: {"arn": it.account.arn("logs", f"log-group:{it.name}")},
    "aws.ec2.Eip": lambda it: {
        "allocationId": f"eipalloc-0{digits(it.seed, 16)}",
        "publicIp": "203.0.113.10",
    },
    "aws.ec2.LaunchTemplate": lambda _: {"latestVersion": 1, "defaultVersion": 1},
    "aws.ec2.Vpc": _vpc,
    "aws.eks.AccessEntry": _access_entry,
    "aws.eks.Addon": lambda it: (
        _of_cluster(it, "addon", it.inputs.get("addonName", it.name)) | {"addonVersion": "v1.0.0-eksbuild.1"}
    ),
    "aws.eks.Cluster": lambda it: cluster_outputs(it.name, it.inputs, it.account),
    "aws.eks.FargateProfile": lambda it: _of_cluster(it, "fargateprofile", it.name),
    "aws.eks.NodeGroup": _node_group,
    "aws.eks.PodIdentityAssociation": _pod_identity,
    "aws.iam.InstanceProfile": _iam("instance-profile"),
    "aws.iam.OpenIdConnectProvider": _oidc_provider,
    "aws.iam.Policy": _iam("policy"),
    "aws.iam.Role": _iam("role"),
    "aws.iam.User": _iam("user"),
    "aws.kms.Alias": lambda it: {"arn": it.account.arn("kms", it.name)},
    "aws.kms.Key": lambda it: {
        "id": it.uuid,
        "keyId": it.uuid,
        "arn": it.account.arn("kms", f"key/{it.uuid}"),
    },
    "aws.sqs.Queue": _queue,
}
