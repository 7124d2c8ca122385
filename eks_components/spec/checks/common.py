"""The kinds of mistake that recur: a setting with no effect, two rivals, and one thing said twice."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.spec.base import Settings, Unreadable, given
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.messages import show

T = TypeVar("T")
Found = Iterator[Problem]


def wrong(model: Settings, name: str, complaint: str) -> Problem:
    """A problem with one field. Its message starts with the field's value."""
    return Problem((name,), f"{show(given(getattr(model, name)))} {complaint}")


def no_effect(model: Settings, names: str, reason: str) -> Found:
    """Refuse each of the space-separated fields that is not at its default."""
    for name in names.split():
        with suppress(Unreadable):
            if model.differs(name):
                yield wrong(model, name, f"has no effect {reason}")


def not_both(model: Settings, first: str, second: str) -> Found:
    with suppress(Unreadable):
        if model.differs(first) and model.differs(second):
            yield wrong(model, second, f"cannot go with `{first}`. Keep one of them.")


def each(model: Settings, name: str, read: Callable[[Any], T]) -> Iterator[tuple[KeyPath, T]]:
    """`read` of each entry of a mapping or list, with its path. What was refused is passed over."""
    entries = getattr(model, name, None) or ()
    for key, entry in entries.items() if isinstance(entries, Mapping) else enumerate(entries):
        with suppress(Unreadable):
            yield (name, key), read(entry)


def field_of_each(model: Settings, name: str, field: str) -> Iterator[tuple[KeyPath, Any]]:
    return (((*path, field), value) for path, value in each(model, name, lambda e: getattr(e, field)))


def repeats(
    values: Iterable[tuple[KeyPath, Any]], fix: str, identity: Callable[[Any], Hashable] = lambda value: value
) -> Found:
    """Refuse each value that an earlier one equals. None is no value."""
    first: dict[Hashable, KeyPath] = {}
    for path, value in values:
        if value is not None and (earlier := first.setdefault(identity(value), path)) != path:
            yield Problem(path, f"{show(given(value))} is also at {dotted_key(earlier)}. {fix}")


def is_adopted(spec: ControlPlaneSpec) -> bool:
    return isinstance(spec, ClusterSpec) and "eks.Cluster" in spec.imports


def principal(arn: Any) -> Hashable:
    """What two ARNs of one role or user share: IAM ignores the path and letter case."""
    if not isinstance(arn, str):
        return id(arn)
    return arn.partition("/")[0], arn.rpartition("/")[2].lower()
