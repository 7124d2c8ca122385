"""What `plan` and `check` share: planning a spec or a project, and listing what was not judged."""

import json
import sys
import textwrap
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.spec.source import Source
    from eks_components.spec.unjudged import Command, Unjudged
    from eks_components.testing import Plan

_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")


@dataclass(frozen=True)
class Planned:
    plan: "Plan"
    unjudged: list["Unjudged"]
    source: "Source | None"
    """None for a project whose stack has no spec in its config."""


def plan_path(path: Path, stack: str | None, region: str | None, command: "Command") -> Planned:
    """Warnings, and whatever a program prints, go to stderr."""
    with redirect_stdout(sys.stderr):
        if path.is_dir() or (path.name in _PROJECT_FILES and path.is_file()):
            from eks_components.cli.projects import plan_folder

            planned = Planned(*plan_folder(path if path.is_dir() else path.parent, stack, region, command))
        elif stack:
            raise InputError(f"--stack: {path} is not a project's folder. Give one, or leave --stack out.")
        else:
            planned = _plan_file(path, region, command)
    for warning in planned.plan.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return planned


def _plan_file(file: Path, region: str | None, command: "Command") -> Planned:
    """A bad spec is refused before any cloud SDK is loaded."""
    from eks_components.spec import unjudged
    from eks_components.spec.source import Source

    source = Source.read(file)

    from eks_components.testing.sources import place_of, plan_source

    place = place_of(source.config, region)
    found = [
        *unjudged.in_config(source.config, place["region"], bool(region)),
        *unjudged.in_spec(source.spec, command),
    ]
    return Planned(plan_source(source, **place), found, source)


def with_unjudged(document: dict[str, object], unjudged: list["Unjudged"]) -> str:
    """A command's JSON."""
    listed = {"not_judged": [vars(each) for each in unjudged]} if unjudged else {}
    return json.dumps(document | listed, indent=2)


def wrapped(text: str, first: str = "", rest: str = "  ") -> list[str]:
    return textwrap.wrap(
        text,
        100,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
