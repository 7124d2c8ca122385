"""A plan as a short tree, for people."""

import math
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from eks_components.testing.duration import estimate, finish_times, typical_seconds
from eks_components.testing.records import Resource, dotted
from eks_components.testing.result import Plan

WIDTH = 100
_NOTABLE_SECONDS = 20

Inputs = dict[str, Any]


def tree(plan: Plan) -> str:
    """A line for each component and, within it, for each type of resource; then the totals."""
    branches = _branches(plan, plan.children(None), finish_times(plan))
    return "\n".join([*(_fitted(line) for lines in branches for line in lines), "", *_totals(plan)])


def is_shown(resource: Resource) -> bool:
    """Components, providers and guards build nothing themselves."""
    is_local = resource.type.startswith(("pulumi:", "pulumi-python:dynamic/eks-components:"))
    return resource.custom and not is_local


def kind(resource: Resource) -> str:
    if not resource.custom:
        return resource.type.rpartition(":")[2]
    return dotted(resource.type).removeprefix("aws.").replace("kubernetes.core.v1.", "kubernetes.")


def _branches(plan: Plan, siblings: list[Resource], done_at: dict[str, int]) -> list[list[str]]:
    """The lines of each branch, in the order in which the branches are finished."""
    alike: dict[tuple[str, object], list[Resource]] = {}
    finish: dict[tuple[str, object], int] = {}
    for child in siblings:
        built = list(filter(is_shown, [child, *plan.descendants(child)]))
        if not built:
            continue
        end = max(done_at[resource.urn] for resource in built)
        is_slow = any(typical_seconds(resource) >= _NOTABLE_SECONDS for resource in built)
        if len(built) == 1:  # A component of one resource needs no line of its own.
            child = built[0]
        # Quick things share a branch with their like. Slow ones do only if they are single and simultaneous.
        key = (child.type, None if not is_slow else end if len(built) == 1 else child.urn)
        alike.setdefault(key, []).append(child)
        finish[key] = max(end, finish.get(key, 0))
    return [_branch(plan, alike[key], done_at) for key in sorted(alike, key=finish.__getitem__)]


def _branch(plan: Plan, resources: list[Resource], done_at: dict[str, int]) -> list[str]:
    lines = [_describe(resources)]
    branches = _branches(plan, [child for each in resources for child in plan.children(each)], done_at)
    for index, (first, *rest) in enumerate(branches, 1):
        fork, stem = ("└─ ", "   ") if index == len(branches) else ("├─ ", "│  ")
        lines += [fork + first, *(stem + line for line in rest)]
    return lines


def _describe(resources: list[Resource]) -> str:
    detail = _DETAILS.get(kind(resources[0]), _name)
    details = dict.fromkeys(filter(None, (detail(r.inputs) if r.custom else r.name for r in resources)))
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
        steps = (f"{_step(step)} ({_span(typical_seconds(step))})" for step in slow)
        yield from textwrap.wrap(f"Longest chain: {' -> '.join(steps)}", WIDTH, break_on_hyphens=False)


def _step(resource: Resource) -> str:
    return str(resource.inputs.get("addonName", resource.name))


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
    "autoscaling.Tag": lambda inputs: str(inputs.get("tag", {}).get("key", "")),
    "ec2.Tag": lambda inputs: str(inputs.get("key", "")),
    "ec2.VpcEndpoint": lambda inputs: str(inputs.get("serviceName", "")).split(".", 3)[-1],
    "eks.AccessEntry": _tail("principalArn", ":"),
    "eks.AccessPolicyAssociation": _tail("policyArn"),
    "eks.Addon": _tail("addonName"),
    "eks.Capability": _tail("type"),
    "eks.Cluster": _cluster,
    "eks.FargateProfile": lambda i: _joined(*(each.get("namespace") for each in i.get("selectors", ()))),
    "eks.NodeGroup": _node_group,
    "eks.PodIdentityAssociation": lambda i: f"{i.get('namespace')}/{i.get('serviceAccount')}",
    "iam.RolePolicyAttachment": _tail("policyArn"),
}
