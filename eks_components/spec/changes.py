"""What editing a setting does to a deployed cluster. A field says so in its type: `disk_gb: Rolls[int]`.

A field that is a section says nothing, since its own fields do.
"""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

T = TypeVar("T")
Change = Literal["update", "roll", "replace", "generation"]

Updates = Annotated[T, Field(json_schema_extra={"change": "update"})]
"""Changes in place."""

Rolls = Annotated[T, Field(json_schema_extra={"change": "roll"})]
"""Replaces the nodes of a group, a few at a time."""

Replaces = Annotated[T, Field(json_schema_extra={"change": "replace"})]
"""Makes a new resource, then deletes the old one."""

ReplacesCluster = Annotated[T, Field(json_schema_extra={"change": "generation"})]
"""Replaces the cluster, and so is refused unless `generation` changes too."""
