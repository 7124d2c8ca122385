"""The library's own components, judged by the pack."""

import pulumi
import pytest

from eks_components import Platform, parse_spec
from eks_components.testing import plan, plan_project
from tests.policy.support import TODAY, both_modes
from tests.support.repository import ROOT, STACKS


@both_modes
@pytest.mark.parametrize("stack", STACKS)
def test_a_shipped_stack_passes_the_mandatory_rules_and_prod_passes_all(stack, preview):
    plan_project(ROOT, stack=stack, preview=preview).assert_policies_pass(today=TODAY, strict=stack == "prod")


@pytest.mark.parametrize(("stack", "advice"), [("dev", []), ("apps", []), ("private", ["no-system-masters"])])
def test_only_a_relaxed_stack_gets_advice(stack, advice):
    assert [v.policy for v in plan_project(ROOT, stack=stack).check(today=TODAY)] == advice


@both_modes
@pytest.mark.parametrize("auth_mode", ["API", "CONFIG_MAP"])
def test_the_components_break_the_order_rules_once_their_explicit_edges_are_taken_out(auth_mode, preview):
    groups = {"managed": {}, "own": {"kind": "self_managed"}}
    spec = parse_spec({"name_prefix": "a", "version": "1.36", "auth_mode": auth_mode, "node_groups": groups})

    def without_edges(args):
        args.opts.depends_on = []
        return pulumi.ResourceTransformResult(args.props, args.opts)

    def broken(*transforms):
        options = pulumi.ResourceOptions(transforms=list(transforms))
        result = plan(lambda: Platform("c", spec, opts=options), preview=preview)
        return {(violation.policy, result[violation.urn].name) for violation in result.check(today=TODAY)}

    access = {("compute-waits-for-aws-auth", "c-managed"), ("compute-waits-for-aws-auth", "c-own")}
    assert broken() == set()
    assert broken(without_edges) == {
        ("cluster-waits-for-policies", "c"),
        ("log-group-before-cluster", "c"),
        ("cni-before-nodes", "c-managed"),
        ("cni-before-nodes", "c-own"),
        ("nodes-wait-for-policies", "c-managed"),
        ("nodes-wait-for-policies", "c-own"),
        ("coredns-after-compute", "c-coredns"),
        *(access if auth_mode == "CONFIG_MAP" else [("nodes-wait-for-access-entry", "c-own")]),
    }
