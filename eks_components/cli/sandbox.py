"""`eks-components sandbox`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.exits import refuse, refusing_bad_input, require_extra

SETTINGS = {"context_settings": {"allow_interspersed_args": False}}

# As a shell reports them.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127


def command(
    argv: Annotated[list[str] | None, typer.Argument(metavar="[-- CMD...]", help="Default: a shell.")] = None,
    region: Annotated[
        str, typer.Option(help="The region of `aws`, and of stacks that name none.")
    ] = "eu-west-1",
) -> None:
    """Run a command in a fresh local cloud, with pulumi, aws and kubectl pointed at it.

    No AWS account is used. The exit code is the command's.
    """
    if not re.fullmatch(r"[a-z]{2,4}(-[a-z]+)+-\d", region):
        refuse(f"--region: {region!r} is not a region. Give one such as eu-west-1.")
    require_extra("sandbox")
    from eks_components.sandbox import Sandbox, foreground

    with refusing_bad_input(), foreground.leaving_no_process(), Sandbox(region) as sandbox:
        stacks = sandbox.open_project(Path.cwd())
        if not argv:
            typer.echo(
                "In the sandbox: pulumi, aws and kubectl reach no real account. `exit` deletes it.", err=True
            )
            if stacks:
                typer.echo(f"Stacks: {', '.join(stacks)}. Try: pulumi up --stack {stacks[0]}", err=True)
        argv = argv or foreground.shell()
        try:
            code = foreground.run(sandbox, argv)
        except OSError as error:
            typer.echo(f"Cannot run {argv[0]!r}: {error.strerror}.", err=True)
            code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
    raise typer.Exit(code)
