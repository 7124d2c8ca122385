"""How the range of a new VPC is divided. A subnet's range never depends on how many there are."""

from ipaddress import ip_network
from itertools import islice

# EKS cannot put a control plane in these zones.
UNSUPPORTED_ZONE_IDS = frozenset({"use1-az3", "usw1-az2", "cac1-az3"})

NODE_ENDPOINTS = (
    "autoscaling", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "elasticloadbalancing", "logs",
    "s3", "sts",
)  # fmt: skip
GATEWAY_ENDPOINTS = frozenset({"s3", "dynamodb"})
KARPENTER_ENDPOINTS = ("ec2", "eks", "sqs", "ssm")

# By the start of a region's name: what the names of some services start with there, and which those are.
_ECR = ("ecr.api", "ecr.dkr")
_RENAMED = {
    "cn-": ("cn.com.amazonaws", {*_ECR, "autoscaling", "ec2", "eks", "eks-auth", "sqs", "sts"}),
    "us-iso-": ("gov.ic.c2s", {*_ECR, "autoscaling", "ec2"}),
    "us-isob-": ("gov.sgov.sc2s", {*_ECR, "autoscaling", "ec2"}),
    "eu-isoe-": ("uk.adc-e.cloud", {*_ECR}),
    "us-isof-": ("gov.ic.hci.csp", {*_ECR}),
}


def _part(cidr: str, bits: int, index: int) -> str:
    return str(next(islice(ip_network(cidr).subnets(bits), index, None)))


def private_cidr(vpc_cidr: str, zone: int) -> str:
    """One of the first six eighths."""
    return _part(vpc_cidr, 3, zone)


def public_cidr(vpc_cidr: str, zone: int) -> str:
    """An eighth of the seventh eighth. The last eighth is left to the user."""
    return _part(_part(vpc_cidr, 3, 6), 3, zone)


def ipv6_cidr(vpc_cidr: str, zone: int, *, public: bool) -> str:
    return _part(vpc_cidr, 64 - ip_network(vpc_cidr).prefixlen, zone + 8 * public)


def endpoint_service(service: str, region: str) -> str:
    if "amazonaws" in service:
        return service
    for start, (prefix, services) in _RENAMED.items():
        if region.startswith(start) and service in services:
            return f"{prefix}.{region}.{service}"
    return f"com.amazonaws.{region}.{service}"
