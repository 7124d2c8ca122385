"""Checks of the VPC, address ranges, the endpoint and security group rules."""

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_network

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.spec.checks.common import (
    Checks,
    Found,
    each,
    no_effect,
    not_both,
    repeats,
    value_or,
    wrong,
)
from eks_components.spec.cluster import ControlPlaneSpec
from eks_components.spec.compute import HybridNodesSpec
from eks_components.spec.drafts import Unreadable, under
from eks_components.spec.messages import listed, show
from eks_components.spec.network import EndpointSpec, NetworkSpec, RuleSpec, SecurityGroupSpec, is_edge_zone
from eks_components.spec.node_group import NodeGroupSpec

checks = Checks()

PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
SHARED = "100.64.0.0/10"
_NOT_FOR_A_VPC = ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4")
MAX_PUBLIC_CIDRS = 40
MAX_CONTROL_PLANE_GROUPS = 4
USE_PRIVATE_ENDPOINT = "Set `endpoint.private: true`, so that nodes reach the API inside the VPC."


def _block_of(cidr: str, blocks: tuple[str, ...]) -> str | None:
    """The block that holds all of `cidr`."""
    network = ip_network(cidr)
    return next((b for b in blocks if network[0] in ip_network(b) and network[-1] in ip_network(b)), None)


@checks.of(NetworkSpec)
def own_vpc_or_new(network: NetworkSpec) -> Found:
    if network.vpc_id is None:
        for name in ("subnet_ids", "control_plane_subnet_ids", "pod_subnet_ids"):
            if value_or(network, name, None) is not None:
                yield wrong(network, name, "needs `vpc_id`. Add the id of the VPC that has these subnets.")
        return
    yield from no_effect(
        network,
        "cidr zones nat endpoints pod_cidr public_subnet_tags private_subnet_tags edge_subnets",
        "with `vpc_id`: it describes a VPC that the library makes. Remove it, or remove `vpc_id`.",
    )
    if network.subnet_ids is None:
        yield wrong(network, "vpc_id", "needs `subnet_ids`. Add its subnets, in two or more zones.")


@checks.of(NetworkSpec)
def control_plane_has_two_subnets(network: NetworkSpec) -> Found:
    name = "subnet_ids" if network.control_plane_subnet_ids is None else "control_plane_subnet_ids"
    if isinstance(subnets := getattr(network, name), list) and len(subnets) < 2:
        yield wrong(network, name, "is one subnet, and EKS needs two zones. Add a subnet in another zone.")


@checks.of(NetworkSpec)
def zones_share_a_region(network: NetworkSpec) -> Found:
    if isinstance(network.zones, list) and len({tuple(z[:-1].split("-")[:3]) for z in network.zones}) > 1:
        yield wrong(network, "zones", "are in different regions. Use zones of the provider's region.")


@checks.of(ControlPlaneSpec)
def zones_can_hold_a_control_plane(spec: ControlPlaneSpec) -> Found:
    for index, zone in enumerate(spec.network.zones if isinstance(spec.network.zones, list) else ()):
        if is_edge_zone(zone):
            yield Problem(
                ("network", "zones", index),
                f"{show(zone)} is a Local or Wavelength Zone, where EKS cannot put a control plane. "
                "Remove it. For nodes there, use `network.edge_subnets`.",
            )


@checks.of(NetworkSpec)
def ranges_suit_a_vpc(network: NetworkSpec) -> Found:
    for name in ("cidr", "pod_cidr"):
        if (cidr := value_or(network, name, None)) and (block := _block_of(cidr, _NOT_FOR_A_VPC)):
            yield wrong(network, name, f"is in {block}, which no VPC may use. Use a private range.")
    if not network.pod_cidr:
        return
    if ip_network(network.pod_cidr).overlaps(ip_network(network.cidr)):
        yield wrong(network, "pod_cidr", f"overlaps the VPC ({network.cidr}). Use a range in {SHARED}.")
    elif _block_of(network.pod_cidr, PRIVATE) not in (None, _block_of(network.cidr, PRIVATE)):
        fix = f"Use a range in {SHARED}."
        yield wrong(
            network, "pod_cidr", f"is in another private block than the VPC, which AWS refuses. {fix}"
        )


