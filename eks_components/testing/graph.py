"""A plan's order as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from eks_components.testing.outline import is_shown, kind
from eks_components.testing.records import Resource
from eks_components.testing.result import Plan


def mermaid(plan: Plan) -> str:
    """A box for each component, and an arrow for each dependency that the others do not imply."""
    arrows = (f"  r{first} --> r{then}" for first, then in _essential_edges(plan))
    return "\n".join(["flowchart TD", *_boxes(plan, None, "  "), *arrows])


def _boxes(plan: Plan, parent: Resource | None, indent: str) -> Iterator[str]:
    for child in plan.children(parent):
        id_ = f"r{plan.position(child)}"
        if is_shown(child):
            yield f'{indent}{id_}["{kind(child)}<br>{_escaped(child.name)}"]'
        if child.custom:
            yield from _boxes(plan, child, indent)
        elif inside := list(_boxes(plan, child, f"{indent}  ")):
            title = _escaped(f"{kind(child)} {child.name}")
            yield f'{indent}subgraph {id_}["{title}"]'
            yield from inside
            yield f"{indent}end"


def _escaped(label: str) -> str:
    return re.sub(r"[^\w ./:-]", lambda found: f"#{ord(found[0])};", label)


def _essential_edges(plan: Plan) -> Iterator[tuple[int, int]]:
    """By position in the plan. A path through a provider or a guard, which are not drawn, is kept."""
    upstream: dict[str, int] = {}  # One bit for each resource that is drawn.
    for position, resource in enumerate(plan.resources):
        bits = 0
        for urn in resource.depends_on:
            bits |= upstream[urn] | is_shown(plan[urn]) << plan.position(plan[urn])
        upstream[resource.urn] = bits
        while bits and is_shown(resource):
            nearest = bits.bit_length() - 1
            yield nearest, position
            bits &= ~(upstream[plan.resources[nearest].urn] | 1 << nearest)
