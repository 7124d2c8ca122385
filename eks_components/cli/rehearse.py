"""`eks-components rehearse`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.arguments import (
    AsFormat,
    AsJson,
    Charts,
    Format,
    a_region,
    chosen_format,
    require_extra,
    shaped,
)
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.rehearsal import Report
    from eks_components.rehearsal.specs import Home, SpecFile
    from eks_components.rehearsal.workloads.selection import Workloads


_an_account = shaped("--account", r"\d{12}", "an account id", "111122223333")
_a_principal = shaped(
    "--deployer",
    r"arn:aws[a-z-]*:iam::\d{12}:(role|user)/[!-~]+",
    "the ARN of a role or user",
    "arn:aws:iam::111122223333:role/ci",
)


def command(
    specs: Annotated[
        list[Path], typer.Argument(metavar="SPEC", help="Specs or stack files, the oldest first.")
    ],
    workloads: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Your applications: a file or folder of manifests, or a dump by kubectl. Repeatable.",
        ),
    ] = None,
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
            callback=_an_account,
            help="Default: that of the stack files, or of the specs' roles and keys.",
        ),
    ] = None,
    deployer: Annotated[
        str | None,
        typer.Option(
            metavar="ARN",
            callback=_a_principal,
            help="Who deploys. Default: the role that a stack file assumes, or the first of `admins`.",
        ),
    ] = None,
    charts: Charts = None,
) -> None:
    """Deploy specs in turn in a sandbox, and say what each does.

    It ends with a destroy. Exit code 1: a step was refused or failed, an invariant was broken, a
    workload was stranded, blocked the change or had its budget broken, or something was left over.
    """
    form = chosen_format(as_format, as_json)
    if account and deployer and f":{account}:" not in deployer:
        raise InputError(f"--deployer: {deployer} is not in account {account}. Give one of that account's.")

    from eks_components.rehearsal.specs import Home, read_all
    from eks_components.rehearsal.workloads.selection import read_workloads

    files = read_all(specs)
    apps = read_workloads(*workloads) if workloads else None
    require_extra("sandbox")
    if not rehearse(files, Home(region, account, deployer), form, apps, charts).clean:
        raise typer.Exit(FINDING)


def rehearse(
    files: list["SpecFile"],
    given: "Home",
    form: Format,
    workloads: "Workloads | None" = None,
    charts: Path | None = None,
) -> "Report":
    """Run the steps and print the report. As text, each step is printed as soon as it is over."""
    from eks_components.rehearsal import markdown

    report = _run(files, given, workloads, charts, quiet=form != Format.TEXT)
    if form == Format.JSON:
        print(json.dumps(report.as_json(), indent=2))
    else:
        print(markdown.report(report) if form == Format.MARKDOWN else report.ending())
    return report


def _run(
    files: list["SpecFile"], given: "Home", workloads: "Workloads | None", charts: Path | None, quiet: bool
) -> "Report":
    from eks_components.cli.progress import Progress
    from eks_components.rehearsal.runner import PLATFORM_WITHOUT_IMPORTS, Rehearsal
    from eks_components.rehearsal.specs import home_of
    from eks_components.sandbox import Sandbox, foreground

    home = home_of([file.spec for file in files], given, [file.config for file in files])
    region = home.region or (workloads.region if workloads else None)
    place = {key: value for key, value in (("region", region), ("account", home.account)) if value}
    print("Starting a sandbox", file=sys.stderr)
    with foreground.leaving_no_process(), Sandbox(**place, charts=charts) as sandbox:
        progress = Progress()
        rehearsal = Rehearsal(
            sandbox,
            PLATFORM_WITHOUT_IMPORTS,
            role=home.deployer,
            region=given.region,
            workloads=workloads,
            progress=progress,
        )
        for number, file in enumerate(files, 1):
            with progress.showing(f"[{number}/{len(files)}] "):
                step = rehearsal.deploy(file, role=given.deployer)
            if not quiet:
                print(step)
        with progress.showing(""):
            return rehearsal.finish()
