"""`eks-components adopt`."""

from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.exits import refusing_bad_input


def command(
    state: Annotated[
        Path, typer.Argument(help="A Terraform state file, or the output of `terraform show -json`.")
    ],
    cluster: Annotated[
        str | None, typer.Option(help="Name, ARN or Terraform address of the cluster, if there are several.")
    ] = None,
) -> None:
    """Write a spec that takes over a Terraform-managed cluster. The next steps are printed on stderr."""
    from eks_components.adopt.terraform import adopt

    with refusing_bad_input():
        adoption = adopt(state, cluster)
    typer.echo(adoption.text, nl=False)
    typer.echo(adoption.report, err=True)
