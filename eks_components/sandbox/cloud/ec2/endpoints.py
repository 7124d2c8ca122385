"""VPC endpoints."""

import json

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.ec2 import security_groups
from eks_components.sandbox.cloud.ec2.tables import ENDPOINTS, GROUPS, requested_tags

ROUTES = Routes()
FULL_ACCESS = json.dumps(
    {"Statement": [{"Action": "*", "Effect": "Allow", "Principal": "*", "Resource": "*"}]}
)


@ROUTES.serves("ec2")
def create_vpc_endpoint(call: Call) -> Json:
    region, vpc = call.region, call.region.ec2.get_vpc(call["VpcId"])
    kind = call.get("VpcEndpointType", "Gateway")
    groups = call.get("SecurityGroupIds", [])
    if kind == "Interface" and not groups:
        groups = [security_groups.default_group(region, vpc.id)]
    record = {
        "VpcEndpointType": kind,
        "State": "available",
        "OwnerId": region.account,
        "CreationTimestamp": now(),
        "ServiceRegion": region.name,
        "IpAddressType": "ipv4",
        "DnsOptions": {"DnsRecordIpType": "ipv4" if kind == "Interface" else "service-defined"},
        "PolicyDocument": FULL_ACCESS,
        "PrivateDnsEnabled": kind == "Interface",
        "RequesterManaged": False,
        "RouteTableIds": [],
        "SubnetIds": [],
        "Groups": [{"GroupId": id_} for id_ in groups],
        **call.pick("VpcId", "ServiceName", "RouteTableIds", "SubnetIds"),
        **_settings(call),
    }
    _check(call, record)
    return {"VpcEndpoint": ENDPOINTS.add(region, record, requested_tags(call))}


def _settings(call: Call) -> Json:
    return call.pick("IpAddressType", "DnsOptions", "PolicyDocument", "PrivateDnsEnabled")


def _check(call: Call, record: Json) -> None:
    ec2, name = call.region.ec2, record["ServiceName"]
    if f".{call.region.name}." not in name and ".vpce." not in name:
        raise AwsError("InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
    for group in record["Groups"]:
        GROUPS.get(call.region, group["GroupId"])
    for id_ in record["RouteTableIds"]:
        ec2.get_route_table(id_)
    zones = [ec2.get_subnet(id_).availability_zone for id_ in record["SubnetIds"]]
    if len(set(zones)) < len(zones):
        raise AwsError("DuplicateSubnetsInSameZone", "Found another VPC endpoint subnet in the same zone")
    vpc = ec2.get_vpc(record["VpcId"])
    if record["PrivateDnsEnabled"] and not (vpc.enable_dns_support and vpc.enable_dns_hostnames):
        raise AwsError(
            "InvalidParameter", f"Private DNS needs enableDnsSupport and enableDnsHostnames on {vpc.id}"
        )


@ROUTES.serves("ec2")
def modify_vpc_endpoint(call: Call) -> Json:
    old = ENDPOINTS.get(call.region, call["VpcEndpointId"])

    def edited(ids: list[str], name: str) -> list[str]:
        return [id_ for id_ in ids + call.get(f"Add{name}", []) if id_ not in call.get(f"Remove{name}", [])]

    groups = edited([group["GroupId"] for group in old["Groups"]], "SecurityGroupIds")
    new = {
        **old,
        **_settings(call),
        "RouteTableIds": edited(old["RouteTableIds"], "RouteTableIds"),
        "SubnetIds": edited(old["SubnetIds"], "SubnetIds"),
        "Groups": [{"GroupId": id_} for id_ in groups],
    }
    if call.get("ResetPolicy"):
        new["PolicyDocument"] = FULL_ACCESS
    _check(call, new)
    old.update(new)
    return {"Return": True}


@ROUTES.serves("ec2")
def describe_vpc_endpoints(call: Call) -> Json:
    return {"VpcEndpoints": ENDPOINTS.select(call, "VpcEndpointIds")}


@ROUTES.serves("ec2")
def delete_vpc_endpoints(call: Call) -> Json:
    failures = []
    for id_ in call["VpcEndpointIds"]:
        try:
            ENDPOINTS.remove(call.region, id_)
        except AwsError as error:
            details = {"Code": "InvalidVpcEndpoint.NotFound", "Message": error.message}
            failures.append({"ResourceId": id_, "Error": details})
    return {"Unsuccessful": failures}
