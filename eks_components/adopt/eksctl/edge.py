"""Groups in Local Zones and on Outposts."""

from contextlib import suppress
from ipaddress import ip_network

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.eksctl.network import Subnets
from eks_components.adopt.fields import Fields

_PUBLIC = "-public"
_SHARES = 8  # Of the VPC's last eighth.


def edge_place(group: Fields, subnets: Subnets, *, managed: bool, public: bool) -> Tree:
    """Empty for a group that chooses its subnets as any other does."""
    if managed:
        group.unsupported("outpostARN", "EKS runs no managed group on an Outpost. Move it to `nodeGroups`.")
        return {}
    if subnets.known and group.asks("subnets"):
        group.no_effect("outpostARN", "the group's `subnets` say where it runs.")
    else:
        group.unsupported(
            "outpostARN",
            "the Outpost's zone and subnets are not looked up. Name subnets of your own VPC in `subnets`, or "
            "delete this and give the spec's `network.edge_subnets` the Outpost and its zone.",
        )
    zones = group.texts("localZones")
    for key in ("availabilityZones", "subnets") if zones else ():
        group.unsupported(key, "the group also has `localZones`. Delete one of the two.")
    return compact(edge_subnets=[zone + _PUBLIC * public for zone in zones])


def local_zone_subnets(config: Fields, groups: Tree, vpc_cidr: str | None) -> Tree:
    """A private subnet in each of the cluster's Local Zones, and a public one where a group needs it."""
    used = [key for group in groups.values() for key in group.get("edge_subnets", ())]
    keys = list(dict.fromkeys([*config.texts("localZones"), *used]))
    if keys and vpc_cidr is None:
        config.refuse("localZones", "no subnet is added to a VPC of your own. Name the group's `subnets`.")
    elif len(keys) > _SHARES:
        config.refuse("localZones", f"need {len(keys)} subnets, and {_SHARES} are laid out. Name fewer.")
    elif keys:
        with suppress(ValueError):  # The spec refuses a bad range.
            ranges = list(ip_network(str(vpc_cidr)).subnets(6))[-_SHARES:]
            return {
                key: compact(
                    zone=key.removesuffix(_PUBLIC), cidr=str(block), public=key.endswith(_PUBLIC) or None
                )
                for key, block in zip(keys, ranges, strict=False)
            }
    return {}
