"""`eks-components check`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli import offline
from eks_components.cli.arguments import AsJson, SpecOrProject, SpecRegion, Stack
from eks_components.cli.exit_codes import FINDING

if TYPE_CHECKING:
    from eks_components.policy import Violation
    from eks_components.spec.unjudged import Unjudged
    from eks_components.testing import Plan


def command(
    spec: SpecOrProject,
    stack: Stack = None,
    region: SpecRegion = None,
    as_json: AsJson = False,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Levels and exemptions: the file of pulumi's --policy-pack-config."
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on an advisory violation too.")] = False,
) -> None:
    """Run the policy pack over a spec's plan.

    Exit code 1: a mandatory rule is broken.
    """
    settings = None
    if config:
        from eks_components.policy import load_config

        settings = load_config(config)
    planned = offline.plan_path(spec, stack, region, "check")
    plan, unjudged = planned.plan, planned.unjudged
    violations = plan.check(settings)
    if as_json:
        print(offline.with_unjudged({"violations": list(map(asdict, violations))}, unjudged))
    else:
        print("\n".join(_report(plan, violations, unjudged)))
    if any(strict or violation.level == "mandatory" for violation in violations):
        raise typer.Exit(FINDING)


def _report(plan: "Plan", violations: list["Violation"], unjudged: list["Unjudged"]) -> Iterator[str]:
    for violation in violations:
        yield f"{violation.level}: {violation.policy}: {plan[violation.urn]}"
        yield from offline.wrapped(violation.message, first="  ")
    for each in unjudged:
        yield from offline.wrapped(str(each))
    mandatory = sum(violation.level == "mandatory" for violation in violations)
    if violations:
        yield f"Violations: {mandatory} mandatory, {len(violations) - mandatory} advisory."
    else:
        yield "No violations in what was judged." if unjudged else "No violations."
