"""`eks-components plan`."""

import io
import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.exits import refuse, refusing_bad_input
from eks_components.cli.offline import DEFAULT_REGION, AsJson, Region, SpecFile, plan_file

if TYPE_CHECKING:
    from eks_components.testing import Plan


def command(
    spec: SpecFile,
    region: Region = DEFAULT_REGION,
    as_json: AsJson = False,
    graph: Annotated[bool, typer.Option("--graph", help="Print the order as a Mermaid flowchart.")] = False,
) -> None:
    """Show what a spec would build, with no account or network."""
    if as_json and graph:
        refuse("--json and --graph are two forms of one output. Choose one.")
    with refusing_bad_input():
        plan = plan_file(spec, region)

    from eks_components.testing import mermaid, tree

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has the tree's line characters.
    typer.echo(_json(plan) if as_json else mermaid(plan) if graph else tree(plan))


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
