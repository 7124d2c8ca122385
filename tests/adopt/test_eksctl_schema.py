"""Each field of eksctl's schema changes the spec, is refused, or is listed here as having no effect."""

import copy
import json
from fnmatch import fnmatchcase
from functools import partial

import pytest

from eks_components.adopt.eksctl import convert_cluster
from eks_components.adopt.fields import Fields, Report
from tests.adopt.support import SHARED, needs_shared

pytestmark = needs_shared

SUBNETS = {"private": {"a": {"id": "subnet-a"}, "b": {"id": "subnet-b"}}, "public": {"c": {"id": "subnet-c"}}}
GROUP = {"name": "g", "ssh": {"allow": "true", "publicKeyName": "k", "sourceSecurityGroupIds": ["sg-1"]}}
# A field may count only beside others, so each is tried in a bare file and in fuller ones.
FILES = {
    "bare": {"metadata": {"name": "shop"}},
    "own VPC": {
        "metadata": {"name": "shop"},
        "vpc": {"id": "vpc-1", "subnets": SUBNETS},
        "iam": {"withOIDC": "true", "serviceAccounts": [{"metadata": {"name": "s"}, "roleOnly": "true"}]},
        "addons": [{"name": "vpc-cni"}],
        "autoModeConfig": {"enabled": "true"},
        "fargateProfiles": [{"name": "f"}],
        "nodeGroups": [
            GROUP | {"instancesDistribution": {"onDemandPercentageAboveBaseCapacity": "0"}},
            {"name": "zonal", "privateNetworking": "true", "availabilityZones": ["one"]},
        ],
        "managedNodeGroups": [GROUP | {"nodeRepairConfig": {"enabled": "true"}}],
    },
    "switched off": {
        "metadata": {"name": "shop"},
        "vpc": {"clusterEndpoints": {"publicAccess": "false", "privateAccess": "true"}},
        "iam": {"withOIDC": "true", "serviceAccounts": [{"metadata": {"name": "s"}, "roleOnly": "true"}]},
    },
    "private": {
        "metadata": {"name": "shop"},
        "privateCluster": {"enabled": "true"},
        "nodeGroups": [{"name": "g", "amiFamily": "Bottlerocket", "iam": {"instanceRoleARN": "r"}}],
        "managedNodeGroups": [{"name": "m", "launchTemplate": {"id": "lt-1", "version": "1"}}],
    },
}
# Each was looked up in eksctl's source. The region goes to the stack's config, as its note says.
NEVER_HAS_EFFECT = """
    addons.owners addons.publishers addons.types *.status *.status.* metadata.annotations.* metadata.region
    iamIdentityMappings.noDuplicateARNs nodeGroups.updateConfig.* *.placement.spreadLevel *.withLocal
    vpc.manageSharedNodeSecurityGroupRules vpc.controlPlaneOnPrivateSubnets karpenter.createServiceAccount
"""
# These count only beside a switch or a part that some of the files lack.
NEEDS_ANOTHER = """
    *.permissionPolicyName *.logRetentionInDays autoModeConfig.* iam.fargatePodExecutionRole* privateCluster.*
    *.nodeRepairConfig.* *.instancesDistribution.* *.ssh.sourceSecurityGroupIds vpc.extra*CIDRs
    iam.serviceAccounts.metadata.labels.* iam.serviceAccounts.metadata.annotations.*
    managedNodeGroups.propagateASGTags
"""
NO_EFFECT_IN = {
    "bare": "",
    "own VPC": "availabilityZones vpc.cidr vpc.nat.* vpc.autoAllocateIPv6 vpc.ipv6* vpc.subnets.*.cidr",
    "switched off": "vpc.publicAccessCIDRs",
    "private": "vpc.publicAccessCIDRs",
}
IDLE_SECTIONS = ("*.status.*", "nodeGroups.updateConfig.*", "*.nodeRepairConfigOverrides.*")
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
    """The spec, and what is said of the field: that it is refused, that it has no effect, or nothing."""
    report = Report("file")
    root = Fields(data, (), report)
    spec = convert_cluster(root)
    report.finish(root)
    for verdict, problems in (("refused", report.mistakes), ("no effect", report.notes)):
        if any(path[: len(problem.path)] == problem.path for problem in problems):
            return spec, verdict
    return spec, None


def all_fields():
    definitions = json.loads((SHARED / "public/eksctl-schema.json").read_text())["definitions"]
    fields = leaves(definitions["ClusterConfig"], definitions)
    fields = [leaf for leaf in fields if leaf[0][0] not in ("kind", "apiVersion")]
    assert len(fields) > 350
    return fields


def dotted(path):
    return ".".join(part for part in path if isinstance(part, str))


def left_out(file):
    """The fields that neither change the spec nor are refused, with what is said of each."""
    found = {}
    for path, values in all_fields():
        (first, said), (second, said_too) = (outcome(with_value(file, path, value), path) for value in values)
        if first == second and "refused" not in (said, said_too):
            found[dotted(path)] = said or said_too
    return found


@pytest.mark.parametrize("name", FILES)
def test_only_a_field_with_no_effect_is_left_out_and_it_gets_a_note(name):
    found = left_out(FILES[name])
    assert [field for field, said in found.items() if not said] == []
    harmless = f"{NEVER_HAS_EFFECT} {NEEDS_ANOTHER} {NO_EFFECT_IN[name]}".split()
    assert [field for field in found if not any(fnmatchcase(field, each) for each in harmless)] == []


def test_a_field_in_another_letter_case_is_refused():
    passed = set()
    for path, (value, _) in all_fields():
        place = max(index for index, part in enumerate(path) if isinstance(part, str) and part != "a")
        miscased = (*path[:place], path[place].swapcase(), *path[place + 1 :])
        if outcome(with_value(FILES["bare"], miscased, value), miscased)[1] != "refused":
            passed.add(dotted(path))
    # Nothing is lost where all that is under a key has no effect.
    assert [field for field in passed if not any(map(partial(fnmatchcase, field), IDLE_SECTIONS))] == []


def test_a_field_that_is_read_and_then_ignored_is_noticed(monkeypatch):
    monkeypatch.setattr(
        "eks_components.adopt.eksctl.cluster._logs", lambda logging: logging.raw("enableTypes") and {}
    )
    assert left_out(FILES["bare"])["cloudWatch.clusterLogging.enableTypes"] is None
