"""Mapping and planning, on a small schema that has one field of each awkward kind."""

import pytest

from eks_components.sandbox.providers.aws import importing, naming, planning, sdk, settings
from eks_components.sandbox.providers.aws.catalog import Shape, bind
from eks_components.sandbox.providers.aws.convert import to_config, to_pulumi, to_state
from eks_components.sandbox.providers.aws.schema import Field, Type, parse_type
from eks_components.sandbox.providers.drift import refreshed
from eks_components.sandbox.providers.plugin import Change, InvalidInputs
from eks_components.sandbox.providers.values import UNKNOWN, Secret


def attribute(description="string", **flags):
    return Field(parse_type(description), **flags)


def block(kind, **fields):
    return Field(Type(kind, Type("object", fields=fields)), block=True)


def shape(token, terraform_name, **fields):
    type_, member = Type("object", fields=fields), sdk.member(token)
    bind(type_, member.properties)
    return Shape(terraform_name, type_, member.optional_inputs)


SHAPE = shape(
    "aws:eks/nodeGroup:NodeGroup",
    "aws_eks_node_group",
    id=attribute(computed=True),
    arn=attribute(computed=True, optional=False),
    node_group_name=attribute(computed=True),
    node_group_name_prefix=attribute(computed=True),
    subnet_ids=attribute(["set", "string"]),
    labels=attribute(["map", "string"]),
    version=attribute(computed=True, sensitive=True),
    scaling_config=block("list", desired_size=attribute("number"), max_size=attribute("number")),
    launch_template=block("list", id=attribute(computed=True), name=attribute(computed=True)),
    taint=block("set", key=attribute(), effect=attribute(computed=True)),
)
TYPE = SHAPE.type
INPUTS = {
    "subnetIds": ["a", "b"],
    "scalingConfig": {"desiredSize": 2, "maxSize": 5},
    "launchTemplate": {"id": "lt-1"},
    "taints": [{"key": "x"}, {"key": "y"}],
}
OUTPUTS = INPUTS | {
    "id": "c:g",
    "arn": "arn",
    "subnetIds": ["b", "a"],
    "launchTemplate": {"id": "lt-1", "name": "generated"},
    "taints": [{"key": "y", "effect": "NO_EXECUTE"}, {"key": "x", "effect": "NO_SCHEDULE"}],
}
PRIOR = to_state(TYPE, OUTPUTS)


def changes(edit, requires_replace=(), planned=None):
    config = to_config(TYPE, INPUTS | edit)
    proposed = planning.propose(TYPE, PRIOR, config) | (planned or {})
    return planning.changes(TYPE, PRIOR, proposed, config, requires_replace)


def test_plurals_and_one_item_blocks_come_from_the_sdk():
    config = to_config(TYPE, INPUTS)
    assert config["scaling_config"] == [{"desired_size": 2, "max_size": 5}]
    assert config["taint"] == [{"key": "x", "effect": None}, {"key": "y", "effect": None}]


def test_a_block_that_is_left_out_is_empty_and_an_attribute_is_null():
    config = to_config(TYPE, {})
    assert (config["scaling_config"], config["taint"], config["subnet_ids"]) == ([], [], None)


def test_state_survives_the_round_trip():
    assert to_pulumi(TYPE, PRIOR) == OUTPUTS


def test_a_sensitive_attribute_becomes_a_secret():
    assert to_pulumi(TYPE, PRIOR | {"version": "1"}, secrets=True)["version"] == Secret("1")


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ({"newSetting": 1}, ("newSetting",)),
        ({"scalingConfig": {"minimum": 1}}, ("scalingConfig", "minimum")),
        ({"scalingConfig": {"maxSize": "many"}}, ("scalingConfig", "maxSize")),
        ({"subnetIds": "a"}, ("subnetIds",)),
        ({"taints": [{"key": ["x"]}]}, ("taints", 0, "key")),
    ],
)
def test_an_input_that_cannot_be_mapped_is_refused_by_its_path(given, path):
    with pytest.raises(InvalidInputs) as refusal:
        to_config(TYPE, given)
    assert refusal.value.failures[0][0] == path


def test_order_in_sets_and_computed_values_at_any_depth_are_no_change():
    assert changes({}) == []


def test_a_nested_change_has_its_pulumi_path():
    assert changes({"scalingConfig": {"desiredSize": 2, "maxSize": 6}, "labels": {"a": "b"}}) == [
        Change(("labels",), "ADD"),
        Change(("scalingConfig", "maxSize"), "UPDATE"),
    ]


