"""What this update wants of each cluster's groups.

The engine gives `delete` only what was stored. But it checks every resource that stays before it deletes any,
and in the same process. A destroy checks nothing, and nor does an update whose cluster goes as a whole.
"""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

from eks_components.components.actions.failure import Stopped
from eks_components.components.props import Props


@dataclass(frozen=True)
class Group:
    """A group in AWS. `key` is its logical name, and `fallback` the `node_group_defaults` of its time."""

    key: str
    name: str
    kind: str
    drain: bool = True
    timeout: str = "15m"
    percent: float = 100  # Of its nodes are drained at once.
    fallback: Props = field(default_factory=dict)


def groups_of(props: Props) -> list[Group]:
    fallback = props.get("fallback", {})
    return [Group(key, **group, fallback=fallback) for key, group in props.get("groups", {}).items()]


@dataclass
class Memory:
    reach: Props = field(default_factory=dict)
    fallback: Props = field(default_factory=dict)
    staying: dict[str, Group] = field(default_factory=dict)  # By their names in AWS, as are the next two.
    leaving: dict[str, Group] = field(default_factory=dict)
    drained: set[str] = field(default_factory=set)
    before: dict[str, Props] = field(default_factory=dict)  # The stored inputs of each `Drain`, by owner.
    has_spec: bool = False  # The `Drain` of a Platform's spec has been checked.
    could_drain: bool = False  # An earlier update had the drain, and so may have cordoned nodes.
    failure: Stopped | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)

    def as_now(self, group: Group) -> Group:
        """With today's settings: those of its key, or else the defaults that were edited since."""
        for successor in list(self.staying.values()):
            if successor.key == group.key:
                return replace(successor, name=group.name, kind=group.kind)
        return replace(group, **self.edited_since(group.fallback))

    def edited_since(self, fallback: Props) -> dict[str, Any]:
        return {key: value for key, value in self.fallback.items() if fallback.get(key) != value}


_BY_ENDPOINT: dict[str, Memory] = {}


def cluster_stays(props: Props) -> Memory:
    """For `check`."""
    memory = _BY_ENDPOINT.setdefault(props["endpoint"], Memory())
    memory.reach = props.get("reach") or memory.reach
    memory.fallback = props.get("fallback") or memory.fallback
    return memory


def recall(props: Props) -> Memory | None:
    """None if the cluster goes too."""
    return _BY_ENDPOINT.get(props["endpoint"])
