"""How long a first deploy would take on AWS."""

from dataclasses import dataclass

from eks_components.facts.durations import seconds_to_create
from eks_components.testing.records import Resource
from eks_components.testing.result import Plan


@dataclass(frozen=True)
class Estimate:
    seconds: int
    chain: list[Resource]
    """The longest chain of dependencies, first step first."""


def typical_seconds(resource: Resource) -> int:
    is_local = not resource.custom or resource.type.startswith(("pulumi:", "pulumi-python:"))
    if is_local or resource.import_id:
        return 0
    return seconds_to_create(resource.type)


def finish_times(plan: Plan) -> dict[str, int]:
    """By URN, the second at which each resource is done, if nothing waits longer than it must."""
    done_at: dict[str, int] = {}
    for resource in plan.resources:
        start = max(map(done_at.__getitem__, resource.depends_on), default=0)
        done_at[resource.urn] = start + typical_seconds(resource)
    return done_at


def estimate(plan: Plan) -> Estimate:
    """The longest chain of dependencies, weighted by typical durations. All else runs beside it."""
    done_at = finish_times(plan)
    chain: list[Resource] = []
    step = max(done_at, key=done_at.__getitem__, default=None)
    while step:
        chain.append(plan[step])
        step = max(plan[step].depends_on, key=done_at.__getitem__, default=None)
    return Estimate(max(done_at.values(), default=0), chain[::-1])
