"""Edit YAML as a tree of nodes, in which every scalar keeps its source text and its quotes."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def compose(text: bytes) -> MappingNode | None:
    """None if the text is not a YAML mapping."""
    with suppress(YAMLError, RecursionError):
        if isinstance(root := _yaml().compose(text), MappingNode):
            return root
    return None


def read_mapping(text: bytes) -> dict[str, Any]:
    """Plain data; empty if the text is not a YAML mapping."""
    with suppress(YAMLError, RecursionError, ValueError):
        if isinstance(loaded := _yaml().load(text), dict):
            return loaded
    return {}


def serialize(root: Node) -> bytes:
    # Between braces a key with no value would be written as `null`, which over a base means something else.
    values = (value for mapping in mappings(root) for _, value in mapping.value)
    if any(value.value == "" and str(value.tag).endswith(":null") for value in values):
        for mapping in mappings(root):
            mapping.flow_style = False
    stream = io.BytesIO()
    _yaml().serialize(root, stream)
    return stream.getvalue()


def child(mapping: MappingNode, key: str) -> Node | None:
    return next((value for name, value in mapping.value if name.value == key), None)


def edit(mapping: MappingNode, values: dict[str, Any], drop: tuple[str, ...] = ()) -> None:
    """Set keys to nodes or to plain data, and drop others."""
    kept = [pair for pair in mapping.value if pair[0].value not in (*drop, *values)]
    mapping.value = kept + [(node_of(key), node_of(value)) for key, value in values.items()]


def node_of(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    # By way of JSON, in which all text is quoted: Pulumi reads a bare `yes` or `1.30` as something else.
    node: Node = _yaml().compose(json.dumps(value, ensure_ascii=False))
    return node


def mappings(root: Node) -> Iterator[MappingNode]:
    """Every mapping in a tree, once, however many aliases it has."""
    seen, waiting = set(), [root]
    while waiting:
        node = waiting.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, MappingNode):
            yield node
            waiting += (value for _, value in node.value)
        elif isinstance(node, SequenceNode):
            waiting += node.value
