"""Changing a spec in its own text, so that comments, quotes and layout stay as they were."""

import codecs
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

Edit = Callable[[str, MappingNode], str]
"""From a text and the spec's mapping in it, to the new text."""

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Source:
    """A spec file or, with the `key` that holds the spec, a stack file."""

    text: str
    key: str | None
    mark: bytes = b""

    @classmethod
    def of(cls, content: bytes, key: str | None) -> "Source":
        mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
        return cls(content.removeprefix(mark).decode(_MARKS.get(mark, "utf-8")), key, mark)

    def __bytes__(self) -> bytes:
        return self.mark + self.text.encode(_MARKS.get(self.mark, "utf-8"))

    def with_value(self, path: tuple[str, ...], value: str) -> "Source":
        """A value that the file only inherits is overridden in it, since other stacks share its base."""

        def edit(text: str, node: Node) -> str:
            for depth, key in enumerate(path):
                if not isinstance(node, MappingNode):  # `true`, over the settings of a base.
                    start, end = node.start_mark.index, node.end_mark.index
                    return text[:start] + json.dumps(_nested(path[depth:], value)) + text[end:]
                if (inner := _child(node, key)) is None:
                    return _added(text, node, key, _nested(path[depth + 1 :], value))
                node = inner
            return _replaced(text, node, value)

        return self._edited(edit)

    def with_paths(self, move: Callable[[str], str]) -> "Source":
        """With other paths to its bases and its own charts."""

        def edit(text: str, spec: MappingNode) -> str:
            bases, charts = _child(spec, "extends"), _child(spec, "charts")
            nodes = list(bases.value) if isinstance(bases, SequenceNode) else [bases]
            for _, chart in charts.value if isinstance(charts, MappingNode) else ():
                named = _child(chart, "chart") if isinstance(chart, MappingNode) else None
                nodes += [named] if named and str(named.value).startswith(".") else []
            paths = {n for n in nodes if isinstance(n, ScalarNode) and str(n.tag).endswith("str")}
            for node in sorted(paths, key=lambda each: -each.start_mark.index):
                text = _replaced(text, node, move(node.value))
            return text

        return self._edited(edit)

    def _edited(self, edit: Edit) -> "Source":
        return Source(
            _in_spec(self.text, ("config", self.key) if self.key else (), edit), self.key, self.mark
        )


def _in_spec(text: str, path: tuple[str, ...], edit: Edit) -> str:
    documents = YAML(typ="safe", pure=True).compose_all(text)
    node: Node = next(each for each in documents if isinstance(each, MappingNode))
    for key in path:
        if (inner := _child(node, key)) is None:  # The project's file has the whole spec.
            return _in_spec(_added(text, node, key, {}), path, edit)
        node = inner
    if isinstance(node, MappingNode):
        return edit(text, node)
    # The spec is YAML or JSON in a string.
    start, end = node.start_mark.index, node.end_mark.index
    if not (isinstance(node, ScalarNode) and node.style == "|"):
        return text[:start] + json.dumps(_in_spec(node.value, (), edit), ensure_ascii=False) + text[end:]
    start = text.index("\n", start) + 1
    return text[:start] + _in_spec(text[start:end], (), edit) + text[end:]


def _nested(path: tuple[str, ...], value: str) -> object:
    return {path[0]: _nested(path[1:], value)} if path else value


def _child(mapping: Node, key: str) -> Node | None:
    return next((value for name, value in mapping.value if name.value == key), None)


def _replaced(text: str, node: Node, value: str) -> str:
    """An alias stands for its anchor's node, so the anchor is what changes, and all that shares it."""
    start, end = node.start_mark.index, node.end_mark.index
    written = text[start:end]
    before = re.match(r"(?:[&!]\S*\s+)*", written)[0]  # type: ignore[index]
    # Pulumi would read a bare 1.40 as 1.4.
    style = node.style if isinstance(node, ScalarNode) else '"'
    is_bare = not style and re.fullmatch(r"(?!\d+\.\d*0$)[\w./-]*\w", value)
    is_single = style == "'" and "'" not in value
    new = value if is_bare else f"'{value}'" if is_single else json.dumps(value, ensure_ascii=False)
    return text[:start] + before + new + written[len(written.rstrip()) :] + text[end:]


def _added(text: str, mapping: Node, key: str, value: object) -> str:
    """As the mapping's first entry."""
    if isinstance(mapping, MappingNode) and mapping.flow_style:
        at = text.index("{", mapping.start_mark.index) + 1
        return f"{text[:at]}{json.dumps(key)}: {json.dumps(value)}{', ' * bool(mapping.value)}{text[at:]}"
    first = mapping.value[0][0].start_mark
    line_end = "\r\n" if "\r\n" in text else "\n"
    return (
        f"{text[: first.index]}{key}: {json.dumps(value)}{line_end}{' ' * first.column}{text[first.index :]}"
    )
