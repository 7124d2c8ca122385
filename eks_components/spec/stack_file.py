"""Finding a stack's file, and in it the key that holds the spec."""

import os
from contextlib import suppress
from pathlib import Path

import pulumi

from eks_components.errors import Problem
from eks_components.spec.document import MAX_BYTES, Node, read_document
from eks_components.spec.error import SpecError
from eks_components.spec.messages import listed
from eks_components.spec.outputs import spec_error

CONFIG_KEY = "cluster"

_SUFFIXES = ("yaml", "yml", "json")
_PACKAGES = ("aws", "aws-native", "awsx", "eks", "kubernetes", "pulumi")


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        message = f"cannot be read: {error.strerror}. Check the path."
        raise spec_error([Problem((), message, str(path))]) from None


def config_entry(document: Node, source: str | None) -> tuple[str, Node] | None:
    """The project's own `cluster` key and its value, if this is a stack file. `source` may be its path."""
    config = document.children.get("config")
    if config is None or "version" in document.children:
        return None
    entries = {str(key): entry for key, entry in config.children.items()}
    if project := _owner(source):
        keys = [key for key in (f"{project}:{CONFIG_KEY}", CONFIG_KEY) if key in entries][:1]
    else:
        keys = _likely_keys(entries)
    if len(keys) == 1:
        return keys[0], entries[keys[0]]
    message = (
        f"has {listed(keys)}, and no Pulumi.yaml says which is the project's. Keep the file in its project."
        if keys
        else f"has no `{project or 'PROJECT'}:{CONFIG_KEY}`. Put the spec under that key."
    )
    raise spec_error([Problem(("config",), message, source, config.line)])


def _likely_keys(entries: dict[str, Node]) -> list[str]:
    """For a file that is away from its project."""
    if CONFIG_KEY in entries:  # A key with no namespace is the project's.
        return [CONFIG_KEY]
    split = (key.partition(":") for key in entries)
    keys = [f"{owner}:{name}" for owner, _, name in split if name == CONFIG_KEY and owner not in _PACKAGES]
    return [key for key in keys if _is_like_a_spec(entries[key])] or keys


def _is_like_a_spec(entry: Node) -> bool:
    return "version" in (entry.value if isinstance(entry.value, str) else entry.children)


def _owner(source: str | None) -> str | None:
    """The name of the project whose stack file this is."""
    if source and Path(source).is_file():
        directory = Path(source).absolute().parent
        if (project := _project(directory)) and project[1].resolve() == directory.resolve():
            return project[0]
    return None


def _project(start: Path) -> tuple[str, Path] | None:
    """The name of the project around `start`, and the directory of its stack files."""
    for directory in (start, *start.parents):
        if settings := _first(directory, "Pulumi"):
            name, stacks = (settings.children.get(key) for key in ("name", "stackConfigDir"))
            return str(name.value if name else ""), directory / str(stacks.value or "" if stacks else "")
    return None


def _first(directory: Path, stem: str) -> Node | None:
    for suffix in _SUFFIXES:
        with suppress(SpecError):
            return read_document(read_file(directory / f"{stem}.{suffix}"), None)[0]
    return None


def written_entry(key: str) -> Node | None:
    """What the running stack's file has for a full key. Pulumi does not say which file it read."""
    told = (pulumi.get_root_directory(), os.environ.get("PULUMI_ROOT_DIRECTORY"))  # Not by every engine.
    root = next((Path(path).absolute() for path in told if path and Path(path).is_dir()), Path.cwd())
    project = _project(root)
    document = _first(project[1] if project else root, f"Pulumi.{pulumi.get_stack()}")
    config = document.children.get("config") if document else None
    entries = {str(name): entry for name, entry in config.children.items()} if config else {}
    keys = (key, key.removeprefix(f"{pulumi.get_project()}:"), *_likely_keys(entries))
    return next((entries[name] for name in keys if name in entries), None)
