"""A dump of settings gives back what was written, and a copy is checked as a new spec is."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from eks_components.spec.drafts import accepted
from eks_components.spec.frozen import Spent
from eks_components.spec.secrets import masked


class Derivable(BaseModel):
    model_config = ConfigDict(defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with `update` in place of those settings, which is checked as a new spec is."""
        if not update:
            return super().model_copy(deep=deep)
        written, changes = _before_merging(self), dict(update)
        for name, entries in written.items():  # An entry that is passed on as it is stays as it was written.
            if isinstance(new := changes.get(name), Mapping):
                old = getattr(self, name)
                changes[name] = {k: entries[k] if k in old and old[k] is v else v for k, v in new.items()}
        return self.model_validate(as_written(self) | changes)

    def __repr__(self) -> str:
        return masked(super().__repr__())

    def __str__(self) -> str:
        return masked(super().__str__())

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        """What was set is what was written, not what was merged."""
        data, written = dump(self), _before_merging(self)
        if written and (info.exclude_unset or info.exclude_defaults):
            chosen = (name for name in written if name in (info.include or written))
            data |= {name: given(written[name]) for name in chosen if name not in (info.exclude or ())}
        return data

    if not TYPE_CHECKING:  # Pydantic's other ways around the checks. Its own types for them hold.

        @classmethod
        def model_construct(cls, _fields_set=None, **values):
            return cls.model_validate({k: v for k, v in values.items() if k in (_fields_set or values)})

        def copy(self, *, update=None, deep=False):
            return self.model_copy(update=update, deep=deep)


S = TypeVar("S", bound=Derivable)


def given(value: Any) -> Any:
    """Settings as plain mappings and lists, holding only the fields that were set."""
    if isinstance(value, Derivable):
        return {k: given(v) for k, v in accepted(value).items() if k in value.model_fields_set}
    if isinstance(value, Mapping):
        return {key: given(item) for key, item in value.items()}
    return [given(item) for item in value] if isinstance(value, list) else value


def as_written(model: Derivable) -> dict[str, Any]:
    """The same, before any defaults were merged."""
    return {**given(model), **given(_before_merging(model))}


def _before_merging(model: Derivable) -> dict[str, Any]:
    """The fields that were merged into one another, as they were written."""
    return next((held.written for _, held in model if isinstance(held, Spent)), {})


def unchecked(model: S, **changes: Any) -> S:
    """A copy with `changes`, for the parts that the library itself derives from a spec that has passed."""
    return BaseModel.model_copy(model, update=changes)


def unchecked_new(model: type[S], fields_set: set[str] | None = None, **values: Any) -> S:
    """The same for a new model."""
    made: S = super(Derivable, model).model_construct(fields_set, **values)
    return made
