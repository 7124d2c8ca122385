"""A stack as the rules see it: resources, their order, and what refers to what."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, TypeVar

from eks_components.errors import InputError
from eks_components.policy.values import dig, listed, text

T = TypeVar("T")


@dataclass(eq=False, frozen=True)
class Node:
    """One resource. Other resources are named by URN."""

    urn: str
    type: str
    name: str
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any] = field(default_factory=dict)
    depends_on: Sequence[str] = ()
    property_dependencies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    provider: str | None = None
    delete_before_replace: bool | None = None
    parent: str | None = None
    is_component: bool = False

    def get(self, key: str, *keys: str) -> Any:
        """The input at a path."""
        return dig(self.inputs.get(key), *keys)

    def has_fixed(self, key: str) -> bool:
        """Whether the program set this name. The engine shows a policy the auto-name as an input too."""
        value = self.get(key)
        if not value or key in listed(self.get("__defaults")) or self.get(f"{key}Prefix"):
            return False
        return not re.fullmatch(rf"{re.escape(self.name)}-[0-9a-f]{{7,8}}", value)

    def __str__(self) -> str:
        return f"{self.type.rpartition(':')[2]} `{self.name}`"


Target = Node | str
"""What a property refers to: a resource of this stack, or the name of something outside it."""


class Stack:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = {node.urn: node for node in sorted(nodes, key=lambda node: node.urn)}
        self._by_type: dict[str, list[Node]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], list[Node]] = defaultdict(list)
        self._derived: dict[Callable[[Stack], Any], Any] = {}
        for node in self._nodes.values():
            self._by_type[node.type].append(node)
            names = (node.inputs.get("name"), *map(node.outputs.get, ("id", "arn", "name")))
            for name in set(map(text, names)) - {""}:
                self._by_name[node.type, name].append(node)
        # One bit for each resource keeps `waits_for` quick when hundreds of groups share their upstream.
        self._bit = {urn: index for index, urn in enumerate(self._nodes)}
        self._upstream: dict[str, int] = {}
        edges, order = _graph(self._nodes)
        for urn in order:
            bits = 0
            for dependency in edges[urn]:
                bits |= self._upstream[dependency] | 1 << self._bit[dependency]
            self._upstream[urn] = bits

    def of_type(self, *types: str) -> list[Node]:
        """The resources with any of these type tokens."""
        check_tokens(types)
        return [node for type_ in types for node in self._by_type.get(type_, ())]

    def waits_for(self, later: Node, earlier: Node) -> bool:
        """Whether a path of dependencies leads from one to the other."""
        return bool(self._upstream[later.urn] >> self._bit[earlier.urn] & 1)

    def provider(self, node: Node) -> Node | None:
        return self._nodes.get(node.provider or "")

    def sources(self, node: Node, key: str, *types: str) -> list[Node]:
        """The resources (of these types, if any are given) whose outputs went into a top-level input."""
        found = (self._nodes.get(urn) for urn in sorted(node.property_dependencies.get(key, ())))
        return [source for source in found if source and (not types or source.type in types)]

    def named(self, type_: str, name: Any) -> list[Node]:
        """The resources with this id, ARN or physical name."""
        return self._by_name.get((type_, text(name)), [])

    def target(self, node: Node, key: str, type_: str, value: Any = None) -> Target | None:
        """What the input `key` (or `value`, a part of it) refers to. None where that cannot be told.

        A first preview knows few values, but it does know where each one comes from.
        """
        value = text(node.get(key) if value is None else value)
        named, sources = self.named(type_, value), self.sources(node, key, type_)
        # Clusters in two regions may have one name.
        for candidates in ([n for n in named if n in sources], named, sources):
            if len(candidates) == 1:
                return candidates[0]
        return value or None

    def derive(self, build: Callable[["Stack"], T]) -> T:
        """`build(self)`, worked out once for all the rules that need it."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result


def check_tokens(types: Sequence[object]) -> None:
    """Anything else would match no resource, and its rule would always pass."""
    for each in types or [None]:
        if not isinstance(each, str) or each.count(":") != 2:
            example = "`tokens.NODE_GROUP` or 'aws:eks/nodeGroup:NodeGroup'"
            raise InputError(f"{each!r} is not a type token. Give at least one, such as {example}.")


def _graph(nodes: Mapping[str, Node]) -> tuple[dict[str, set[str]], list[str]]:
    """What each resource directly waits for, and an order in which that comes first.

    An SDK cannot see into a plugin's component, so a dependency names only the component. It stands for
    all that the component holds, and those in turn wait for what the component does.
    """
    stated = {urn: {*node.depends_on, node.parent or ""} & nodes.keys() for urn, node in nodes.items()}
    held: dict[str, set[str]] = defaultdict(set)
    for urn, node in nodes.items():
        while node.parent and node.parent in nodes:
            node = nodes[node.parent]
            if node.is_component:
                held[node.urn].add(urn)
    edges = {
        urn: stated[urn].union(*(held[other] for other in node.depends_on if urn not in held[other]))
        for urn, node in nodes.items()
    }
    while True:
        try:
            return edges, list(TopologicalSorter(edges).static_order())
        except CycleError as error:  # A child that the program added later may wait for the dependent.
            implied = [(first, then) for first, then in pairwise(error.args[1]) if first not in stated[then]]
            if not implied:
                raise
            for first, then in implied:
                edges[then].discard(first)
