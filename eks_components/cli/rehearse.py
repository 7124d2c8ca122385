"""`eks-components rehearse`."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eks_components.cli.exits import FINDING, refuse, refusing_bad_input, require_extra
from eks_components.cli.offline import AsJson

if TYPE_CHECKING:
    from eks_components.rehearsal import Report
    from eks_components.rehearsal.specs import Home, SpecFile

_SHAPES = {
    "--region": (r"[a-z]{2,4}(-[a-z]+)+-\d+", "a region", "eu-west-1"),
    "--account": (r"\d{12}", "an account id", "111122223333"),
    "--deployer": (
        r"arn:aws[a-z-]*:iam::\d{12}:(role|user)/[!-~]+",
        "the ARN of a role or user",
        "arn:aws:iam::111122223333:role/ci",
    ),
}


def command(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="Cluster specs, the oldest first.")],
    as_json: AsJson = False,
    region: Annotated[str | None, typer.Option(help="Default: that of the specs' keys and zones.")] = None,
    account: Annotated[str | None, typer.Option(help="Default: that of the specs' roles and keys.")] = None,
    deployer: Annotated[
        str | None, typer.Option(metavar="ARN", help="Who deploys. Default: the first of `admins`, if any.")
    ] = None,
) -> None:
    """Deploy each spec in turn in a sandbox, say what each step does, then destroy it all.

    Exit code 1: a step was refused or failed, an invariant was broken, or something was left over.
    """
    for (flag, (pattern, what, example)), value in zip(
        _SHAPES.items(), (region, account, deployer), strict=True
    ):
        if value is not None and not re.fullmatch(pattern, value):
            refuse(f"{flag}: {value!r} is not {what}. Give one such as {example}.")
    if account and deployer and f":{account}:" not in deployer:
        refuse(f"--deployer: {deployer} is not in account {account}. Give one of that account's.")
    from eks_components.rehearsal.specs import Home, home_of, read_all

    with refusing_bad_input():
        files = read_all(specs)
        require_extra("sandbox")
        home = home_of([file.spec for file in files], Home(region, account, deployer))
        report = _rehearse(files, home, quiet=as_json)
    typer.echo(json.dumps(report.as_json(), indent=2) if as_json else report.ending())
    raise typer.Exit(0 if report.clean else FINDING)


def _rehearse(files: list["SpecFile"], home: "Home", quiet: bool) -> "Report":
    from eks_components.rehearsal.runner import PLATFORM_WITHOUT_IMPORTS, Rehearsal
    from eks_components.sandbox import Sandbox, foreground

    place = {key: value for key, value in (("region", home.region), ("account", home.account)) if value}
    typer.echo("Starting a sandbox", err=True)
    if any(file.spec.imports for file in files):
        typer.echo("The resources in `imports` do not exist in a sandbox, so they are created.", err=True)
    with foreground.leaving_no_process(), Sandbox(**place) as sandbox:
        progress = _Progress()
        rehearsal = Rehearsal(sandbox, PLATFORM_WITHOUT_IMPORTS, role=home.deployer, progress=progress)
        for number, file in enumerate(files, 1):
            with progress.showing(f"[{number}/{len(files)}] "):
                step = rehearsal.deploy(file)
            if not quiet:
                typer.echo(str(step))
        with progress.showing(""):
            return rehearsal.finish()


class _Progress:
    """On stderr: one live line on a terminal, and elsewhere a line for each phase."""

    _show: Callable[[str, str], None]

    def __call__(self, phase: str, detail: str) -> None:
        self._show(phase, detail)

    @contextmanager
    def showing(self, prefix: str) -> Iterator[None]:
        from rich.console import Console
        from rich.text import Text

        console = Console(stderr=True)

        def show(phase: str, detail: str) -> None:
            if console.is_terminal:
                status.update(Text.assemble(prefix, phase, (f"  {detail}", "dim")))
            elif not detail:
                typer.echo(prefix + phase, err=True)

        self._show = show
        with console.status("") as status:
            yield
