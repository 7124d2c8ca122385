"""What moto's VPCs and subnets lack: in-use deletes, IPv6 attributes, and where a subnet's traffic goes."""

from collections.abc import Iterator
from typing import Any

from botocore import xform_name

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import edge, security_groups
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES, TENANTS
from eks_components.sandbox.cloud.ec2.tables import ENDPOINTS, GROUPS, filtered, requested_tags, tag_list

ROUTES = Routes()
SUBNET_FIELDS = [
    "VpcId",
    "CidrBlock",
    "AvailabilityZone",
    "AvailabilityZoneId",
    "State",
    "OwnerId",
    "DefaultForAz",
    "MapPublicIpOnLaunch",
    "AssignIpv6AddressOnCreation",
    "Ipv6Native",
    "PrivateDnsNameOptionsOnLaunch",
]
DNS_ATTRIBUTES = {
    "EnableResourceNameDnsARecordOnLaunch": "EnableResourceNameDnsARecord",
    "EnableResourceNameDnsAAAARecordOnLaunch": "EnableResourceNameDnsAAAARecord",
}


def route_table(region: Region, subnet: Any) -> Any:
    tables = [table for table in region.ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in backends.associated_subnets(table)]
    return (own or [table for table in tables if table.main_association_id])[0]


def way_out(region: Region, subnet: Any) -> str | None:
    """Where the default route leads: "internet" (a public subnet), "nat" or nowhere."""
    for route in route_table(region, subnet).routes:
        if route.destination_cidr_block == "0.0.0.0/0":
            if route.nat_gateway and route.nat_gateway.state != "available":
                return None
            return "internet" if route.gateway and route.gateway.id.startswith("igw-") else "nat"
    return "internet" if region.ec2.get_vpc(subnet.vpc_id).is_default else None


def nat_addresses(region: Region, subnet: Any) -> list[str]:
    """The public addresses of the NAT gateway that the subnet's default route leads to."""
    routes = route_table(region, subnet).routes
    gateways = [r.nat_gateway for r in routes if r.destination_cidr_block == "0.0.0.0/0" and r.nat_gateway]
    return [item["publicIp"] for gateway in gateways for item in gateway.address_set if item.get("publicIp")]


def nat_gateways(region: Region) -> list[Any]:
    return [gateway for gateway in region.ec2.nat_gateways.values() if gateway.state != "deleted"]


def _refuse_if_used(kind: str, id_: str, users: Iterator[str]) -> None:
    for user in users:
        message = f"The {kind} '{id_}' has dependencies and cannot be deleted: {user}"
        raise AwsError("DependencyViolation", message, retried=True)


def _subnet_users(region: Region, id_: str) -> Iterator[str]:
    for instance in INSTANCES.of(region).values():
        if instance.subnet.id == id_:
            yield f"the instances of {instance.launched_by}"
    yield from (tenant.label for tenant in TENANTS.of(region).values() if id_ in tenant.subnet_ids)
    yield from (f"NAT gateway {item.id}" for item in nat_gateways(region) if item.subnet_id == id_)
    yield from (f"network interface {key}" for key, item in region.ec2.enis.items() if item.subnet.id == id_)
    yield from (
        f"VPC endpoint {key}" for key, item in ENDPOINTS.of(region).items() if id_ in item["SubnetIds"]
    )


def _vpc_users(region: Region, id_: str) -> Iterator[str]:
    ec2 = region.ec2
    yield from (f"subnet {item.id}" for item in ec2.describe_subnets() if item.vpc_id == id_)
    for key, group in GROUPS.of(region).items():
        if group["VpcId"] == id_ and group["GroupName"] != "default":
            yield f"security group {key} ({group['GroupName']})"
    yield from (f"VPC endpoint {key}" for key, item in ENDPOINTS.of(region).items() if item["VpcId"] == id_)
    yield from (
        f"gateway {key}" for key, item in ec2.internet_gateways.items() if item.vpc and item.vpc.id == id_
    )
    yield from (
        f"gateway {key}" for key, item in ec2.egress_only_internet_gateways.items() if item.vpc_id == id_
    )
    for key, table in ec2.route_tables.items():
        if table.vpc_id == id_ and not table.main_association_id:
            yield f"route table {key}"