def test_only_a_forcing_path_whose_value_changed_replaces():
    forcing = [("subnet_ids",), ("launch_template", 0, "id"), ("id",)]
    assert changes({"labels": {"a": "b"}}, forcing) == [Change(("labels",), "ADD")]
    assert changes({"subnetIds": ["a"]}, forcing) == [Change(("subnetIds",), "UPDATE", replaces=True)]


def test_an_unknown_input_may_differ_and_outputs_that_become_unknown_are_not_listed():
    found = changes({"launchTemplate": {"id": UNKNOWN}}, [("launch_template", 0, "id")], {"arn": UNKNOWN})
    assert found == [Change(("launchTemplate", "id"), "UPDATE", replaces=True)]


def test_an_ignored_path_takes_its_value_from_state_and_its_neighbours_do_not():
    config = to_config(TYPE, INPUTS | {"scalingConfig": {"desiredSize": 9, "maxSize": 9}})
    kept = planning.keep_ignored(TYPE, PRIOR, config, ("scalingConfig", "desiredSize"))
    assert kept["scaling_config"] == [{"desired_size": 2, "max_size": 9}]


def test_an_ignored_map_key_is_kept_even_if_the_program_has_no_map():
    prior = PRIOR | {"labels": {"theirs": "1", "ours": "2"}}
    kept = planning.keep_ignored(TYPE, prior, to_config(TYPE, INPUTS), ("labels", "theirs"))
    assert kept["labels"] == {"theirs": "1"}


def test_a_generated_name_is_stable_and_a_replacement_gets_a_new_one():
    first = naming.with_name(SHAPE, "web", {}, {}, b"1")
    assert len(first["nodeGroupName"].removeprefix("web-")) == 7
    assert naming.with_name(SHAPE, "web", first, {}, b"2") == first
    assert naming.with_name(SHAPE, "web", {}, {}, b"2") != first


@pytest.mark.parametrize("prefix", ["web-", UNKNOWN])
def test_a_prefix_turns_auto_naming_off(prefix):
    assert "nodeGroupName" not in naming.with_name(SHAPE, "web", {}, {"nodeGroupNamePrefix": prefix}, b"1")


def test_a_generated_name_that_is_too_long_is_refused_and_never_cut():
    role = shape("aws:iam/role:Role", "aws_iam_role", name=attribute())
    assert len(naming.with_name(role, "r" * 56, {}, {}, b"1")["name"]) == 64
    with pytest.raises(InvalidInputs, match="maximum length 64"):
        naming.with_name(role, "r" * 57, {}, {}, b"1")


@pytest.mark.parametrize(
    ("given", "first"), [({}, False), ({"nodeGroupNamePrefix": "a"}, False), ({"nodeGroupName": "a"}, True)]
)
def test_only_an_explicit_name_is_deleted_before_its_replacement(given, first):
    assert naming.deletes_first(SHAPE, naming.with_name(SHAPE, "web", {}, given, b"1")) is first


def test_attachments_are_always_deleted_first_and_add_ons_never():
    attachment = shape("aws:iam/rolePolicyAttachment:RolePolicyAttachment", "aws_iam_role_policy_attachment")
    addon = shape("aws:eks/addon:Addon", "aws_eks_addon", addon_name=attribute())
    assert naming.deletes_first(attachment, {})
    assert not naming.deletes_first(addon, {"addonName": "coredns"})


def test_imported_inputs_hold_no_output_and_not_both_a_name_and_its_prefix():
    def refused(given):
        rivals = ["nodeGroupName", "nodeGroupNamePrefix"]
        return [(key,) for key in rivals] if given.keys() >= set(rivals) else []

    state = PRIOR | {"node_group_name": "web-1", "node_group_name_prefix": "web-"}
    found = importing.imported(TYPE, state, refused)
    assert found.keys() == INPUTS.keys() | {"nodeGroupName", "__defaults"}


def test_a_refresh_changes_only_the_inputs_that_drifted():
    after = OUTPUTS | {"scalingConfig": {"desiredSize": 7, "maxSize": 5}, "arn": "other"}
    assert refreshed(INPUTS, OUTPUTS, after, ordered=False) == INPUTS | {
        "scalingConfig": after["scalingConfig"]
    }


def test_the_provider_gets_the_engines_identity_but_no_other_endpoint_and_nothing_that_varies_by_run():
    env = {"AWS_PROFILE": "ops", "AWS_ENDPOINT_URL_EKS": "http://127.0.0.1:2", "TMPDIR": "run-1"}
    assert settings.provider_env(env, "http://127.0.0.1:1") == {
        "AWS_PROFILE": "ops",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def test_the_bridges_notes_are_passed_over_at_any_depth():
    noted = {"__defaults": [], "scalingConfig": INPUTS["scalingConfig"] | {"__defaults": []}}
    assert to_config(TYPE, INPUTS | noted) == to_config(TYPE, INPUTS)
