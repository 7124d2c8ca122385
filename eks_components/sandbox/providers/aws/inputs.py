"""The inputs that a read reports, which the engine records as if a program had given them."""

from typing import Any

from ..values import Properties
from .convert import to_pulumi
from .naming import DEFAULTS
from .schema import Type

_NEVER_INPUTS = ("id", "tags_all", "timeouts")


def imported(type_: Type, state: dict[str, Any]) -> Properties:
    """What a program would say to get this state."""
    value = _settable(type_, {name: item for name, item in state.items() if name not in _NEVER_INPUTS})
    # State holds both a generated name and its prefix, and a configuration may hold only one.
    value = {
        name: item
        for name, item in value.items()
        if not value.get(name.removesuffix("_prefix")) or not name.endswith("_prefix")
    }
    return {**to_pulumi(type_, value, secrets=True), DEFAULTS: []}


def _settable(type_: Type, state: Any) -> Any:
    if state is not None and type_.kind == "object":
        return {
            name: _settable(field.type, state[name])
            for name, field in type_.fields.items()
            if field.required or (field.optional and state.get(name) not in (None, "", [], {}))
        }
    if state is not None and type_.is_sequence:
        return [_settable(type_.item, item) for item in state]
    return state


def refreshed(inputs: Any, before: Any, after: Any) -> Any:
    """The old inputs, with the live value wherever that has drifted. All three are in Pulumi's form."""
    if before == after:
        return inputs
    if all(isinstance(value, dict) for value in (inputs, before, after)):
        drifted = {key: refreshed(item, before.get(key), after.get(key)) for key, item in inputs.items()}
        return {key: item for key, item in drifted.items() if item is not None}
    return after
