"""Laying one spec over another: mappings merge, lists and values replace, and null removes."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import get_args, get_origin

from eks_components.errors import KeyPath, Problem
from eks_components.spec.base import is_section
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.document import Node


def laid_over(base: Node, over: Node, path: KeyPath = ()) -> Node:
    """Each value keeps the place where it was written."""
    if not isinstance(over.value, Mapping):
        return over
    entries = dict(_entries(base, path))
    for key, entry in over.children.items():
        if key not in entries:
            entries[key] = entry
        elif entry.value is None and _is_given(entries[key], path):
            del entries[key]
        else:
            entries[key] = laid_over(entries[key], entry, (*path, key))
    return over.with_entries(entries)


def doubtful_nulls(base: Node | None, over: Node, path: KeyPath = ()) -> Iterator[Problem]:
    """Alone, a key with no value asks for the defaults. Over a base, that could add or delete a group."""
    inherited = _entries(base, path) if base else {}
    for key, entry in over.children.items() if isinstance(over.value, Mapping) else ():
        given, here = inherited.get(key), (*path, key)
        if entry.value is not None:
            yield from doubtful_nulls(given, entry, here)
        elif entry.is_blank and given and _is_given(given, path):
            place = ":".join(str(part) for part in given.place_of(()) if part) or "the base"
            fix = f"Write `null` to remove what {place} gives, or delete the line to keep it."
            yield Problem(here, f"has no value. {fix}", *entry.place_of(()))
        elif not entry.is_blank and not given and holds_entries(path):
            fix = "Delete the line, or write `{}` to add it with its defaults."
            yield Problem(here, f"is null, but no base has it. {fix}", *entry.place_of(()))


def _entries(base: Node, path: KeyPath) -> dict[str | int, Node]:
    if path == ("addons",) and isinstance(base.value, list):  # Short for a mapping.
        return {str(item.value): item.holding(None) for item in base.children.values()}
    return base.children if isinstance(base.value, Mapping) else {}


def _is_given(entry: Node, section: KeyPath) -> bool:
    """Any other null in a base takes back a default, and a second one must not undo that."""
    return entry.value is not None or holds_entries(section)


@cache
def holds_entries(path: KeyPath) -> bool:
    """Whether this is a section such as `node_groups`, in which a key alone makes something."""
    field = ClusterSpec.model_fields.get(str(path[0])) if len(path) == 1 else None
    return bool(field and get_origin(field.annotation) is dict and is_section(get_args(field.annotation)[1]))
