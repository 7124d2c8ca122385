"""`eks-components plan` and `check`."""

import json
import subprocess
import sys

import pytest

from eks_components import cli

SPEC = """\
name_prefix: demo
version: "1.36"
network: {vpc_id: vpc-0a1b2c3d4e5f60001, subnet_ids: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]}
irsa: true
access_entries:
  admin: {principal: "arn:aws:iam::123456789012:role/admin", policies: [{name: ClusterAdmin}]}
node_groups:
  system: {instance_types: [m6i.large], min_size: 2, desired_size: 2, max_size: 4}
  batch: {instance_types: [m7g.large], capacity: spot}
"""
BARE = 'name_prefix: demo\nversion: "1.36"\nnode_groups: {a: {}}\n'

# Runs the command in a new interpreter, then lists the SDKs that it loaded.
LOADED = """\
import sys
from eks_components.cli import main
try:
    main()
finally:
    print(sorted({"pulumi", "pulumi_aws", "pulumi_kubernetes", "pulumi_policy"} & set(sys.modules)))
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def invoke(command, spec, *flags):
        (tmp_path / "spec.yaml").write_text(spec)
        monkeypatch.chdir(tmp_path)
        return cli.run([command, "spec.yaml", *flags]), *capsys.readouterr()

    return invoke


def test_the_tree_fits_a_screen_and_ends_with_the_estimate(run):
    code, out, err = run("plan", SPEC)
    lines = out.splitlines()
    assert (code, err) == (0, "")
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert any("eks.NodeGroup  2-4 nodes (2 at first), m6i.large" in line for line in lines)
    assert "Estimated first deploy: 15 min" in lines[-2]


def test_json_lists_each_resource_after_its_dependencies(run):
    code, out, _ = run("plan", BARE, "--json", "--region", "cn-north-1")
    document, seen = json.loads(out), set()
    for resource in document["resources"]:
        assert list(resource) == ["urn", "type", "name", "inputs", "depends_on"]
        assert set(resource["depends_on"]) <= seen
        seen.add(resource["urn"])
    [group] = [r for r in document["resources"] if r["type"] == "aws:eks/nodeGroup:NodeGroup"]
    assert code == 0
    assert group["inputs"]["nodeRoleArn"].startswith("arn:aws-cn:iam::123456789012:role/")
    assert "aws:index/getPartition:getPartition" in document["lookups"]
    assert run("plan", BARE, "--json", "--region", "cn-north-1")[1] == out


def test_the_graph_is_mermaid(run):
    code, out, _ = run("plan", SPEC, "--graph")
    assert code == 0
    assert out.startswith("flowchart TD\n")
    assert out.count("subgraph") == out.count(" end\n") > 0


def test_a_warning_goes_to_stderr_and_leaves_the_json_whole(run):
    code, out, err = run("plan", BARE + "auth_mode: CONFIG_MAP\n", "--json")
    assert code == 0
    assert json.loads(out)["resources"]
    assert err.startswith("warning: ")


@pytest.mark.parametrize(
    ("command", "spec", "flags", "message"),
    [
        ("plan", BARE + "irsaa: true\n", ["--json"], "spec.yaml:4: irsaa"),
        ("check", BARE + "irsaa: true\n", [], "spec.yaml:4: irsaa"),
        ("plan", BARE, ["--region", "Ireland"], "'Ireland' is not an AWS region"),
        ("plan", BARE, ["--json", "--graph"], "Choose one"),
        ("plan", BARE + "network: {zones: 6}\n", [], "spec.yaml:4: network.zones"),
        ("check", BARE, ["--config", "none.json"], "none.json: cannot be read"),
    ],
)
def test_bad_input_exits_2_with_a_message_and_no_output(run, command, spec, flags, message):
    code, out, err = run(command, spec, *flags)
    assert (code, out) == (2, "")
    assert message in err


def test_check_passes_a_spec_with_the_defaults(run):
    assert run("check", SPEC) == (0, "No violations.\n", "")
    assert json.loads(run("check", BARE, "--json")[1]) == {"violations": []}


def test_a_mandatory_violation_exits_1_unless_it_is_exempt(run, tmp_path):
    spec = BARE + "logs: {types: [api]}\n"
    code, out, _ = run("check", spec, "--json")
    [violation] = json.loads(out)["violations"]
    assert code == 1
    assert list(violation) == ["policy", "level", "urn", "message"]
    assert (violation["policy"], violation["level"]) == ("audit-log-enabled", "mandatory")
    exemption = {"resource": violation["urn"], "reason": "A scratch cluster."}
    (tmp_path / "policy.json").write_text(json.dumps({"audit-log-enabled": {"exemptions": [exemption]}}))
    assert run("check", spec, "--config", "policy.json")[0] == 0


def test_an_advisory_violation_is_printed_and_exits_1_only_when_strict(run):
    spec = BARE + "endpoint: {public: true}\n"
    code, out, _ = run("check", spec)
    assert code == 0
    assert out.startswith("advisory: public-endpoint-restricted: aws.eks.Cluster 'cluster'\n")
    assert run("check", spec, "--strict")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "spec", "loaded"),
    [
        (["plan", "--help"], BARE, []),
        (["check", "spec.yaml"], BARE + "irsaa: true\n", ["pulumi"]),
        (["check", "spec.yaml"], BARE, ["pulumi", "pulumi_aws", "pulumi_kubernetes"]),
    ],
)
def test_a_command_loads_only_the_sdks_that_it_needs(tmp_path, arguments, spec, loaded):
    (tmp_path / "spec.yaml").write_text(spec)
    done = subprocess.run(
        [sys.executable, "-c", LOADED, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1] == str(loaded)


def test_the_placeholder_of_an_existing_vpc_overlaps_no_service_range(run):
    assert run("plan", SPEC + "service_cidr: 10.0.0.0/16\n")[0] == 0


@pytest.mark.parametrize("region", ["us-east-1", "us-west-1", "ca-central-1"])
def test_no_existing_subnet_is_imagined_in_a_zone_that_eks_excludes(run, region):
    subnets = json.dumps([f"subnet-0a1b2c3d4e5f6000{number}" for number in range(8)])
    spec = BARE + f"network: {{vpc_id: vpc-0a1b2c3d4e5f60001, subnet_ids: {subnets}}}\n"
    code, _, err = run("plan", spec, "--region", region)
    assert (code, err) == (0, "")
