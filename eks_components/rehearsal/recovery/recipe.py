"""The form of the commands that find one half-made resource and delete it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from eks_components.rehearsal.exported import is_secret

ID = "$id"
"""The word that stands for what a search finds."""

_GENERATED = 26  # The characters that the provider adds to a prefix.


class Unreadable(Exception):
    """The state does not tell what the commands need."""


@dataclass(frozen=True)
class Command:
    """The words after `aws`."""

    words: tuple[str, ...]
    query: str = ""
    may_fail: bool = False

    def arguments(self, id_: str = ID) -> list[str]:
        words = [id_ if word == ID else word for word in self.words]
        return [*words, "--query", self.query] if self.query else words


def aws(action: str, query: str = "", may_fail: bool = False, **options: str | bool) -> Command:
    """An option that is empty is left out, and one that is True is a flag."""

    def words() -> Iterator[str]:
        yield from action.split()
        for name, value in options.items():
            if value:
                yield f"--{name.replace('_', '-')}"
                yield from () if value is True else (value,)

    return Command(tuple(words()), query, may_fail)


@dataclass(frozen=True)
class Recipe:
    look: Command
    """Prints a row for each match: its id and, where AWS keeps that, when it was made."""
    delete: list[Command]
    among: Command | None = None
    """Prints the ids for which `look` is run."""
    exact: str = ""
    """Its id, where the inputs give that."""
    output: str = "id"
    """Where a resource in the state has the id that the search prints."""
    caution: str = ""


class Given:
    """A resource's inputs or outputs, as text."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def get(self, *path: str) -> str:
        value: Any = self._values
        for key in path:
            if isinstance(value, list):  # The tags of an Auto Scaling group.
                value = {tag.get("key"): tag.get("value") for tag in value if isinstance(tag, dict)}
            value = value.get(key) if isinstance(value, dict) else None
            if is_secret(value):
                raise Unreadable(f"`{key}` is encrypted. Export the stack with `--show-secrets`")
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    def __call__(self, *path: str) -> str:
        if not (value := self.get(*path)):
            raise Unreadable(f"it has no `{'.'.join(path)}`")
        return value

    def names(self, field: str, key: str = "name") -> str:
        """A query's condition: `field` is its exact name, or one generated from its prefix."""
        if exact := self.get(key):
            return equal(field, exact)
        prefix = self(f"{key}Prefix")
        return f"starts_with({field}, {literal(prefix)}) && length({field}) == `{len(prefix) + _GENERATED}`"


def literal(value: Any) -> str:
    """As JMESPath writes one."""
    return "`" + json.dumps(value).replace("`", "\\`") + "`"


def equal(field: str, value: Any) -> str:
    return f"{field} == {literal(value)}"


def filters(values: dict[str, str]) -> str:
    return json.dumps([{"Name": name, "Values": [value]} for name, value in values.items()])
