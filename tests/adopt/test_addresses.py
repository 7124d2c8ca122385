"""`overrides`, `keep` and `imports`, offline."""

import pytest

from eks_components.errors import InputError
from eks_components.testing import plan_spec

TEMPLATE = "ec2.LaunchTemplate/a"


def planned(group=None, previous=None, **sections):
    spec = {"name": "shop", "version": "1.34", "node_groups": {"a": group or {}}, **sections}
    return plan_spec(spec, previous=previous)


def test_an_override_merges_into_an_argument_and_null_unsets_one():
    overrides = {
        "ec2.LaunchTemplate/*": {"metadata_options": {"http_tokens": "optional"}, "tag_specifications": None}
    }
    inputs = planned(overrides=overrides).one("ec2.LaunchTemplate").inputs
    assert inputs["metadataOptions"]["httpTokens"] == "optional"
    assert inputs["metadataOptions"]["httpEndpoint"] == "enabled"
    assert "tagSpecifications" not in inputs


def test_an_import_ignores_what_it_is_told_to_and_what_aws_does_not_report():
    imports = {"eks.NodeGroup/a": {"id": "shop:a", "ignore": ["update_config.max_unavailable"]}}
    group = planned(imports=imports).one("eks.NodeGroup")
    assert group.import_id == "shop:a"
    assert {"scalingConfig.desiredSize", "updateConfig.maxUnavailable"} <= set(group.ignore_changes)


def test_an_edit_that_a_kept_argument_would_swallow_is_refused():
    keep = {TEMPLATE: ["block_device_mappings"]}
    before = planned(keep=keep)
    assert "blockDeviceMappings" in before.one("ec2.LaunchTemplate").ignore_changes
    with pytest.raises(InputError, match=f"keep.{TEMPLATE}.block_device_mappings"):
        planned({"disk_gb": 100}, before, keep=keep)
    assert planned({"max_pods": 20}, before, keep=keep).one("ec2.LaunchTemplate").inputs["userData"]
    assert not planned({"disk_gb": 100}, before).one("ec2.LaunchTemplate").ignore_changes


@pytest.mark.parametrize(
    ("kind", "group"), [("eks.NodeGroup", {}), ("autoscaling.Group", {"kind": "self_managed"})]
)
def test_an_edit_of_a_template_that_its_group_would_not_take_is_refused(kind, group):
    keep = {f"{kind}/a": ["launch_template"]}
    before = planned(group, keep=keep)
    with pytest.raises(InputError, match=f"keep.{kind}/a.launch_template"):
        planned(group | {"disk_gb": 100}, before, keep=keep)
    assert planned(group | {"max_size": 9, "resource_tags": {"a": "b"}}, before, keep=keep).one(kind)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"keep": {"ec2.LaunchTemplate/b": ["user_data"]}}, f"Did you mean {TEMPLATE}"),
        ({"keep": {TEMPLATE: ["userdata"]}}, "Did you mean user_data"),
        ({"imports": {"eks.cluster": "shop"}}, "Did you mean eks.Cluster"),
        ({"imports": {TEMPLATE: {"id": "lt-1", "ignore": ["tag"]}}}, "Did you mean tags"),
        ({"overrides": {TEMPLATE: {"descripton": "x"}}}, "Did you mean description"),
    ],
)
def test_an_address_or_argument_that_does_not_exist_is_refused(sections, message):
    with pytest.raises(InputError, match=message):
        planned(**sections)
