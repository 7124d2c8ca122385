"""What `plan` and `check` share: their arguments, and planning a spec file."""

import sys
from argparse import ArgumentParser
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.cli.arguments import add_json, add_region
from eks_components.errors import InputError, Problem, SpecError

if TYPE_CHECKING:
    from eks_components.testing import Plan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("spec", type=Path, metavar="SPEC", help="A cluster spec, in YAML or JSON.")
    add_region(parser, "The AWS region, which also sets the partition.")
    add_json(parser)


def plan_file(file: Path, region: str) -> "Plan":
    """Plan a spec. Warnings go to stderr. A bad spec is refused before any cloud SDK is loaded."""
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
        print(f"warning: {warning}", file=sys.stderr)
    return plan
