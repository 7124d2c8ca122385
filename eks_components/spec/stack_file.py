"""Finding a stack's file and its project, and the key that holds the spec."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pulumi

from eks_components.errors import Problem
from eks_components.spec.document import Node, read_document
from eks_components.spec.error import SpecError
from eks_components.spec.files import DISK, Files, read_file
from eks_components.spec.messages import listed
from eks_components.spec.outputs import spec_error

CONFIG_KEY = "cluster"
STACK_FILE = re.compile(r"Pulumi\.([\w.-]+)\.(?:yaml|yml|json)")
SUFFIXES = ("yaml", "yml", "json")

_PACKAGES = ("aws", "aws-native", "awsx", "eks", "kubernetes", "pulumi")
_STACK_KEYS = {"config", "encryptedkey", "encryptionsalt", "environment", "secretsprovider"}


@dataclass(frozen=True)
class ProjectFile:
    root: Path
    document: Node

    @property
    def name(self) -> str:
        return self._text("name")

    @property
    def stacks(self) -> Path:
        """The directory of its stack files."""
        return self.root / self._text("stackConfigDir")

    def _text(self, key: str) -> str:
        return str(self.document.children[key].value or "") if key in self.document.children else ""

    @property
    def config(self) -> dict[str, Node]:
        """What a stack gets for each key that it does not set. Pulumi never merges the two."""
        values = {}
        for key, entry in config_of(self.document).items():
            declared = entry.children.get("default") or entry.children.get("value")
            if value := declared if isinstance(entry.value, dict) else entry:
                values[key] = value
        return values


def config_of(document: Node | None) -> dict[str, Node]:
    config = document.children.get("config") if document else None
    return {str(key): entry for key, entry in config.children.items()} if config else {}


def read_spec_or_stack(text: str | bytes, source: str) -> tuple[Node, list[Problem]]:
    """As `read_document`, but a stack file may be empty: its project can give all of its configuration."""
    return read_document(text, source, may_be_empty=bool(STACK_FILE.fullmatch(Path(source).name)))


def config_entry(document: Node, source: str | None, files: Files = DISK) -> tuple[str, Node] | None:
    """The project's own `cluster` key and its value, if this is a stack file. `source` may be its path."""
    keys_used = document.children.keys()
    has_only_stack_keys = isinstance(document.value, dict) and keys_used <= _STACK_KEYS
    is_named_so = STACK_FILE.fullmatch(Path(source or "").name)
    if "version" in keys_used or not (
        "config" in keys_used or (has_only_stack_keys and (keys_used or is_named_so))
    ):
        return None
    entries = config_of(document)
    if project := owner(source, files):
        own = (f"{project.name}:{CONFIG_KEY}", CONFIG_KEY)
        entries = entries if entries.keys() & own else project.config
        keys = [key for key in own if key in entries][:1]
    else:
        keys = _likely_keys(entries)
    if len(keys) == 1:
        return keys[0], entries[keys[0]]
    if not keys and (unread := unread_environment(document)):
        raise spec_error([unread])
    message = (
        f"has {listed(keys)}, and no Pulumi.yaml says which is the project's. Keep the file in its project."
        if keys
        else f"has no `{project.name if project else 'PROJECT'}:{CONFIG_KEY}`. Put the spec under that key."
    )
    raise spec_error([Problem(("config",), message, source, document.line_of(("config",)))])


def unread_environment(document: Node) -> Problem | None:
    """What to say of a stack file that takes configuration from Pulumi ESC."""
    if "environment" not in document.children:
        return None
    message = f"a Pulumi ESC environment cannot be read here. {how_to_pass_environment(document.source)}"
    return Problem(("environment",), message, *document.place_of(("environment",)))


def how_to_pass_environment(source: str | None) -> str:
    name = STACK_FILE.fullmatch(Path(source or "").name)
    return (
        f"If it gives any of the spec, run `pulumi config get {CONFIG_KEY} --stack "
        f"{name[1] if name else 'STACK'} > spec.json` beside the stack's file, and pass spec.json with "
        "--region. That file holds the spec's secrets in the clear."
    )


def _likely_keys(entries: dict[str, Node]) -> list[str]:
    """For a file that is away from its project."""
    if CONFIG_KEY in entries:  # A key with no namespace is the project's.
        return [CONFIG_KEY]
    split = (key.partition(":") for key in entries)
    keys = [f"{owner}:{name}" for owner, _, name in split if name == CONFIG_KEY and owner not in _PACKAGES]
    return [key for key in keys if _is_like_a_spec(entries[key])] or keys


def _is_like_a_spec(entry: Node) -> bool:
    keys = entry.value if isinstance(entry.value, str) else entry.children
    return "version" in keys or "extends" in keys


def owner(source: str | None, files: Files = DISK) -> ProjectFile | None:
    """The project among whose stack files this file is."""
    if source and files.is_file(Path(source)):
        directory = Path(source).parent
        if (project := project_around(directory, files)) and project.stacks.resolve() == directory.resolve():
            return project
    return None


def project_around(start: Path, files: Files = DISK) -> ProjectFile | None:
    """Its paths are relative if `start` is."""
    whole = Path(os.path.abspath(start))  # noqa: PTH100 - `resolve` would follow links, and Pulumi does not.
    for directory in (whole, *whole.parents):
        root = directory if start.is_absolute() else Path(os.path.relpath(directory))
        if document := _first(root, "Pulumi", files):
            return ProjectFile(root, document)
    return None


def _first(directory: Path, stem: str, files: Files = DISK, by_name: bool = False) -> Node | None:
    for path in (directory / f"{stem}.{suffix}" for suffix in SUFFIXES):
        with suppress(SpecError):
            return read_document(read_file(path, files), path.name if by_name else str(path))[0]
    return None


def written_entry(key: str) -> tuple[Node | None, Path]:
    """What the running stack's files have for a full key, and the directory of the one that has it.

    Pulumi does not say which file it read.
    """
    told = (pulumi.get_root_directory(), os.environ.get("PULUMI_ROOT_DIRECTORY"))  # Not by every engine.
    root = next((Path(path).absolute() for path in told if path and Path(path).is_dir()), Path.cwd())
    project = project_around(root)
    directory = project.stacks if project else root
    entries = config_of(_first(directory, f"Pulumi.{pulumi.get_stack()}", by_name=True))
    own = (key, key.removeprefix(f"{pulumi.get_project()}:"))
    if project and not entries.keys() & own and project.config.keys() & own:
        entries, directory = project.config, project.root
    return next(
        (entries[name] for name in (*own, *_likely_keys(entries)) if name in entries), None
    ), directory
