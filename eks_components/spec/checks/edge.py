"""Checks of the subnets that the library makes in Local Zones and on Outposts, and of the groups in them."""

from ipaddress import IPv4Network
from itertools import combinations

from eks_components.errors import Problem
from eks_components.spec.checks.common import Checks, Found, field_of_each, not_both, wrong
from eks_components.spec.checks.network import USE_PRIVATE_ENDPOINT
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.drafts import readable, under
from eks_components.spec.edge import problems_in
from eks_components.spec.network import EdgeSubnetSpec, NetworkSpec, is_edge_zone
from eks_components.spec.node_group import NodeGroupSpec

checks = Checks()


@checks.of(EdgeSubnetSpec)
def subnet_is_at_the_edge(subnet: EdgeSubnetSpec) -> Found:
    if subnet.outpost_arn is None and not is_edge_zone(subnet.zone):
        yield wrong(
            subnet, "zone", "is not a Local Zone. Give one like us-west-2-lax-1a, or add `outpost_arn`."
        )


@checks.of(NetworkSpec)
def edge_subnets_have_room(network: NetworkSpec) -> Found:
    if network.vpc_id is not None:
        return
    free = list(IPv4Network(network.cidr).subnets(3))[-1]
    ranges = [(path, IPv4Network(cidr)) for path, cidr in field_of_each(network, "edge_subnets", "cidr")]
    for path, block in ranges:
        if not block.subnet_of(free):
            yield Problem(
                path, f'"{block}" is not in the part of the VPC that is free. Use a range in {free}.'
            )
    for (first, one), (path, other) in combinations(ranges, 2):
        if one.overlaps(other):
            yield Problem(path, f'"{other}" overlaps {first[1]} ({one}). Use another range in {free}.')


@checks.of(NetworkSpec)
def edge_pods_have_addresses(network: NetworkSpec) -> Found:
    if network.edge_subnets and network.pod_cidr:
        yield wrong(network, "pod_cidr", "gives pods no subnet beside `edge_subnets`. Keep one of them.")


@checks.of(ControlPlaneSpec)
def edge_subnets_are_ipv4(spec: ControlPlaneSpec) -> Found:
    if spec.network.edge_subnets and spec.ip_family == "ipv6":
        fix = "Use `ip_family: ipv4`, or subnets in a VPC of your own."
        yield Problem(("network", "edge_subnets"), f"get no IPv6 range. {fix}")


@checks.of(NodeGroupSpec)
def group_has_one_kind_of_subnet(group: NodeGroupSpec) -> Found:
    for name in ("subnet_ids", "zones", "public"):
        yield from not_both(group, "edge_subnets", name)


@checks.of(ClusterSpec)
def groups_suit_their_edge_subnets(spec: ClusterSpec) -> Found:
    subnets = spec.network.edge_subnets
    for key, group in spec.node_groups.items():
        yield from under(("node_groups", key), readable(problems_in(group, subnets)))
        if spec.endpoint.limits_nodes() and any(
            subnets[k].public for k in group.edge_subnets if k in subnets
        ):
            reason = "give nodes public addresses that `endpoint.public_cidrs` cannot list."
            yield Problem(("node_groups", key, "edge_subnets"), f"{reason} {USE_PRIVATE_ENDPOINT}")
