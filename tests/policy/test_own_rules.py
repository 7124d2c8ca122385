"""A team's own rules: written once, and run by `check`, by the test kit and by the engine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from eks_components import InputError, cli
from eks_components.policy import RULES, load_rules
from eks_components.testing import plan_project
from tests.support.repository import COMMAND, examples

PAGE = "docs/own-rules.md"
IMPORTS = "from eks_components.policy import *\n"
COUNTING = """
@resource_rule(tokens.NODE_GROUP, level="advisory", least={"type": "integer", "minimum": 1, "default": 2})
def enough_nodes(node, options):
    if (size := node.get("scalingConfig", "minSize")) < options["least"]:
        return f"Its min_size is {size}. Make it {options['least']}."
"""
GROUPS = """\
  gpu: {instance_types: [g5.xlarge], min_size: 2}
  big:
    max_size: 5
    instance_types: [r7i.large]
    role: {policies: {all: AdministratorAccess}}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In a new project with the manual's files."""

    def invoke(*arguments):
        capsys.readouterr()
        return cli.run(arguments), *capsys.readouterr()

    invoke("init", str(tmp_path / "shop"))
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for example in examples(PAGE, "python"):
        append(example.split()[1], example)
    Path("policy.json").write_text(examples(PAGE, "json")[0])
    return invoke


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def found(out):
    return sorted((v["policy"], v["level"], v["urn"].split("::")[-1]) for v in json.loads(out)["violations"])


def test_the_manuals_tests_pass_and_a_broken_rule_shows_only_the_users_frames(run):
    append("test_rules.py", 'def test_broken():\n    plan_project(".").check(rules="broken.py")\n')
    append(
        "broken.py", f"{IMPORTS}@resource_rule(tokens.CLUSTER)\ndef oops(node, options):\n    yield 1 / 0\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "test_rules.py"]
    out = subprocess.run(command, capture_output=True, text=True).stdout
    assert "1 failed, 5 passed" in out, out
    assert [line.partition(":")[0] for line in out.splitlines() if ": in " in line] == [
        "test_rules.py",
        "broken.py",
    ]


def test_check_gives_them_levels_exemptions_and_settings(run):
    append("base.yaml", GROUPS)
    append("more.py", IMPORTS + COUNTING)
    command = ("check", "Pulumi.prod.yaml", "--rules=rules.py", "--rules=more.py", "--json")
    code, out, _ = run(*command, "--config=policy.json")
    assert (code, found(out)) == (
        1,
        [
            ("enough-nodes", "advisory", "cluster-big"),
            ("no-admin-nodes", "mandatory", "cluster-big"),
            ("reserved-families-only", "mandatory", "cluster-big"),
        ],
    )
    Path("policy.json").write_text('{"all": "advisory", "enough-nodes": {"least": 1}}')
    code, out, _ = run(*command, "--config=policy.json")
    assert (code, [name for _, _, name in found(out)]) == (0, ["cluster-big", "cluster-big", "cluster-gpu"])
    for wrong in ("0", "true", '"2"'):
        Path("policy.json").write_text(f'{{"enough-nodes": {{"least": {wrong}}}}}')
        assert f"enough-nodes.least: {wrong} is not valid" in run(*command, "--config=policy.json")[2]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "has no rule"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("@stack_rule\ndef a(stack, options): ...", "with the brackets"),
        ("@stack_rule()\ndef a(stack): ...", "must take two arguments"),
        ("@stack_rule('warn')\ndef a(stack, options): ...", "'warn' is no level"),
        ("@stack_rule()\ndef a(stack, options): yield 'text'", "a resource and a message"),
        ("@stack_rule()\ndef a(stack, options): stack.of_type('eks.Cluster')", "is not a type token"),
        ("@stack_rule()\ndef imdsv2_required(stack, options): ...", "name is taken"),
        ("@stack_rule(n={'type': 'array', 'minItems': 1})\ndef a(stack, options): ...", "has `minItems`"),
        ("@resource_rule()\ndef a(node, options): ...", "is not a type token"),
        ("@resource_rule('aws:eks/nodegroup:NodeGroup')\ndef a(node, options): ...", "Did you mean"),
        ("@resource_rule(tokens.CLUSTER)\ndef a(node, options): {}['x']", 'bad.py", line 3, in a'),
    ],
)
def test_a_rule_that_could_judge_nothing_is_bad_input(run, source, words):
    append("bad.py", IMPORTS + source)
    code, out, err = run("check", "Pulumi.dev.yaml", "--rules=bad.py")
    assert (code, out, words in err, "eks_components/" in err) == (2, "", True, False), err