@ROUTES.serves("ec2")
def create_subnet(call: Call) -> Json | None:
    """moto makes those of the region's own zones."""
    if "OutpostArn" not in call and not edge.is_edge_zone(call.get("AvailabilityZone", "")):
        return None
    region, zone = call.region, call["AvailabilityZone"]
    subnet = edge.add_subnet(region, call["VpcId"], call["CidrBlock"], zone, call.get("OutpostArn"))
    subnet.add_tags(requested_tags(call))
    return {"Subnet": _shown(region, subnet)}


@ROUTES.serves("ec2")
def delete_subnet(call: Call) -> None:
    _refuse_if_used("subnet", call["SubnetId"], _subnet_users(call.region, call["SubnetId"]))


@ROUTES.serves("ec2")
def delete_vpc(call: Call) -> None:
    id_ = call.region.ec2.get_vpc(call["VpcId"]).id
    _refuse_if_used("vpc", id_, _vpc_users(call.region, id_))
    security_groups.remove_group(call.region, security_groups.default_group(call.region, id_))


@ROUTES.serves("ec2")
def detach_internet_gateway(call: Call) -> None:
    mapped = (
        f"NAT gateway {item.id} has a public address"
        for item in nat_gateways(call.region)
        if item.vpc_id == call["VpcId"] and item.connectivity_type != "private"
    )
    _refuse_if_used("internet gateway", call["InternetGatewayId"], mapped)


@ROUTES.serves("ec2")
def delete_nat_gateway(call: Call) -> None:
    """moto would keep the gateway's interface, and its address with it."""
    ec2, id_ = call.region.ec2, call["NatGatewayId"]
    if id_ not in ec2.nat_gateways:
        raise AwsError("NatGatewayNotFound", f"The NAT gateway {id_} was not found")
    interface = ec2.enis.pop(backends.interface_id(ec2.nat_gateways[id_]), None)
    for address in ec2.addresses:
        if interface and address.eni is interface:
            ec2.disassociate_address(address=address.public_ip)


@ROUTES.serves("ec2")
def describe_nat_gateways(call: Call) -> None:
    for gateway in call.region.ec2.nat_gateways.values():
        gateway.availability_mode = "zonal"  # Without it the provider does not read the subnet or address.
        for address in gateway.address_set:
            address["isPrimary"] = True


@ROUTES.serves("ec2")
def modify_subnet_attribute(call: Call) -> Json:
    subnet = call.region.ec2.get_subnet(call["SubnetId"])
    for name in ("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation", "EnableDns64"):
        if name in call:
            setattr(subnet, xform_name(name), call[name]["Value"])
    options = subnet.private_dns_name_options_on_launch
    options |= {key: call[name]["Value"] for name, key in DNS_ATTRIBUTES.items() if name in call}
    options["HostnameType"] = call.get("PrivateDnsHostnameTypeOnLaunch", options["HostnameType"])
    return {}


@ROUTES.serves("ec2")
def describe_subnets(call: Call) -> Json:
    subnets = call.region.ec2.describe_subnets(call.get("SubnetIds"))
    return {"Subnets": filtered(call, (_shown(call.region, subnet) for subnet in subnets))}


def _shown(region: Region, subnet: Any) -> Json:
    blocks = [
        {
            "AssociationId": item["associationId"],
            "Ipv6CidrBlock": item["ipv6CidrBlock"],
            "Ipv6CidrBlockState": {"State": "associated"},
        }
        for item in subnet.ipv6_cidr_block_association_set
    ]
    return {name: getattr(subnet, xform_name(name)) for name in SUBNET_FIELDS} | {
        "SubnetId": subnet.id,
        "OutpostArn": edge.outpost_of(subnet),
        "SubnetArn": region.arn("ec2", f"subnet/{subnet.id}"),
        "AvailableIpAddressCount": subnet.available_ip_address_count,
        "EnableDns64": getattr(subnet, "enable_dns64", False),
        "Ipv6CidrBlockAssociationSet": blocks,
        "Tags": tag_list(region.ec2.tags.get(subnet.id, {})),
    }
