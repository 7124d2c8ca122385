"""YAML or JSON text as plain data that keeps its source text and its line numbers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from eks_components.errors import KeyPath, Problem
from eks_components.spec.limits import Size
from eks_components.spec.outputs import spec_error
from eks_components.spec.scalars import Unquoted
from eks_components.spec.values import MAX_DEPTH

MAX_BYTES = 1024 * 1024

_NULLS = ("", "~", "null", "Null", "NULL")
_STANDARD_TAG = "tag:yaml.org,2002:"
_TAGS = {_STANDARD_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_CAUSES = {
    "\t": "Use spaces, not tabs.",
    "\xa0": "Replace the non-breaking space with a plain one.",
    "[\u201c\u201d]": "Use straight quotes.",
    "^```": "Remove the Markdown fence.",
    r"^\s*(//|/\*)": "Start a comment with #.",
}
_ANY_CAUSE = "Check the indentation, quotes and brackets."


@dataclass
class Node:
    """A value, its line, and the same for each of its entries."""

    value: Any
    line: int
    children: dict[str | int, "Node"] = field(default_factory=dict)
    size: Size = field(default_factory=Size)  # With aliases expanded.
    height: int = 0
    source: str | None = None
    is_blank: bool = False  # A null that is written as nothing.

    def nearest(self, path: KeyPath) -> "Node":
        """What is at `path` or, if that is not written, the nearest section that is."""
        child = self.children.get(path[0]) if path else None
        return child.nearest(path[1:]) if child else self

    def line_of(self, path: KeyPath) -> int:
        return self.nearest(path).line

    def place_of(self, path: KeyPath) -> tuple[str | None, int | None]:
        """The file and the line. Data that was never text has no line."""
        node = self.nearest(path)
        return node.source, node.line or None

    def with_entries(self, entries: dict[str | int, "Node"]) -> "Node":
        return replace(self, value={key: entry.value for key, entry in entries.items()}, children=entries)

    def holding(self, data: Any, depth: int = 0) -> "Node":
        """`data`, each part of it in the place where this node has that part."""
        items: Any = ()
        if depth <= MAX_DEPTH and isinstance(data, Mapping | list):
            items = data.items() if isinstance(data, Mapping) else enumerate(data)
        here = Node(None, self.line, source=self.source)
        children = {key: self.children.get(key, here).holding(item, depth + 1) for key, item in items}
        return Node(data, self.line, children, source=self.source, is_blank=self.is_blank and data is None)


def read_document(
    text: str | bytes, source: str | None, may_be_empty: bool = False
) -> tuple[Node, list[Problem]]:
    """The one document in `text`, and its repeated keys. Raises `SpecError` if it cannot be read."""
    if len(text) > MAX_BYTES:
        raise spec_error(
            [Problem((), f"is larger than {MAX_BYTES // 1024} KiB. Is it the right file?", source)]
        )
    try:
        builder = _Builder(YAML(typ="safe", pure=True).parse(text), source)
        return builder.document(may_be_empty), builder.problems
    except ReaderError as error:
        message = f"is not text in UTF-8 ({error.reason}, at position {error.position}). Save it as UTF-8."
        raise spec_error([Problem((), message, source)]) from None
    except MarkedYAMLError as error:
        raise spec_error([_syntax_problem(error, source)]) from None
    # A `%YAML` of the future fails an assertion.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise spec_error([Problem((), f"is not valid YAML or JSON: {error}. Correct it.", source)]) from None


def _syntax_problem(error: MarkedYAMLError, source: str | None) -> Problem:
    what = str(error.problem)
    if error.context and error.context_mark:
        what += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    near = "".join(_lines_before(error.problem_mark))
    fix = next((fix for sign, fix in _CAUSES.items() if re.search(sign, near, re.MULTILINE)), _ANY_CAUSE)
    line = error.problem_mark.line + 1 if error.problem_mark else None
    return Problem((), f"is not valid YAML or JSON: {what}. {fix}", source, line)


def _lines_before(mark: Any) -> list[str]:
    """The line of a syntax error and the one above it, where the cause often is."""
    text = getattr(mark, "buffer", None) or ""
    return text.splitlines(keepends=True)[max(mark.line - 1, 0) : mark.line + 1] if text else []


class _Builder:
    """Builds from the parser's events, so that a limit stops the reading and not only its result."""

    def __init__(self, stream: Iterator[Any], source: str | None) -> None:
        self.stream = stream
        self.source = source
        self.anchors: dict[str, Node] = {}
        self.problems: list[Problem] = []
        self.size = Size()

    def document(self, may_be_empty: bool) -> Node:
        found = None
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self.stream), ())
                if node.value is None:
                    continue
                if found:
                    self._refuse((), node.line, "a second document starts here. Keep one cluster in a file.")
                found = node
        if may_be_empty and not found:
            return Node({}, 1, source=self.source)
        return found or self._refuse((), None, "is empty. A spec needs at least `name_prefix` and `version`.")

    def _refuse(self, path: KeyPath, line: int | None, message: str) -> NoReturn:
        raise spec_error([*self.problems, Problem(path, message, self.source, line)])

    def _node(self, event: Any, path: KeyPath) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(str(event.anchor), path, line)
        before = self.size
        self._grow(Size(1, len(getattr(event, "value", ""))), len(path), path, line)
        if event.tag and str(event.tag) not in _TAGS:
            self._refuse(path, line, f"the YAML tag {event.tag} is not supported. Write the value itself.")
        if isinstance(event, events.ScalarEvent):
            node = Node(self._scalar(event, path, line), line)
            node.is_blank = node.value is None and not event.value
        elif isinstance(event, events.SequenceStartEvent):
            items = [self._node(item, (*path, index)) for index, item in enumerate(self._until_end())]
            node = Node([item.value for item in items], line, dict(enumerate(items)))
        else:
            entries = self._entries(path)
            node = Node({key: entry.value for key, entry in entries.items()}, line, entries)
        node.size, node.source = self.size - before, self.source
        node.height = max((child.height + 1 for child in node.children.values()), default=0)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, path: KeyPath, line: int) -> Node:
        if anchor not in self.anchors:
            self._refuse(
                path,
                line,
                f"*{anchor} has no finished anchor before it. Define &{anchor}, or quote the text.",
            )
        node = self.anchors[anchor]
        self._grow(node.size, len(path) + node.height, path, line)
        return node

    def _grow(self, size: Size, depth: int, path: KeyPath, line: int) -> None:
        self.size += size
        if depth > MAX_DEPTH:
            self._refuse(path[:3], line, f"is nested over {MAX_DEPTH} levels deep. Flatten it.")
        if excess := self.size.excess:
            self._refuse(path, line, f"the spec has {excess}, with aliases expanded. Use fewer.")

    def _scalar(self, event: Any, path: KeyPath, line: int) -> str | None:
        try:  # JSON writes a character such as an emoji as two escapes, which the parser leaves apart.
            text: str = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            self._refuse(path, line, "an escape is half of a surrogate pair. Write the character itself.")
        if event.style or str(event.tag) == _STANDARD_TAG + "str":
            return text
        return None if text in _NULLS else Unquoted(text)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _entries(self, path: KeyPath) -> dict[str | int, Node]:
        own: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        for event in self._until_end():
            line = event.start_mark.line + 1
            key = self._node(event, (*path, "?")).value
            if isinstance(key, dict | list):
                self._refuse(path, line, "a key is not plain text. Quote text that starts with { or [.")
            name = str(event.value if key is None and isinstance(event, events.ScalarEvent) else key)
            node = self._node(next(self.stream), (*path, name))
            if isinstance(key, Unquoted) and key == "<<":
                for inherited, entry in self._merge(node, path, line):
                    merged.setdefault(inherited, entry)
            elif name in own:
                message = f"is given twice, first on line {own[name].line}. Keep one."
                self.problems.append(Problem((*path, name), message, self.source, line))
            else:
                own[name] = replace(node, line=line)
        return merged | own

    def _merge(self, node: Node, path: KeyPath, line: int) -> Iterator[tuple[str | int, Node]]:
        for part in node.children.values() if isinstance(node.value, list) else [node]:
            if not isinstance(part.value, dict):
                self._refuse(path, line, "`<<` merges only mappings. Give it an alias of one.")
            yield from part.children.items()
