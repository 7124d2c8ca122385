"""A Pulumi project's folder as a step of a rehearsal."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eks_components.errors import InputError
from eks_components.rehearsal.exported import Export
from eks_components.rehearsal.specs import SpecFile
from eks_components.spec.error import SpecError
from eks_components.testing.project import Project


@dataclass(frozen=True)
class ProjectFolder:
    name: str
    project: Project
    stack: str
    file: SpecFile | None
    """The stack's file, if it has a spec that can be read by itself."""

    @classmethod
    def read(cls, path: Path, stack: str | None) -> "ProjectFolder":
        project = Project.load(path)
        if stack:
            project.check_stack(stack, needs_file=True, other_way="")
        elif len(project.stacks) > 1:
            raise InputError(f"--stack: is missing. Choose from {', '.join(project.stacks)}.")
        stack, file = stack or next(iter(project.stacks), "dev"), None
        with suppress(SpecError):  # The program may add to it, or not read it at all.
            file = SpecFile.read(Path(os.path.relpath(project.stack_file(stack))))
        return cls(str(path), project, stack, file)


def read_folders(paths: Sequence[Path], stack: str | None, export: Export | None) -> list[ProjectFolder]:
    """All for one stack: that of the state, if there is one."""
    first = ProjectFolder.read(paths[0], export.stack if export else stack)
    folders = [first, *(ProjectFolder.read(path, first.stack) for path in paths[1:])]
    wanted, whose = (export.project, "the state is of") if export else (first.project.name, "the first is")
    for folder in folders:
        if folder.project.name != wanted:
            fix = "Give it the same `name` in Pulumi.yaml."
            raise InputError(
                f"{folder.name}: is the project {folder.project.name}, but {whose} {wanted}. {fix}"
            )
    return folders
