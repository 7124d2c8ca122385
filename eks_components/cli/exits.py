"""Exit codes, and the one way in which a command reports bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NoReturn

import typer

from eks_components.errors import InputError

FINDING = 1
BAD_INPUT = 2

_MODULES_OF_EXTRA = {
    "policy": ("pulumi_policy",),
    "sandbox": ("awscli", "filelock", "moto", "msgpack", "platformdirs", "psutil", "rattler"),
}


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
    if not all(find_spec(module) for module in _MODULES_OF_EXTRA[extra]):
        refuse(f"This command needs the `{extra}` extra: install eks-components[{extra}].")
