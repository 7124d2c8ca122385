"""Arguments that several commands take, and what a command needs installed."""

import re
from argparse import ArgumentParser
from typing import Any

from eks_components.errors import InputError
from eks_components.facts.regions import DEFAULT_REGION, REGION_PATTERN


def add_shaped(
    parser: ArgumentParser, flag: str, pattern: str, what: str, example: str, **options: Any
) -> None:
    """A flag whose value must match `pattern`."""

    def accept(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise InputError(f"{flag}: {text!r} is not {what}. Give one such as {example}.")
        return text

    parser.add_argument(flag, type=accept, **options)


def add_region(parser: ArgumentParser, meaning: str, default: str | None = None) -> None:
    text = f"{meaning} Default: {default}." if default else meaning
    add_shaped(
        parser, "--region", REGION_PATTERN, "an AWS region", DEFAULT_REGION, default=default, help=text
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--json", dest="as_json", action="store_true", help="Print JSON, and nothing else, on stdout."
    )


def require_extra(extra: str) -> None:
    from eks_components.facts.installation import missing_extra

    if problem := missing_extra(extra):
        raise InputError(f"This command {problem}")
