"""Reading another tool's file so that no field is lost.

A field is carried over once it is read, or is known to have no effect. `Report.finish` refuses all the rest.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from eks_components.adopt.source import typed
from eks_components.errors import KeyPath, Problem
from eks_components.spec.messages import nearest
from eks_components.spec.scalars import as_switch


class Sourced(str):
    """Text that remembers its field, so that a mistake found in the spec is reported where it was made."""

    path: KeyPath


@dataclass
class Report:
    """What the user has to know about one file: mistakes, and the fields that have no effect."""

    source: str
    line_of: Callable[[KeyPath], int | None] = lambda path: None
    notes: list[Problem] = field(default_factory=list)
    mistakes: list[Problem] = field(default_factory=list)
    origins: dict[KeyPath, KeyPath] = field(default_factory=dict)  # A part of the spec -> its source.

    def note(self, path: KeyPath, message: str) -> None:
        self.notes.append(Problem(path, message, self.source, self.line_of(path)))

    def no_effect(self, path: KeyPath, reason: str) -> None:
        self.note(path, f"not carried over, as it has no effect: {reason}")

    def mistake(self, path: KeyPath, message: str) -> None:
        self.mistakes.append(Problem(path, message, self.source, self.line_of(path)))

    def finish(self, root: "Fields") -> None:
        for fields, key in root.unread():
            fields.refuse(key, fields.why_unread(key))
        self.notes = sorted(dict.fromkeys(self.notes), key=lambda note: note.line or 0)


class Fields:
    """A mapping of the source file. Accessors check the type; an absent field is None or empty."""

    def __init__(self, data: Any, path: KeyPath, report: Report) -> None:
        self.path = path
        self.report = report
        if data is not None and not isinstance(data, Mapping):
            report.mistake(path, f"{_shown(data)} is not a mapping. Write `key: value` lines under it.")
        self._data: Mapping[str, Any] = data if isinstance(data, Mapping) else {}
        self._read: set[str] = set()
        self._looked_for: set[str] = set()
        self._children: dict[KeyPath, Fields] = {}

    def __bool__(self) -> bool:
        return bool(self._data)

    def __contains__(self, key: str) -> bool:
        self._looked_for.add(key)
        return self._data.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def raw(self, key: str) -> Any:
        self._read.add(key)
        return self._data.get(key)

    def text(self, key: str) -> str | None:
        return self._text(self.raw(key), (*self.path, key)) or None

    def required(self, key: str) -> str:
        if self._data.get(key) in (None, ""):
            self.refuse(key, "is missing. Add it.")
        return self.text(key) or ""

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._converted(key, as_switch, "true or false")
        return default if value is None else bool(value)

    def number(self, key: str, default: int | None = None) -> int | None:
        value = self._converted(key, _whole_number, "a whole number")
        return default if value is None else int(value)

    def texts(self, key: str) -> list[str]:
        found = (self._text(item, (*self.path, key, index)) for index, item in enumerate(self._list(key)))
        return [text for text in found if text is not None]

    def labels(self, key: str) -> dict[str, str]:
        section = self.section(key)
        return {name: section.text(name) or "" for name in section}

    def document(self, key: str) -> dict[str, Any]:
        """A free-form mapping, such as a policy, carried over whole."""
        section = self.section(key)
        return {name: typed(section.raw(name)) for name in section}

    def section(self, key: str) -> "Fields":
        return self._child(self.raw(key), (*self.path, key))

    def sections(self, key: str) -> list["Fields"]:
        return [self._child(item, (*self.path, key, index)) for index, item in enumerate(self._list(key))]

    def sections_by(self, key: str, name_key: str) -> dict[str, "Fields"]:
        """The items of a list by their names. A second of one name is refused, or it would hide the first."""
        named: dict[str, Fields] = {}
        for item in self.sections(key):
            name = item.required(name_key)
            if named.setdefault(name, item) is not item and name:
                item.refuse(name_key, f"{name!r} is listed twice. Merge the two.")
                item._read.update(item)
        return named

    def is_mapping(self, key: str) -> bool:
        return isinstance(self._data.get(key), Mapping)

    def asks(self, key: str) -> bool:
        """Whether the field holds anything. eksctl's own output has many that are blank."""
        return key in self and not _is_blank(self._data[key])

    def no_effect(self, key: str, reason: str) -> None:
        """Leave out a field that changes nothing, whatever its value."""
        if self.asks(key):
            self.report.no_effect((*self.path, key), reason)
        self._set_aside(key)

    def spare(self, keys: str, reason: str) -> None:
        """Those of `keys` that nothing has read by now have no effect."""
        for key in keys.split():
            if key not in self._read:
                self.no_effect(key, reason)

    def unsupported(self, key: str, message: str, *, unless: str | None = None) -> None:
        """Refuse a field that no spec can hold, `unless` it has the value that a spec gives anyway."""
        if self.asks(key) and self._data[key] != unless:
            self.refuse(key, message)
        self._set_aside(key)

    def refuse_if_on(self, key: str, message: str) -> None:
        if self.flag(key):
            self.refuse(key, message)

    def refuse_all(self, message: str) -> None:
        self._read.update(self._data)
        self._children.clear()
        self.report.mistake(self.path, message)

    def note(self, key: str, message: str) -> None:
        self.report.note((*self.path, key), message)

    def refuse(self, key: str, message: str) -> None:
        self._read.add(key)
        self.report.mistake((*self.path, key), message)

    def unread(self) -> list[tuple["Fields", str]]:
        own = [(self, key) for key in self if key not in self._read and not _is_blank(self._data[key])]
        return own + [found for child in self._children.values() for found in child.unread()]

    def why_unread(self, key: str) -> str:
        known = {name.lower(): name for name in (self._read | self._looked_for) - self._data.keys()}
        if right := known.get(key.lower()):
            return f"is spelt `{right}`. eksctl passes over any other letter case in silence. Correct it."
        near = nearest(key.lower(), known, cutoff=0.85)
        return (
            "cannot be carried over: no setting gives it beside the file's other fields."
            + (f" Did you mean `{known[near]}`?" if near else "")
            + " Delete it to convert the rest. `overrides` in the spec can then set any provider argument."
        )

    def _set_aside(self, key: str) -> None:
        self._read.add(key)
        self._children.pop((*self.path, key), None)

    def _child(self, data: Any, path: KeyPath) -> "Fields":
        if path not in self._children:
            self._children[path] = Fields(data, path, self.report)
        return self._children[path]

    def _list(self, key: str) -> list[Any]:
        value = self.raw(key)
        if value is not None and not isinstance(value, list):
            self.refuse(key, f"{_shown(value)} is not a list. Start each item with `- `.")
        return value if isinstance(value, list) else []

    def _text(self, value: Any, path: KeyPath) -> Sourced | None:
        if isinstance(value, Mapping | list):
            self.report.mistake(path, f"{_shown(value)} is not text. Give a single value.")
        if value is None or isinstance(value, Mapping | list):
            return None
        text = Sourced(value)
        text.path = path
        return text

    def _converted(self, key: str, convert: Callable[[Any], int | None], wanted: str) -> int | None:
        value = self.raw(key)
        result = None if value is None else convert(value)
        if value is not None and result is None:
            self.refuse(key, f"{_shown(value)} is not {wanted}. Write {wanted}.")
        return result


def _is_blank(value: Any) -> bool:
    return value is None or value in ("", [], {})


def _whole_number(value: Any) -> int | None:
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value) else None


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return "A list" if isinstance(value, list) else "A mapping"
    return repr(str(value)[:80])
