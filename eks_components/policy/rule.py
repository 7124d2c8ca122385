"""What a rule is."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from eks_components.policy.stack import Node, Stack

Level = Literal["advisory", "mandatory", "disabled"]
Options = Mapping[str, Any]
Finding = tuple[Node, str]
"""The resource at fault, and a message that ends with the fix."""

StackJudge = Callable[[Stack, Options], Iterable[Finding]]
ResourceJudge = Callable[[Node, Options], Iterable[str]]


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    level: Level
    judge: StackJudge
    types: tuple[str, ...] = ()
    """Set where each resource is judged alone, which the engine does before it creates that resource."""
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The JSON Schema of each setting of its own."""


def stack_rule(level: Level = "mandatory", **options: Mapping[str, Any]) -> Callable[[StackJudge], Rule]:
    """The function's name and docstring become the rule's name and description."""
    return lambda judge: Rule(*_title(judge), level, judge, (), options)


def resource_rule(
    *types: str, level: Level = "mandatory", **options: Mapping[str, Any]
) -> Callable[[ResourceJudge], Rule]:
    def build(judge_one: ResourceJudge) -> Rule:
        def judge(stack: Stack, given: Options) -> Iterator[Finding]:
            return ((node, message) for node in stack.of_type(*types) for message in judge_one(node, given))

        return Rule(*_title(judge_one), level, judge, types, options)

    return build


def _title(judge: Callable[..., Any]) -> tuple[str, str]:
    name = judge.__name__.replace("_", "-")
    return name, judge.__doc__ or name  # Python drops docstrings under -OO.
