"""Plan a Pulumi program offline and assert on what it would build.

result = plan(my_program)
result.assert_before(result.one("eks.Addon", addonName="vpc-cni"), result.select("eks.NodeGroup"))
result.assert_policies_pass()
"""

from eks_components.facts.wire import UNKNOWN
from eks_components.testing.duration import Estimate, estimate
from eks_components.testing.entry import plan, plan_project, plan_spec
from eks_components.testing.graph import mermaid
from eks_components.testing.outline import tree
from eks_components.testing.records import Lookup, Resource
from eks_components.testing.result import Plan

__all__ = [
    "UNKNOWN",
    "Estimate",
    "Lookup",
    "Plan",
    "Resource",
    "estimate",
    "mermaid",
    "plan",
    "plan_project",
    "plan_spec",
    "tree",
]
