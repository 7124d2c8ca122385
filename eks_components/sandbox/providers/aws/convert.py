"""Values between Pulumi's form and Terraform's."""

import json
from contextlib import suppress
from typing import Any

from eks_components.sandbox.providers.aws.schema import Field, Type
from eks_components.sandbox.providers.plugin import InvalidInputs
from eks_components.sandbox.providers.values import SIGNATURE, UNKNOWN, Path, Properties, Secret, has_unknowns

_BOOLEANS = {"true": True, "false": False}


def to_config(type_: Type, inputs: Properties) -> dict[str, Any]:
    """A program's inputs as a Terraform configuration. Whatever has no place in it is an error."""
    config: dict[str, Any] = _to_terraform(type_, inputs | {"tagsAll": None}, (), strict=True)
    return config


def to_state(type_: Type, outputs: Properties) -> dict[str, Any]:
    """The inverse of `to_pulumi`. Outputs that only Pulumi's own plugin records are passed over."""
    state: dict[str, Any] = _to_terraform(type_, outputs, (), strict=False)
    return state


def _public(properties: Properties) -> Properties:
    """Pulumi's bridge keeps its notes in objects of any depth, so a state from AWS has them there."""
    return {key: value for key, value in properties.items() if not key.startswith("__")}


def _to_terraform(type_: Type, value: Any, path: Path, strict: bool) -> Any:
    if type_.single and value is not UNKNOWN:
        return [] if value is None else [_to_terraform(type_.item, value, path, strict)]
    if value is None or value is UNKNOWN:
        return value
    if isinstance(value, dict) and SIGNATURE in value:
        reason = "the sandbox takes no assets or archives. Pass the content, or an S3 object."
        raise InvalidInputs((path, reason))
    if type_.kind == "object" and isinstance(value, dict):
        return _object_to_terraform(type_, _public(value), path, strict)
    if type_.kind == "map" and isinstance(value, dict):
        given = {key: item for key, item in value.items() if item is not None}
        return {key: _to_terraform(type_.item, item, (*path, key), strict) for key, item in given.items()}
    if type_.is_sequence and isinstance(value, list):
        return [_to_terraform(type_.item, item, (*path, i), strict) for i, item in enumerate(value)]
    if type_.kind == "string" and isinstance(value, dict):  # A policy document.
        return UNKNOWN if has_unknowns(value) else json.dumps(value, separators=(",", ":"))
    if (scalar := _coerce(value, type_.kind)) is None:
        raise InvalidInputs((path, f"expected a value of type {type_.kind}, got {value!r}."))
    return scalar


def _object_to_terraform(type_: Type, value: Properties, path: Path, strict: bool) -> dict[str, Any]:
    if strict:
        names = {field.name for field in type_.fields.values()}
        if strays := [key for key, item in value.items() if key not in names and item is not None]:
            reason = "the sandbox's terraform-provider-aws has no such argument. It may be newer than that."
            raise InvalidInputs(*(((*path, key), reason) for key in strays))
    converted = {}
    for attribute, field in type_.fields.items():
        # In state, an explicit None is an empty one-item list: see `to_pulumi`.
        is_empty_list = field.type.single and not strict and field.name in value
        if value.get(field.name) is None and not is_empty_list:
            converted[attribute] = field.absent
        else:
            converted[attribute] = _to_terraform(field.type, value[field.name], (*path, field.name), strict)
    return converted


def _coerce(value: Any, kind: str | None) -> Any:
    """A scalar as `kind`, or None if it cannot be one."""
    match kind, value:
        case ("string", str()) | ("bool", bool()):
            return value
        case "string", bool() | int() | float():
            return json.dumps(value)
        case "bool", str():
            return _BOOLEANS.get(value)
        case "number", int() | float() if not isinstance(value, bool):
            return value
        case "number", str():
            with suppress(ValueError):
                return int(value) if value.lstrip("-").isdigit() else float(value)
    return None


def to_pulumi(type_: Type, value: Any, secrets: bool = False) -> Any:
    """Null fields are left out. An explicit None is an empty one-item list, which is not null."""
    if value is None or value is UNKNOWN:
        return value
    if type_.kind == "object":
        return {
            field.name: _field_to_pulumi(field, value[attribute], secrets)
            for attribute, field in type_.fields.items()
            if value.get(attribute) is not None
            and not (field.block and field.type.single and not value[attribute])
        }
    if type_.kind == "map":
        return {key: to_pulumi(type_.item, item, secrets) for key, item in value.items()}
    if type_.is_sequence:
        items = [to_pulumi(type_.item, item, secrets) for item in value]
        return next(iter(items), None) if type_.single else items
    shown = _coerce(value, type_.shown_as)
    return value if shown is None else shown


def _field_to_pulumi(field: Field, value: Any, secrets: bool) -> Any:
    shown = to_pulumi(field.type, value, secrets)
    return Secret(shown) if secrets and field.sensitive and shown not in (None, UNKNOWN) else shown


def pulumi_path(type_: Type, path: Path) -> Path:
    """A Terraform path as a Pulumi one. It ends at a set, whose items have no address."""
    if not path:
        return ()
    step, rest = path[0], path[1:]
    if isinstance(step, str) and step in type_.fields:
        return (type_.fields[step].name, *pulumi_path(type_.fields[step].type, rest))
    if type_.single:
        return pulumi_path(type_.item, rest)
    if type_.kind in ("list", "map"):
        return (step, *pulumi_path(type_.item, rest))
    return ()
