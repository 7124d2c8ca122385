"""Settings that narrow access, for which being left out and being empty are not the same."""

from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import Field

from eks_components.spec.base import Settings, default_of

T = TypeVar("T")

Narrowing = Annotated[T, Field(exclude_if=lambda value: not value)]
"""A dump leaves it out while it is empty, as reading that dump would be refused."""


class Narrowed(Settings):
    """Has a `Narrowing` field. Deleting its last line in YAML leaves a key with no value, which is empty."""

    narrowed_by: ClassVar[str]

    @classmethod
    def _prepare(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        name = cls.narrowed_by
        if name in data and data[name] is None:
            return {**data, name: default_of(cls, name)}
        return data
