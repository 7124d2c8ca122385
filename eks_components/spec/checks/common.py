"""The kinds of mistake that recur: a setting with no effect, two rivals, and one thing said twice."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.spec.base import Check, Settings, given, kinds_of_section
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.drafts import Unreadable
from eks_components.spec.messages import show

T = TypeVar("T")
Found = Iterator[Problem]
Judge = TypeVar("Judge", bound=Callable[[Any], Iterable[Problem]])

_FIELDS = {name for model in kinds_of_section(ClusterSpec) for name in model.model_fields}


class Checks(list[Check]):
    """The checks of one module."""

    def of(self, *models: type[Settings]) -> Callable[[Judge], Judge]:
        """Add a function that judges each instance of these models."""

        def add(judge: Judge) -> Judge:
            self.append(Check(models, judge))
            return judge

        return add


def value_or(section: Settings | None, name: str, fallback: Any) -> Any:
    """A field's value; `fallback` if it was refused, or if only other kinds of section have that field."""
    if name not in _FIELDS:
        raise AttributeError(f"No section has a field {name!r}.")
    if section is not None and name in type(section).model_fields:
        with suppress(Unreadable):
            return getattr(section, name)
    return fallback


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
    entries = value_or(model, name, None) or ()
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
