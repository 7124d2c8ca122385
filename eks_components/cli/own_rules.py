"""What `check` and `policy` share: running the user's rules, which may be wrong themselves."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.policy import Rule

RuleFiles = Annotated[
    list[Path] | None,
    typer.Option("--rules", metavar="FILE.py", help="Also run the rules that this file defines. Repeatable."),
]


def read(files: Sequence[Path]) -> tuple["Rule", ...]:
    if not files:
        return ()
    from eks_components.policy import load_rules
    from eks_components.testing.policies import check_types

    with running(files):
        rules = load_rules(files)
    check_types(rules)
    return rules


@contextmanager
def running(files: Sequence[Path]) -> Iterator[None]:
    """A rule that fails has judged nothing. That is bad input, and neither a pass nor a violation."""
    from eks_components.testing import frames

    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) or not files:
            raise
        raise InputError(f"--rules: your code failed.\n{frames.as_text(error)}") from None
