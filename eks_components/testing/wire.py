"""Pulumi's wire values to plain Python and back."""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf.struct_pb2 import Struct

from eks_components.facts.wire import UNKNOWN

_SIGNATURE = "4dabf18193072939515e22adb298388d"
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_RESOURCE = "5cf8f73096256a8f31e491e813e4eb8e"
_OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4"


def decode(struct: Struct) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The properties as plain values, and the keys of those that hold a secret. Null means absent."""
    values, secret_keys = {}, []
    for key in sorted(struct.fields):
        secrets: list[Any] = []
        if (value := _plain(struct.fields[key], secrets)) is not None:
            values[key] = value
        if secrets:
            secret_keys.append(key)
    return values, tuple(secret_keys)


def encode(values: Mapping[str, Any], secret_keys: Collection[str] = ()) -> Struct:
    struct = Struct()
    struct.update(
        {k: {_SIGNATURE: _SECRET, "value": v} if k in secret_keys else v for k, v in values.items()}
    )
    return struct


def _plain(value: Any, secrets: list[Any]) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
        case "number_value":
            return int(number) if (number := value.number_value).is_integer() else number
        case "list_value":
            return [_plain(item, secrets) for item in value.list_value.values]
        case "struct_value":
            fields = value.struct_value.fields
            entries = ((key, _plain(fields[key], secrets)) for key in sorted(fields))
            return _unwrap({key: item for key, item in entries if item is not None}, secrets)
    return None


def _unwrap(mapping: dict[str, Any], secrets: list[Any]) -> Any:
    signature = mapping.get(_SIGNATURE)
    if signature == _SECRET or (signature == _OUTPUT and mapping.get("secret")):
        secrets.append(mapping)
    if signature == _SECRET:
        return mapping.get("value")
    if signature == _OUTPUT:
        return mapping.get("value", UNKNOWN)
    if signature == _RESOURCE:
        return mapping.get("id") or mapping["urn"]
    return mapping
