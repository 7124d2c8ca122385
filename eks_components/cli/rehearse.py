"""`eks-components rehearse`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.arguments import (
    AsFormat,
    AsJson,
    Charts,
    Format,
    FromState,
    Stack,
    a_principal,
    a_region,
    an_account,
    chosen_format,
    require_extra,
)
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError


def command(
    specs: Annotated[
        list[Path],
        typer.Argument(metavar="SPEC", help="Specs, stack files or projects' folders, the oldest first."),
    ],
    workloads: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Your applications: a file or folder of manifests, or a dump by kubectl. Repeatable.",
        ),
    ] = None,
    from_state: FromState = None,
    stack: Stack = None,
    as_json: AsJson = False,
    as_format: AsFormat = None,
    region: Annotated[
        str | None,
        typer.Option(
            "--region",
            metavar="REGION",
            callback=a_region,
            help="Default: each stack file's `aws:region`, or that of the specs' keys and zones.",
        ),
    ] = None,
    account: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            callback=an_account,
            help="Default: that of the stack files, or of the specs' roles and keys.",
        ),
    ] = None,
    deployer: Annotated[
        str | None,
        typer.Option(
            metavar="ARN",
            callback=a_principal,
            help="Who deploys. Default: the role that a stack file assumes, or the first of `admins`.",
        ),
    ] = None,
    charts: Charts = None,
) -> None:
    """Deploy specs in turn in a sandbox, and say what each does.

    From nothing, it ends with a destroy. Exit code 1: a step was refused or failed, an invariant was
    broken, a workload was stranded, blocked the change or had its budget broken, or something was left over.
    """
    form = chosen_format(as_format, as_json)
    if account and deployer and f":{account}:" not in deployer:
        raise InputError(f"--deployer: {deployer} is not in account {account}. Give one of that account's.")

    for flag, value in {"--region": region, "--account": account, "--stack": stack}.items():
        if from_state and value:
            raise InputError(f"{flag}: the state decides this. Leave it out.")
    folders = [path for path in specs if path.is_dir()]
    if folders and len(folders) < len(specs):
        raise InputError("Give only specs, or only folders: a stack has one program.")
    if stack and not folders:
        raise InputError(f"--stack: {specs[0]} is not a project's folder. Give one, or leave --stack out.")

    from eks_components.rehearsal.specs import Home, read_all
    from eks_components.rehearsal.workloads.selection import read_workloads

    files = [] if folders else read_all(specs)
    apps = read_workloads(*workloads) if workloads else None
    require_extra("sandbox")

    from eks_components.cli.rehearsing import Request
    from eks_components.rehearsal import markdown
    from eks_components.rehearsal.projects import read_folders
    from eks_components.rehearsal.restore.start import Start

    start = Start.read(from_state) if from_state else None
    steps = files or read_folders(folders, stack, start.export if start else None)
    report = Request(steps, Home(region, account, deployer), apps, charts, start).run(
        quiet=form != Format.TEXT
    )
    if form == Format.JSON:
        print(json.dumps(report.as_json(), indent=2))
    else:
        print(markdown.report(report) if form == Format.MARKDOWN else report.ending())
    if not report.clean:
        raise typer.Exit(FINDING)
