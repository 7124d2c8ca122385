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
_RENAMED_IN_CHINA = frozenset({"autoscaling", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "sqs", "sts"})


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
    china = "cn." if region.startswith("cn-") and service in _RENAMED_IN_CHINA else ""
    return f"{china}com.amazonaws.{region}.{service}"