def test_a_file_may_import_rules_from_the_one_beside_it_and_ours(run):
    append("team_rules.py", IMPORTS + COUNTING)
    append("all.py", "from team_rules import *\nfrom eks_components.policy.rules.nodes import *")
    (rule,) = load_rules(["all.py", Path("all.py"), RULES[0]])
    assert [each.policy for each in plan_project(".").check(rules=rule)] == ["enough-nodes"]
    with pytest.raises(InputError, match="is not a file"):
        load_rules("none.py")


def places(out):
    (run,) = json.loads(out)["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[each["ruleIndex"]]["id"] == each["ruleId"] for each in run["results"])
    located = [(each, each["locations"][0]["physicalLocation"]) for each in run["results"]]
    return sorted(
        (at["artifactLocation"]["uri"], at["region"]["startLine"], each["ruleId"], each["level"])
        for each, at in located
    )


def test_sarif_has_the_line_of_the_setting_in_the_base_the_stack_or_the_program(run):
    Path("../.git").mkdir()
    append("base.yaml", GROUPS + "node_group_defaults:\n  disk_gb: 30\n  metadata: {require_tokens: false}\n")
    append("Pulumi.dev.yaml", "    endpoint: {public: true}\n    logs:\n      types: [api]\n")
    append("rules.py", IMPORTS + COUNTING)
    append("__main__.py", "import pulumi_aws as aws\naws.ec2.LaunchTemplate('own')\n")
    code, out, _ = run("check", ".", "--stack=dev", "--rules=rules.py", "--format=sarif")
    assert code == 1
    assert places(out) == [
        ("shop/Pulumi.dev.yaml", 10, "public-endpoint-restricted", "warning"),
        ("shop/Pulumi.dev.yaml", 12, "audit-log-enabled", "error"),
        ("shop/__main__.py", 10, "disks-encrypted", "error"),
        ("shop/__main__.py", 10, "imdsv2-required", "error"),
        ("shop/base.yaml", 5, "enough-nodes", "warning"),
        ("shop/base.yaml", 6, "reserved-families-only", "error"),
        ("shop/base.yaml", 7, "enough-nodes", "warning"),  # It is at its default, so the group's line.
        ("shop/base.yaml", 9, "reserved-families-only", "error"),
        ("shop/base.yaml", 10, "no-admin-nodes", "error"),
        *[("shop/base.yaml", 13, "imdsv2-required", "error")] * 3,
    ]


def test_sarif_names_a_required_setting_and_is_empty_for_a_clean_spec(run):
    assert places(run("check", "Pulumi.dev.yaml", "--format=sarif")[1]) == []
    append("my spec.yaml", "name: old\nirsa: true\nversion: 1.29\n")
    code, out, _ = run("check", "my spec.yaml", "--format=sarif")
    assert (code, places(out)) == (1, [("my%20spec.yaml", 3, "supported-version", "error")])


@pytest.mark.sandbox
@pytest.mark.soak
def test_the_engine_finds_what_check_does(run, sandbox):
    append("base.yaml", GROUPS)
    append("rules.py", IMPORTS + COUNTING)
    flags = ["--rules", "rules.py"]
    pack = subprocess.run([COMMAND, "policy", *flags], capture_output=True, text=True, check=True).stdout
    stack = sandbox.stack(program=Path.cwd(), name="prod")
    config = str(Path("policy.json").absolute())
    result = stack.preview("--policy-pack", pack.strip(), "--policy-pack-config", config)
    events = [event["policyEvent"] for event in result.events if "policyEvent" in event]
    out = run("check", "Pulumi.prod.yaml", *flags, "--config=policy.json", "--json")[1]
    assert not result.ok
    assert sorted(
        (e["policyName"], e["enforcementLevel"], e["resourceUrn"].split("::")[-1]) for e in events
    ) == found(out)
    assert "Its min_size is 1. Make it 2." in result.output
