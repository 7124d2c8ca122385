"""Sizes of a group that an autoscaler also moves, and the tags that the autoscaler reads."""

from dataclasses import dataclass
from typing import Any

from eks_components.spec import NodeGroupSpec
from eks_components.spec.values import MAX_TAGS

DESIRED_SIZE_TAG = "eks-components/desired-size"
GROUP_TAG = "eks-components/group"  # Whose group it is: see `live_groups`.
REPLACES_TAG = "eks-components/replaces"  # A new value replaces a managed group.

PODS_WITH_PREFIXES = 110  # Kubernetes' own default, and AWS's advice below 30 vCPUs.


@dataclass(frozen=True)
class LiveSize:
    desired: int
    configured: str | None  # The `desired_size` that was last applied, from the group's tag.


def marked(tags: dict[str, Any], mark: Any) -> dict[str, Any]:
    """A group with no room for the mark beside `REPLACES_TAG` is known by its template and name."""
    return {**tags, GROUP_TAG: mark} if len(tags) + 2 <= MAX_TAGS else tags


def size_edited(group: NodeGroupSpec, live: LiveSize) -> bool:
    """A size that only moved with the bounds is no edit: it would end nodes that the autoscaler wants."""
    if "desired_size" not in group.model_fields_set or not (live.configured and live.configured.isdecimal()):
        return False
    return group.desired_size != _within_bounds(group, int(live.configured))


def _within_bounds(group: NodeGroupSpec, size: int) -> int:
    return min(max(size, group.min_size), group.max_size)


def desired_size(group: NodeGroupSpec, live: LiveSize | None) -> int:
    """The live size within the new bounds, unless the group is new or the user edited `desired_size`."""
    if live is None or size_edited(group, live):
        return group.desired_size
    return _within_bounds(group, live.desired)


def pods_with_custom_networking(interfaces: int, addresses: int) -> int:
    """The first interface holds no pods, nor does each interface's first address. Two use the host's."""
    return min((interfaces - 1) * (addresses - 1) + 2, PODS_WITH_PREFIXES)


def wants_autoscaler_tags(group: NodeGroupSpec) -> bool:
    return group.min_size == 0 if group.autoscaler_tags is None else group.autoscaler_tags


def node_template_tags(group: NodeGroupSpec) -> dict[str, Any]:
    """What a node would look like, for a group that has none to look at."""
    if not wants_autoscaler_tags(group):
        return {}
    stem = "k8s.io/cluster-autoscaler/node-template"
    labels = {**group.labels, **({"kubernetes.io/os": "windows"} if group.os == "windows" else {})}
    return {
        **{f"{stem}/label/{key}": value for key, value in labels.items()},
        **{f"{stem}/taint/{taint.key}": f"{taint.value or ''}:{taint.effect}" for taint in group.taints},
    }
