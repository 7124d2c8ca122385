"""The workflow that `init --github` writes."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from eks_components import cli
from tests.support.repository import COMMAND

WORKFLOW = ".github/workflows/eks.yaml"


def job(project):
    return yaml.safe_load((project / WORKFLOW).read_text())["jobs"]["rehearse"]


def test_a_project_that_exists_gets_only_the_workflow_and_none_is_overwritten(tmp_path, capsys):
    assert cli.run(["init", str(tmp_path)]) == 0
    (tmp_path / "Pulumi.prod.yaml").rename(tmp_path / "Pulumi.1.30.yaml")

    assert cli.run(["init", str(tmp_path), "--github"]) == 0

    assert job(tmp_path)["strategy"]["matrix"]["stack"] == ["1.30", "dev"]
    assert not (tmp_path / "Pulumi.prod.yaml").exists()
    assert cli.run(["init", str(tmp_path), "--github"]) == 2
    assert f"already has {WORKFLOW}" in capsys.readouterr().err


@pytest.mark.sandbox
@pytest.mark.soak
def test_its_commands_report_the_edit_of_a_pull_request(tmp_path):
    project, summary = tmp_path / "shop", tmp_path / "summary.md"
    assert cli.run(["init", str(project), "--github"]) == 0
    env = os.environ | {"STACK": "dev", "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    env["PATH"] = f"{Path(COMMAND).parent}:{env['PATH']}"

    def run(script):
        subprocess.run(["bash", "-ec", script], cwd=project, env=env, check=True)

    commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a"
    run(f"git init -q; {commit}; sed -i s/m6i.large/m7i.large/ base.yaml; {commit}")
    for step in job(project)["steps"]:
        if step.get("name") in ("Check", "Rehearse"):
            run(step["run"])

    assert "## Rehearsal passed" in summary.read_text()
    assert "| **replaces** | node group general" in summary.read_text()
