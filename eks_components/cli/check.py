"""`eks-components check`."""

import json
import textwrap
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.cli import FINDING, offline

if TYPE_CHECKING:
    from eks_components.policy import Violation
    from eks_components.testing import Plan


def add_arguments(parser: ArgumentParser) -> None:
    offline.add_arguments(parser)
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="Levels and exemptions: the file of pulumi's --policy-pack-config.",
    )
    parser.add_argument("--strict", action="store_true", help="Exit 1 on an advisory violation too.")


def command(spec: Path, region: str, as_json: bool, config: Path | None, strict: bool) -> int:
    """Exit code 1: a mandatory rule is broken."""
    settings = None
    if config:
        from eks_components.policy import load_config

        settings = load_config(config)
    plan = offline.plan_file(spec, region)
    violations = plan.check(settings)
    if as_json:
        print(json.dumps({"violations": [asdict(violation) for violation in violations]}, indent=2))
    else:
        print("\n".join(_report(plan, violations)))
    return FINDING if any(strict or violation.level == "mandatory" for violation in violations) else 0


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
