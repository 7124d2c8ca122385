"""A setting takes effect or is refused: in each context that accepts a change to it, the plan changes."""

import ast
import json
from dataclasses import asdict
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice

import pulumi
import pytest

from eks_components import ClusterSpec, Platform, SpecError
from eks_components.errors import InputError
from eks_components.testing import plan
from tests.effects.contexts import CLUSTERS, CONTEXTS, GROUPS
from tests.effects.fields import put, walk
from tests.support.repository import ROOT

FIELDS = list(walk())

# Settings that can act only on a later change, each with the test that shows its effect.
# The first part is a glob for the contexts in which that is so.
HERE = "tests/effects/test_later_changes.py::"
GUARDS = "tests/components/test_guards.py::"
DRAIN = "tests/day_two/test_drain.py::"
LATER = {
    "allow_rollback": ("*", f"{GUARDS}test_a_rollback_is_allowed_on_request_once_the_nodes_have_gone_back"),
    "node_groups.release_version": (
        "self?managed*",
        f"{GUARDS}test_a_new_release_is_taken_on_request_or_with_a_new_version",
    ),
    "node_groups.version": (
        "* own *",
        f"{HERE}test_the_version_of_an_own_image_holds_the_control_plane_back",
    ),
    "node_groups.launch_template.has_image": (
        "self?managed*",
        f"{HERE}test_a_template_with_an_image_is_not_taken_to_follow_the_control_plane",
    ),
    "node_pools.drain_timeout": (
        "*",
        "tests/controllers/test_pools.py::test_the_clean_up_of_a_pool_waits_as_long_as_it_says",
    ),
    "hand_over": (
        "*",
        "tests/components/test_lockouts.py::test_the_deployer_is_not_locked_out_unless_they_hand_over",
    ),
    "node_groups.drain": ("*", f"{DRAIN}test_an_unreachable_cluster_stops_what_would_drain_and_nothing_else"),
    "node_groups.drain_timeout": ("*", f"{DRAIN}test_a_budget_that_allows_nothing_keeps_every_old_group"),
    "other_nodes": ("*", f"{HERE}test_other_nodes_lets_in_what_the_spec_has_no_place_for"),
    "protect": ("protected", f"{HERE}test_protect_holds_when_deletion_protection_is_lifted"),
}


def key_of(settings):
    return json.dumps(settings, sort_keys=True)


@cache
def loaded(key):
    try:
        return ClusterSpec(**json.loads(key))
    except SpecError:
        return None


@cache
def outcome(key):
    """All that the plan asks for, or None if the spec is refused. What a guard only records is no effect."""

    def program():
        platform = Platform("cluster", spec)
        pulumi.export("kubeconfig", platform.kubeconfig)
        pulumi.export("ref", platform.ref.export())
        pulumi.export("karpenter", platform.karpenter and platform.karpenter.values)

    if (spec := loaded(key)) is None:
        return None
    try:
        result = plan(program, lookups={"ec2.getSubnet": {"vpcId": spec.network.vpc_id}})
    except InputError:
        return None
    ours = [each for each in result.resources if not each.type.startswith("pulumi-python:dynamic")]
    asked = {
        each.urn: asdict(each)
        | {"outputs": None, "depends_on": sorted(each.depends_on), "property_dependencies": None}
        for each in ours
    }
    return hash(key_of([asked, result.outputs]))


def value_in(spec, path):
    for part in path:
        spec = spec[part] if isinstance(spec, dict | list) else getattr(spec, part)
    return spec


def changes(field, context):
    """The first form of `context` that accepts a change to `field`, and each such change."""
    for before in field.settings(context.spec):
        if (old := loaded(key_of(before))) is None:
            continue
        edits = {key_of(value): key_of(put(before, field.path, value)) for value in field.values}
        accepted = {
            value: after
            for value, after in edits.items()
            if (new := loaded(after)) and new.model_dump() != old.model_dump()
        }
        if accepted:
            return key_of(before), value_in(old, field.path), accepted
    return None, None, {}


def ignored(field, context, most):
    """The values of `field` that are accepted and change nothing."""
    before, old, accepted = changes(field, context)
    if not accepted or outcome(before) is None:
        return []
    same = [value for value, after in islice(accepted.items(), most) if outcome(after) == outcome(before)]
    # Where the default is worked out, one of the choices only spells it out.
    return [] if field.is_a_choice and old is None and len(same) == 1 else same


def is_about(context, field):
    def matches(globs):
        return any(fnmatchcase(str(field), glob) for glob in globs.split())

    return matches(context.about) and not matches(context.but)


def faults(name, fields, most=None):
    """`most` limits how many values of one field are tried."""
    context = CONTEXTS[name]
    assert outcome(key_of(context.spec)), "The context itself is refused."
    now = [field for field in fields if not fnmatchcase(name, LATER.get(str(field), [""])[0])]
    return {str(field): values for field in now if (values := ignored(field, context, most))}


@pytest.mark.long
@pytest.mark.parametrize("name", CONTEXTS)
def test_each_setting_that_a_context_bears_on_takes_effect_or_is_refused(name):
    found = faults(name, [field for field in FIELDS if is_about(CONTEXTS[name], field)], most=2)
    assert not found, f"In {name}, these change nothing: {found}"


@pytest.mark.soak
@pytest.mark.parametrize("name", [*CLUSTERS, *GROUPS])
def test_so_do_the_other_settings_of_a_cluster_or_a_group_and_every_value(name):
    """Down to the fields of their sections. What lies deeper, such as a rule's port, is tried above."""
    in_a_group = name in GROUPS
    fields = [
        f
        for f in FIELDS
        if in_a_group == str(f).startswith("node_groups.") and len(f.above) <= 1 + in_a_group
    ]
    found = faults(name, fields)
    assert not found, f"In {name}, these change nothing: {found}"


@pytest.mark.long
def test_each_setting_is_changed_in_some_context():
    def is_tried(field):
        found = (changes(field, context) for context in CONTEXTS.values() if is_about(context, field))
        return any(
            outcome(after) and outcome(before) for before, _, edits in found for after in edits.values()
        )

    def kind(field):
        return next(
            m for m in reversed(field.model.__mro__) if field.name in getattr(m, "model_fields", ())
        ), field.name

    settings = [field for field in FIELDS if field.values]
    left_out = [str(f) for f in settings if not any(is_about(context, f) for context in CONTEXTS.values())]
    assert not left_out, f"Name these in a context: {' '.join(left_out)}"
    # One model can be at several places, and a setting of it may be always refused at some.
    tried = set()
    for field in settings:
        if kind(field) not in tried and is_tried(field):
            tried.add(kind(field))
    untried = [str(field) for field in settings if kind(field) not in tried]
    assert not untried, f"Give these a value or a context that accepts it: {' '.join(untried)}"


def test_a_setting_that_acts_later_names_a_test_that_uses_it():
    for name, (_, place) in LATER.items():
        assert name in map(str, FIELDS)
        file, _, test = place.partition("::")
        tests = {getattr(node, "name", None): node for node in ast.parse((ROOT / file).read_text()).body}
        assert name.rpartition(".")[2] in ast.unparse(tests[test]), place
