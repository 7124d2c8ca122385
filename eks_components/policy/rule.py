"""What a rule is."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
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


class ConfiguredRule:
    """A rule with the user's options and exemptions."""

    def __init__(self, rule: Rule, options: Options) -> None:
        self._rule, self._options = rule, options
        self._exempt = {exemption["resource"] for exemption in options.get("exemptions", ())}
        # Only these are tried one by one, so that naming each of hundreds of groups costs no scan.
        self._wildcards = [pattern for pattern in self._exempt if re.search(r"[*?\[]", pattern)]

    def findings(self, stack: Stack) -> Iterator[Finding]:
        """What the rule finds, less what is exempt."""
        for node, message in dict.fromkeys(self._rule.judge(stack, self._options)):
            if not (self._is_exempt(node.name) or self._is_exempt(node.urn)):
                yield node, message

    def _is_exempt(self, name: str) -> bool:
        return name in self._exempt or any(fnmatchcase(name, pattern) for pattern in self._wildcards)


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
