"""`eks-components convert`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An eksctl ClusterConfig, or the aws-auth ConfigMap.")
    ],
    access_entries: Annotated[
        bool, typer.Option("--access-entries", help="Write access entries in place of aws-auth rows.")
    ] = False,
) -> None:
    """Turn an eksctl file or aws-auth into a spec.

    The spec goes to stdout, and the notes to stderr.
    """
    from eks_components.adopt.convert import convert

    conversion = convert(file, access_entries=access_entries)
    print(conversion.text, end="")
    for note in conversion.notes:
        print(note, file=sys.stderr)
