"""Which zones can hold a control plane."""

from typing import Any

import pulumi_aws as aws

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import checked, gated, refuse
from eks_components.render.subnets import UNSUPPORTED_ZONE_IDS
from eks_components.spec.network import is_edge_zone


def holds_control_plane(zone: str, zone_id: str) -> bool:
    return zone_id not in UNSUPPORTED_ZONE_IDS and not is_edge_zone(zone)


def usable_zones(lookups: Lookups, zones: int | list[str]) -> Any:
    """`zones`, once AWS has said what the named ones are. A name means another zone in each account."""
    if isinstance(zones, int):
        return zones

    def usable(answer: Any) -> None:
        ids = dict(zip(answer.names, answer.zone_ids, strict=True))
        for zone in zones:
            if zone not in ids:
                refuse("network.zones", f"the region has no zone {zone} for this account. Choose another.")
            if not holds_control_plane(zone, ids[zone]):
                reason = f"{zone} is {ids[zone]}, where EKS cannot put a control plane."
                refuse("network.zones", f"{reason} Choose another, or give only the number of zones.")

    named = [{"name": "zone-name", "values": list(zones)}]
    return gated(list(zones), checked(lookups.ask(aws.get_availability_zones_output, filters=named), usable))
