"""The inputs that an import reports, which the engine records as if a program had given them."""

from collections.abc import Callable
from typing import Any

from eks_components.sandbox.providers.aws.convert import to_config, to_pulumi
from eks_components.sandbox.providers.aws.naming import DEFAULTS
from eks_components.sandbox.providers.aws.schema import Type
from eks_components.sandbox.providers.values import Path, Properties

_NEVER_INPUTS = ("id", "tags_all", "timeouts")


def imported(type_: Type, state: dict[str, Any], refused: Callable[[Properties], list[Path]]) -> Properties:
    """What a program would say to get this state. `refused` validates inputs.

    State holds what no configuration may: a name beside its prefix, or a zero that stands for "not set".
    So each refused input is left out if that leaves fewer refusals.
    """
    value = _settable(type_, {name: item for name, item in state.items() if name not in _NEVER_INPUTS})
    inputs: Properties = to_pulumi(type_, value)
    paths = refused(inputs)
    for path in sorted(paths, key=str, reverse=True):  # Reversed, so that `name` outlasts `namePrefix`.
        if path in paths and len(fewer := refused(shorter := _without(inputs, path))) < len(paths):
            inputs, paths = shorter, fewer
    return {**to_pulumi(type_, _settable(type_, to_config(type_, inputs)), secrets=True), DEFAULTS: []}


def _without(value: Any, path: Path) -> Any:
    if isinstance(value, dict) and len(path) == 1:
        return {key: item for key, item in value.items() if key != path[0]}
    if isinstance(value, dict) and path:
        return {key: _without(item, path[1:]) if key == path[0] else item for key, item in value.items()}
    if isinstance(value, list) and path:
        return [_without(item, path[1:]) if i == path[0] else item for i, item in enumerate(value)]
    return value


def _settable(type_: Type, state: Any) -> Any:
    if state is not None and type_.kind == "object":
        return {
            name: _settable(field.type, state.get(name))
            for name, field in type_.fields.items()
            if field.required or (field.optional and state.get(name) not in (None, "", [], {}))
        }
    if state is not None and type_.is_sequence:
        return [_settable(type_.item, item) for item in state]
    return state
