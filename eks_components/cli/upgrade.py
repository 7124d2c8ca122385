"""`eks-components upgrade`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.arguments import AsJson, SpecFile, shaped
from eks_components.cli.exit_codes import FINDING


def command(
    spec: SpecFile,
    to: Annotated[
        str,
        typer.Option(
            metavar="VERSION",
            callback=shaped("--to", r"1\.[1-9]\d", "a Kubernetes version", "1.35"),
            help="The Kubernetes version to reach.",
        ),
    ],
    workloads: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Manifests to check too: a file or a folder. It can be repeated."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each step's spec in a folder under this one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Plan a Kubernetes upgrade, and list all that stands in its way.

    It needs no cluster and no AWS account. Exit code 1: there is a blocker.
    """
    from eks_components.rehearsal import specs
    from eks_components.rehearsal.upgrade.planning import plan_upgrade
    from eks_components.rehearsal.workloads.manifests import read_manifests

    upgrade = plan_upgrade(specs.SpecFile.read(spec), to, read_manifests(*workloads or ()))
    if out:
        upgrade = upgrade.written_to(out)
    print(json.dumps(upgrade.as_json(), indent=2) if as_json else upgrade)
    if upgrade.is_blocked:
        raise typer.Exit(FINDING)
