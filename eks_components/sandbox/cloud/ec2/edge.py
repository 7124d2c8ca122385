"""Subnets in Local Zones and Wavelength Zones, and on Outposts.

The account has opted in to every such zone of a region, and has every Outpost that it names.
"""

import re
from typing import Any

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.region import Region

OUTPOST, WAVELENGTH, LOCAL_ZONE = "an Outpost", "a Wavelength Zone", "a Local Zone"


def is_edge_zone(zone: str) -> bool:
    return bool(re.fullmatch(r"[a-z-]+-\d+(-[a-z0-9]+){2,}", zone))


def outpost_of(subnet: Any) -> str | None:
    return getattr(subnet, "outpost_arn", None)


def place_of(subnet: Any) -> str | None:
    """None for one of the region's own zones."""
    zone = subnet.availability_zone
    if outpost_of(subnet):
        return OUTPOST
    return WAVELENGTH if "-wlz-" in zone else LOCAL_ZONE if is_edge_zone(zone) else None


def add_subnet(region: Region, vpc_id: str, cidr: str, zone: str, outpost_arn: str | None) -> Any:
    is_own = is_edge_zone(zone) and zone.startswith(f"{region.name}-")
    first = region.ec2.describe_availability_zones()[0].name
    subnet = region.ec2.create_subnet(vpc_id, cidr, availability_zone=first if is_own else zone)
    subnet.outpost_arn = outpost_arn
    if is_own:
        backends.move_subnet(region.ec2, subnet, zone)
    return subnet
