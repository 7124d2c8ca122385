"""`eks-components upgrade`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.arguments import AsJson, Charts, FromState, SpecFile, require_extra, shaped
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.cli.rehearsing import Request
    from eks_components.rehearsal.upgrade.planning import Upgrade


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
    rehearse: Annotated[bool, typer.Option("--rehearse", help="Then run the steps in a sandbox.")] = False,
    from_state: FromState = None,
    charts: Charts = None,
    as_json: AsJson = False,
) -> None:
    """Plan a Kubernetes upgrade, and list all that stands in its way.

    It needs no cluster and no AWS account. Exit code 1: there is a blocker, or the rehearsal has a finding.
    """
    if (from_state or charts) and not rehearse:
        raise InputError(f"--{'from-state' if from_state else 'charts'}: has no effect without --rehearse.")

    from eks_components.rehearsal import specs
    from eks_components.rehearsal.upgrade.planning import plan_upgrade
    from eks_components.rehearsal.workloads.manifests import read_manifests

    upgrade = plan_upgrade(specs.SpecFile.read(spec), to, read_manifests(*workloads or ()))
    request = _request(upgrade, workloads, from_state, charts) if rehearse else None
    if out:
        upgrade = upgrade.written_to(out)
    document, report = upgrade.as_json(), None
    if not as_json:
        print(upgrade)
    if request:
        report = request.run(quiet=as_json)
    elif rehearse:
        print("It is not rehearsed, as there is no path that could be deployed.", file=sys.stderr)
    if as_json:
        print(
            json.dumps(document | ({"rehearsal": report and report.as_json()} if rehearse else {}), indent=2)
        )
    elif report:
        print(report.ending())
    if upgrade.is_blocked or (report and not report.clean):
        raise typer.Exit(FINDING)


def _request(
    upgrade: "Upgrade", workloads: list[Path] | None, state: Path | None, charts: Path | None
) -> "Request | None":
    require_extra("sandbox")

    from eks_components.cli.rehearsing import Request
    from eks_components.rehearsal.restore.start import Start
    from eks_components.rehearsal.specs import Home
    from eks_components.rehearsal.workloads.selection import read_workloads

    start, files = Start.read(state) if state else None, [step.file for step in upgrade.steps if step.file]
    if not files or len(files) < len(upgrade.steps):
        return None
    apps = read_workloads(*workloads) if workloads else None
    return Request([upgrade.start, *files], Home(None, None, None), apps, charts, start)
