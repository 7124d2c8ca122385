"""`pulumi`, run on the sandbox's stand-in for the current project so that the project stays unchanged."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from eks_components.errors import InputError
from eks_components.sandbox.bases import read_anchored
from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.environment import Layout
from eks_components.sandbox.project import ROOT_VARIABLE, Project, find_project_file
from eks_components.sandbox.shims import become

_CWD_FLAGS = ("--cwd", "-C")
_PATH_FLAGS = (
    "--config-file",
    "--event-log",
    "--file",
    "--import-file",
    "--out",
    "--plan",
    "--policy-pack",
    "--policy-pack-config",
    "--save-plan",
)
# These are about the current directory itself.
_OUTSIDE_A_PROJECT = ("new", "policy", "version")


def _with_values(arguments: list[str]) -> Iterator[tuple[str, str | None]]:
    """Each argument, with its value if it is a flag that takes a path."""
    words = iter(arguments)
    short = ("-f", "-o") if "import" in arguments else ()  # Elsewhere, -f is --skip-preview.
    for word in words:
        flag, equals, value = word.partition("=")
        if word == "--":
            yield from ((rest, None) for rest in (word, *words))
        elif flag in (*_CWD_FLAGS, *_PATH_FLAGS, *short):
            yield flag, value if equals else next(words, "")
        else:
            yield word, None


def _enter_stand_in(layout: Layout, arguments: list[str]) -> list[str]:
    """Change to the stand-in's directory, and return arguments that mean the same there."""
    pairs = list(_with_values(arguments))
    directories = [value for flag, value in pairs if flag in _CWD_FLAGS and value]
    cwd = Path(directories[-1] if directories else ".").resolve()
    words = [word for word, value in pairs if value is None and not word.startswith("-")]
    file = find_project_file(cwd)
    if file is None or not words or words[0] in _OUTSIDE_A_PROJECT or file.is_relative_to(layout.projects):
        return arguments
    cloud = CloudClient(os.environ["AWS_ENDPOINT_URL"])
    project = Project.standing_in_for(file, layout, cloud, os.environ["AWS_REGION"])
    if words[:2] == ["stack", "init"]:
        for name in words[2:]:
            project.drop_if_unused(name.rpartition("/")[2])
    os.chdir(project.directory)
    os.environ[ROOT_VARIABLE] = str(project.directory)
    return [
        word if value is None else f"{word}={_moved(project, word, cwd / value)}"
        for word, value in pairs
        if word not in _CWD_FLAGS
    ]


def _moved(project: Project, flag: str, path: Path) -> Path:
    if flag != "--config-file" or not path.is_file():
        return path
    copy = project.directory / "config-file.yaml"
    project.write_config(copy, read_anchored(path))
    return copy


def main() -> None:
    layout = Layout.current()
    try:
        become(layout.program("pulumi"), _enter_stand_in(layout, sys.argv[1:]))
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
