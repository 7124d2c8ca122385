"""Runs the rules with no engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from eks_components.policy.config import settings_of, validate
from eks_components.policy.own import OwnRules, load_rules
from eks_components.policy.rule import ConfiguredRule
from eks_components.policy.rules import RULES
from eks_components.policy.stack import Node, Stack


@dataclass(frozen=True)
class Violation:
    policy: str
    level: str
    urn: str
    message: str


def check(
    nodes: Iterable[Node],
    config: Mapping[str, Any] | None = None,
    *,
    rules: OwnRules = (),
    today: date | None = None,
) -> list[Violation]:
    """All violations of our rules and of `rules`, the mandatory ones first."""
    __tracebackhide__ = True
    config, own = {} if config is None else config, load_rules(rules)
    validate(config, own)
    stack, violations = Stack(nodes), []
    for rule in (*RULES, *own):
        level, options = settings_of(rule, config)
        if level != "disabled":
            dated = {"asOf": today.isoformat(), **options} if today else options
            for node, message in ConfiguredRule(rule, dated).findings(stack):
                violations.append(Violation(rule.name, level, node.urn, message))
    return sorted(violations, key=lambda violation: violation.level != "mandatory")
