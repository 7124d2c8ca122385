"""`eks-components adopt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    state: Annotated[
        Path,
        typer.Argument(
            metavar="STATE", help="A Terraform state file, or the output of `terraform show -json`."
        ),
    ],
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Name, ARN or Terraform address of the cluster, if there are several."
        ),
    ] = None,
) -> None:
    """Write a spec that takes over a Terraform-managed cluster.

    The spec goes to stdout, and the next steps to stderr.
    """
    from eks_components.adopt.terraform import adopt

    adoption = adopt(state, cluster)
    print(adoption.text, end="")
    print(adoption.report, file=sys.stderr)
