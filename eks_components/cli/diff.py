"""`eks-components diff`."""

import json
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.arguments import AsFormat, AsJson, Format, SpecRegion, a_principal, chosen_format
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.spec.source import Source
    from eks_components.spec.unjudged import Unjudged


def command(
    specs: Annotated[
        list[Path],
        typer.Argument(metavar="OLD NEW", help="Two specs or stack files. With --against, only the new one."),
    ],
    against: Annotated[
        str | None, typer.Option(metavar="REV", help="Compare with the file and its bases in a git revision.")
    ] = None,
    form: AsFormat = None,
    as_json: AsJson = False,
    region: SpecRegion = None,
    deployer: Annotated[
        str | None,
        typer.Option(
            metavar="ARN",
            callback=a_principal,
            help="Who deploys. Default: the role that a stack file assumes, or the first of `admins`.",
        ),
    ] = None,
) -> None:
    """Say what an edit of a spec would do, with no account or sandbox.

    Exit code 1: a deploy would refuse it.
    """
    form = chosen_format(form, as_json)
    if len(specs) != (2 if against is None else 1):
        raise InputError("Give two files, OLD and NEW, or one file and --against REV.")

    from eks_components.spec.source import Source

    new = Source.read(specs[-1])
    old, notes = _beside(specs[0], new) if against is None else _at_revision(specs[0], against)

    from eks_components.rehearsal import markdown
    from eks_components.rehearsal.diff import forecast
    from eks_components.rehearsal.specs import Home

    with redirect_stdout(sys.stderr):
        found = forecast(old, new, Home(region, None, deployer), notes)
    if form == Format.JSON:
        print(json.dumps(found.as_json(), indent=2))
    elif form == Format.MARKDOWN:
        print(markdown.step_markdown(found.step))
        if found.step.not_judged:
            print(f"\n{markdown.bullets(map(str, found.step.not_judged))}")
    else:
        print(found.step)
    if not found.step.clean:
        raise typer.Exit(FINDING)


def _beside(file: Path, new: "Source") -> tuple["Source", list["Unjudged"]]:
    from eks_components.spec.source import Source
    from eks_components.spec.unjudged import Unjudged

    old = Source.read(file)
    shared = sorted(map(os.path.relpath, old.written.bases & new.written.bases))
    reason = "both sides have this base as it is now. To see an edit of it, use --against."
    return old, [Unjudged(path, reason) for path in shared]


def _at_revision(file: Path, name: str) -> tuple["Source", list["Unjudged"]]:
    from eks_components.spec.error import SpecError
    from eks_components.spec.revision import Revision
    from eks_components.spec.source import Source
    from eks_components.spec.unjudged import Unjudged

    revision = Revision(name, file)
    try:
        source = Source.read(file, revision)
    except SpecError as error:
        raise SpecError(replace(each, source=f"{name}:{each.source}") for each in error.problems) from None
    reason = "it is outside the repository, so both sides have it as it is now."
    return replace(source, name=name), [Unjudged(str(path), reason) for path in revision.outside]
