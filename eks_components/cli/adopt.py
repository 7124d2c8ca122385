"""`eks-components adopt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eks_components.errors import InputError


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
    removed: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the `removed` blocks to this file, and not to stderr."),
    ] = None,
) -> None:
    """Write a spec that takes over a Terraform-managed cluster.

    The spec goes to stdout, and the next steps to stderr.
    """
    from eks_components.adopt.terraform import adopt

    adoption = adopt(state, cluster)
    if removed:
        _write(removed, adoption.removed)
    print(adoption.text, end="")
    blocks = f"The `removed` blocks are in {removed}." if removed else adoption.removed.rstrip()
    print(adoption.report, blocks, sep="\n\n", file=sys.stderr)


def _write(path: Path, text: str) -> None:
    """Over nothing but the same blocks: another cluster's may still wait to be applied."""
    try:
        if path.exists() and (
            path.stat().st_size != len(text.encode()) or path.read_bytes() != text.encode()
        ):
            raise InputError(f"{path}: exists, and holds something else. Delete it, or give another file.")
        path.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Check the path.") from None
