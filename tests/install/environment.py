"""A new Python environment outside the checkout, used as a user would."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

from packaging.utils import canonicalize_name

from tests.support.repository import PROJECT


def lowest_versions(*extras):
    """Constraints that hold each dependency of the library and these extras at the bound that we declare."""
    optional = (line for extra in extras for line in PROJECT["optional-dependencies"][extra])
    declared = [*PROJECT["dependencies"], *optional]
    return dict(re.match(r"([\w.-]+)(?:\[.*\])?[>=]=([\d.]+)", line).groups() for line in declared)


def run(argv, expect=0, **options):
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == expect, f"{argv}\n{done.stdout}\n{done.stderr}"
    return done


def pip(*arguments):
    """The running pip, so that it uses whatever index this machine is configured for."""
    return run([sys.executable, "-m", "pip", *arguments])


class Environment:
    def __init__(self, directory, pins=None):
        self.directory = directory
        self.bin = directory / "venv" / "bin"
        venv.create(self.bin.parent, symlinks=True)
        self._constraints = directory / "constraints.txt"
        self._constraints.write_text(
            "".join(f"{name}=={version}\n" for name, version in (pins or {}).items())
        )
        # The environment is not activated, and nothing leads back to the checkout or its .venv.
        path = [p for p in os.environ["PATH"].split(os.pathsep) if not Path(p).is_relative_to(sys.prefix)]
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))
        }
        self._env = kept | {"PATH": os.pathsep.join(path)}

    def install(self, *requirements):
        # Compiling all of the SDKs would take four times as long as the rest.
        options = ("--quiet", "--quiet", "--no-compile", "--constraint", self._constraints)
        pip("--python", self.bin / "python", "install", *options, *requirements)

    def installed(self):
        found = (path.stem.rsplit("-", 1) for path in self.bin.parent.glob("lib/*/site-packages/*.dist-info"))
        return {canonicalize_name(name): version for name, version in found}

    def run(self, program, *arguments, cwd=None, expect=0):
        return run([self.bin / program, *arguments], expect, cwd=cwd or self.directory, env=self._env)

    def cli(self, *arguments, **options):
        return self.run("eks-components", *arguments, **options)
