"""Every setting of a `ClusterSpec`, found from the models, and the edits that change it."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from eks_components.spec import ClusterSpec
from eks_components.spec.base import Settings, is_section
from tests.effects.samples import BESIDE, KEYS, SMALLEST, VALUES


def _alternatives(annotation):
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [found for each in get_args(annotation) for found in _alternatives(each)]
    return [annotation]


@dataclass(frozen=True)
class Field:
    """One field of a model, at one place in the spec."""

    path: tuple[str | int, ...]
    model: type[Settings]
    above: tuple["Field", ...]

    def __str__(self):
        return ".".join(field.name for field in (*self.above, self))

    @property
    def name(self):
        return self.path[-1]

    @property
    def types(self):
        return _alternatives(self.model.model_fields[self.name].annotation)

    @property
    def section(self):
        """The model that it holds, and the key or index of the one entry that is walked."""
        for each in self.types:
            if is_section(each):
                return each, ()
            if get_origin(each) in (dict, list) and is_section(inner := get_args(each)[-1]):
                return inner, (0 if get_origin(each) is list else KEYS.get(self.name, "a"),)
        return None

    @property
    def is_a_choice(self):
        return all(each in (bool, NoneType) or get_origin(each) is Literal for each in self.types)

    def _listed(self, table):
        """A table's entry for this field: by its model or one that the model extends, or else by its name."""
        keys = [*(f"{model.__name__}.{self.name}" for model in self.model.__mro__), self.name]
        return next((table[key] for key in keys if key in table), None)

    @property
    def values(self):
        """Empty for a section that is always there: its own fields are walked."""
        if (listed := self._listed(VALUES)) is not None:
            return listed
        if self.is_a_choice:
            return [
                value for each in self.types for value in ([False, True] if each is bool else get_args(each))
            ]
        assert self.section, f"Add values for {self.model.__name__}.{self.name} to tests/effects/samples.py."
        model, entry = self.section
        smallest = SMALLEST.get(model.__name__, {})
        if entry:
            return [[smallest] if entry == (0,) else {entry[0]: smallest}]
        return [smallest, None] if NoneType in self.types else []

    def settings(self, context):
        """`context`, with the sections above this field: as they are, then with what the field may need."""
        spec = context
        for parent in self.above:
            model, entry = parent.section
            is_there = not entry and NoneType not in parent.types
            if not is_there and at(spec, place := parent.path + entry) in (None, False):
                spec = put(spec, place, SMALLEST.get(model.__name__, {}))
        yield spec
        for beside in self._listed(BESIDE) or ():
            yield put(spec, self.path[:-1], (at(spec, self.path[:-1]) or {}) | beside)


def walk(model=ClusterSpec, path=(), above=()) -> Iterator[Field]:
    for name in model.model_fields:
        yield (field := Field((*path, name), model, above))
        if field.section:
            inner, entry = field.section
            yield from walk(inner, field.path + entry, (*above, field))


def at(data, path) -> Any:
    for part in path:
        data = data.get(part) if isinstance(data, dict) else data[part] if data else None
    return data


def put(data, path, value):
    if not path:
        return value
    inner = put(at(data, path[:1]), path[1:], value)
    return [inner, *(data or [])[1:]] if path[0] == 0 else {**(data or {}), path[0]: inner}
