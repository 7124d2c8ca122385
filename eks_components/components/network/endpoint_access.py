"""Keeps nodes on the list of an endpoint that is public only, which they reach through NAT."""

from collections.abc import Mapping
from ipaddress import ip_network
from typing import Any

import pulumi_aws as aws
from pulumi import Output

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef
from eks_components.components.network.vpc import Network
from eks_components.spec import ControlPlaneSpec
from eks_components.spec.checks.network import MAX_PUBLIC_CIDRS, USE_PRIVATE_ENDPOINT

Ranges = list[str]


def admitted_cidrs(
    spec: ControlPlaneSpec, network: Network | None, compute_subnets: Mapping[str, Any], lookups: Lookups
) -> Any:
    """`public_cidrs` and the addresses that nodes leave by, or None if the list does not apply to nodes.

    `compute_subnets` are those that are sure to have nodes, by setting. None stands for the cluster's own.
    """
    if not spec.endpoint.limits_nodes():
        return None
    given = list(spec.endpoint.public_cidrs or ())
    needed = {place: ids for place, ids in compute_subnets.items() if ids is not None}
    if network:
        known: list[Any] = [*given, *network.egress_cidrs]
        _check_count(known)
        if not needed:
            return known  # A preview still shows the user's ranges.
        spare = {}
    else:
        known, spare = given, {"network.subnet_ids": spec.network.subnet_ids}
        if len(needed) < len(compute_subnets):
            needed |= spare
        if spec.auto_mode and spec.auto_mode.node_pools:  # Its built-in pools use the control plane's.
            own = spec.network.control_plane_subnet_ids
            needed |= spare if own is None else {"network.control_plane_subnet_ids": own}

    def joined(values: list[Any]) -> Ranges:
        ranges, found = list(values[0]), values[1]
        for place, by_subnet in found.items():
            for id_, leaves_by in by_subnet.items():
                if leaves_by is None and place in needed:
                    _refuse_unknown(place, id_)
                ranges += [cidr for cidr in leaves_by or () if not _covers(ranges, cidr)]
        _check_count(ranges)
        return ranges

    ipv6 = spec.ip_family == "ipv6"
    found = {place: _ways_out(lookups, ids, ipv6) for place, ids in (spare | needed).items()}
    return Output.all(known, found).apply(joined)


def check_admitted(name: str, cluster: ClusterRef, spec: object, lookups: Lookups) -> None:
    """Refuse compute that the endpoint would shut out, where the cluster was not told of its subnets."""
    if cluster.admitted_cidrs is None:
        return
    if getattr(spec, "public", False):
        refuse(
            name, f"its nodes get public addresses that `public_cidrs` cannot list. {USE_PRIVATE_ENDPOINT}"
        )
    ids, in_our_vpc = getattr(spec, "subnet_ids", None), cluster.zones is not None
    if ids is None and in_our_vpc:
        return

    def others(values: list[Any]) -> list[str]:
        return [id_ for id_ in values[0] if id_ not in values[1]]

    def admitted(values: list[Any]) -> None:
        for id_, leaves_by in values[1].items():
            if leaves_by is None:
                _refuse_unknown(name, id_)
            for cidr in (cidr for cidr in leaves_by if not _covers(values[0], cidr)):
                refuse(
                    name,
                    f"nodes in {id_} reach the API from {cidr}, which the endpoint does not admit. "
                    "Add it to the cluster's `endpoint.public_cidrs`, or set `endpoint.private: true` there.",
                )

    used = Output.all(cluster.subnet_ids if ids is None else ids, cluster.subnet_ids if in_our_vpc else [])
    ways = _ways_out(lookups, used.apply(others), cluster.ip_family == "ipv6")
    Output.all(cluster.admitted_cidrs, ways).apply(admitted)


def _ways_out(lookups: Lookups, subnet_ids: Any, ipv6: bool) -> Output[dict[str, Ranges | None]]:
    """For each subnet, the ranges that its traffic to the internet comes from. None if they are not fixed."""

    def ranges(values: list[Any]) -> Ranges | None:
        subnet, addresses = values
        own = [subnet.ipv6_cidr_block] if ipv6 and subnet.ipv6_cidr_block else []
        return [*(f"{address}/32" for address in addresses), *own] if addresses else None

    def of(id_: str) -> Any:
        subnet = lookups.ask(aws.ec2.get_subnet_output, id=id_)
        table = _route_table(lookups, id_, subnet.vpc_id)
        addresses: Output[list[str]] = table.apply(lambda table: _nat_addresses(lookups, table))
        return Output.all(subnet, addresses).apply(ranges)

    return Output.from_input(subnet_ids).apply(lambda ids: Output.from_input({id_: of(id_) for id_ in ids}))


def _route_table(lookups: Lookups, subnet_id: str, vpc_id: Output[str]) -> Output[Any]:
    """Its own, or else the VPC's main one."""

    def table(own: Any) -> Output[Any]:
        if own.ids:
            return lookups.ask(aws.ec2.get_route_table_output, route_table_id=own.ids[0])
        main = [{"name": "association.main", "values": ["true"]}]
        return lookups.ask(aws.ec2.get_route_table_output, vpc_id=vpc_id, filters=main)

    associated = [{"name": "association.subnet-id", "values": [subnet_id]}]
    return lookups.ask(aws.ec2.get_route_tables_output, filters=associated).apply(table)


def _nat_addresses(lookups: Lookups, table: Any) -> Output[list[str]]:
    def addresses(gateway: Any) -> Output[list[str]]:
        # A private gateway has no public address, and a regional one gains them as it grows.
        if not gateway.public_ip or gateway.availability_mode == "regional":
            return Output.from_input([])
        more = sorted(gateway.secondary_allocation_ids or ())
        return Output.all(
            gateway.public_ip, *(lookups.ask(aws.ec2.get_elastic_ip_output, id=id_).public_ip for id_ in more)
        )

    for route in table.routes or ():
        if route.cidr_block == "0.0.0.0/0" and route.nat_gateway_id:
            return lookups.ask(aws.ec2.get_nat_gateway_output, id=route.nat_gateway_id).apply(addresses)
    return Output.from_input([])


def _covers(ranges: Ranges, cidr: str) -> bool:
    wanted = ip_network(cidr)
    return any(wanted[0] in block and wanted[-1] in block for block in map(ip_network, ranges))


def _check_count(ranges: list[Any]) -> None:
    if len(ranges) > MAX_PUBLIC_CIDRS:
        refuse(
            "endpoint.public_cidrs",
            f"they come to {len(ranges)} with the addresses of the nodes, and EKS takes {MAX_PUBLIC_CIDRS}. "
            f"Merge some. {USE_PRIVATE_ENDPOINT}",
        )


def _refuse_unknown(place: str, subnet_id: str) -> None:
    refuse(
        place,
        f"{subnet_id} has no route to a NAT gateway with a fixed public address, so `public_cidrs` cannot "
        f"list its nodes. {USE_PRIVATE_ENDPOINT}",
    )
