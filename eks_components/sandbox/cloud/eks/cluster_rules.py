"""What EKS demands of a cluster's settings, at creation and at every update."""

from ipaddress import IPv4Network, ip_network
from itertools import combinations
from typing import Any

from eks_components.sandbox.cloud.base.errors import AwsError, MotoError
from eks_components.sandbox.cloud.base.kubernetes import VERSIONS
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import edge
from eks_components.sandbox.cloud.ec2.tables import GROUPS
from eks_components.sandbox.cloud.eks.checks import (
    check_quota,
    invalid,
    invalid_request,
    key_is_usable,
    role_for,
)
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal

BANNED_ZONES = ("use1-az3", "usw1-az2", "cac1-az3")
PRIVATE = [IPv4Network(cidr) for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
SHARED = IPv4Network("100.64.0.0/10")
LOG_TYPES = ("api", "audit", "authenticator", "controllerManager", "scheduler")
NODE_POOLS = {"general-purpose", "system"}


def check_version(version: str) -> None:
    if version not in VERSIONS:
        raise invalid(f"unsupported Kubernetes version {version}")


def subnets_of(region: Region, ids: list[str], vpc_id: str = "") -> list[Any]:
    try:
        subnets = [region.ec2.get_subnet(id_) for id_ in ids]
    except MotoError as error:
        raise invalid(error.message, retried=True) from None
    vpcs = {subnet.vpc_id for subnet in subnets}
    if len(vpcs) != 1 or (vpc_id and vpc_id not in vpcs):
        raise invalid(f"Subnets specified must belong to the cluster's VPC: {', '.join(ids)}")
    return subnets


def checked_vpc(region: Region, config: Json, ip_family: str) -> Any:
    subnets = subnets_of(region, config.get("subnetIds", []), config.get("vpcId", ""))
    if len({subnet.availability_zone for subnet in subnets}) < 2:
        raise invalid("Subnets specified must be in at least two different AZs")
    for subnet in subnets:
        if place := edge.place_of(subnet):
            raise invalid(f"Subnet {subnet.id} is in {place}, where EKS cannot create a control plane")
        if subnet.availability_zone_id in BANNED_ZONES:
            raise AwsError(
                "UnsupportedAvailabilityZoneException",
                f"EKS does not support creating control plane instances in {subnet.availability_zone}",
            )
        if ip_family == "ipv6" and not subnet.ipv6_cidr_block_association_set:
            raise invalid(f"Subnet {subnet.id} has no IPv6 CIDR block, which an IPv6 cluster needs")
    vpc = region.ec2.get_vpc(subnets[0].vpc_id)
    check_quota("control plane security groups", len(config["securityGroupIds"]), 4)
    for id_ in config["securityGroupIds"]:
        if GROUPS.of(region).get(id_, {"VpcId": ""})["VpcId"] not in (None, vpc.id):
            raise invalid(f"The security group {id_} was not found in the cluster's VPC")
    if not (config["endpointPublicAccess"] or config["endpointPrivateAccess"]):
        raise invalid("Private and public endpoint access cannot both be false")
    check_quota("public access CIDRs", len(config["publicAccessCidrs"]), 40)
    for cidr in config["publicAccessCidrs"]:
        if _is_within(_network(cidr), PRIVATE):
            raise invalid(
                f"The following CIDRs are invalid in publicAccessCidrs, as they are private: {cidr}"
            )
    return vpc


def _network(cidr: str) -> Any:
    try:
        return ip_network(cidr)
    except ValueError:
        raise invalid(f"{cidr} is not a valid CIDR block") from None


def _vpc_networks(vpc: Any) -> list[Any]:
    return [ip_network(item["cidr_block"], strict=False) for item in vpc.cidr_block_association_set]


def _is_within(block: Any, ranges: list[IPv4Network]) -> bool:
    return block.version == 4 and any(block.subnet_of(allowed) for allowed in ranges)


def service_cidr(vpc: Any, requested: str | None) -> str:
    if not requested:
        in_ten = any(block.subnet_of(PRIVATE[0]) for block in _vpc_networks(vpc))
        return "172.20.0.0/16" if in_ten else "10.100.0.0/16"
    block = _network(requested)
    if not _is_within(block, PRIVATE) or not 12 <= block.prefixlen <= 24:
        raise invalid(f"serviceIpv4Cidr {requested} must be a private range between /24 and /12")
    if any(block.overlaps(other) for other in _vpc_networks(vpc)):
        raise invalid(f"serviceIpv4Cidr {requested} overlaps with the VPC")
    return requested


def check_remote_networks(region: Region, record: Json) -> None:
    config = record.get("remoteNetworkConfig", {})
    blocks = [_network(cidr) for kind in config.values() for item in kind for cidr in item.get("cidrs", [])]
    if not blocks:
        return
    network = record["kubernetesNetworkConfig"]
    if record["accessConfig"]["authenticationMode"] == "CONFIG_MAP" or network["ipFamily"] != "ipv4":
        raise invalid("Remote networks need an IPv4 cluster with access entries")
    if not config.get("remoteNodeNetworks"):
        raise invalid("remoteNodeNetworks is required with remotePodNetworks")
    for block in blocks:
        if not _is_within(block, [*PRIVATE, SHARED]):
            raise invalid(f"The remote network {block} is not a private range")
    vpc = region.ec2.get_vpc(record["resourcesVpcConfig"]["vpcId"])
    for one, other in combinations([*blocks, *_vpc_networks(vpc), _network(network["serviceIpv4Cidr"])], 2):
        if one.overlaps(other):
            raise invalid(f"The remote network {one} overlaps with {other}")


def merged_logging(old: Json, changes: Json) -> Json:
    setups = [*old.get("clusterLogging", []), *changes.get("clusterLogging", [])]
    enabled = {kind: setup.get("enabled", False) for setup in setups for kind in setup.get("types", [])}
    by_state = {
        state: [kind for kind in LOG_TYPES if enabled.get(kind, False) == state] for state in (True, False)
    }
    return {
        "clusterLogging": [{"types": types, "enabled": state} for state, types in by_state.items() if types]
    }


def check_encryption(region: Region, config: list[Json]) -> None:
    arn = config[0].get("provider", {}).get("keyArn", "")
    if config[0].get("resources") != ["secrets"]:
        raise invalid("Only secrets can be encrypted")
    if arn.count(":") != 5 or arn.split(":")[2:4] != ["kms", region.name]:
        raise invalid(f"The key {arn} must be a KMS key in {region.name}")
    if not key_is_usable(region, arn):
        raise invalid_request(f"The KMS key {arn} was not found or is not enabled")


def checked_auto_mode(region: Region, record: Json, role: Principal) -> Principal | None:
    """Returns the role of the built-in node pools."""
    compute = record.get("computeConfig", {})
    parts = (
        compute,
        record.get("storageConfig", {}).get("blockStorage", {}),
        record["kubernetesNetworkConfig"]["elasticLoadBalancing"],
    )
    if len({bool(part.get("enabled")) for part in parts}) > 1:
        raise invalid(
            "For EKS Auto Mode, please ensure that all required configs, including computeConfig, "
            "kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled."
        )
    if not compute.get("enabled"):
        return None
    if record["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
        raise invalid("EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP")
    role_for(region, role.arn, "eks", roles.AUTO_MODE_NEEDS)
    if not roles.trusts(region, role, "eks", "sts:TagSession"):
        raise invalid(f"For EKS Auto Mode, the trust policy of {role.arn} must allow sts:TagSession")
    pools = set(compute.get("nodePools", []))
    if not pools <= NODE_POOLS:
        raise invalid(f"nodePools must be among {sorted(NODE_POOLS)}")
    if bool(pools) != bool(compute.get("nodeRoleArn")):
        raise invalid(
            "When Compute Config nodeRoleArn is given, nodePool values must be too, and the reverse"
        )
    return role_for(region, compute["nodeRoleArn"], "ec2", roles.AUTO_NODE_NEEDS) if pools else None
