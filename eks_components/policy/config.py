"""Levels, exemptions and options, in the form of the engine's `--policy-pack-config` file."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from eks_components.errors import InputError, KeyPath, Problem
from eks_components.policy.rule import Options, Rule
from eks_components.policy.rules import RULES
from eks_components.spec.error import SpecError

_LEVEL_KEY = "enforcementLevel"
_LEVEL = {
    "type": "string",
    "pattern": "^(advisory|mandatory|disabled)$",
    "description": "`advisory`, `mandatory` or `disabled`",
}
_EXEMPTIONS = {
    "type": "array",
    "description": 'a list of {"resource": ..., "reason": ...}',
    "items": {
        "type": "object",
        "description": '{"resource": ..., "reason": ...}',
        "properties": {
            "resource": {
                "type": "string",
                "pattern": r"\S",
                "description": "a logical name or URN; `*` is a wildcard",
            },
            "reason": {"type": "string", "pattern": r"\S", "description": "text that says why it is exempt"},
        },
        "required": ["resource", "reason"],
        "additionalProperties": False,
    },
}
_TYPES = {"string": str, "array": list, "object": Mapping}


def schema_of(rule: Rule) -> dict[str, Any]:
    """The JSON Schema of each of a rule's settings. The engine and `validate` both check against it."""
    return {"exemptions": _EXEMPTIONS, **rule.options}


def settings_of(rule: Rule, config: Mapping[str, Any]) -> tuple[str, Options]:
    """A rule's level and options. Its own entry wins over `all`."""
    settings = (
        {_LEVEL_KEY: rule.level} | _expanded(config.get("all", {})) | _expanded(config.get(rule.name, {}))
    )
    return settings.pop(_LEVEL_KEY), settings


def load_config(path: Path) -> dict[str, Any]:
    try:
        config: dict[str, Any] = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}.") from None
    validate(config, str(path))
    return config


def validate(config: Any, source: str = "policy config") -> None:
    """Raises all of a config's mistakes at once."""
    entries: dict[str, dict[str, Any]] = {"all": {}} | {rule.name: schema_of(rule) for rule in RULES}
    properties = {
        name: {
            "type": "object",
            "description": "a level, or a mapping of settings",
            "properties": {_LEVEL_KEY: _LEVEL} | own,
        }
        for name, own in entries.items()
    }
    if isinstance(config, Mapping):
        config = {name: _expanded(entry) for name, entry in config.items()}
    schema = {
        "type": "object",
        "description": "a mapping from rule names to settings",
        "properties": properties,
    }
    if problems := [Problem(path, message, source) for path, message in _mistakes(config, schema, ())]:
        raise SpecError(problems)


def _expanded(entry: Any) -> Any:
    return {_LEVEL_KEY: entry} if isinstance(entry, str) else entry


def _mistakes(value: Any, schema: Mapping[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    is_right_type = isinstance(value, _TYPES[schema["type"]])
    if not is_right_type or ("pattern" in schema and not re.search(schema["pattern"], value)):
        yield path, f"{json.dumps(value, default=str)} is not valid. Give {schema['description']}."
    elif "items" in schema:
        for index, item in enumerate(value):
            yield from _mistakes(item, schema["items"], (*path, index))
    elif known := schema.get("properties"):
        for key in schema.get("required", ()):
            if key not in value:
                yield (*path, key), f"is missing. Give {known[key]['description']}."
        for key, item in value.items():
            if key in known:
                yield from _mistakes(item, known[key], (*path, key))
            else:
                yield (*path, key), f"is not known. {_suggestion(key, known)}"


def _suggestion(key: str, known: Collection[str]) -> str:
    near = get_close_matches(key, known, n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Choose from: {', '.join(known)}."
