"""No field of eksctl's schema is dropped silently: each changes the spec, or is reported by its path."""

import copy
import json

import pytest

from eks_components.adopt.eksctl import convert_cluster
from eks_components.adopt.fields import Fields, Report
from tests.adopt.support import SHARED, needs_shared

pytestmark = needs_shared

SUBNETS = {"private": {"a": {"id": "subnet-a"}, "b": {"id": "subnet-b"}}, "public": {"c": {"id": "subnet-c"}}}
GROUP = {"name": "g", "ssh": {"allow": "true", "publicKeyName": "k"}}
# A field may count only beside others, so each is tried in a bare file and in fuller ones.
FILES = {
    "bare": {"metadata": {"name": "shop"}},
    "own VPC": {
        "metadata": {"name": "shop"},
        "vpc": {"id": "vpc-1", "subnets": SUBNETS},
        "iam": {"withOIDC": "true", "serviceAccounts": [{"metadata": {"name": "s"}}]},
        "addons": [{"name": "vpc-cni"}],
        "autoModeConfig": {"enabled": "true"},
        "fargateProfiles": [{"name": "f"}],
        "nodeGroups": [
            GROUP | {"instancesDistribution": {"onDemandPercentageAboveBaseCapacity": "0"}},
            {"name": "zonal", "privateNetworking": "true", "availabilityZones": ["one"]},
        ],
        "managedNodeGroups": [GROUP | {"nodeRepairConfig": {"enabled": "true"}}],
    },
    "private": {
        "metadata": {"name": "shop"},
        "privateCluster": {"enabled": "true"},
        "nodeGroups": [{"name": "g", "amiFamily": "Bottlerocket", "iam": {"instanceRoleARN": "r"}}],
        "managedNodeGroups": [{"name": "m", "launchTemplate": {"id": "lt-1", "version": "1"}}],
    },
}
PAIRS = {"boolean": ("true", "false"), "integer": ("7", "9"), "number": ("7", "9"), "string": ("one", "two")}
FREE_FORM = {"InlineDocument", "FluxFlags"}


def leaves(schema, definitions, path=()):
    """Each field's path, with two values that it can have."""
    name = schema.get("$ref", "").rpartition("/")[2]
    schema = definitions[name] if name else schema
    if name == "taintsWrapper":
        schema = {"type": "array", "items": {"$ref": "NodeGroupTaint"}}
    if name == "IdentityProvider":
        schema = definitions["OIDCIdentityProvider"]
    if name in FREE_FORM:
        yield path, ({"a": "one"}, {"a": "two"})
    elif schema.get("properties"):
        for key, child in schema["properties"].items():
            yield from leaves(child, definitions, (*path, key))
    elif schema.get("type") == "array":
        yield from leaves(schema["items"], definitions, (*path, 0))
    elif isinstance(schema.get("additionalProperties"), dict):
        yield from leaves(schema["additionalProperties"], definitions, (*path, "a"))
    else:
        yield path, PAIRS.get(schema.get("type"), PAIRS["string"])


def with_value(data, path, value):
    if not path:
        return value
    if isinstance(path[0], int):
        return [with_value(data[0] if data else None, path[1:], value)]
    data = copy.copy(data or {})
    data[path[0]] = with_value(data.get(path[0]), path[1:], value)
    return data


def outcome(data, path):
    report = Report("file")
    root = Fields(data, (), report)
    spec = convert_cluster(root)
    report.finish(root, "unread")
    told = [problem.path for problem in report.mistakes]
    told += [note.path for note in report.notes if "not carried over" in note.message or note.path == path]
    return spec, any(path[: len(place)] == place for place in told)


def silently_dropped(file):
    definitions = json.loads((SHARED / "public/eksctl-schema.json").read_text())["definitions"]
    fields = [
        leaf
        for leaf in leaves(definitions["ClusterConfig"], definitions)
        if leaf[0][0] not in ("kind", "apiVersion")
    ]
    assert len(fields) > 350
    dropped = set()
    for path, values in fields:
        (first, told), (second, told_too) = (outcome(with_value(file, path, value), path) for value in values)
        if first == second and not (told or told_too):
            dropped.add(".".join(part for part in path if isinstance(part, str)))
    return dropped


@pytest.mark.parametrize("name", FILES)
def test_every_field_changes_the_spec_or_is_reported(name):
    assert silently_dropped(FILES[name]) == set()


def test_a_field_that_is_read_and_then_ignored_is_noticed(monkeypatch):
    monkeypatch.setattr(
        "eks_components.adopt.eksctl.cluster._logs", lambda logging: logging.raw("enableTypes") and {}
    )
    assert "cloudWatch.clusterLogging.enableTypes" in silently_dropped(FILES["bare"])
