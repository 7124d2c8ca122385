"""What a rule is."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from eks_components.errors import InputError
from eks_components.policy.schemas import unsupported
from eks_components.policy.stack import Node, Stack, check_tokens

Level = Literal["advisory", "mandatory", "disabled"]
Options = Mapping[str, Any]
Finding = tuple[Node, str]
"""The resource at fault, and a message that ends with the fix."""

StackJudge = Callable[[Stack, Options], Iterable[Finding]]
ResourceJudge = Callable[[Node, Options], Iterable[str]]

_RESERVED = ("enforcementLevel", "exemptions")


@dataclass(frozen=True, eq=False)
class Rule:
    """Made by `resource_rule` or `stack_rule`."""

    name: str
    description: str
    level: Level
    judge: StackJudge
    types: tuple[str, ...] = ()
    """Set where each resource is judged alone, which the engine does before it creates that resource."""
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The JSON Schema of each setting of its own."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", self.name, re.ASCII):
            raise InputError(
                f"{self.name!r} cannot name a rule. Name its function in ASCII letters and digits."
            )
        if self.level not in get_args(Level):
            raise InputError(f"{self.name}: {self.level!r} is no level. Give {', '.join(get_args(Level))}.")
        for name, schema in self.options.items():
            if problem := "is reserved." if name in _RESERVED else unsupported(schema):
                raise InputError(f"{self.name}: the setting `{name}` {problem}")


class ConfiguredRule:
    """A rule with the user's options and exemptions."""

    def __init__(self, rule: Rule, options: Options) -> None:
        defaults = {name: schema["default"] for name, schema in rule.options.items() if "default" in schema}
        self._rule, self._options = rule, {**defaults, **options}
        self._exempt = {exemption["resource"] for exemption in options.get("exemptions", ())}
        # Only these are tried one by one, so that naming each of hundreds of groups costs no scan.
        self._wildcards = [pattern for pattern in self._exempt if re.search(r"[*?\[]", pattern)]

    def findings(self, stack: Stack) -> Iterator[Finding]:
        """What the rule finds, less what is exempt."""
        __tracebackhide__ = True
        found = list(self._rule.judge(stack, self._options) or ())
        for each in found:
            if not (isinstance(each, tuple) and [type(part) for part in each] == [Node, str]):
                wanted = "a message" if self._rule.types else "a resource and a message, as `node, text`"
                raise InputError(f"{self._rule.name}: it gave something else than {wanted}. Yield that.")
        for node, message in dict.fromkeys(found):
            if not (self._is_exempt(node.name) or self._is_exempt(node.urn)):
                yield node, message

    def _is_exempt(self, name: str) -> bool:
        return name in self._exempt or any(fnmatchcase(name, pattern) for pattern in self._wildcards)


def stack_rule(level: Level = "mandatory", **options: Mapping[str, Any]) -> Callable[[StackJudge], Rule]:
    """Makes a rule of a function of the whole `Stack` and the settings, which yields `node, message`.

    The function's name and docstring become the rule's. Each keyword is a setting, with its JSON Schema.
    """
    if callable(level):
        raise InputError(f"{level.__name__}: write `@stack_rule()`, with the brackets.")
    return lambda judge: Rule(*_title(judge), level, judge, (), options)


def resource_rule(
    *types: str, level: Level = "mandatory", **options: Mapping[str, Any]
) -> Callable[[ResourceJudge], Rule]:
    """The same for a function of one `Node` of these types and the settings, which yields messages."""
    check_tokens(types)

    def build(judge_one: ResourceJudge) -> Rule:
        def judge(stack: Stack, given: Options) -> Iterator[Finding]:
            __tracebackhide__ = True
            for node in stack.of_type(*types):
                said = judge_one(node, given) or ()
                for message in [said] if isinstance(said, str) else said:
                    yield node, message

        return Rule(*_title(judge_one), level, judge, types, options)

    return build


def _title(judge: Callable[..., Any]) -> tuple[str, str]:
    name = judge.__name__.replace("_", "-")
    try:
        inspect.signature(judge).bind(None, None)
    except TypeError:
        raise InputError(f"{name}: it must take two arguments: what it judges, and its settings.") from None
    return name, inspect.getdoc(judge) or name  # Python drops docstrings under -OO.
