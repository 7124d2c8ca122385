from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from eks_components.cli import adopt, convert

PROGRAMS = Path(__file__).parent / "terraform"
SHARED = Path(__file__).parents[3] / "shared"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public samples are not beside the checkout"
)


def run(*arguments):
    """A command's result. An exception that would be a traceback fails the test."""
    app = typer.Typer()
    app.command("adopt")(adopt.command)
    app.command("convert")(convert.command)
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
