"""The `rehearse` fixture, in a project of a user's."""

import subprocess
import sys

import pytest

from eks_components import InputError

PROGRAM = """\
import pulumi
import pulumi_aws as aws

aws.cloudwatch.LogGroup("jobs", name="{group}", retention_in_days=pulumi.Config().require_int("days"))
"""


def project(directory, name="shop", group="old"):
    directory.mkdir()
    (directory / "Pulumi.yaml").write_text(f"name: {name}\nruntime: python\n")
    (directory / "Pulumi.prod.yaml").write_text(f"config:\n  {name}:days: 1\n")
    (directory / "__main__.py").write_text(PROGRAM.format(group=group))
    return directory


def run_pytest(directory, test):
    (directory / "test_it.py").write_text(test)
    argv = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(argv, cwd=directory, capture_output=True, text=True, check=False)


def test_the_plugin_loads_nothing_heavy_and_names_a_missing_extra_only_when_used(tmp_path):
    test = """
import sys

def test_light():
    ours = {name for name in sys.modules if name.startswith("eks_components")}
    assert "eks_components.rehearsal.plugin" in ours
    assert not {"eks_components.sandbox", "eks_components.spec", "pulumi", "pydantic"} & sys.modules.keys()
    sys.modules["moto"] = None  # As if it were not installed.

def test_used(rehearse):
    pass
"""
    run = run_pytest(tmp_path, test)
    assert "1 passed, 1 error" in run.stdout
    assert "needs the `sandbox` extra" in run.stdout


@pytest.mark.sandbox
def test_a_users_project_is_rehearsed_across_its_config_and_a_new_checkout(rehearse, tmp_path):
    rehearsal = rehearse(project(tmp_path / "old"), stack="prod", region="us-east-2")
    assert rehearsal.deploy().message == "creates log group jobs"
    step = rehearsal.deploy(config={"days": 3})
    assert step.message == "updates log group jobs (retention_in_days: 1 -> 3)"
    with pytest.raises(InputError, match="another name"):
        rehearsal.deploy(program=project(tmp_path / "other", name="other"))
    step = rehearsal.deploy(program=project(tmp_path / "new", group="new"))
    assert step.message == "replaces log group jobs, because of name: old -> new"
    rehearsal.finish().assert_clean()
    calls = rehearsal.sandbox.cloud.journal()
    assert {call.region for call in calls if call.service == "logs"} == {"us-east-2"}
