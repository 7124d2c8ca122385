"""What AWS allows a node group outside the region's own zones."""

from collections.abc import Iterator, Mapping

from eks_components.errors import KeyPath, Problem
from eks_components.spec.instances import reserved_in_one_zone
from eks_components.spec.messages import choose, show
from eks_components.spec.network import EdgeSubnetSpec, is_edge_zone
from eks_components.spec.node_group import NodeGroupSpec, VolumeSpec

OUTPOST, WAVELENGTH, LOCAL_ZONE = "on an Outpost", "in a Wavelength Zone", "in a Local Zone"


def place_of(zone: str, is_on_an_outpost: bool) -> str | None:
    """None for one of the region's own zones."""
    if is_on_an_outpost:
        return OUTPOST
    return WAVELENGTH if "-wlz-" in zone else LOCAL_ZONE if is_edge_zone(zone) else None


def problems_in(group: NodeGroupSpec, subnets: Mapping[str, EdgeSubnetSpec]) -> Iterator[Problem]:
    """Of a group with `edge_subnets`, where the network has `subnets`."""
    for index, key in enumerate(group.edge_subnets):
        if key in subnets:
            place = place_of(subnets[key].zone, subnets[key].outpost_arn is not None)
            yield from problems_at(group, key, place)
        else:
            fix = choose(key, list(subnets)) if subnets else "Add it there."
            yield Problem(("edge_subnets", index), f"{show(key)} is not in `network.edge_subnets`. {fix}")
    close = reserved_in_one_zone(group) or group.efa or group.placement.strategy == "cluster"
    if close and len({subnets[key].zone for key in group.edge_subnets if key in subnets}) > 1:
        yield Problem(("edge_subnets",), "are in several zones, and these nodes must share one. Keep one.")


def problems_at(group: NodeGroupSpec, subnet: str, place: str | None) -> Iterator[Problem]:
    """Local Zones differ too much from one another for any of this to hold in all of them."""
    if place not in (OUTPOST, WAVELENGTH):
        return
    where = f"{subnet} is {place}"
    if group.kind == "managed":
        yield Problem(("kind",), f"{where}, where EKS runs no managed group. Use `kind: self_managed`.")
    if group.capacity != "on_demand":
        yield Problem(("capacity",), f"{where}, which has no {group.capacity} capacity. Remove this setting.")
    for path, volume in _volumes(group):
        if volume.type not in ("gp2", "gp3"):
            yield Problem(path, f"{where}, which has no {volume.type} volumes. Use gp2.")
        elif "type" not in volume.model_fields_set and not group.edge_subnets:
            yield Problem(path, f"{where}, which may lack the default, gp3. Set gp2, or gp3 if it has that.")


def _volumes(group: NodeGroupSpec) -> Iterator[tuple[KeyPath, VolumeSpec]]:
    if group.launch_template is None:
        yield ("disk", "type"), group.disk
        system = {"/dev/xvda": VolumeSpec()} if group.os == "bottlerocket" else {}
        yield from ((("volumes", name, "type"), each) for name, each in (system | group.volumes).items())
