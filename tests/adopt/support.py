import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from eks_components import cli
from eks_components.adopt.terraform import adopt
from tests.support.repository import ROOT

PROGRAMS = Path(__file__).parent / "terraform"
SHARED = ROOT.parent / "shared"
HEAD = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public samples are not beside the checkout"
)


class Edited:
    def __init__(self, shape, directory):
        self.resources = json.loads((PROGRAMS / f"{shape}.state.json").read_text())["resources"]
        self._path = directory / "terraform.tfstate"

    def block(self, type_, name=None):
        return next(r for r in self.resources if r["type"] == type_ and name in (None, r["name"]))

    def values(self, type_, name=None, index=0):
        return self.block(type_, name)["instances"][index]["attributes"]

    def drop(self, *types):
        self.resources = [resource for resource in self.resources if resource["type"] not in types]

    def add(self, type_, name, values):
        self.resources.append(
            {"mode": "managed", "type": type_, "name": name, "instances": [{"attributes": values}]}
        )

    def mark(self, type_, name, attribute):
        self.block(type_, name)["instances"][0]["sensitive_attributes"] = [
            [{"type": "get_attr", "value": attribute}]
        ]

    def adopt(self, cluster=None):
        self._path.write_text(json.dumps({"version": 4, "resources": self.resources}))
        return adopt(self._path, cluster)


def run(*arguments):
    """A command's result. An exception that would be a traceback fails the test."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = cli.run([str(argument) for argument in arguments])
    return SimpleNamespace(exit_code=code, stdout=out.getvalue(), stderr=err.getvalue())


def released(report):
    """The addresses in the `terraform state rm` lines that `adopt` prints."""
    return [shlex.split(line)[3] for line in report.splitlines() if line.startswith("terraform state rm")]
