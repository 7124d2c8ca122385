"""The library's own components, judged by the pack."""

from datetime import date
from pathlib import Path

import pytest

from eks_components.testing import plan_project

ROOT = Path(__file__).parents[2]
STACKS = sorted(file.name.split(".")[1] for file in ROOT.glob("stacks/Pulumi.*.yaml"))
TODAY = date(2026, 12, 25)


@pytest.mark.parametrize("preview", [False, True], ids=["deployed", "first-preview"])
@pytest.mark.parametrize("stack", STACKS)
def test_a_shipped_stack_passes_the_mandatory_rules_and_prod_passes_all(stack, preview):
    plan_project(ROOT, stack=stack, preview=preview).assert_policies_pass(today=TODAY, strict=stack == "prod")


@pytest.mark.parametrize(
    ("stack", "advice"), [("dev", "public-endpoint-restricted"), ("private", "no-system-masters")]
)
def test_the_relaxed_stacks_get_advice(stack, advice):
    assert [v.policy for v in plan_project(ROOT, stack=stack).check(today=TODAY)] == [advice]
