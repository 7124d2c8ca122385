import io
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from eks_components import cli
from tests.support.repository import ROOT

PROGRAMS = Path(__file__).parent / "terraform"
SHARED = ROOT.parent / "shared"
HEAD = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public samples are not beside the checkout"
)


def run(*arguments):
    """A command's result. An exception that would be a traceback fails the test."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = cli.run([str(argument) for argument in arguments])
    return SimpleNamespace(exit_code=code, stdout=out.getvalue(), stderr=err.getvalue())


def released(report):
    """The addresses in the `terraform state rm` lines that `adopt` prints."""
    return [shlex.split(line)[3] for line in report.splitlines() if line.startswith("terraform state rm")]
