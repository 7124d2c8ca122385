"""`eks-components plan`."""

import io
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli import offline
from eks_components.cli.arguments import AsJson, SpecOrProject, SpecRegion, Stack
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.testing import Plan


def command(
    spec: SpecOrProject,
    stack: Stack = None,
    region: SpecRegion = None,
    as_json: AsJson = False,
    graph: Annotated[bool, typer.Option("--graph", help="Print the order as a Mermaid flowchart.")] = False,
) -> None:
    """Show what a spec would build, with no account or network."""
    if as_json and graph:
        raise InputError("--json and --graph are two forms of one output. Choose one.")
    planned = offline.plan_path(spec, stack, region, "plan")
    plan, unjudged = planned.plan, planned.unjudged

    from eks_components.testing import mermaid, tree

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every locale has the tree's line characters.
    if as_json:
        print(offline.with_unjudged(_document(plan), unjudged))
    elif graph:
        print(mermaid(plan), *(f"%% {each}" for each in unjudged), sep="\n")
    else:
        print(*(line for each in unjudged for line in offline.wrapped(str(each))), tree(plan), sep="\n")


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
