"""Exit codes, and the one way in which a command reports bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from eks_components.errors import InputError
from eks_components.installation import missing_extra

FINDING = 1
BAD_INPUT = 2


def refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(BAD_INPUT)


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Turn an `InputError` into its message and exit code 2, with no traceback."""
    try:
        yield
    except InputError as error:
        refuse(str(error))


def require_extra(extra: str) -> None:
    if problem := missing_extra(extra):
        refuse(f"This command {problem}")
