"""The pack under the real Pulumi engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from eks_components.testing import plan
from tests.policy import programs
from tests.policy.support import TODAY

pytestmark = pytest.mark.sandbox

MISTAKES = {
    "managed": {"after": [], "node_group_name": "fixed"},
    "own": {"after": ["aws-auth", "cni", "entry"]},
    "own-template": {"metadata_options": None},
    "extra-group": {"tags": {"kubernetes.io/cluster/shop": "owned"}},
    "kubernetes": {"enable_config_map_mutable": None},
    "cluster": {"enabled_cluster_log_types": None, "encryption_config": None},
}
FIXED_DATE = {"supported-version": {"asOf": TODAY.isoformat()}}


@pytest.fixture
def pack(tmp_path, monkeypatch):
    """The engine's flags for the pack, given its config."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [Path(sys.executable).with_name("eks-components"), "policy"]
    directory = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def flags(config):
        (tmp_path / "policy.json").write_text(json.dumps(FIXED_DATE | config))
        return "--policy-pack", directory, "--policy-pack-config", str(tmp_path / "policy.json")

    return flags


def violations(result):
    events = [event["policyEvent"] for event in result.events if "policyEvent" in event]
    return sorted((e["policyName"], e["enforcementLevel"], e["resourceUrn"].split("::")[-1]) for e in events)


def test_a_bad_program_is_blocked_for_the_same_reasons_as_offline(module_sandbox, pack):
    config = {
        "audit-log-enabled": "advisory",
        "secrets-encrypted": {"exemptions": [{"resource": "cluster", "reason": "It holds no secrets."}]},
        "nodes-wait-for-policies": {"exemptions": [{"resource": "managed", "reason": "For the test."}]},
    }
    stack = module_sandbox.stack(program=Path(programs.__file__), name="bad", config={"changes": MISTAKES})
    result = stack.preview(*pack(config))
    offline = plan(programs.Program(MISTAKES), preview=True).check(FIXED_DATE | config)
    assert not result.ok
    expected = sorted((v.policy, v.level, v.urn.split("::")[-1]) for v in offline)
    assert violations(result) == expected, result.output
    assert ("compute-waits-for-aws-auth", "mandatory", "managed") in violations(result)
    assert "Add `aws-auth` to its depends_on." in result.output


def test_the_same_program_without_its_mistakes_passes_every_rule(module_sandbox, pack):
    stack = module_sandbox.stack(program=Path(programs.__file__), name="sound")
    result = stack.preview(*pack({"all": "mandatory"}))
    assert result.ok, result.output
    assert violations(result) == []


def test_an_exemption_with_no_reason_is_refused(module_sandbox, pack):
    stack = module_sandbox.stack(program="", name="empty")
    result = stack.preview(*pack({"imdsv2-required": {"exemptions": [{"resource": "*"}]}}))
    assert not result.ok
    assert re.search(r"imdsv2-required.*reason is required", result.output)


def test_a_stack_rule_stops_an_update_before_anything_is_created_unless_the_preview_is_skipped(
    module_sandbox, pack
):
    program = "import pulumi_aws as aws\naws.cloudwatch.LogGroup('logs', name='untagged')\n"
    stack = module_sandbox.stack(program=program, name="untagged")
    flags = pack({"required-tags": {"tags": ["team"]}})

    def created():
        return module_sandbox.client("logs").describe_log_groups(logGroupNamePrefix="untagged")["logGroups"]

    previewed = stack.up(*flags, preview=True)
    assert (previewed.ok, "lacks the tags team" in previewed.output, len(created())) == (False, True, 0)
    skipped = stack.up(*flags)
    assert (skipped.ok, "lacks the tags team" in skipped.output, len(created())) == (False, True, 1)


def test_a_resource_rule_stops_an_update_even_with_no_preview(module_sandbox, pack):
    program = "import pulumi_aws as aws\naws.ec2.LaunchTemplate('template', name='imdsv1')\n"
    result = module_sandbox.stack(program=program, name="imdsv1").up(*pack({}))
    assert ("imdsv2-required", "mandatory", "template") in violations(result)
    assert module_sandbox.client("ec2").describe_launch_templates()["LaunchTemplates"] == []


def test_the_dev_stack_passes_with_no_advice(module_sandbox, pack, pytestconfig):
    result = module_sandbox.stack(program=pytestconfig.rootpath, name="dev").preview(*pack({}))
    assert result.ok, result.output
    assert violations(result) == []


@pytest.mark.soak
@pytest.mark.parametrize("name", ["prod", "mixed"])
def test_a_shipped_stack_also_passes_when_every_value_is_known(sandbox, pack, pytestconfig, name):
    stack = sandbox.stack(program=pytestconfig.rootpath, name=name)
    flags = pack({"all": "mandatory"} if name == "prod" else {})
    for result in (stack.up(*flags, preview=True), stack.preview(*flags)):
        assert result.ok, result.output
