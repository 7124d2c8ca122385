"""Every rule, in the order in which findings are reported."""

from eks_components.policy.rule import Rule
from eks_components.policy.rules import access, cluster, nodes, order

RULES: tuple[Rule, ...] = tuple(
    value
    for module in (order, access, nodes, cluster)
    for value in vars(module).values()
    if isinstance(value, Rule)
)
