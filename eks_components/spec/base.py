"""What every settings model shares: short forms, and all mistakes at once.

A section inside another only notes its mistakes (see `drafts`). The outermost one runs the checks of all.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import (
    ConfigDict,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from eks_components.errors import KeyPath, Problem
from eks_components.spec import messages
from eks_components.spec.changes import Change as Change
from eks_components.spec.derived import Derivable, as_written, unchecked_new
from eks_components.spec.derived import given as given
from eks_components.spec.derived import unchecked as unchecked
from eks_components.spec.drafts import Refused, Unreadable, accepted, under
from eks_components.spec.frozen import frozen
from eks_components.spec.limits import size_of
from eks_components.spec.outputs import checked_when_resolved, opened, spec_error
from eks_components.spec.scalars import as_switch, leaf_types, spell_choices
from eks_components.spec.secret_settings import Setting

Switch = Mapping[bool, Mapping[str, Any] | None]
ON_OR_ABSENT: Switch = {True: {}, False: None}
ENABLED_OR_NOT: Switch = {True: {}, False: {"enabled": False}}
MISSING = "is missing."

# While a section is being made: the values that its fields take with no validation.
_ready: ContextVar[Mapping[str, Any] | None] = ContextVar("ready", default=None)


@dataclass(frozen=True)
class Check:
    """A function that judges each instance of some models. Its paths are relative to the instance."""

    models: tuple[type, ...]
    judge: Callable[[Any], Iterable[Problem]]


class Settings(Derivable):
    """Frozen settings. Making one with a mistake raises `SpecError`, which lists them all."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, validate_default=True, use_attribute_docstrings=True
    )

    # The checks that span several fields. They are written against the models, so the package sets this.
    checks: ClassVar[Sequence[Check]] = ()
    # What `true` and `false` stand for in place of this section. None leaves the section out.
    switch: ClassVar[Switch] = {}
    # The field that a plain string in place of this section stands for.
    short_field: ClassVar[str | None] = None

    # Those of a draft that belong to no field, such as an unknown key.
    _mistakes: tuple[Problem, ...] = PrivateAttr(default=())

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

    def _settled(self, data: Mapping[Any, Any]) -> Self:
        """With the values that follow from others. `data` is the input before `_prepare`."""
        return self

    def _place(self, problems: list[Problem], data: Mapping[Any, Any]) -> list[Problem]:
        """Move problems to where the user wrote the value."""
        return problems

    def _with(
        self, values: Mapping[str, Any], *, unset: Iterable[str] = (), mistakes: Iterable[Problem] = ()
    ) -> Self:
        """A new draft with other values. Which fields count as written stays the same, but for `unset`."""
        values = {name: frozen(value) for name, value in values.items()}
        draft = unchecked_new(type(self), self.model_fields_set - set(unset), **dict(self) | values)
        draft._mistakes = (*self._mistakes, *mistakes)
        return draft

    @field_validator("*", mode="wrap")
    @classmethod
    def _field(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        name, ready = str(info.field_name), _ready.get() or {}
        if name in ready:
            return ready[name]
        leaves = _leaves(cls, name)
        if isinstance(value, bool) and int in leaves and bool not in leaves:
            return Refused((Problem((name,), f"{messages.show(value)} {messages.NOT_A_NUMBER}"),))
        if type(None) in leaves and any(_switched_off(leaf, value) for leaf in leaves):
            return None
        try:
            return frozen(validate(spell_choices(value, leaves)))
        except ValidationError as error:
            place = Setting(cls, name)
            if place.keeps_secrets and (text := opened(value, place)) is not value:
                return cls._field(text, validate, info)
            return Refused(tuple(under((name,), messages.explain(error, value, leaves))))

    @model_validator(mode="wrap")
    @classmethod
    def _model(cls, value: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        data = cls._long_form(value)
        if _ready.get() is not None:
            return cls._draft(data, value, validate)
        if excess := size_of(data).excess:
            raise spec_error([Problem((), f"the spec has {excess}, counting each repeat. Use fewer.")])
        draft = cls._draft(data, value, validate)
        if problems := draft._place([*mistakes_in(draft), *_findings(draft)], data or {}):
            raise spec_error(dict.fromkeys(problems))
        # A constructor keeps only the model that `validate` makes, so the final values go through it.
        values = dict(checked_when_resolved(draft))
        with _taking(values):
            return validate({name: values[name] for name in draft.model_fields_set})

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
    def _draft(
        cls, data: dict[Any, Any] | None, value: Any, validate: ModelWrapValidatorHandler[Self]
    ) -> Self:
        known: dict[str, Any]
        if data is None:
            known = dict.fromkeys(cls.model_fields, Refused())
            mistakes = [Problem((), messages.not_a_section(value, list(cls.model_fields), bool(cls.switch)))]
        else:
            known, mistakes = cls._sort_keys(cls._prepare(data))
        ready = {name: default_of(cls, name) for name in cls.model_fields if name not in known}
        with _taking(ready | {name: held for name, held in known.items() if isinstance(held, Refused)}):
            draft = validate(known)
            with suppress(Unreadable):
                draft = draft._settled(data or {})
        return draft._with({}, mistakes=mistakes) if mistakes else draft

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
                known.setdefault(meant, Refused())
        for name, field in fields.items():
            if field.is_required() and name not in known:
                message = " ".join([MISSING, "Add it.", *(field.description or "").split()])
                known[name] = Refused((Problem((name,), message),))
        return known, mistakes

    if not TYPE_CHECKING:  # A type checker would take any attribute for granted.

        def __getattribute__(self, name):
            value = super().__getattribute__(name)
            if type(value) is Refused:
                raise Unreadable(name)
            return value


def sections(model: Settings) -> Iterator[tuple[KeyPath, Settings]]:
    """The model and all the models inside it."""
    yield (), model
    names = _section_fields(type(model))
    for name, held in accepted(model).items() if names else ():
        if name not in names or held is None:
            continue
        children: Iterable[tuple[KeyPath, Any]] = [((name,), held)]
        if isinstance(held, dict | list):
            items = held.items() if isinstance(held, dict) else enumerate(held)
            children = (((name, key), item) for key, item in items)
        for path, child in children:
            yield from (((*path, *rest), section) for rest, section in sections(child))


def kinds_of_section(model: type[Settings]) -> list[type[Settings]]:
    """The model and all the models that it can hold, the outer ones first."""
    found = [model]
    for each in found:  # It grows on the way.
        leaves = dict.fromkeys(leaf for name in _section_fields(each) for leaf in _leaves(each, name))
        found += [leaf for leaf in leaves if is_section(leaf) and leaf not in found]
    return found


def mistakes_in(draft: Settings) -> Iterator[Problem]:
    """Those that were found as its keys and single fields were read."""
    for path, section in sections(draft):
        of_fields = (problem for _, held in section if isinstance(held, Refused) for problem in held.problems)
        yield from under(path, (*section._mistakes, *of_fields))


def _findings(draft: Settings) -> Iterator[Problem]:
    for path, section in sections(draft):
        kinds = set(type(section).__mro__)
        for check in section.checks:
            if not kinds.isdisjoint(check.models):
                with suppress(Unreadable):
                    yield from under(path, check.judge(section))


@contextmanager
def _taking(values: Mapping[str, Any]) -> Iterator[None]:
    token = _ready.set(values)
    try:
        yield
    finally:
        _ready.reset(token)


@cache
def default_of(model: type[Settings], name: str) -> Any:
    """A field's default."""
    return frozen(model.model_fields[name].get_default(call_default_factory=True))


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
