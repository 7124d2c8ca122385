"""`eks-components convert`."""

import sys
from argparse import ArgumentParser
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="An eksctl ClusterConfig, or the aws-auth ConfigMap."
    )
    parser.add_argument(
        "--access-entries", action="store_true", help="Write access entries in place of aws-auth rows."
    )


def command(file: Path, access_entries: bool) -> int:
    """The spec goes to stdout, and the notes to stderr."""
    from eks_components.adopt.convert import convert

    conversion = convert(file, access_entries=access_entries)
    print(conversion.text, end="")
    for note in conversion.notes:
        print(note, file=sys.stderr)
    return 0
