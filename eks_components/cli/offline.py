"""What `plan` and `check` share: their arguments, and planning a spec file."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.errors import InputError, Problem, SpecError

if TYPE_CHECKING:
    from eks_components.testing import Plan

DEFAULT_REGION = "eu-west-1"

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A cluster spec, in YAML or JSON.")]
Region = Annotated[str, typer.Option(metavar="REGION", help="The AWS region, which also sets the partition.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]


def plan_file(file: Path, region: str) -> "Plan":
    """Plan a spec. Warnings go to stderr. A bad spec is refused before any cloud SDK is loaded."""
    if not re.fullmatch(r"[a-z]{2,4}(-[a-z]+)+-[0-9]+", region):
        raise InputError(f"--region: {region!r} is not an AWS region. Give one such as {DEFAULT_REGION}.")

    from eks_components import load_spec

    spec = load_spec(file)

    from eks_components.testing import plan_spec

    try:
        with redirect_stdout(sys.stderr):
            plan = plan_spec(spec, region=region)
    except SpecError as error:
        raise SpecError(
            Problem(p.path, p.message, p.source or str(file), p.line) for p in error.problems
        ) from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    for warning in plan.warnings:
        typer.echo(f"warning: {warning}", err=True)
    return plan
