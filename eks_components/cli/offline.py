"""What `plan` and `check` share: planning a spec file, and listing what was not judged."""

import json
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.errors import InputError, Problem
from eks_components.facts.regions import DEFAULT_REGION

if TYPE_CHECKING:
    from eks_components.spec.unjudged import Command, Unjudged
    from eks_components.testing import Plan


def plan_file(file: Path, region: str | None, command: "Command") -> tuple["Plan", list["Unjudged"]]:
    """Plan a spec. Warnings go to stderr. A bad spec is refused before any cloud SDK is loaded."""
    from eks_components.spec import unjudged
    from eks_components.spec.error import SpecError
    from eks_components.spec.reader import parse_spec, read_file
    from eks_components.spec.stack_config import read_stack_config

    content = read_file(file)  # Once, since it may be a pipe.
    spec, config = parse_spec(content, str(file)), read_stack_config(content, str(file))
    used = region or config.region or DEFAULT_REGION

    from eks_components.testing import plan_spec
    from eks_components.testing.entry import Options

    options = Options(region=used, config=config.values)
    for key, value in (("account", config.account), ("stack", config.stack), ("project", config.project)):
        if value:
            options[key] = value  # type: ignore[literal-required]
    try:
        with redirect_stdout(sys.stderr):
            plan = plan_spec(spec, **options)
    except SpecError as error:
        raise SpecError(
            Problem(p.path, p.message, p.source or str(file), p.line) for p in error.problems
        ) from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    for warning in plan.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return plan, [*unjudged.in_config(config, used, bool(region)), *unjudged.in_spec(spec, command)]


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
