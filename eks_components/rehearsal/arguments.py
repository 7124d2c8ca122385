"""Which of the provider's arguments an operation changed: the cause of last resort."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from eks_components.rehearsal.causes import from_to
from eks_components.sandbox import Operation

_USERS_KEYS = ("annotations", "data", "labels", "tags", "tags_all")  # Their keys keep their spelling.


def changed_arguments(operation: Operation, keys: tuple[str, ...]) -> tuple[str, ...]:
    """Those under `keys`, down to the field of a block."""
    if keys == ("id",):  # The engine's own mark.
        return ("--replace",)
    old, new = operation.old_inputs, operation.new_inputs
    tops = list(dict.fromkeys(re.split(r"[.\[]", key)[0] for key in keys))
    found = [text for key in tops for text in _differences(snake(key), old.get(key), new.get(key))]
    return tuple(found or map(snake, tops))


def _differences(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        spell = str if name.endswith(_USERS_KEYS) else snake
        for key in sorted({*old, *new}):
            if not key.startswith("__"):
                yield from _differences(f"{name}.{spell(key)}", old.get(key), new.get(key))
    elif old != new:
        yield from_to(name, old, new)


def snake(name: str) -> str:
    """Pydantic's `to_snake` would write `ipv_4`."""
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()
