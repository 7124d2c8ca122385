"""Runs the rules with no engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from eks_components.policy.config import settings_of, validate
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
    nodes: Iterable[Node], config: Mapping[str, Any] | None = None, *, today: date | None = None
) -> list[Violation]:
    """All violations, the mandatory ones first."""
    config = {} if config is None else config
    validate(config)
    stack, violations = Stack(nodes), []
    for rule in RULES:
        level, options = settings_of(rule, config)
        if level != "disabled":
            dated = {"asOf": today.isoformat(), **options} if today else options
            findings = ConfiguredRule(rule, dated).findings(stack)
            violations += [Violation(rule.name, level, node.urn, message) for node, message in findings]
    return sorted(violations, key=lambda violation: violation.level != "mandatory")
