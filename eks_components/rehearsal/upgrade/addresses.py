"""Whether a VPC that the library made has room for the nodes that a roll adds.

The counts are lower bounds. A node with many pods takes more addresses, and other things take some too.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from ipaddress import ip_network
from math import ceil

from eks_components.rehearsal.upgrade.findings import Finding, Route, level
from eks_components.render import subnets
from eks_components.spec import ClusterSpec, NodeGroupSpec
from eks_components.spec.images import has_own_image
from eks_components.spec.instances import listed_types

_RESERVED = 5  # By AWS, in each subnet.
_CONTROL_PLANE = 5  # What EKS needs free to upgrade it.
_PREFIX = 16
_DEFAULT_UNAVAILABLE_PERCENT = 33


def findings(spec: ClusterSpec, route: Route) -> Iterator[Finding]:
    network = spec.network
    if network.vpc_id or not route.versions:
        return
    zones = network.zones if isinstance(network.zones, int) else len(network.zones)
    own = {
        key: group for key, group in spec.node_groups.items() if not (group.subnet_ids or group.edge_subnets)
    }
    in_node_subnets = not network.pod_cidr and spec.ip_family == "ipv4"
    ranges = {
        "private": subnets.private_cidr(network.cidr, 0),
        "public": subnets.public_cidr(network.cidr, 0),
    }
    for kind, cidr in ranges.items():
        groups = {key: group for key, group in own.items() if group.public == (kind == "public")}
        each = {key: 1 + in_node_subnets * _for_pods(spec, group) for key, group in groups.items()}
        room = ip_network(cidr).num_addresses - _RESERVED - _CONTROL_PLANE * (kind == "private")
        yield from _shortage("network.cidr", kind, room, groups, each, zones)
    if network.pod_cidr:
        each = {key: _for_pods(spec, group) for key, group in own.items()}
        room = ip_network(subnets.private_cidr(network.pod_cidr, 0)).num_addresses - _RESERVED
        yield from _shortage("network.pod_cidr", "pod", room, own, each, zones)


def _shortage(
    path: str, kind: str, room: int, groups: Mapping[str, NodeGroupSpec], each: Mapping[str, int], zones: int
) -> Iterator[Finding]:
    for size in ("desired_size", "max_size"):
        if (need := _busiest_zone(groups, each, zones, size)) > room:
            message = (
                f"With each group at its `{size}`, a {kind} subnet needs at least {need} addresses while the "
                f"nodes roll, and has {room}. Scale down first, or roll one group at a time with `after`."
            )
            yield Finding("addresses", level(size == "desired_size"), path, message)
            return


def _busiest_zone(groups: Mapping[str, NodeGroupSpec], each: Mapping[str, int], zones: int, size: str) -> int:
    """Groups roll together unless `after` orders them."""

    def wave(key: str) -> int:
        return max((wave(other) + 1 for other in groups[key].after if other in groups), default=0)

    most = 0.0
    for rolling in set(map(wave, groups)):
        used: Counter[str] = Counter()
        for key, group in groups.items():
            nodes, spread = getattr(group, size), len(group.zones) or zones
            nodes += _surge(group, nodes, spread) if wave(key) == rolling else 0
            used.update(dict.fromkeys(group.zones or [""], ceil(nodes * each[key] / spread)))
        everywhere = used.pop("", 0)
        most = max(most, everywhere + max(used.values(), default=0))
    return ceil(most)


def _surge(group: NodeGroupSpec, nodes: int, zones: int) -> int:
    if not nodes or group.version or has_own_image(group) or not group.instance_refresh:
        return 0
    if group.kind == "self_managed":  # Its successor starts at full size.
        return nodes
    if group.update_strategy == "minimal":
        return 0
    share = nodes * (group.max_unavailable_percent or _DEFAULT_UNAVAILABLE_PERCENT) // 100
    return max(2 * zones, group.max_unavailable or share)


def _for_pods(spec: ClusterSpec, group: NodeGroupSpec) -> int:
    """What the VPC CNI holds on a node that has no pod yet."""
    if spec.cni != "vpc-cni" or group.os == "windows":
        return 0
    if spec.prefix_delegation:
        return _PREFIX
    env = spec.addons["vpc-cni"].values.get("env") if "vpc-cni" in spec.addons else None
    stated = (str(env.get(name)) for name in ("WARM_IP_TARGET", "MINIMUM_IP_TARGET")) if env else ()
    types = listed_types(group)
    targets = [int(text) for text in stated if text.isdecimal()]
    return max(targets) if targets else min(map(_interface, types), default=_interface("")) - 1


def _interface(instance_type: str) -> int:
    """The addresses of one network interface: the fewest that common families of that size have."""
    size = instance_type.partition(".")[2]
    if times := re.fullmatch(r"(\d*)xlarge", size):
        return 30 if int(times[1] or 1) >= 4 else 15
    return {"large": 10, "medium": 4, "small": 4}.get(size, 30 if "metal" in size else 2)
