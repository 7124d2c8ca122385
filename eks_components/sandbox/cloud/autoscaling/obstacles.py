"""What on the AWS side keeps an instance from becoming a node: routes, security groups, permissions."""

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from eks_components.sandbox.cloud.autoscaling.homes import Home
from eks_components.sandbox.cloud.autoscaling.recipe import Member
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import launches, network
from eks_components.sandbox.cloud.ec2.security_groups import admits
from eks_components.sandbox.cloud.ec2.tables import ENDPOINTS
from eks_components.sandbox.cloud.iam import roles

NEEDED_WITHOUT_INTERNET = ("ec2", "ecr.api", "ecr.dkr", "s3")
SOME_PUBLIC_ADDRESS = "192.0.2.1"  # Only ever compared with rules.


def first_obstacle(region: Region, instance: Member) -> str:
    cluster = instance.recipe.cluster
    return next(_obstacles(region, cluster, instance), "") if cluster else ""


def node_needs(cluster: Home, instance: Member) -> dict[str, str]:
    """The permissions that a node's role must have. They include the CNI's, unless that has its own role."""
    if instance.recipe.image.get("Platform") == "windows" or not cluster.cni_uses_node_role():
        return roles.NODE_NEEDS
    return roles.NODE_NEEDS | roles.CNI_NEEDS[cluster.ip_family]


def _obstacles(region: Region, cluster: Home, instance: Member) -> Iterator[str]:
    subnet, role = instance.subnet, instance.recipe.role
    yield from launches.failures(region, instance, cluster.ip_family)
    if role and not roles.trusts(region, role, "ec2"):
        yield f"its role {role.arn} does not trust ec2.{region.domain}"
    if role and (missing := roles.lacks(region, role, node_needs(cluster, instance))):
        yield f"its role {role.arn} lacks {' and '.join(missing)}"
    online = _is_online(region, instance)
    if not online and (missing := _missing_endpoints(region, subnet.vpc_id)):
        yield f"subnet {subnet.id} has no route to the internet, and no VPC endpoint for {', '.join(missing)}"
    if cluster.vpc["endpointPrivateAccess"] and subnet.vpc_id == cluster.vpc["vpcId"]:
        vpc = region.ec2.get_vpc(subnet.vpc_id)
        if not (cluster.vpc["endpointPublicAccess"] or (vpc.enable_dns_hostnames and vpc.enable_dns_support)):
            yield f"the private endpoint has no name, as DNS hostnames or resolution are off in {vpc.id}"
        own, theirs = instance.security_groups, cluster.security_groups
        if not admits(region, theirs, False, 443, own, instance.address):
            yield f"the cluster's security groups do not admit port 443 from its own ({', '.join(own)})"
        if not admits(region, own, True, 443, theirs, instance.address):
            yield f"its security groups ({', '.join(own)}) do not let it reach the cluster on port 443"
    elif not (online and cluster.vpc["endpointPublicAccess"]):
        yield f"the cluster's endpoint cannot be reached from subnet {subnet.id}"
    else:
        listed = [ip_network(cidr) for cidr in cluster.vpc["publicAccessCidrs"]]
        for address in network.nat_addresses(region, subnet) or [SOME_PUBLIC_ADDRESS]:
            if not any(ip_address(address) in block for block in listed):
                yield f"it reaches the public endpoint from {address}, which is not in publicAccessCidrs"


def _is_online(region: Region, instance: Member) -> bool:
    first_interface = (instance.recipe.data.get("NetworkInterfaces") or [{}])[0]
    public = first_interface.get("AssociatePublicIpAddress", instance.subnet.map_public_ip_on_launch)
    way = network.way_out(region, instance.subnet)
    routed = way == "nat" or (way == "internet" and public)
    return routed and admits(region, instance.security_groups, True, 443, [], SOME_PUBLIC_ADDRESS)


def _missing_endpoints(region: Region, vpc_id: str) -> list[str]:
    names = [item["ServiceName"] for item in ENDPOINTS.of(region).values() if item["VpcId"] == vpc_id]
    return [need for need in NEEDED_WITHOUT_INTERNET if not any(name.endswith(f".{need}") for name in names)]
