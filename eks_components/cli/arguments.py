"""Arguments that several commands take, and what a command needs installed."""

import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eks_components.errors import InputError
from eks_components.facts.installation import missing_extra
from eks_components.facts.regions import DEFAULT_REGION, REGION_PATTERN


def shaped(flag: str, pattern: str, what: str, example: str) -> Callable[[str | None], str | None]:
    """The callback of a flag whose value must match `pattern`."""

    def accept(text: str | None) -> str | None:
        if text is not None and not re.fullmatch(pattern, text, re.ASCII):
            raise InputError(f"{flag}: {text!r} is not {what}. Give one such as {example}.")
        return text

    return accept


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def chosen_format(given: Format | None, as_json: bool) -> Format:
    """`--json` is short for `--format json`."""
    if as_json and given not in (None, Format.JSON):
        raise InputError(f"--format: {given} contradicts --json. Give only one of them.")
    return Format.JSON if as_json else given or Format.TEXT


a_region = shaped("--region", REGION_PATTERN, "an AWS region", DEFAULT_REGION)
an_account = shaped("--account", r"\d{12}", "an account id", "111122223333")
a_principal = shaped(
    "--deployer",
    r"arn:aws[a-z-]*:iam::\d{12}:(role|user)/[!-~]+",
    "the ARN of a role or user",
    "arn:aws:iam::111122223333:role/ci",
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
AsFormat = Annotated[
    Format | None, typer.Option("--format", help="`markdown` is for a pull request. Default: text.")
]
Charts = Annotated[
    Path | None,
    typer.Option(
        "--charts",
        metavar="DIR",
        help="A folder of Helm charts, as `helm pull` leaves them. Any other chart gets a stand-in.",
    ),
]
FromState = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Start from this `pulumi stack export`, not from nothing.")
]
SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A cluster spec or a Pulumi stack file.")]
SpecOrProject = Annotated[
    Path,
    typer.Argument(
        metavar="SPEC",
        help="A cluster spec, a Pulumi stack file, or a project's folder.",
    ),
]
Stack = Annotated[
    str | None,
    typer.Option("--stack", "-s", metavar="NAME", help="Of a project's folder. Default: its only stack."),
]
SpecRegion = Annotated[
    str | None,
    typer.Option(
        "--region",
        metavar="REGION",
        callback=a_region,
        help=f"The AWS region. Default: a stack file's `aws:region`, or {DEFAULT_REGION}.",
    ),
]


def require_extra(extra: str) -> None:
    if problem := missing_extra(extra):
        raise InputError(f"This command {problem}")
