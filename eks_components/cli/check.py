"""`eks-components check`."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.exits import FINDING, refusing_bad_input
from eks_components.cli.offline import DEFAULT_REGION, AsJson, Region, SpecFile, plan_file

if TYPE_CHECKING:
    from eks_components.policy import Violation
    from eks_components.testing import Plan


def command(
    spec: SpecFile,
    region: Region = DEFAULT_REGION,
    as_json: AsJson = False,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Levels and exemptions: the file of pulumi's --policy-pack-config."
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on an advisory violation too.")] = False,
) -> None:
    """Run the policy pack over a spec's plan. Exit 1 on a mandatory violation."""
    with refusing_bad_input():
        settings = None
        if config:
            from eks_components.policy import load_config

            settings = load_config(config)
        plan = plan_file(spec, region)
    violations = plan.check(settings)
    if as_json:
        typer.echo(json.dumps({"violations": [asdict(violation) for violation in violations]}, indent=2))
    else:
        typer.echo("\n".join(_report(plan, violations)))
    if any(strict or violation.level == "mandatory" for violation in violations):
        raise typer.Exit(FINDING)


def _report(plan: "Plan", violations: list["Violation"]) -> Iterator[str]:
    for violation in violations:
        yield f"{violation.level}: {violation.policy}: {plan[violation.urn]}"
        yield from textwrap.wrap(
            violation.message,
            100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    mandatory = sum(violation.level == "mandatory" for violation in violations)
    yield (
        f"Violations: {mandatory} mandatory, {len(violations) - mandatory} advisory."
        if violations
        else "No violations."
    )
