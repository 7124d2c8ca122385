"""The real engine, with a project's own runtime options, finds a Python for the guards or is told how to."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from eks_components.cli import init

pytestmark = pytest.mark.sandbox

PROGRAM = """
import pulumi
from eks_components.components.core.guard_python import check_guards_can_start
from eks_components.components.core.locks import Lock

check_guards_can_start()
Lock("guard", opts=pulumi.ResourceOptions())
"""


def preview(sandbox, project):
    """With no sandbox shim, which would drop the runtime options, and no environment activated."""
    engine = sandbox.tools.bin_dir
    (state := project / "state").mkdir(exist_ok=True)
    env = {
        "PATH": f"{engine}{os.pathsep}{os.defpath}",
        "HOME": str(project),
        "PULUMI_BACKEND_URL": state.as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": "test",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
    }
    script = "pulumi stack select --create other && pulumi preview"
    return subprocess.run(["sh", "-c", script], cwd=project, env=env, capture_output=True, text=True)


def test_a_new_project_runs_its_guards_and_one_with_main_is_told_how_to(module_sandbox, tmp_path):
    init.command(tmp_path)
    (tmp_path / "venv").symlink_to(sys.prefix)  # In place of the one that Pulumi would install.
    (tmp_path / "__main__.py").write_text(PROGRAM)
    assert (result := preview(module_sandbox, tmp_path)).returncode == 0, result.stdout

    (tmp_path / "src").mkdir()
    (tmp_path / "__main__.py").rename(tmp_path / "src" / "__main__.py")
    with (tmp_path / "Pulumi.yaml").open("a") as project:
        project.write("main: src/\n")
    refused = preview(module_sandbox, tmp_path)
    assert (refused.returncode != 0, "could not read plugin" in refused.stdout) == (True, False)

    subprocess.run(re.search(r"Run `(.*?)`", refused.stdout)[1], shell=True, check=True)
    assert (result := preview(module_sandbox, tmp_path)).returncode == 0, result.stdout


@pytest.mark.parametrize("activated", [False, True])
def test_an_environment_found_by_its_lock_file_must_be_on_the_engines_path_too(tmp_path, activated):
    """As CLI 3.227 and later start a program beside a uv.lock. The sandbox's engine is older."""
    (tmp_path / "Pulumi.yaml").write_text("name: shop\nruntime: python\n")
    (other := tmp_path / "python3").write_text("#!/bin/sh\nexit 1\n")
    other.chmod(0o755)
    own = Path(sys.prefix, "bin")
    path = os.pathsep.join(map(str, [own, *([own] if activated else []), tmp_path]))
    command = [own / "python", "-c", PROGRAM.rpartition("Lock(")[0], "pulumi-language-python-exec"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True)
    assert (result.returncode == 0, "`uv run`" in result.stderr) == (activated, not activated)
