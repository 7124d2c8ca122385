"""`eks-components check`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli import offline, own_rules
from eks_components.cli.arguments import AsJson, SpecOrProject, SpecRegion, Stack
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.cli.sarif import Found
    from eks_components.policy import Violation
    from eks_components.spec.unjudged import Unjudged
    from eks_components.testing import Plan


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


def command(
    spec: SpecOrProject,
    stack: Stack = None,
    region: SpecRegion = None,
    as_json: AsJson = False,
    form: Annotated[
        Format | None, typer.Option("--format", help="`sarif` is for a pull request. Default: text.")
    ] = None,
    rules: own_rules.RuleFiles = None,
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
    if as_json and form not in (None, Format.JSON):
        raise InputError(f"--format: {form} contradicts --json. Give only one of them.")
    own, settings = own_rules.read(rules or ()), None
    if config:
        from eks_components.policy import load_config

        settings = load_config(config, own)
    planned = offline.plan_path(spec, stack, region, "check")

    def check(plan: "Plan") -> list["Violation"]:
        with own_rules.running(rules or ()):
            return plan.check(settings, rules=own)

    violations, unjudged = check(planned.plan), planned.unjudged
    if as_json or form == Format.JSON:
        print(offline.with_unjudged({"violations": list(map(asdict, violations))}, unjudged))
    elif form == Format.SARIF:
        from eks_components.cli import sarif
        from eks_components.policy import RULES

        found = _located(planned, violations, check, spec, region)
        print(json.dumps(sarif.log([*RULES, *own], found, unjudged), indent=2))
    else:
        print("\n".join(_report(planned.plan, violations, unjudged)))
    if any(strict or violation.level == "mandatory" for violation in violations):
        raise typer.Exit(FINDING)


def _located(
    planned: offline.Planned,
    violations: list["Violation"],
    check: Callable[["Plan"], list["Violation"]],
    given: Path,
    region: str | None,
) -> Iterator["Found"]:
    """Each at the line of the spec or, for what the program adds, at the line of the program."""
    from eks_components.testing import plan_spec
    from eks_components.testing.blame import Blame
    from eks_components.testing.sources import place_of

    plan, source, blame = planned.plan, planned.source, None
    if source:
        options = place_of(source.config, region)
        options["config"] = source.config.values
        blame = Blame(source, lambda spec: plan_spec(spec, **options), check)
    for violation in violations:
        resource = plan[violation.urn]
        place = blame.place(plan, violation) if blame else None
        yield violation, resource, place or resource.declared_at or (str(given), 1)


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
