"""Whether Pulumi will find a Python for the guards.

It runs them in a process of their own, started by a script that knows less of the project than the engine
does. Where the two disagree that process dies, and the program is never told. So this looks first.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.components.core.outputs import refuse

_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")


@cache
def check_guards_can_start() -> None:
    if not any("pulumi-language-python-exec" in word for word in sys.orig_argv):
        return  # On mocks, and in the Automation API's own process, the engine did not choose this Python.
    here = Path.cwd()
    files = (directory / name for directory in (here, *here.parents) for name in _PROJECT_FILES)
    if (file := next(filter(Path.is_file, files), None)) and (fault := _fault(file, here)):
        refuse("runtime.options", f"Pulumi runs the library's guards in a process of their own, and {fault}")


def _fault(file: Path, here: Path) -> str | None:
    if not _is_activated_by_pulumi():
        return None
    options = _options(file)
    absolute = f"set `runtime.options.virtualenv: {sys.prefix}` in {file}"
    if "PULUMI_PYTHON_CMD" in os.environ and not options.get("virtualenv"):
        return None
    if virtualenv := options.get("virtualenv", ".venv" if options.get("toolchain") == "uv" else None):
        sought = here / str(virtualenv)
        if (sought / "bin").is_dir() or (sought / "Scripts").is_dir():
            return None
        link = f"ln -s {os.path.relpath(sys.prefix, sought.parent)} {sought}"
        return f"looks for their environment in {sought}, which is none. Run `{link}`, or {absolute}."
    if options.get("toolchain") == "poetry":
        return None
    # The engine found a lock file of uv or Poetry. The script takes a Python from the engine's own PATH.
    python = shutil.which("python3", path=os.environ["PATH"].partition(os.pathsep)[2])
    if python and _has_the_library(python):
        return None
    return (
        f"would start it with {python or 'python3'}, which lacks the library. "
        f"Start Pulumi with `uv run` or `poetry run`, or {absolute}."
    )


def _options(file: Path) -> dict[str, Any]:
    try:
        return dict(YAML(typ="safe").load(file)["runtime"]["options"])
    except (OSError, YAMLError, LookupError, TypeError, ValueError):
        return {}


def _is_activated_by_pulumi() -> bool:
    """It then runs the environment's `python`, and puts its directory first. Otherwise it runs `python3`."""
    python = Path(sys.executable)
    first = os.environ.get("PATH", "").partition(os.pathsep)[0]
    return python.name == "python" and Path(first) == python.parent


def _has_the_library(python: str) -> bool:
    if Path(python).parent == Path(sys.executable).parent:
        return True
    probe = [python, "-c", "import pulumi, eks_components"]
    return subprocess.run(probe, input=b"", capture_output=True).returncode == 0
