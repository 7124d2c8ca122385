"""The settings that differ between two specs as they are written, and specs with only some of those edits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from eks_components.spec import ClusterSpec, NodeGroupSpec
from eks_components.spec.base import Settings
from eks_components.spec.defaults import DEFAULTS
from eks_components.spec.derived import as_written, given
from eks_components.spec.layering import holds_entries

Path = tuple[str, ...]
_Pair = tuple[Any, ...]  # The old and the new.

_ABSENT: Any = object()


@dataclass(frozen=True, eq=False)
class Edit:
    path: Path
    """In the spec, or a key of the stack's configuration, which has a colon."""
    written: Any
    """Its new value as it is written, if it is."""
    old: Any
    new: Any
    """These two are the values that hold, which may be defaults."""
    is_in_place: bool = False
    """Its field says that it rolls and replaces nothing."""

    @property
    def setting(self) -> str:
        return ".".join(self.path)

    @property
    def entry(self) -> str | None:
        """The key of the group, add-on or the like that it belongs to."""
        return self.path[1] if len(self.path) > 1 and holds_entries(self.path[:1]) else None

    @property
    def is_of_config(self) -> bool:
        return ":" in self.path[0]


OF_ORDER = Edit(("the order of keys",), _ABSENT, None, None)
"""Stands for the only difference that two equal specs can have."""


def written(spec: ClusterSpec) -> dict[str, Any]:
    data = as_written(spec)
    for name in (name for name in data if holds_entries((name,))):
        data[name] = {key: entry or {} for key, entry in data[name].items()}
    return data


def of_specs(old: ClusterSpec, new: ClusterSpec) -> list[Edit]:
    return list(_edits((), (written(old), written(new)), (old, new), False))


def of_configs(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Edit]:
    """A key with no namespace is the program's own, and nothing to the library."""
    keys = (key for key in {**old, **new} if ":" in key and old.get(key) != new.get(key))
    return [Edit((key,), new.get(key, _ABSENT), old.get(key), new.get(key)) for key in keys]


def _edits(path: Path, wrote: _Pair, holds: _Pair, is_in_place: bool) -> Iterator[Edit]:
    if wrote[0] == wrote[1]:
        return
    if path[:1] == (DEFAULTS,):  # A spec keeps them only as they were written.
        is_section = any(isinstance(each, Mapping) for each in wrote)
        holds = tuple(({} if is_section else None) if each is _ABSENT else each for each in wrote)
    both_hold_keys = all(isinstance(each, Settings | Mapping) for each in holds)
    if not (both_hold_keys and all(each is _ABSENT or isinstance(each, Mapping) for each in wrote)):
        yield Edit(path, wrote[1], _plain(holds[0]), _plain(holds[1]), is_in_place)
        return
    old, new = (dict({} if each is _ABSENT else each) for each in wrote)
    model = NodeGroupSpec if path == (DEFAULTS,) else type(holds[1])
    for key in {**old, **new}:
        pair = old.get(key, _ABSENT), new.get(key, _ABSENT)
        before, after = (each.get(key) if isinstance(each, Mapping) else getattr(each, key) for each in holds)
        says = model.model_fields[key].json_schema_extra if issubclass(model, Settings) else None
        inherits = says["change"] == "update" if isinstance(says, dict) else is_in_place
        yield from _edits((*path, key), pair, (before, after), inherits and key not in ("overrides", "keep"))


def _plain(value: Any) -> Any:
    """A section that is only turned on is written as `true`."""
    plain = given(value)
    return True if plain == {} and isinstance(value, Settings) and value.switch else plain


def applied(data: Mapping[str, Any], edits: Iterable[Edit]) -> dict[str, Any]:
    result = dict(data)
    for edit in edits:
        holder = result
        for key in edit.path[:-1]:
            holder[key] = dict(holder.get(key) or {})
            holder = holder[key]
        if edit.written is _ABSENT:
            holder.pop(edit.path[-1], None)
        else:
            holder[edit.path[-1]] = edit.written
    return result
