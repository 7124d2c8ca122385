"""Pydantic's findings in users' words: the value, what is wrong with it, and the way out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sized
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eks_components.errors import KeyPath, Problem
from eks_components.spec.outputs import is_output
from eks_components.spec.scalars import Unquoted

_LONGEST_SHOWN = 120

# What other tools call our keys, where the spelling is too far off to guess from.
_OTHER_NAMES = {
    "ami": "ami_id",
    "amitype": "os",
    "amifamily": "os",
    "authenticationmode": "auth_mode",
    "capacitytype": "capacity",
    "clustername": "name",
    "clusterversion": "version",
    "desired": "desired_size",
    "desiredcapacity": "desired_size",
    "disksize": "disk_gb",
    "eksmanagednodegroups": "node_groups",
    "imageid": "ami_id",
    "keyname": "ssh_key",
    "kubernetesversion": "version",
    "logging": "logs",
    "managednodegroups": "node_groups",
    "mapaccounts": "accounts",
    "maproles": "roles",
    "mapusers": "users",
    "max": "max_size",
    "min": "min_size",
    "volumesize": "disk_gb",
}

NOT_A_NUMBER = "is not a whole number. Write digits only, with no unit."
_BY_TYPE = {
    "bool_parsing": "is neither true nor false. Write one of them.",
    "bool_type": "is neither true nor false. Write one of them.",
    "dict_type": "is not a mapping. Write `key: value` pairs.",
    "finite_number": NOT_A_NUMBER,
    "greater_than_equal": "is too low. Use {ge} or more.",
    "int_from_float": NOT_A_NUMBER,
    "int_parsing": NOT_A_NUMBER,
    "int_type": NOT_A_NUMBER,
    "less_than_equal": "is too high. Use {le} or less.",
    "list_type": "is not a list. Write the items in brackets: [a, b].",
    "string_unicode": "holds half of a surrogate pair. Write the character itself.",
    "too_short": "has too few entries. Give at least {min_length}.",
}


def show(value: Any) -> str:
    """A value on one line, as it would be written in a spec."""
    if is_output(value):
        return "an Output"
    if isinstance(value, Unquoted) and not isinstance(value.typed(), str):
        text = str(value)
    else:
        text = json.dumps(value, ensure_ascii=False, skipkeys=True, default=_show_object)
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[: _LONGEST_SHOWN + 1])
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _show_object(value: object) -> str:
    return f"<{type(value).__name__}>"


def listed(names: Iterable[object], most: int = 20) -> str:
    words = [str(name) for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def nearest(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    folded = {_squash(candidate): candidate for candidate in candidates}
    close = get_close_matches(_squash(word[:_LONGEST_SHOWN]), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def nearest_key(key: str, keys: list[str]) -> str | None:
    other = _OTHER_NAMES.get(_squash(key))
    return other if other in keys else nearest(key, keys)


def _squash(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def unknown_key(meant: str | None, keys: list[str]) -> str:
    if meant:
        return f"is not a setting. Did you mean `{meant}`?"
    return f"is not a setting. Remove it, or use one of: {listed(keys, most=60)}."


def choose(value: object, choices: Iterable[str]) -> str:
    """The way out for a value that is not among the choices."""
    choices = list(choices)
    meant = nearest(value, choices) if isinstance(value, str) else None
    return f"{f'Did you mean `{meant}`? ' if meant else ''}Use one of: {listed(choices)}."


def not_a_section(value: Any, keys: list[str], has_switch: bool) -> str:
    also = ", or true or false" if has_switch else ""
    return f"{show(value)} is not a mapping. Write `key: value` pairs{also}. Keys: {listed(keys, most=8)}."


def explain(error: ValidationError, value: Any, leaves: tuple[Any, ...]) -> Iterator[Problem]:
    """The problems of one field's value, with paths relative to the field."""
    for detail in error.errors(include_url=False):
        path = _path(detail["loc"], value)
        if inner := detail.get("ctx", {}).get("problems"):
            yield from (Problem((*path, *problem.path), problem.message) for problem in inner)
        else:
            subject = "the key " if "[key]" in detail["loc"] else ""
            yield Problem(path, f"{subject}{show(detail['input'])} {_complaint(detail, leaves)}")


def _complaint(detail: ErrorDetails, leaves: tuple[Any, ...]) -> str:
    kind, value, context = detail["type"], detail["input"], detail.get("ctx", {})
    if is_output(value):
        return "cannot be used here, as the value decides what is built. Pass a plain value."
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        return f"is not a choice. {choose(value, (leaf for leaf in leaves if isinstance(leaf, str)))}"
    if kind == "string_type":
        return _not_text(value)
    if kind == "dict_type" and isinstance(value, list):
        return "is a list, but entries are keyed by name here. Write `name: ...` for each."
    if kind == "too_long":  # Pydantic stops counting at the limit.
        count = len(value) if isinstance(value, Sized) else "too many"
        return f"has {count} entries. Keep at most {context['max_length']}."
    if kind in _BY_TYPE:
        return _BY_TYPE[kind].format(**context)
    return f"is not valid. {detail['msg']}."


def _not_text(value: Any) -> str:
    if isinstance(value, bool):
        return "was read as true or false, but text is needed. Quote it."
    if isinstance(value, int | float):
        return "was read as a number, which can lose zeros or change digits. Quote it, as you first wrote it."
    return 'is no value. Give one; "" is empty text.' if value is None else "is not text. Give one string."


def _path(location: KeyPath, value: Any) -> KeyPath:
    """The parts of pydantic's location that are keys of the input, and not names of types."""
    path: list[str | int] = []
    for part in location:
        if isinstance(value, Mapping) and part in value:
            path.append(str(part))
            value = value[part]
        elif isinstance(value, list | tuple) and isinstance(part, int):
            path.append(part)
            value = value[part]
    return tuple(path)
