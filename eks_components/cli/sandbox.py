"""`eks-components sandbox`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.arguments import Charts, a_region, require_extra
from eks_components.facts.regions import DEFAULT_REGION

# As a shell reports them.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def command(
    argv: Annotated[list[str] | None, typer.Argument(metavar="CMD", help="Default: a shell.")] = None,
    region: Annotated[
        str,
        typer.Option(
            "--region",
            metavar="REGION",
            callback=a_region,
            help="The region of `aws`, and of stacks that name none.",
        ),
    ] = DEFAULT_REGION,
    charts: Charts = None,
) -> None:
    """Run a command in a fresh local cloud.

    pulumi, aws and kubectl are pointed at it, and no AWS account is used. The exit code is CMD's.
    """
    require_extra("sandbox")
    raise typer.Exit(_run(argv or [], region, charts))


def _run(argv: list[str], region: str, charts: Path | None) -> int:
    from eks_components.sandbox import Sandbox, foreground

    with foreground.leaving_no_process(), Sandbox(region, charts=charts) as sandbox:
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
