"""Pulumi property values as plain Python, and paths into them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from google.protobuf import struct_pb2

from eks_components.facts import wire

Properties = dict[str, Any]
Path = tuple[str | int, ...]

SIGNATURE = "4dabf18193072939515e22adb298388d"
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_UNKNOWN_MARKERS = {
    wire.UNKNOWN,
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",  # bool
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",  # number
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",  # array
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",  # object
}
_STEP = re.compile(r'\["(?P<quoted>(?:[^"\\]|\\.)*)"\]|\[(?P<index>\d+)\]|(?P<plain>[^.\[\]]+)')


class Unknown(Enum):
    """A value that a preview cannot know yet."""

    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True)
class Secret:
    """An output that the engine must encrypt."""

    value: Any


def decode(struct: struct_pb2.Struct) -> Properties:
    """Secrets come out bare: the engine marks again every output whose input was secret."""
    return {key: _decode(value) for key, value in sorted(struct.fields.items())}


def _decode(value: struct_pb2.Value) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return UNKNOWN if value.string_value in _UNKNOWN_MARKERS else value.string_value
        case "number_value":
            return int(value.number_value) if value.number_value.is_integer() else value.number_value
        case "bool_value":
            return value.bool_value
        case "list_value":
            return [_decode(item) for item in value.list_value.values]
        case "struct_value":
            fields = decode(value.struct_value)
            return fields.get("value") if fields.get(SIGNATURE) == _SECRET else fields
    return None


def encode(properties: Mapping[str, Any]) -> struct_pb2.Struct:
    struct = struct_pb2.Struct()
    struct.update(_encode(properties))
    return struct


def _encode(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if isinstance(value, Secret):
        return {SIGNATURE: _SECRET, "value": _encode(value.value)}
    return wire.UNKNOWN if value is UNKNOWN else value


def has_unknowns(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknowns, value.values()))
    if isinstance(value, list):
        return any(map(has_unknowns, value))
    return value is UNKNOWN


def format_path(path: Path) -> str:
    """A path as the engine reads it: `vpcConfig.subnetIds[0]`, `tags["a.b"]`."""
    return "".join(map(_format_step, path)).removeprefix(".")


def _format_step(step: str | int) -> str:
    if isinstance(step, str) and step.isidentifier():
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=False)}]"


def parse_path(text: str) -> Path:
    return tuple(
        int(step["index"]) if step["index"] else step["plain"] or step["quoted"].replace('\\"', '"')
        for step in _STEP.finditer(text)
    )


def is_under(path: Path, pattern: Path) -> bool:
    """Whether `path` is `pattern` or lies inside it. A `*` matches any one step."""
    return len(path) >= len(pattern) and all(p in ("*", s) for s, p in zip(path, pattern, strict=False))


def lookup(value: Any, *path: str | int) -> Any:
    """The value at `path`: None if it is absent, and unknown if what holds it is."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        elif value is not UNKNOWN:
            return None
    return value