@checks.of(EndpointSpec)
def some_endpoint_is_on(endpoint: EndpointSpec) -> Found:
    if not endpoint.private and not endpoint.public:
        yield wrong(
            endpoint, "private", "with `public` off too leaves no way to the API. Turn one of them on."
        )


@checks.of(EndpointSpec)
def private_ranges_have_an_endpoint(endpoint: EndpointSpec) -> Found:
    if not endpoint.private:
        yield from no_effect(endpoint, "private_cidrs", "without `private: true`. Remove it, or set that.")


@checks.of(EndpointSpec)
def public_ranges_are_usable(endpoint: EndpointSpec) -> Found:
    if not endpoint.public and endpoint.public_cidrs != ["0.0.0.0/0"]:  # EKS reports that one regardless.
        yield from no_effect(endpoint, "public_cidrs", "without `public: true`. Remove it, or set that.")
    if (count := len(endpoint.public_cidrs)) > MAX_PUBLIC_CIDRS:
        yield Problem(("public_cidrs",), f"has {count} ranges, and EKS takes {MAX_PUBLIC_CIDRS}. Merge some.")
    for path, cidr in each(endpoint, "public_cidrs", str):
        if _block_of(cidr, PRIVATE):
            fix = "Give the public address that it leaves by, or move it to `private_cidrs`."
            yield Problem(path, f"{show(cidr)} is private, and EKS takes only public ranges here. {fix}")


@checks.of(RuleSpec)
def rule_has_one_peer(rule: RuleSpec) -> Found:
    peers = [name for name in ("cidr", "security_group", "prefix_list_id") if rule.differs(name)]
    if not peers:
        yield Problem((), "has nothing at its other end. Add `cidr`, `security_group` or `prefix_list_id`.")
    for extra in peers[1:]:
        yield wrong(rule, extra, f"cannot go with `{peers[0]}`. Make a rule for each.")


@checks.of(RuleSpec)
def ports_suit_the_protocol(rule: RuleSpec) -> Found:
    if rule.protocol in ("tcp", "udp"):
        if rule.port is None:
            yield Problem(
                ("port",), f"is needed for {rule.protocol}. Add it; for all, 0 with `to_port: 65535`."
            )
        elif rule.port < 0:
            yield wrong(rule, "port", f"is not a {rule.protocol} port. For all, use 0 with `to_port: 65535`.")
        elif rule.to_port is not None and rule.to_port < rule.port:
            yield wrong(rule, "to_port", f"is below `port` ({rule.port}). Swap them.")
    elif rule.protocol in ("icmp", "icmpv6"):
        for name in (name for name in ("port", "to_port") if (getattr(rule, name) or 0) > 255):
            yield wrong(rule, name, "is no ICMP type or code. Use 0 to 255, or leave it out for all.")
    elif (rule.port or 0) > 0 or rule.to_port not in (None, -1, 0, 65535):
        name = "port" if rule.port else "to_port"
        yield wrong(
            rule, name, f"has no effect with protocol {rule.protocol}: all ports open. Use tcp or udp."
        )


@checks.of(SecurityGroupSpec, NodeGroupSpec)
def each_rule_once(owner: SecurityGroupSpec | NodeGroupSpec) -> Found:
    def meaning(rule: RuleSpec) -> tuple[object, ...]:
        ports = (rule.port, rule.port if rule.to_port is None else rule.to_port)
        return rule.direction, rule.protocol, ports, rule.cidr, rule.security_group, rule.prefix_list_id

    name = "rules" if isinstance(owner, SecurityGroupSpec) else "security_group_rules"
    rules = [(path, rule) for path, (rule, _) in each(owner, name, lambda rule: (rule, meaning(rule)))]
    return repeats(rules, "EC2 refuses the same rule twice. Keep one.", meaning)


@checks.of(SecurityGroupSpec)
def one_group_name(group: SecurityGroupSpec) -> Found:
    return not_both(group, "name", "name_prefix")


@checks.of(ControlPlaneSpec)
def groups_have_different_names(spec: ControlPlaneSpec) -> Found:
    keys = ("security_group", "node_security_group")
    names = [((key, "name"), value_or(getattr(spec, key), "name", None)) for key in keys]
    return repeats(names, "Names are unique in a VPC. Rename one.", str.lower)


