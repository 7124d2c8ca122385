"""`eks-components plan`."""

import io
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.cli import offline
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.testing import Plan


def add_arguments(parser: ArgumentParser) -> None:
    offline.add_arguments(parser)
    parser.add_argument("--graph", action="store_true", help="Print the order as a Mermaid flowchart.")


def command(spec: Path, region: str | None, as_json: bool, graph: bool) -> int:
    if as_json and graph:
        raise InputError("--json and --graph are two forms of one output. Choose one.")
    plan, unjudged = offline.plan_file(spec, region, "plan")

    from eks_components.testing import mermaid, tree

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has the tree's line characters.
    if as_json:
        print(offline.with_unjudged(_document(plan), unjudged))
    elif graph:
        print(mermaid(plan), *(f"%% {each}" for each in unjudged), sep="\n")
    else:
        print(*(line for each in unjudged for line in offline.wrapped(str(each))), tree(plan), sep="\n")
    return 0


def _document(plan: "Plan") -> dict[str, object]:
    resources = [
        {
            "urn": resource.urn,
            "type": resource.type,
            "name": resource.name,
            "inputs": resource.inputs,
            "depends_on": resource.depends_on,
        }
        for resource in plan.resources
    ]
    return {"resources": resources, "lookups": [call.token for call in plan.lookups]}
