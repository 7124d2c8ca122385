"""Settings that narrow access, for which being left out and being empty are not the same."""

from collections.abc import Callable
from typing import Any, ClassVar

from eks_components.spec.base import Change, Settings, setting


def narrowing(empty: Callable[[], Any], doc: str, change: Change = "update") -> Any:
    """A dump leaves it out while it is empty, as reading that dump would be refused."""
    return setting(empty, f"{doc} Refused if written but empty.", change, exclude_if=lambda value: not value)


class Narrowed(Settings):
    """Has a `narrowing` field. Deleting its last line in YAML leaves a key with no value, which is empty."""

    narrowed_by: ClassVar[str]

    @classmethod
    def _prepare(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        name = cls.narrowed_by
        if name in data and data[name] is None:
            return {**data, name: cls.model_fields[name].get_default(call_default_factory=True)}
        return data