@checks.of(ControlPlaneSpec)
def few_control_plane_groups(spec: ControlPlaneSpec) -> Found:
    room = MAX_CONTROL_PLANE_GROUPS - (spec.security_group is not None)
    if len(spec.security_group_ids) > room:
        fix = f"EKS takes {MAX_CONTROL_PLANE_GROUPS}, counting `security_group`. Keep at most {room}."
        yield wrong(spec, "security_group_ids", f"are too many. {fix}")


@checks.of(ControlPlaneSpec)
def nodes_reach_the_endpoint(spec: ControlPlaneSpec) -> Found:
    if spec.network.nat == "none" and spec.endpoint.public and not spec.endpoint.private:
        fix = "Set `endpoint.private: true`, or use a NAT gateway."
        yield Problem(("network", "nat"), f'"none" leaves nodes no way to a public-only endpoint. {fix}')


@checks.of(ControlPlaneSpec)
def settings_suit_the_ip_family(spec: ControlPlaneSpec) -> Found:
    if spec.ip_family == "ipv4":
        for path, cidr in each(spec.endpoint, "public_cidrs", str):
            if ":" in cidr:
                fix = "Remove it, or use `ip_family: ipv6`."
                yield Problem(
                    ("endpoint", *path), f"{show(cidr)} is IPv6, and this endpoint is IPv4 only. {fix}"
                )
        return
    fix = "Remove it, or use `ip_family: ipv4`."
    yield from no_effect(spec, "service_cidr", f"with IPv6, where EKS chooses the range. {fix}")
    yield from no_effect(spec, "hybrid_nodes", f"with IPv6, which hybrid nodes do not support. {fix}")
    reason = f"with IPv6, which has no custom networking. {fix}"
    yield from under(("network",), no_effect(spec.network, "pod_cidr pod_subnet_ids", reason))


@checks.of(ControlPlaneSpec)
def service_range_is_private(spec: ControlPlaneSpec) -> Found:
    if spec.service_cidr and not _block_of(spec.service_cidr, PRIVATE):
        yield wrong(spec, "service_cidr", f"is not a private range. Use one inside {listed(PRIVATE)}.")


@checks.of(HybridNodesSpec)
def remote_ranges_are_private(hybrid: HybridNodesSpec) -> Found:
    for name in ("node_cidrs", "pod_cidrs"):
        for path, cidr in each(hybrid, name, str):
            if not _block_of(cidr, (*PRIVATE, SHARED)):
                yield Problem(path, f"{show(cidr)} is not a private range. Use one inside {listed(PRIVATE)}.")


@checks.of(HybridNodesSpec)
def anchor_goes_into_our_role(hybrid: HybridNodesSpec) -> Found:
    if hybrid.role_arn is not None:
        yield from no_effect(
            hybrid, "trust_anchor_arn", "with `role_arn`. Put it in that role's trust policy."
        )


def _ranges(spec: ControlPlaneSpec) -> Iterator[tuple[KeyPath, str]]:
    with suppress(Unreadable):
        if spec.network.vpc_id is None:
            yield ("network", "cidr"), spec.network.cidr
            if spec.network.pod_cidr:
                yield ("network", "pod_cidr"), spec.network.pod_cidr
    if service_cidr := value_or(spec, "service_cidr", None):
        yield ("service_cidr",), service_cidr
    if spec.hybrid_nodes:
        for name in ("node_cidrs", "pod_cidrs"):
            yield from ((("hybrid_nodes", *path), cidr) for path, cidr in each(spec.hybrid_nodes, name, str))


@checks.of(ControlPlaneSpec)
def ranges_do_not_overlap(spec: ControlPlaneSpec) -> Found:
    earlier: list[tuple[KeyPath, str]] = []
    for path, cidr in _ranges(spec):
        for other_path, other in earlier if path[0] != "network" else ():
            if ip_network(cidr).overlaps(ip_network(other)):
                name = "the VPC" if other_path[0] == "network" else dotted_key(other_path)
                yield Problem(path, f"{show(cidr)} overlaps {name} ({other}). Choose a range outside it.")
        earlier.append((path, cidr))
