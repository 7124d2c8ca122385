"""`eks-components rehearse`."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from eks_components.cli import FINDING
from eks_components.cli.arguments import add_json, add_region, add_shaped, require_extra
from eks_components.errors import InputError

if TYPE_CHECKING:
    from eks_components.rehearsal import Report
    from eks_components.rehearsal.specs import Home, SpecFile


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "specs", type=Path, nargs="+", metavar="SPEC", help="Specs or stack files, the oldest first."
    )
    add_json(parser)
    add_region(parser, "Default: each stack file's `aws:region`, or that of the specs' keys and zones.")
    add_shaped(
        parser,
        "--account",
        r"\d{12}",
        "an account id",
        "111122223333",
        help="Default: that of the stack files, or of the specs' roles and keys.",
    )
    add_shaped(
        parser,
        "--deployer",
        r"arn:aws[a-z-]*:iam::\d{12}:(role|user)/[!-~]+",
        "the ARN of a role or user",
        "arn:aws:iam::111122223333:role/ci",
        metavar="ARN",
        help="Who deploys. Default: the role that a stack file assumes, or the first of `admins`.",
    )


def command(
    specs: list[Path], as_json: bool, region: str | None, account: str | None, deployer: str | None
) -> int:
    """It ends with a destroy. Exit code 1: a step was refused or failed, an invariant was broken, or
    something was left over.
    """
    if account and deployer and f":{account}:" not in deployer:
        raise InputError(f"--deployer: {deployer} is not in account {account}. Give one of that account's.")

    from eks_components.rehearsal.specs import Home, read_all

    files = read_all(specs)
    require_extra("sandbox")
    report = _rehearse(files, Home(region, account, deployer), quiet=as_json)
    print(json.dumps(report.as_json(), indent=2) if as_json else report.ending())
    return 0 if report.clean else FINDING


def _rehearse(files: list["SpecFile"], given: "Home", quiet: bool) -> "Report":
    from eks_components.cli.progress import Progress
    from eks_components.rehearsal.runner import PLATFORM_WITHOUT_IMPORTS, Rehearsal
    from eks_components.rehearsal.specs import home_of
    from eks_components.sandbox import Sandbox, foreground

    home = home_of([file.spec for file in files], given, [file.config for file in files])
    place = {key: value for key, value in (("region", home.region), ("account", home.account)) if value}
    print("Starting a sandbox", file=sys.stderr)
    with foreground.leaving_no_process(), Sandbox(**place) as sandbox:
        progress = Progress()
        rehearsal = Rehearsal(
            sandbox, PLATFORM_WITHOUT_IMPORTS, role=home.deployer, region=given.region, progress=progress
        )
        for number, file in enumerate(files, 1):
            with progress.showing(f"[{number}/{len(files)}] "):
                step = rehearsal.deploy(file, role=given.deployer)
            if not quiet:
                print(step)
        with progress.showing(""):
            return rehearsal.finish()
