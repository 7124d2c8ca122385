"""Which settings differ between two specs, and which of them explain a roll or a replacement."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from eks_components.rehearsal.snapshot import is_inside
from eks_components.render import user_data
from eks_components.sandbox import Operation
from eks_components.spec import ClusterSpec
from eks_components.spec.base import Change, Settings

_LONGEST_VALUE = 40
# The sections whose entries have keys, and the components that Platform makes for an entry.
_KEYED = {
    "addons": ("Addon",),
    "fargate_profiles": ("FargateProfile", "NodeRole"),
    "node_groups": ("ManagedNodeGroup", "SelfManagedNodeGroup", "NodeRole"),
    "workload_identities": ("WorkloadIdentity",),
}


@dataclass(frozen=True)
class Edit:
    path: tuple[str, ...]
    old: Any
    new: Any
    change: Change | None
    """What the field says that an edit does. None for a section that was added or removed."""

    def __str__(self) -> str:
        return from_to(".".join(self.path), self.old, self.new)


def from_to(name: str, old: Any, new: Any) -> str:
    """The name, with both values if they are short enough to read."""
    shown = [_show(old), _show(new)]
    readable = all(len(text) <= _LONGEST_VALUE and text.isprintable() for text in shown)
    return f"{name}: {' -> '.join(shown)}" if readable and shown[0] != shown[1] else name


def _show(value: Any) -> str:
    if value is None:
        return "unset"
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, Settings):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key}: {_show(item)}' for key, item in value.items())}}}"
    return value if isinstance(value, str) else json.dumps(value)


def _edits(old: Any, new: Any, path: tuple[str, ...] = (), change: Any = None) -> Iterator[Edit]:
    if isinstance(old, Settings) and isinstance(new, Settings):
        for name, field in type(new).model_fields.items():
            extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
            yield from _edits(getattr(old, name), getattr(new, name), (*path, name), extra.get("change"))
    elif isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _edits(old.get(key), new.get(key), (*path, str(key)), change)
    elif _plain(old) != _plain(new):
        yield Edit(path, old, new, change)


def _plain(value: Any) -> Any:
    """Two models with equal values are unequal if one of them spells a default out."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.model_dump() if isinstance(value, Settings) else value


class Causes:
    """Names are as in the spec: a group's key, or a resource's name less that of its Platform."""

    def __init__(self, old: ClusterSpec | None, new: ClusterSpec | None) -> None:
        self._new = new
        self._edits = list(_edits(old, new)) if old and new else []

    def of_new_cluster(self) -> list[Edit]:
        if not (generation := self._under("generation")):
            return []
        return generation + [edit for edit in self._edits if edit.change == "generation"]

    def of_new_group(self, key: str) -> list[Edit]:
        group = self._new and self._new.node_groups.get(key)
        if group and group.kind == "self_managed" and group.drain and group.instance_refresh:
            return self.of_roll(key)  # It rolls by a successor.
        own = self._under("node_groups", key)
        found = [e for e in own if e.change == "replace" or e.path[2:] == ("ami_id",)]
        return found + self._inherited(key, "replace")

    def of_roll(self, key: str) -> list[Edit]:
        if not self._new or not (group := self._new.node_groups.get(key)):
            return []
        in_place = () if user_data.bootstraps_itself(group) else ("labels", "taints")
        own = self._under("node_groups", key)
        found = [e for e in own if e.change in ("roll", "replace") and e.path[2] not in in_place]
        found += self._inherited(key, "roll") + self._inherited(key, "replace")
        # A new section, such as a first security group rule, does not say what it does.
        sections = own + [edit for edit in self._edits if edit.path == ("node_security_group",)]
        return found or [edit for edit in sections if _is_section(edit)]

    def of_replacement(self, name: str, operation: Operation) -> list[Edit]:
        own = [edit for edit in self._edits if self._concerns(edit, name, operation)]
        found = [edit for edit in own if edit.change in ("replace", "generation")]
        # An entry's policies are a list, so an edit inside one does not say what it does.
        return found or [edit for edit in own if edit.path[0] == "access_entries"]

    def _concerns(self, edit: Edit, name: str, operation: Operation) -> bool:
        section, *rest = edit.path
        if section == "access_entries":
            entry = self._new and self._new.access_entries.get(rest[0])
            return bool(entry and entry.principal == operation.new_inputs.get("principalArn"))
        if section == "capabilities":
            return is_inside(operation.urn, "Capabilities") and f"{name}-".startswith(
                f"capability-{rest[0]}-"
            )
        if section in _KEYED:
            in_section = any(is_inside(operation.urn, kind) for kind in _KEYED[section])
            return in_section and rest[0] == self._key_of(name, section)
        return section == name or to_camel(edit.path[-1]) in operation.replace_keys

    def _key_of(self, name: str, section: str) -> str | None:
        """A resource's name starts with its entry's key, and maybe with a shorter one too."""
        keys = (key for key in getattr(self._new, section) if f"{name}-".startswith(f"{key}-"))
        return max(keys, key=len, default=None)

    def _under(self, *prefix: str) -> list[Edit]:
        return [edit for edit in self._edits if edit.path[: len(prefix)] == prefix]

    def _inherited(self, key: str, change: Change) -> list[Edit]:
        """The cluster's settings that reach a group, unless it has its own."""
        group = self._new and self._new.node_groups.get(key)
        if not group:
            return []
        overridden: dict[tuple[str, ...], object] = {
            ("version",): group.version or group.ami_id,
            ("network", "subnet_ids"): group.subnet_ids,
            **{("tags", tag): True for tag in group.tags},
        }
        return [
            edit
            for edit in self._edits
            if edit.change == change
            and edit.path[0] in ("version", "tags", "prefix_delegation", "network", "node_security_group")
            and not overridden.get(edit.path)
        ]


def _is_section(edit: Edit) -> bool:
    """Whether a whole section came or went. Those that stay are compared field by field."""
    return isinstance(edit.old, Settings) or isinstance(edit.new, Settings)
