"""What every settings model shares: strictness, field documentation and value types."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

Change = Literal[
    "update",  # In place.
    "roll",  # Replaces the nodes of a group, a few at a time.
    "replace",  # Makes a new resource, then deletes the old one.
    "generation",  # Replaces the cluster: refused unless `generation` changes too.
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def setting(default: Any, doc: str, change: Change | None = "update", **rules: Any) -> Any:
    """A field, with what it means and what changing it does. A default of `...` makes it required.

    A callable default is a factory. `change` is None for a section, whose own fields say.
    """
    given = {"default_factory": default} if callable(default) else {"default": default}
    return Field(**given, description=doc, json_schema_extra={"change": change} if change else None, **rules)


def is_output(value: object) -> bool:
    """Whether `value` is a Pulumi Output. Never imports Pulumi: refusing a file has to be quick."""
    pulumi = sys.modules.get("pulumi")
    return pulumi is not None and isinstance(value, pulumi.Output)


def _or_output(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    return value.apply(validate) if is_output(value) else validate(value)


if TYPE_CHECKING:
    from pulumi import Output

    Id = str | Output[str]
    Ids = list[Id] | Output[list[str]]
else:
    Id = Annotated[str, WrapValidator(_or_output)]
    Ids = Annotated[list[Id], WrapValidator(_or_output)]

Tags = dict[str, Id]
