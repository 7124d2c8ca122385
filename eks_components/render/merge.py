"""Merging and pruning of nested arguments."""

from collections.abc import Mapping
from typing import Any


def merged(base: Any, over: Any) -> Any:
    """Mappings merge key by key; anything else in `over` wins whole."""
    if isinstance(base, Mapping) and isinstance(over, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in over.items()}}
    return over


def present(value: Any) -> Any:
    """`value` without its unset arguments, at every depth. Pulumi drops only those at the top."""
    if isinstance(value, dict):
        return {key: present(item) for key, item in value.items() if item is not None}
    return [present(item) for item in value] if isinstance(value, list) else value
