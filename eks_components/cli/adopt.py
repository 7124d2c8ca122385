"""`eks-components adopt`."""

import sys
from argparse import ArgumentParser
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "state",
        type=Path,
        metavar="STATE",
        help="A Terraform state file, or the output of `terraform show -json`.",
    )
    parser.add_argument(
        "--cluster", help="Name, ARN or Terraform address of the cluster, if there are several."
    )


def command(state: Path, cluster: str | None) -> int:
    """The spec goes to stdout, and the next steps to stderr."""
    from eks_components.adopt.terraform import adopt

    adoption = adopt(state, cluster)
    print(adoption.text, end="")
    print(adoption.report, file=sys.stderr)
    return 0
