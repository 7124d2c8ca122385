"""Levels and exemptions."""

import json

import pytest

from eks_components.errors import InputError
from eks_components.policy import RULES, Node, check, load_config

CLUSTERS = [
    Node(f"urn:pulumi:{name}::p::aws:eks/cluster:Cluster::{name}", "aws:eks/cluster:Cluster", name, {})
    for name in ("dev", "prod[eu]")
]


def levels(config, cluster="dev"):
    return {v.policy: v.level for v in check(CLUSTERS, config) if v.urn.endswith(cluster)}


def exempting(resource):
    return {"audit-log-enabled": {"exemptions": [{"resource": resource, "reason": "Holds no data."}]}}


def test_by_default_each_rule_has_its_own_level_and_the_mandatory_come_first():
    assert list(levels(None).items()) == [
        ("secrets-encrypted", "mandatory"),
        ("audit-log-enabled", "mandatory"),
        ("public-endpoint-restricted", "advisory"),
    ]


def test_a_rules_own_level_wins_over_all():
    config = {
        "all": "advisory",
        "public-endpoint-restricted": {"enforcementLevel": "mandatory"},
        "audit-log-enabled": "disabled",
    }
    assert levels(config) == {"public-endpoint-restricted": "mandatory", "secrets-encrypted": "advisory"}


@pytest.mark.parametrize("resource", ["dev", "d*", "urn:pulumi:dev::*", CLUSTERS[0].urn])
def test_an_exemption_covers_one_rule_and_only_the_resources_that_it_names(resource):
    assert set(levels(None)) - set(levels(exempting(resource))) == {"audit-log-enabled"}
    assert "audit-log-enabled" in levels(exempting(resource), "prod[eu]")


def test_a_name_with_brackets_can_be_exempted_as_it_is():
    assert "audit-log-enabled" not in levels(exempting("prod[eu]"), "prod[eu]")


def test_all_the_mistakes_of_a_config_are_reported_at_once(tmp_path):
    file = tmp_path / "policy.json"
    config = {
        "audit-log-enable": "advisory",
        "no-stored-token": "warn",
        "imdsv2-required": {"exemptions": [{"resource": "a"}, {"resource": "b", "reason": " "}]},
        "required-tags": {"tags": "team", "level": "advisory"},
    }
    file.write_text(json.dumps(config))
    with pytest.raises(InputError) as refusal:
        load_config(file)
    assert [line.removeprefix(f"{file}: ") for line in str(refusal.value).splitlines()] == [
        "audit-log-enable: is not known. Did you mean `audit-log-enabled`?",
        'no-stored-token.enforcementLevel: "warn" is not valid. Give `advisory`, `mandatory` or `disabled`.',
        "imdsv2-required.exemptions[0].reason: is missing. Give text that says why it is exempt.",
        'imdsv2-required.exemptions[1].reason: " " is not valid. Give text that says why it is exempt.',
        'required-tags.tags: "team" is not valid. Give a list of tag keys.',
        "required-tags.level: is not known. Choose from: enforcementLevel, exemptions, tags.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"all: advisory", "is not valid JSON"),
        (b"\xff\xff", "is not valid JSON"),
        (b"[]", "Give a mapping from rule names"),
    ],
)
def test_a_file_that_is_no_config_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "policy.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "policy.json")


def test_the_manual_lists_every_rule_with_its_level(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/policies.md").read_text(encoding="utf-8")
    assert [rule.name for rule in RULES if f"| `{rule.name}` | {rule.level} |" not in manual] == []
