"""The part of JSON Schema in which a rule describes its settings. The engine checks it too."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from eks_components.errors import KeyPath

Schema = Mapping[str, Any]

_TYPES: dict[str, Any] = {
    "string": str,
    "array": list,
    "object": Mapping,
    "boolean": bool,
    "integer": int,
    "number": int | float,
}
_KEYWORDS = ("type", "description", "default", "enum", "minimum", "maximum", "pattern", "items")


def unsupported(schema: object) -> str | None:
    """What is wrong with the schema of a setting. Any other keyword would be checked only by the engine."""
    if not isinstance(schema, Mapping) or str(schema.get("type")) not in _TYPES:
        return f'needs a schema such as {{"type": "string"}}. The types are {", ".join(_TYPES)}.'
    if others := [key for key in schema if key not in _KEYWORDS]:
        return f"has `{others[0]}` in its schema. Use only {', '.join(_KEYWORDS)}."
    return unsupported(schema["items"]) if "items" in schema else None


def mistakes(value: Any, schema: Schema, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if not _suits(value, schema):
        yield path, f"{json.dumps(value, default=str)} is not valid. Give {_wanted(schema)}."
    elif "items" in schema:
        for index, item in enumerate(value):
            yield from mistakes(item, schema["items"], (*path, index))
    elif known := schema.get("properties"):
        for key in schema.get("required", ()):
            if key not in value:
                yield (*path, key), f"is missing. Give {_wanted(known[key])}."
        for key, item in value.items():
            if key in known:
                yield from mistakes(item, known[key], (*path, key))
            else:
                yield (*path, key), f"is not known. {_suggestion(key, known)}"


def _suits(value: Any, schema: Schema) -> bool:
    kind = schema["type"]
    if not isinstance(value, _TYPES[kind]) or isinstance(value, bool) != (kind == "boolean"):
        return False
    if kind == "string" and not re.search(schema.get("pattern", ""), value):
        return False
    is_number = kind in ("integer", "number")
    in_range = not is_number or schema.get("minimum", value) <= value <= schema.get("maximum", value)
    return in_range and value in schema.get("enum", [value])


def _wanted(schema: Schema) -> str:
    return str(schema.get("description") or f"what suits {json.dumps(schema)}")


def _suggestion(key: str, known: Collection[str]) -> str:
    near = get_close_matches(key, known, n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Choose from: {', '.join(known)}."
