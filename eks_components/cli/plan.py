"""`eks-components plan`."""

import io
import json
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


def command(spec: Path, region: str, as_json: bool, graph: bool) -> int:
    if as_json and graph:
        raise InputError("--json and --graph are two forms of one output. Choose one.")
    plan = offline.plan_file(spec, region)

    from eks_components.testing import mermaid, tree

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has the tree's line characters.
    print(_json(plan) if as_json else mermaid(plan) if graph else tree(plan))
    return 0


def _json(plan: "Plan") -> str:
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
    return json.dumps({"resources": resources, "lookups": [call.token for call in plan.lookups]}, indent=2)
