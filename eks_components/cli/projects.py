"""Planning a project's folder, by running the user's own program."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pulumi

from eks_components.errors import InputError
from eks_components.spec import unjudged
from eks_components.spec.error import SpecError
from eks_components.spec.files import read_file
from eks_components.spec.source import Source
from eks_components.spec.stack_config import stack_config
from eks_components.spec.stack_file import project_around, read_spec_or_stack, unread_environment
from eks_components.testing import Plan, frames, plan_project
from eks_components.testing.project import Project
from eks_components.testing.sources import place_of


def plan_folder(
    folder: Path, stack: str | None, region: str | None, command: unjudged.Command
) -> tuple[Plan, list[unjudged.Unjudged], Source | None]:
    """The plan, what it cannot judge, and the spec in the stack's config if there is one."""
    project = Project.load(folder)
    stack = _chosen(project, stack)
    file = Path(os.path.relpath(project.stack_file(stack)))
    document, _ = read_spec_or_stack(read_file(file) if file.exists() else b"", str(file))
    source = None
    with suppress(SpecError):  # The program may add to it, or not read it at all.
        source = Source.read(file)
    config = source.config if source else stack_config(document, str(file), project_around(folder), None)
    place = place_of(config, region)
    place["stack"] = stack
    try:
        plan = plan_project(folder, **place)
    except (Exception, SystemExit) as error:
        caveat = unread_environment(document)
        raise InputError("\n".join(map(str, filter(None, [_explained(error, folder), caveat])))) from None
    # The program has read its own keys.
    foreign = {k: v for k, v in config.values.items() if k.rpartition(":")[0] not in ("", project.name)}
    found = list(unjudged.in_config(replace(config, values=foreign), place["region"], bool(region)))
    return plan, found + (list(unjudged.in_spec(source.spec, command)) if source else []), source


def _chosen(project: Project, stack: str | None) -> str:
    if stack:
        project.check_stack(stack, needs_file=True, other_way="")
        return stack
    if len(project.stacks) > 1:
        raise InputError(f"--stack: is missing. Choose from {', '.join(project.stacks)}.")
    return next(iter(project.stacks), "dev")


def _explained(error: BaseException, folder: Path) -> str:
    if isinstance(error, InputError | pulumi.RunError):
        return str(error)
    lines = [f"{folder}: the program failed.", frames.as_text(error)]
    if isinstance(error, ModuleNotFoundError):
        lines.append(f"It ran in {sys.prefix}. Run the eks-components of the project's own environment.")
    return "\n".join(lines)
