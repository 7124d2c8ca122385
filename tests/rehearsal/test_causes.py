"""Which edited setting a roll or a replacement is put down to, and where a spec is rehearsed."""

import pytest

from eks_components import parse_spec
from eks_components.rehearsal.causes import Causes
from eks_components.rehearsal.specs import Home, home_of
from eks_components.sandbox import Operation
from eks_components.testing import plan_spec
from tests.support.specs import SMALL, edited, loadable

OLD = edited(
    SMALL,
    {
        "tags": {"team": "a"},
        "node_groups": {
            "managed": {},
            "own": {"kind": "self_managed"},
            "apart": {"version": "1.33", "tags": {"team": "x"}},
        },
    },
)


def causes(**edits):
    return Causes(parse_spec(OLD), parse_spec(edited(OLD, edits)))


def keys(edits):
    return [".".join(edit.path) for edit in edits]


def test_labels_roll_only_a_group_that_has_them_in_its_user_data():
    found = causes(node_group_defaults={"labels": {"a": "b"}, "disk_gb": 30, "max_size": 9})
    assert keys(found.of_roll("managed")) == ["node_groups.managed.disk_gb"]
    assert keys(found.of_roll("own")) == ["node_groups.own.labels.a", "node_groups.own.disk_gb"]


def test_a_setting_of_the_cluster_is_no_cause_for_a_group_that_has_its_own():
    found = causes(version="1.34", tags={"team": "b"}, irsa=True)
    assert keys(found.of_roll("managed")) == ["version", "tags.team"]
    assert keys(found.of_roll("apart")) == []


def test_a_replacement_is_not_put_down_to_what_only_rolls_or_to_another_group():
    found = causes(
        node_groups={"managed": {"capacity": "spot", "disk_gb": 30}, "apart": {"os": "bottlerocket"}}
    )
    assert list(map(str, found.of_new_group("managed"))) == [
        "node_groups.managed.capacity: on_demand -> spot"
    ]


def test_a_new_section_explains_a_roll():
    assert keys(causes(node_security_group=True).of_roll("own")) == ["node_security_group"]


def test_a_replaced_resource_is_put_down_to_its_own_settings_whatever_its_neighbours_are_called():
    def spec(text, capacity):
        profile = {"selectors": [{"namespace": text}]}
        identity = {"namespace": "apps", "service_account": text}
        alike = {
            "node_groups": {"web": {"capacity": capacity}},
            "fargate_profiles": {"web": profile, "web-jobs": profile},
            "workload_identities": {"web": identity},
        }
        return parse_spec(edited(SMALL, alike))

    old, new = spec("a", "on_demand"), spec("b", "spot")
    planned = [resource for resource in plan_spec(new).resources if resource.custom]

    def blamed(type_, name):
        (resource,) = (r for r in planned if r.type.endswith(f":{type_}") and r.name == f"cluster-{name}")
        operation = Operation("create-replacement", resource.type, resource.name, resource.urn)
        return list(map(str, Causes(old, new).of_replacement(name, operation)))

    for key in ("web", "web-jobs"):
        assert blamed("FargateProfile", key) == [
            f"fargate_profiles.{key}.selectors: [{{namespace: a}}] -> [{{namespace: b}}]"
        ]
    assert blamed("PodIdentityAssociation", "web") == ["workload_identities.web.service_account: a -> b"]


def test_a_script_is_named_but_not_shown():
    (edit,) = causes(node_groups={"own": {"pre_script": "echo a\necho b\n"}}).of_roll("own")
    assert str(edit) == "node_groups.own.pre_script"


@pytest.mark.parametrize(
    ("edits", "home"),
    [
        ({}, (None, None, None)),
        (
            {"access_entries": {"guest": {"principal": "arn:aws:iam::999999999999:role/x"}}},
            (None, None, None),
        ),
        ({"role_arn": "arn:aws-cn:iam::111122223333:role/x"}, ("cn-north-1", "111122223333", None)),
        (
            {"network": {"vpc_id": None, "subnet_ids": None, "zones": ["us-east-2a", "us-east-2b"]}},
            ("us-east-2", None, None),
        ),
        (
            {"admins": ["arn:aws:iam::111122223333:role/ci"]},
            (None, "111122223333", "arn:aws:iam::111122223333:role/ci"),
        ),
    ],
)
def test_the_region_account_and_deployer_come_from_the_spec(edits, home):
    assert home_of([parse_spec(loadable(edited(SMALL, edits)))], Home(None, None, None)) == Home(*home)
