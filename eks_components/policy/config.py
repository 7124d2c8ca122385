"""Levels, exemptions and options, in the form of the engine's `--policy-pack-config` file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eks_components.errors import InputError, Problem
from eks_components.policy.rule import Options, Rule
from eks_components.policy.rules import RULES
from eks_components.policy.schemas import mistakes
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


def schema_of(rule: Rule) -> dict[str, Any]:
    """The JSON Schema of each of a rule's settings. The engine and `validate` both check against it."""
    return {"exemptions": _EXEMPTIONS, **rule.options}


def settings_of(rule: Rule, config: Mapping[str, Any]) -> tuple[str, Options]:
    """A rule's level and options. Its own entry wins over `all`."""
    settings = (
        {_LEVEL_KEY: rule.level} | _expanded(config.get("all", {})) | _expanded(config.get(rule.name, {}))
    )
    return settings.pop(_LEVEL_KEY), settings


def load_config(path: Path, own: Sequence[Rule] = ()) -> dict[str, Any]:
    try:
        config: dict[str, Any] = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}.") from None
    validate(config, own, str(path))
    return config


def validate(config: Any, own: Sequence[Rule] = (), source: str = "policy config") -> None:
    """Raises all of a config's mistakes at once."""
    entries: dict[str, dict[str, Any]] = {"all": {}} | {rule.name: schema_of(rule) for rule in (*RULES, *own)}
    properties = {
        name: {
            "type": "object",
            "description": "a level, or a mapping of settings",
            "properties": {_LEVEL_KEY: _LEVEL} | settings,
        }
        for name, settings in entries.items()
    }
    if isinstance(config, Mapping):
        config = {name: _expanded(entry) for name, entry in config.items()}
    schema = {
        "type": "object",
        "description": "a mapping from rule names to settings",
        "properties": properties,
    }
    if problems := [Problem(path, message, source) for path, message in mistakes(config, schema)]:
        raise SpecError(problems)


def _expanded(entry: Any) -> Any:
    return {_LEVEL_KEY: entry} if isinstance(entry, str) else entry
