"""What the guards store: the records of other releases and generations, and names."""

import json

import pytest

from eks_components import InputError
from tests.components.support import planned
from tests.support.specs import SELF_MANAGED, role

PREFIX = {"name_prefix": "shop"}


def record(plan):
    return json.loads(plan.one("Identity").inputs["record"])


def with_record(plan, **fields):
    plan.one("Identity").inputs["record"] = json.dumps(record(plan) | fields)
    return plan


def test_a_setting_that_an_older_release_did_not_record_is_protected_from_the_next_update_on():
    old = planned()
    with_record(old, fixed={k: v for k, v in record(old)["fixed"].items() if k != "aws:region"})
    upgraded = planned({"previous": old})
    with pytest.raises(InputError, match=r"aws:region: changing it from eu-west-1 to us-east-1"):
        planned({"previous": upgraded, "region": "us-east-1"})


def test_what_a_later_release_added_to_a_record_is_carried_along():
    old = planned()
    with_record(old, colour="blue", fixed=record(old)["fixed"] | {"shape": "round"})
    kept = record(planned({"previous": old}))
    assert (kept["colour"], kept["fixed"]["shape"]) == ("blue", "round")


def test_a_record_has_only_the_fields_that_the_first_release_reads():
    first = "name stem generation seed deployer creator adopted fixed features steps previous"
    assert set(record(planned())) == set(first.split())


@pytest.mark.parametrize("guard", ["Identity", "Applied", "Pin", "Lock"])
def test_a_record_in_a_later_format_asks_for_an_upgrade(guard):
    old = planned(node_groups={"a": {}})
    old.select(guard)[0].inputs["format"] = 2
    with pytest.raises(InputError, match=r"format 2.*Upgrade eks-components"):
        planned({"previous": old}, node_groups={"a": {}})


@pytest.mark.parametrize(("option", "value"), [("region", "us-east-1"), ("account", "444455556666")])
def test_another_region_or_account_needs_a_new_generation(option, value):
    options = {"previous": planned(**PREFIX), option: value}
    with pytest.raises(InputError, match=rf"{option}: changing it from \S+ to {value}.*`generation`"):
        planned(options, **PREFIX)
    assert record(planned(options, **PREFIX, generation=2))["generation"] == 2


def test_an_override_that_replaces_the_key_needs_a_new_generation():
    options, edit = {"previous": planned(**PREFIX)}, {"overrides": {"kms.*": {"multi_region": True}}}
    with pytest.raises(InputError, match=r"overrides.kms.Key.multi_region: .*`generation`"):
        planned(options, **PREFIX, **edit)
    assert planned(options, **PREFIX, **edit, generation=2).one("kms.Key", multiRegion=True)


@pytest.mark.parametrize("back_to", [0, 1, 2])
def test_no_lower_generation_replaces_a_cluster_that_came_up(back_to):
    plan = planned(**PREFIX)
    for generation in (2, 3):
        plan = planned({"previous": plan}, **PREFIX, generation=generation)
    with pytest.raises(InputError, match="generation: lowering it would replace"):
        planned({"previous": plan}, **PREFIX, generation=back_to)


def test_a_generation_that_never_came_up_is_taken_back_but_not_with_new_settings():
    first = planned(**PREFIX)
    second = planned({"previous": first}, **PREFIX, generation=2, ip_family="ipv6")
    second.one("Applied").inputs = first.one("Applied").inputs
    assert record(planned({"previous": second}, **PREFIX))["name"] == record(first)["name"]
    with pytest.raises(InputError, match="ip_family"):
        planned({"previous": second}, **PREFIX, ip_family="ipv6")


GROUP = "aws:eks/nodeGroup:NodeGroup"
VERBATIM = {"mode": "verbatim"}


def named(autonaming):
    return planned({"config": {"pulumi:autonaming": autonaming}}, node_groups={"a": {}})


@pytest.mark.parametrize(
    "autonaming",
    [
        VERBATIM,
        {"mode": "disabled"},
        {"pattern": "${project}-${name}"},
        {"providers": {"aws": VERBATIM}},
        {"providers": {"aws": {"resources": {GROUP: {"pattern": "${name}"}}}}},
        {**VERBATIM, "providers": {"aws": {"resources": {GROUP: {"mode": "default"}}}}},
    ],
)
def test_naming_that_makes_the_engine_delete_first_is_refused(autonaming):
    with pytest.raises(InputError, match=r"pulumi:autonaming: .* has no random part"):
        named(autonaming)


@pytest.mark.parametrize(
    "autonaming",
    [
        {"pattern": "${name}-${hex(7)}"},
        {"providers": {"gcp": VERBATIM}},
        {
            **VERBATIM,
            "providers": {"aws": {"mode": "default", "resources": {"aws:s3/bucket:Bucket": VERBATIM}}},
        },
    ],
)
def test_naming_with_a_random_part_or_for_other_types_is_accepted(autonaming):
    assert named(autonaming).one("eks.NodeGroup")


@pytest.mark.parametrize(
    ("groups", "more"),
    [
        ({"web": SELF_MANAGED, "web-self": {}}, {}),
        ({"a": {"role": {"name": "b-node"}}, "role-b": {}}, {}),
        (
            {"a": {"role": {"name": "b-fargate"}}},
            {"fargate_profiles": {"role-b": {"selectors": [{"namespace": "jobs"}]}}},
        ),
    ],
)
def test_two_keys_that_would_share_a_role_by_accident_are_refused(groups, more):
    with pytest.raises(InputError, match="would both get the role"):
        planned(node_groups=groups, **more)


def test_one_of_two_such_keys_can_name_the_role():
    plan = planned(node_groups={"web": SELF_MANAGED, "web-self": {"role_arn": role("shared")}})
    assert plan.one("eks.NodeGroup", nodeRoleArn=role("shared"))
