"""The `eks-components` command.

Each command is a module here with a function `command`, whose docstring is its help. That function imports
what it needs, so that help and completion load no SDK, and the core works without the extras.
"""

import io
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from eks_components.cli import (
    adopt,
    check,
    convert,
    diff,
    init,
    plan,
    policy,
    recover,
    rehearse,
    sandbox,
    schema,
    upgrade,
)
from eks_components.cli.exit_codes import BAD_INPUT
from eks_components.errors import InputError

_PROGRAM = "eks-components"

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("init")(init.command)
app.command("plan")(plan.command)
app.command("check")(check.command)
app.command("diff")(diff.command)
app.command("policy")(policy.command)
# The flags that follow its CMD are CMD's own.
app.command("sandbox", cls=sandbox.Command, context_settings={"allow_interspersed_args": False})(
    sandbox.command
)
app.command("rehearse")(rehearse.command)
app.command("upgrade")(upgrade.command)
app.command("recover")(recover.command)
app.command("adopt")(adopt.command)
app.command("convert")(convert.command)
app.command("schema")(schema.command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(_PROGRAM, version(_PROGRAM))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Plan, check and rehearse Amazon EKS clusters."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a log shows a rehearsal's steps only at its end.
        if sys.stdout.encoding == "ascii":  # No locale is set, and a spec must not lose characters.
            sys.stdout.reconfigure(encoding="utf-8")
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code. An `InputError` is printed with no traceback."""
    try:
        app(arguments, prog_name=_PROGRAM)
    except SystemExit as end:  # How typer ends every run.
        return int(end.code or 0)
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    return 0
