"""What every settings model shares: field documentation, short forms, and all mistakes at once.

Pydantic runs no cross-field check once a field has failed. So a bad field is noted and left out
of its model, and the outermost model then runs every check that does not need it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from eks_components.errors import KeyPath, Problem
from eks_components.spec import messages
from eks_components.spec.derived import Derivable, as_written
from eks_components.spec.derived import given as given
from eks_components.spec.derived import unchecked as unchecked
from eks_components.spec.derived import unchecked_new as unchecked_new
from eks_components.spec.frozen import frozen
from eks_components.spec.limits import size_of
from eks_components.spec.outputs import check_when_resolved, opened, spec_error
from eks_components.spec.outputs import is_output as is_output
from eks_components.spec.scalars import as_switch, leaf_types, spell_choices
from eks_components.spec.secret_settings import Setting
from eks_components.spec.signatures import signed

Change = Literal[
    "update",  # In place.
    "roll",  # Replaces the nodes of a group, a few at a time.
    "replace",  # Makes a new resource, then deletes the old one.
    "generation",  # Replaces the cluster: refused unless `generation` changes too.
]

Switch = Mapping[bool, Mapping[str, Any] | None]
ON_OR_ABSENT: Switch = {True: {}, False: None}
ENABLED_OR_NOT: Switch = {True: {}, False: {"enabled": False}}
MISSING = "is missing."

_MISTAKES = "_mistakes"
_nested: ContextVar[bool] = ContextVar("nested", default=False)


class Unreadable(AttributeError):
    """A check asked for a field that was refused. The check is skipped, or one mistake would bring more."""


@dataclass(frozen=True)
class _Refused:
    problems: list[Problem]


def setting(default: Any, doc: str, change: Change | None = "update", **rules: Any) -> Any:
    """A field, with what it means and what changing it does. A default of `...` makes it required.

    A callable default is a factory. `change` is None for a section, whose own fields say.
    """
    # A section's defaults need no validator of their own, and building one would slow down every start.
    make = partial(unchecked_new, default) if is_section(default) else default
    start = {"default_factory": lambda: make()} if callable(default) else {"default": default}
    return Field(**start, description=doc, json_schema_extra={"change": change} if change else None, **rules)


class Settings(Derivable):
    """Frozen settings. Making one with a mistake raises `SpecError`, which lists them all."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    # What `true` and `false` stand for in place of this section. None leaves the section out.
    switch: ClassVar[Switch] = {}
    # The field that a plain string in place of this section stands for.
    short_field: ClassVar[str | None] = None

    def differs(self, name: str) -> bool:
        """Whether a field is at anything but its default."""
        value = getattr(self, name)
        if isinstance(value, Settings) and isinstance(default_of(type(self), name), Settings):
            return any(value.differs(field) for field in value.model_fields_set)
        return bool(value != default_of(type(self), name))

    @classmethod
    def _prepare(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        """The input, as the fields should see it."""
        return data

    def _settle(self, data: Mapping[Any, Any]) -> Iterable[Problem]:
        """Fill in the values that follow from others. `data` is the input before `_prepare`."""
        return ()

    def _place(self, problems: list[Problem], data: Mapping[Any, Any]) -> list[Problem]:
        """Move problems to where the user wrote the value."""
        return problems

    @field_validator("*", mode="wrap")
    @classmethod
    @signed
    def _field(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if isinstance(value, _Refused):
            return value
        name = str(info.field_name)
        leaves = _leaves(cls, name)
        if isinstance(value, bool) and int in leaves and bool not in leaves:
            return _Refused([Problem((name,), f"{messages.show(value)} {messages.NOT_A_NUMBER}")])
        if type(None) in leaves and any(_switched_off(leaf, value) for leaf in leaves):
            return None
        try:
            return validate(spell_choices(value, leaves))
        except ValidationError as error:
            place = Setting(cls, name)
            if place.keeps_secrets and (text := opened(value, place)) is not value:
                return cls._field(text, validate, info)
            return _Refused(list(under((name,), messages.explain(error, value, leaves))))

    @model_validator(mode="wrap")
    @classmethod
    @signed
    def _model(cls, value: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        data = cls._long_form(value)
        with _inside() as outermost:
            if outermost and (excess := size_of(data).excess):
                raise spec_error([Problem((), f"the spec has {excess}, counting each repeat. Use fewer.")])
            model = cls._build(data, value, validate)
        if outermost:
            if problems := model._place(list(_all_problems(model)), data or {}):
                raise spec_error(dict.fromkeys(problems))
            check_when_resolved(model, given)
            for _, section in sections(model):
                vars(section).update({name: frozen(held) for name, held in vars(section).items()})
        return model

    @classmethod
    def _long_form(cls, value: Any) -> dict[Any, Any] | None:
        if isinstance(value, cls):
            value = as_written(value)
        elif value is None:
            value = {}
        elif (on := as_switch(value)) is not None and on in cls.switch:
            value = cls.switch[on]
        elif isinstance(value, str) and cls.short_field:
            value = {cls.short_field: value}
        return dict(value) if isinstance(value, Mapping) else None

    @classmethod
    def _build(
        cls, data: dict[Any, Any] | None, value: Any, validate: ModelWrapValidatorHandler[Self]
    ) -> Self:
        if data is None:
            model = validate(dict.fromkeys(cls.model_fields, _Refused([])))
            mistakes = [Problem((), messages.not_a_section(value, list(cls.model_fields), bool(cls.switch)))]
        else:
            known, mistakes = cls._sort_keys(cls._prepare(data))
            model = validate(known)
        for name, held in list(vars(model).items()):
            if isinstance(held, _Refused):
                mistakes += held.problems
                del vars(model)[name]
        with suppress(Unreadable):
            mistakes += model._settle(data or {})
        vars(model)[_MISTAKES] = mistakes
        return model

    @classmethod
    def _sort_keys(cls, data: dict[Any, Any]) -> tuple[dict[str, Any], list[Problem]]:
        fields = cls.model_fields
        # A key with no value is at its default, unless null has a meaning of its own there.
        known = {
            key: value
            for key, value in data.items()
            if key in fields and (value is not None or type(None) in _leaves(cls, key, deep=False))
        }
        mistakes = []
        for key in (key for key in data if key not in fields):
            meant = messages.nearest_key(str(key), list(fields))
            mistakes.append(Problem((str(key),), messages.unknown_key(meant, list(fields))))
            if meant:  # Its default is not what the user wants, so nothing is judged by it.
                known.setdefault(meant, _Refused([]))
        for name, field in fields.items():
            if field.is_required() and name not in known:
                known[name] = _Refused([Problem((name,), f"{MISSING} Add it. {field.description}")])
        return known, mistakes

    if not TYPE_CHECKING:  # A type checker would take any attribute for granted.

        def __getattr__(self, name):
            if name in type(self).model_fields:
                raise Unreadable(name)
            return super().__getattr__(name)


S = TypeVar("S", bound=Settings)
Check = Callable[[S], Iterable[Problem]]
_CHECKS: dict[type[Settings], list[Check[Any]]] = {}


def check(*models: type[Settings]) -> Callable[[Check[S]], Check[S]]:
    """Run a function on each instance of these models. Its paths are relative to the instance."""

    def register(function: Check[S]) -> Check[S]:
        for model in models:
            _CHECKS.setdefault(model, []).append(function)
        return function

    return register


def readable(problems: Iterable[Problem]) -> Iterator[Problem]:
    """What a check finds before it needs a field that was refused."""
    with suppress(Unreadable):
        yield from problems


def under(path: KeyPath, problems: Iterable[Problem]) -> Iterator[Problem]:
    return (Problem((*path, *problem.path), problem.message) for problem in problems)


def sections(model: Settings) -> Iterator[tuple[KeyPath, Settings]]:
    """The model and all the models inside it."""
    yield (), model
    for name in _section_fields(type(model)):
        held = vars(model).get(name)
        children: Iterable[tuple[KeyPath, Any]] = [((name,), held)] if held is not None else []
        if isinstance(held, dict | list):
            items = held.items() if isinstance(held, dict) else enumerate(held)
            children = (((name, key), item) for key, item in items)
        for path, child in children:
            yield from (((*path, *rest), section) for rest, section in sections(child))


def take_mistakes(model: Settings) -> Iterator[Problem]:
    """The mistakes in single fields, of a model that was made inside another."""
    for path, section in sections(model):
        yield from under(path, vars(section).pop(_MISTAKES, ()))


def _all_problems(model: Settings) -> Iterator[Problem]:
    yield from take_mistakes(model)
    for path, section in sections(model):
        for function in (f for cls in reversed(type(section).__mro__) for f in _CHECKS.get(cls, ())):
            with suppress(Unreadable):
                yield from under(path, function(section))


@contextmanager
def _inside() -> Iterator[bool]:
    outermost = not _nested.get()
    token = _nested.set(True)
    try:
        yield outermost
    finally:
        _nested.reset(token)


@cache
def default_of(model: type[Settings], name: str) -> Any:
    """A field's default. It is shared: never change it."""
    return model.model_fields[name].get_default(call_default_factory=True)


@cache
def _leaves(model: type[Settings], name: str, deep: bool = True) -> tuple[Any, ...]:
    return tuple(leaf_types(model.model_fields[name].annotation, deep))


@cache
def _section_fields(model: type[Settings]) -> tuple[str, ...]:
    return tuple(name for name in model.model_fields if any(map(is_section, _leaves(model, name))))


def is_section(leaf: Any) -> bool:
    return isinstance(leaf, type) and issubclass(leaf, Settings)


def _switched_off(leaf: Any, value: Any) -> bool:
    return as_switch(value) is False and is_section(leaf) and leaf.switch.get(False, {}) is None
