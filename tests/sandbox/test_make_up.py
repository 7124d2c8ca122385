"""`make up`, the first thing that a newcomer runs."""

import shutil
import subprocess
import sys

import pytest

from tests.support.repository import ROOT


def up(stack, root=ROOT):
    argv = [sys.executable, root / "scripts" / "up.py", stack]
    return subprocess.run(argv, cwd=root, capture_output=True, text=True, check=False)


def test_an_unknown_stack_is_refused_with_the_choices():
    run = up("deb")
    assert run.returncode == 2
    assert "dev" in run.stderr


@pytest.mark.sandbox
def test_it_shows_progress_and_ends_with_one_screen():
    run = up("dev")
    assert run.returncode == 0, run.stderr
    assert "resource 11: create " in run.stderr
    assert len((run.stderr + run.stdout).splitlines()) <= 40
    assert run.stdout.count(" Ready ") == 3
    assert "node groups batch, general" in run.stdout
    assert "system:nodes" in run.stdout
    assert "eks-components rehearse" in run.stdout


@pytest.mark.sandbox
def test_a_failure_shows_its_cause(tmp_path):
    for name in ("scripts", "stacks"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Pulumi.yaml", tmp_path)
    stack = tmp_path / "stacks" / "Pulumi.dev.yaml"
    stack.write_text(stack.read_text().replace("min_size: 1", "min_size: 9"))
    run = up("dev", tmp_path)
    assert run.returncode == 1
    assert "node_groups.general.min_size" in run.stderr
    assert run.stdout == ""
