"""The spec of a `Platform`: as it is given, and as it grows by what is added later."""

from collections.abc import Mapping
from typing import Any

from eks_components.components.core.arguments import Dict, expect_spec
from eks_components.components.core.outputs import refuse
from eks_components.errors import Problem
from eks_components.render import implied, user_data
from eks_components.spec import ClusterSpec, NodeGroupSpec, parse_spec
from eks_components.spec.base import Settings
from eks_components.spec.defaults import DEFAULTS, FOR_REMOVED_GROUPS
from eks_components.spec.derived import as_written
from eks_components.spec.outputs import spec_error


def accepted(name: str, spec: ClusterSpec | Dict) -> ClusterSpec:
    if not isinstance(spec, ClusterSpec):
        expect_spec(name, ClusterSpec, spec)
        spec = parse_spec(spec or {})
    # Each group checks this too, but only after the cluster has been registered.
    problems = [
        Problem(("node_groups", key, *problem.path), problem.message)
        for key, group in spec.node_groups.items()
        for problem in user_data.problems(group)
    ]
    if problems:
        raise spec_error(problems)
    return spec


def drain_fallback(spec: ClusterSpec) -> dict[str, Any]:
    """What `node_group_defaults` says of the drain."""
    written = as_written(spec).get(DEFAULTS) or {}
    group = NodeGroupSpec.model_validate({key: written.get(key) for key in FOR_REMOVED_GROUPS})
    return {"drain": group.drain, "timeout": group.drain_timeout}


def grown(
    spec: ClusterSpec, section: str, key: str, model: type[Settings], part: Settings | Dict | None
) -> ClusterSpec:
    """`spec` with `part` in `section`, checked as a whole, as if it had been written there."""
    if not isinstance(key, str):
        refuse(section, "the key comes first, as plain text.")
    place, members = f"{section}.{key}", getattr(spec, section)
    expect_spec(place, model, part)
    if key in members and getattr(members[key], "enabled", True):
        refuse(place, "the Platform has this key already. Choose another, or put the settings on that one.")
    new = dict(part) if isinstance(part, Mapping) else part or {}
    bigger = spec.model_copy(update={section: {**members, key: new}})
    if implied.has_windows(bigger) and not implied.has_windows(spec):
        refuse(
            place,
            "Windows nodes need a policy on the cluster's role and settings of the CNI, and both are "
            "declared already. Put the first Windows group in the Platform's spec.",
        )
    return bigger
