"""`eks-components rehearse`, as a user runs it."""

import json
import re
import subprocess

import pytest

from tests.support.repository import COMMAND, examples
from tests.support.specs import SMALL, edited, loadable

PROTECTED = edited(SMALL, {"protect": True, "deletion_protection": True, "node_groups": {"a": {}}})


def rehearse(directory, specs, *flags, **options):
    for name, spec in specs.items():
        (directory / name).write_text(spec if isinstance(spec, str) else json.dumps(spec))
    argv = [COMMAND, "rehearse", *specs, *flags]
    return subprocess.run(argv, cwd=directory, capture_output=True, text=True, check=False, **options)


def test_the_mistakes_of_every_file_come_at_once_before_a_sandbox_starts(tmp_path):
    specs = {
        "good.yaml": loadable(SMALL),
        "bad.yaml": "name: a\nversion: '1.34'\nirza: true\n",
        "worse.yaml": "{",
    }
    run = rehearse(tmp_path, specs, "missing.yaml", "--json")
    assert (run.returncode, run.stdout) == (2, "")
    named = [line.split(":")[0] for line in run.stderr.splitlines()]
    assert named == ["bad.yaml", "worse.yaml", "missing.yaml"]
    assert "bad.yaml:3: irza" in run.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--region=europe"],
        ["--account=12"],
        ["--format=markdown", "--json"],
        ["--deployer=alice"],
        ["--deployer=arn:aws:iam::111122223333:role/ci", "--account=123456789012"],
    ],
)
def test_a_bad_option_is_named(tmp_path, flags):
    run = rehearse(tmp_path, {"a.yaml": loadable(SMALL)}, *flags)
    assert run.returncode == 2
    assert run.stderr.startswith(flags[0].split("=")[0])


@pytest.mark.sandbox
@pytest.mark.soak
def test_the_manuals_example_prints_what_the_manual_shows(tmp_path):
    old, new = examples("docs/rehearsing.md", "yaml")
    (session,) = examples("docs/rehearsing.md", "console")
    run = rehearse(tmp_path, {"old.yaml": old, "prod.yaml": new})
    shown = session.partition("$ eks-components rehearse old.yaml prod.yaml\n")[2]
    assert re.fullmatch(r"(    .*\n)+".join(map(re.escape, shown.split("    ...\n"))), run.stdout), run.stdout


@pytest.mark.sandbox
@pytest.mark.long
def test_a_refused_step_is_a_finding_and_the_next_step_goes_on(tmp_path):
    specs = {
        "old.json": PROTECTED,
        "skip.json": edited(PROTECTED, {"version": "1.35"}),
        "new.json": edited(PROTECTED, {"node_groups": {"a": {"capacity": "spot"}}}),
    }
    run = rehearse(tmp_path, specs, "--json")
    assert run.returncode == 1, run.stderr
    report = json.loads(run.stdout)
    _, skip, new = steps = report.pop("steps")
    assert report == {"violations": [], "leftovers": []}  # So both kinds of protection were lifted.
    assert [step["spec"] for step in steps] == list(specs)
    assert [step["result"] for step in steps] == ["ok", "refused", "ok"]
    assert skip["operations"] == []
    assert skip["message"] == (
        "version: the cluster runs 1.33, and 1.35 is asked for. "
        "EKS moves one minor version at a time. Deploy 1.34 first."
    )
    assert new["message"].splitlines() == [
        "replaces node group a, because of node_groups.a.capacity: on_demand -> spot",
        "drains node group a (1 node of m6i.large; needs the cluster's endpoint)",
    ]
    assert [each for each in new["operations"] if each["type"].startswith("aws:")] == [
        {"op": op, "type": "aws:eks/nodeGroup:NodeGroup", "name": "cluster-a"}
        for op in ("create-replacement", "replace", "delete-replaced")
    ]
    assert "[2/3] Previewing skip.json" in run.stderr


@pytest.mark.sandbox
@pytest.mark.soak
def test_a_piped_spec_of_an_adopted_cluster_is_rehearsed_in_the_account_that_it_names(tmp_path):
    spec = {
        "name_prefix": None,
        "name": "adopted",
        "role_arn": "arn:aws:iam::111122223333:role/cluster",
        "admins": ["arn:aws:iam::111122223333:role/ci"],
        "encryption": {
            "key_arn": "arn:aws:kms:us-west-2:111122223333:key/0a1b2c3d-0000-4000-8000-000000000001"
        },
        "logs": {"types": ["audit"], "keep": True},
        "imports": {"eks.Cluster": "adopted"},
    }
    run = rehearse(tmp_path, {}, "/dev/stdin", input=json.dumps(loadable(edited(SMALL, spec))))
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.startswith("/dev/stdin: ok\n  creates the cluster; add-ons kube-proxy, vpc-cni; ")
    assert run.stdout.endswith(
        "destroy: ok\n  kept on purpose: log group /aws/eks/adopted/cluster in us-west-2\n"
        "No findings in what was judged.\n"
    )
    assert "\n  not judged: imports: these are created." in run.stdout
