"""`eks-components convert`."""

from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.exits import refusing_bad_input


def command(
    file: Annotated[Path, typer.Argument(help="An eksctl ClusterConfig, or the aws-auth ConfigMap.")],
    access_entries: Annotated[
        bool, typer.Option("--access-entries", help="Write access entries in place of aws-auth rows.")
    ] = False,
) -> None:
    """Turn an eksctl file or aws-auth into a spec. What is not carried over is listed on stderr."""
    from eks_components.adopt.convert import convert

    with refusing_bad_input():
        conversion = convert(file, access_entries=access_entries)
    typer.echo(conversion.text, nl=False)
    for note in conversion.notes:
        typer.echo(str(note), err=True)
