"""A plan as a short tree, for people."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from eks_components.testing.duration import estimate, typical_seconds
from eks_components.testing.records import Resource, dotted
from eks_components.testing.result import Plan

WIDTH = 100
_NOTABLE_SECONDS = 30

Inputs = dict[str, Any]


def tree(plan: Plan) -> str:
    """A line for each component and, within it, for each type of resource; then the totals."""
    return "\n".join([*map(_fitted, _lines(plan, None)), "", *_totals(plan)])


def is_shown(resource: Resource) -> bool:
    """Providers, guards and reads build nothing."""
    is_local = resource.type.startswith(("pulumi:", "pulumi-python:dynamic/eks-components:"))
    return resource.custom and not resource.external and not is_local


def kind(resource: Resource) -> str:
    return dotted(resource.type).removeprefix("aws.").replace("kubernetes.core.v1.", "kubernetes.")


def _lines(plan: Plan, parent: Resource | None) -> Iterator[str]:
    blocks = _blocks(plan, parent)
    for index, (first, *rest) in enumerate(blocks, 1):
        branch, stem = ("", "") if not parent else ("└─ ", "   ") if index == len(blocks) else ("├─ ", "│  ")
        yield branch + first
        yield from (stem + line for line in rest)


def _blocks(plan: Plan, parent: Resource | None) -> list[list[str]]:
    """The lines of each branch, in the order in which the branches are finished."""
    alike: dict[str, list[Resource]] = {}
    branches: list[tuple[int, list[str]]] = []
    for child in plan.children(parent):
        inside = [resource for resource in plan.descendants(child) if is_shown(resource)]
        if len(inside) == 1 and not child.custom:  # A component of one resource needs no line of its own.
            alike.setdefault(inside[0].type, []).append(inside[0])
        elif inside:
            title = _describe([child]) if child.custom else f"{child.type.rpartition(':')[2]} {child.name}"
            branches.append((max(map(plan.position, inside)), [title, *_lines(plan, child)]))
        elif is_shown(child):
            alike.setdefault(child.type, []).append(child)
    branches += [(plan.position(resources[0]), [_describe(resources)]) for resources in alike.values()]
    return [lines for _, lines in sorted(branches)]


def _describe(resources: list[Resource]) -> str:
    detail = _DETAILS.get(kind(resources[0]), _name)
    details = dict.fromkeys(filter(None, (detail(resource.inputs) for resource in resources)))
    count = f" x{len(resources)}" if len(resources) > 1 else ""
    imported = " (imported)" if all(resource.import_id for resource in resources) else ""
    return f"{kind(resources[0])}{count}{imported}  {', '.join(details)}".rstrip()


def _fitted(line: str) -> str:
    return line if len(line) <= WIDTH else f"{line[: WIDTH - 3]}..."


def _totals(plan: Plan) -> Iterator[str]:
    duration = estimate(plan)
    count = sum(map(is_shown, plan.resources))
    minutes = math.ceil(duration.seconds / 60)
    yield f"{count} resources. Estimated first deploy: {minutes} min, from typical AWS durations."
    if slow := [step for step in duration.chain if typical_seconds(step) >= _NOTABLE_SECONDS]:
        steps = (f"{step.name} ({_span(typical_seconds(step))})" for step in slow)
        yield f"Longest chain: {' -> '.join(steps)}"


def _span(seconds: int) -> str:
    return f"{seconds} s" if seconds < 120 else f"{seconds / 60:g} min"


def _joined(*parts: Any) -> str:
    return ", ".join(str(part) for part in parts if part)


def _name(inputs: Inputs) -> str:
    if prefix := inputs.get("namePrefix"):
        return f"{prefix}*"
    return _joined(inputs.get("name") or inputs.get("metadata", {}).get("name") or inputs.get("cidrBlock"))


def _tail(key: str, separator: str = "/") -> Callable[[Inputs], str]:
    return lambda inputs: str(inputs.get(key, "")).rpartition(separator)[2]


def _cluster(inputs: Inputs) -> str:
    vpc = inputs.get("vpcConfig", {})
    endpoints = [side for side in ("private", "public") if vpc.get(f"endpoint{side.title()}Access")]
    return _joined(
        inputs.get("name"),
        inputs.get("version"),
        endpoints and f"{' and '.join(endpoints)} endpoint",
        inputs.get("accessConfig", {}).get("authenticationMode"),
        inputs.get("computeConfig", {}).get("enabled") and "Auto Mode",
    )


def _size(least: Any, desired: Any, most: Any) -> str:
    return f"{least}-{most} nodes" + ("" if desired is None else f" ({desired} at first)")


def _node_group(inputs: Inputs) -> str:
    size = inputs.get("scalingConfig", {})
    return _joined(
        _size(size.get("minSize"), size.get("desiredSize"), size.get("maxSize")),
        " ".join(inputs.get("instanceTypes", ())),
        inputs.get("capacityType") == "SPOT" and "spot",
        inputs.get("amiType"),
    )


_DETAILS: dict[str, Callable[[Inputs], str]] = {
    "autoscaling.Group": lambda i: _size(i.get("minSize"), i.get("desiredCapacity"), i.get("maxSize")),
    "ec2.VpcEndpoint": lambda inputs: str(inputs.get("serviceName", "")).split(".", 3)[-1],
    "eks.AccessEntry": _tail("principalArn", ":"),
    "eks.AccessPolicyAssociation": _tail("policyArn"),
    "eks.Addon": _tail("addonName"),
    "eks.Cluster": _cluster,
    "eks.FargateProfile": lambda i: _joined(*(each.get("namespace") for each in i.get("selectors", ()))),
    "eks.NodeGroup": _node_group,
    "eks.PodIdentityAssociation": lambda i: f"{i.get('namespace')}/{i.get('serviceAccount')}",
    "iam.RolePolicyAttachment": _tail("policyArn"),
}
