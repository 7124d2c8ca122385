"""Single values as people write them: unquoted in a file, or a choice in another letter case."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+][0-9]+)")


class Unquoted(str):
    """The source text of a scalar with no quotes. The field decides its type, so `1.30` keeps its zero."""

    def typed(self) -> str | int | float | bool:
        """Its value where no field gives it a type."""
        if self.lower() in ("true", "false"):
            return self.lower() == "true"
        if _INTEGER.fullmatch(self):
            return int(self)
        return float(self) if _DECIMAL.fullmatch(self) else str(self)

    def other_reading(self) -> str | None:
        """How to write the value that is not text, if this could as well be either."""
        value = self.typed()
        if isinstance(value, str) and (on := as_switch(value)) is not None:
            return str(on).lower()
        return repr(value) if isinstance(value, float) and repr(value) != self else None


def as_switch(value: object) -> bool | None:
    if isinstance(value, str):
        return _SWITCHES.get(value.lower())
    return value if isinstance(value, bool) else None


def leaf_types(annotation: Any, deep: bool = True) -> Iterator[Any]:
    """The alternatives of a type; with `deep`, those of its items too. Each choice is yielded as its text."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from arguments
    elif origin is None or (origin in (list, dict) and not deep):
        yield annotation
    else:
        for argument in arguments[:1] if origin is Annotated else arguments:
            yield from leaf_types(argument, deep)


def spell_choices(value: Any, leaves: tuple[Any, ...]) -> Any:
    """`ON-DEMAND` as `on_demand`, where that is one of the choices."""
    choices = {_fold(leaf): leaf for leaf in leaves if isinstance(leaf, str)}
    if choices and isinstance(value, list | tuple):
        return [spell_choices(item, leaves) if isinstance(item, str) else item for item in value]
    return choices.get(_fold(value), value) if choices and isinstance(value, str) else value


def _fold(text: str) -> str:
    return text.lower().replace("-", "_")
