"""`eks-components init`."""

import json
import os
import re
import shlex
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from eks_components.errors import InputError
from eks_components.facts.installation import requirement

_TEMPLATE = Path(__file__).with_name("template")
_WORKFLOW = ".github/workflows/eks.yaml"
_OTHER_PROJECT_FILES = ("Pulumi.yml", "Pulumi.json")
_TAKEN_NAMESPACES = ("aws", "eks", "kubernetes", "pulumi")  # A project's name is its config's namespace.


def command(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Made if need be. It names the project.")],
    github: Annotated[
        bool,
        typer.Option(
            "--github",
            help="Add a workflow that checks and rehearses pull requests. The project may exist.",
        ),
    ] = False,
) -> None:
    """Write a small Pulumi project with the stacks `dev` and `prod`, which share a base.

    No file is overwritten.
    """
    files = _render(project_name(directory))
    rivals: tuple[str, ...] = _OTHER_PROJECT_FILES
    if github and any((directory / name).is_file() for name in ("Pulumi.yaml", *rivals)):
        files, rivals = {_WORKFLOW: _workflow(_stacks_of(directory))}, ()
    elif github:
        files[_WORKFLOW] = _workflow(["dev", "prod"])
    if taken := [name for name in (*files, *rivals) if os.path.lexists(directory / name)]:
        raise InputError(
            f"{directory}: already has {', '.join(taken)}. Nothing was written. Choose another directory."
        )
    try:
        _write_all(directory, files)
    except OSError as error:
        raise InputError(
            f"{directory}: cannot be written: {error.strerror}. Choose another directory."
        ) from None
    if len(files) == 1:
        print(f"Wrote {_WORKFLOW}.")
        return
    print(
        f"Wrote {', '.join(files)}. Next:\n\n"
        f"  cd {shlex.quote(str(directory))}\n"
        "  eks-components plan Pulumi.dev.yaml\n"
        "  eks-components sandbox -- pulumi up --stack dev"
    )


def project_name(directory: Path) -> str:
    """The directory's name, in the characters that Pulumi allows."""
    own = Path(os.path.realpath(directory)).name
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", own)[:90].strip("-.") or "cluster"
    return f"{name}-cluster" if name.lower() in _TAKEN_NAMESPACES else name


def _render(project: str) -> dict[str, str]:
    values = {"project": project, "requirement": requirement() or "# /path/to/a/clone"}
    return {
        file.stem: Template(file.read_text("utf-8")).substitute(values)
        for file in sorted(_TEMPLATE.glob("*.in"))
    }


def _stacks_of(directory: Path) -> list[str]:
    from eks_components.testing.project import Project

    if not (stacks := Project.load(directory).stacks):
        raise InputError(f"{directory}: has no stack's file to rehearse. Add a Pulumi.STACK.yaml.")
    return stacks


def _workflow(stacks: list[str]) -> str:
    return (_TEMPLATE / "github-workflow.yaml").read_text("utf-8").replace("[STACKS]", json.dumps(stacks))


def _write_all(directory: Path, files: dict[str, str]) -> None:
    """All or none, so that the command can be run again."""
    directory.mkdir(parents=True, exist_ok=True)
    written = []
    try:
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            with (directory / name).open("x", encoding="utf-8") as file:
                written.append(directory / name)
                file.write(text)
    except OSError:
        for path in written:
            path.unlink()
        raise
