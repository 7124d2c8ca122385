"""Keeps out of Outposts, Local Zones and Wavelength Zones what AWS does not run there."""

from typing import Any

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import checked, gated, refuse, refuse_all
from eks_components.spec import NodeGroupSpec
from eks_components.spec.edge import place_of, problems_at


def place_of_subnet(subnet: Any) -> str | None:
    """`subnet` is the answer of a lookup."""
    return place_of(subnet.availability_zone, bool(subnet.outpost_arn))


def for_group(name: str, spec: NodeGroupSpec, subnet_ids: Any, lookups: Lookups) -> Any:
    """`subnet_ids`, once AWS has said that the group can run in each."""

    def suit(subnets: list[Any]) -> None:
        for subnet in subnets:
            refuse_all(name, problems_at(spec, subnet.id, place_of_subnet(subnet)))

    return gated(subnet_ids, checked(lookups.subnets(subnet_ids), suit))


def for_fargate(name: str, subnet_ids: Any, lookups: Lookups) -> Any:
    """`subnet_ids`, once AWS has said that all are in the region's own zones."""

    def suit(subnets: list[Any]) -> None:
        for subnet in subnets:
            if place := place_of_subnet(subnet):
                fix = "Give the profile `subnet_ids` in the region's own zones."
                refuse(f"{name}.subnet_ids", f"{subnet.id} is {place}, where Fargate runs no pods. {fix}")

    return gated(subnet_ids, checked(lookups.subnets(subnet_ids), suit))
