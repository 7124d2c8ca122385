"""`eks-components sandbox`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from eks_components.cli.arguments import Charts, a_principal, a_region, an_account, require_extra
from eks_components.errors import InputError
from eks_components.facts.regions import DEFAULT_REGION

# As a shell reports them.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127

_VERBS = ("start", "env", "status", "stop")


class Command(TyperCommand):
    """Tells a verb of ours from a CMD of the same name, which comes after `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["is_literal"] = "--" in args
        if not ctx.meta["is_literal"] and args[1:] and args[0] in _VERBS and re.match("--|-h$", args[1]):
            args = [*args[1:], args[0]]  # Options end at the first word.
        return super().parse_args(ctx, args)


def command(
    context: typer.Context,
    argv: Annotated[list[str] | None, typer.Argument(metavar="CMD", help="Default: a shell.")] = None,
    region: Annotated[
        str | None,
        typer.Option(
            "--region",
            metavar="REGION",
            callback=a_region,
            help=f"The region of `aws`, and of stacks that name none. Default: {DEFAULT_REGION}.",
        ),
    ] = None,
    account: Annotated[
        str | None,
        typer.Option(metavar="ID", callback=an_account, help="Default: the deployer's, or 123456789012."),
    ] = None,
    deployer: Annotated[
        str | None,
        typer.Option(metavar="ARN", callback=a_principal, help="Who you are in it, such as one of `admins`."),
    ] = None,
    charts: Charts = None,
) -> None:
    """Run a command in a fresh local cloud, or keep one running.

    pulumi, aws, kubectl and tofu are pointed at it, and no AWS account is used. The exit code is CMD's.

    In place of CMD, `start` keeps a sandbox running, `env` prints what points a shell at it, `status`
    describes it, and `stop` deletes it.
    """
    given = {"region": region, "account": account, "deployer": deployer, "charts": charts and str(charts)}
    options = {name: str(value) for name, value in given.items() if value}
    verb = (
        argv[0] if argv and len(argv) == 1 and argv[0] in _VERBS and not context.meta["is_literal"] else None
    )
    if options and verb not in (None, "start"):
        raise InputError(f"--{next(iter(options))}: has no effect on `{verb}`. Give it to `start`.")
    require_extra("sandbox")
    from eks_components.cli import kept_sandbox
    from eks_components.sandbox import tools

    if verb in (None, "start"):
        tools.install("tofu")  # Nothing can be downloaded from inside.
    if verb is None:
        raise typer.Exit(_run(argv or [], options))
    if verb == "start":
        kept_sandbox.start(options)
    else:
        {"env": kept_sandbox.env, "status": kept_sandbox.status, "stop": kept_sandbox.stop}[verb]()


def _run(argv: list[str], options: dict[str, str]) -> int:
    from eks_components.sandbox import Sandbox, foreground

    with foreground.leaving_no_process(), Sandbox(**options) as sandbox:
        stacks = sandbox.open_project(Path.cwd())
        if not argv:
            _greet(stacks)
            argv = foreground.shell()
        try:
            return foreground.run(sandbox, argv)
        except OSError as error:
            print(f"Cannot run {argv[0]!r}: {error.strerror}.", file=sys.stderr)
            return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE


def _greet(stacks: list[str]) -> None:
    print(
        "In the sandbox: pulumi, aws and kubectl reach no real account. `exit` deletes it.", file=sys.stderr
    )
    if stacks:
        print(f"Stacks: {', '.join(stacks)}. Try: pulumi up --stack {stacks[0]}", file=sys.stderr)
