"""A dynamic resource's inputs, as its provider reads them."""

from collections.abc import Mapping
from typing import Any

from pulumi.output import contains_unknowns
from pulumi.runtime import rpc

from eks_components.render.transitions import UNKNOWN

Props = dict[str, Any]


def plain(value: Any) -> Any:
    """`value`, with `UNKNOWN` for whatever a preview cannot know."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if key != "__provider"}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return UNKNOWN if contains_unknowns(value) or value == rpc.UNKNOWN else value
