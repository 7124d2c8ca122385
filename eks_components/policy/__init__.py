"""The policy pack, and all that a rule of your own is made from. See docs/own-rules.md.

The same rules run under the Pulumi engine (`engine`) and offline (`check`).
"""

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy.config import load_config
from eks_components.policy.offline import Violation, check
from eks_components.policy.own import load_rules
from eks_components.policy.rule import Finding, Options, Rule, resource_rule, stack_rule
from eks_components.policy.rules import RULES
from eks_components.policy.security_groups import security_groups
from eks_components.policy.stack import Node, Stack
from eks_components.policy.topology import Cluster, Compute, clusters, policies_by_role
from eks_components.policy.values import blocks, covers_everyone, from_json, listed

__all__ = [
    "RULES",
    "UNKNOWN",
    "Cluster",
    "Compute",
    "Finding",
    "Node",
    "Options",
    "Rule",
    "Stack",
    "Violation",
    "blocks",
    "check",
    "clusters",
    "covers_everyone",
    "from_json",
    "listed",
    "load_config",
    "load_rules",
    "policies_by_role",
    "resource_rule",
    "security_groups",
    "stack_rule",
    "tokens",
]
