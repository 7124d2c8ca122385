"""A spec from a file, from text or a mapping, or from the stack's configuration."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from eks_components.errors import Problem, SpecError
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.document import MAX_BYTES, Node, read_document
from eks_components.spec.outputs import spec_error
from eks_components.spec.scalars import Unquoted

CONFIG_KEY = "cluster"


def load_spec(path: str | os.PathLike[str]) -> ClusterSpec:
    """Read a YAML or JSON file, or a Pulumi stack file. Raises `SpecError` with all of its mistakes."""
    return parse_spec(read_file(Path(path)), os.fspath(path))


def parse_spec(text_or_mapping: str | bytes | Mapping[str, Any], source: str | None = None) -> ClusterSpec:
    """Read YAML or JSON text, or data that is parsed already. `source` names it in errors."""
    if not isinstance(text_or_mapping, str | bytes):
        return _validate(text_or_mapping, source)
    source = source or "spec"
    node, problems = read_document(text_or_mapping, source)
    if entry := _config_entry(node, CONFIG_KEY):
        if isinstance(entry.value, str):
            return parse_spec(entry.value, f"{source} `{CONFIG_KEY}`")
        return _validate(_as_pulumi_reads(entry.value), source, entry, problems)
    return _validate(node.value, source, node, problems)


def spec_from_config(key: str = CONFIG_KEY) -> ClusterSpec:
    """Read a key of the current stack's configuration: a mapping, or YAML or JSON in a string."""
    import pulumi

    namespace, _, name = key.rpartition(":")
    config = pulumi.Config(namespace or None)
    source, file_name = f"stack config `{key}`", f"Pulumi.{pulumi.get_stack()}.yaml"
    text = config.get(name)
    if text is None:
        fix = f"Add `{config.full_key(name)}` under `config` in {file_name}."
        raise spec_error([Problem((), f"is not set. {fix}", source)])
    try:
        # Pulumi hands a mapping over as JSON. Its numbers are no longer as written, so they are not text.
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = text
    if not isinstance(data, dict):
        return parse_spec(text, source)
    try:
        return _validate(data, source)
    except SpecError as error:
        entry = _written_entry(file_name, name, data)
        raise (spec_error(_located(error.problems, file_name, entry)) if entry else error) from None


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        message = f"cannot be read: {error.strerror}. Check the path."
        raise spec_error([Problem((), message, str(path))]) from None


def _config_entry(document: Node, name: str) -> Node | None:
    """The value of a configuration key, if this is a stack file."""
    config = document.children.get("config")
    entries = config.children.items() if config and "version" not in document.children else ()
    return next((entry for key, entry in entries if str(key).rpartition(":")[2] == name), None)


def _written_entry(file_name: str, name: str, data: Mapping[str, Any]) -> Node | None:
    """Where `data` is written, for line numbers. Pulumi does not say which file it read."""
    for directory in (Path.cwd(), Path.cwd().parent):
        with suppress(SpecError):
            entry = _config_entry(read_document(read_file(directory / file_name), None)[0], name)
            if entry and entry.children.keys() == data.keys():
                return entry
    return None


def _as_pulumi_reads(value: Any) -> Any:
    """With numbers that are not text, so that a stack file passes here only if it will under Pulumi."""
    if isinstance(value, dict):
        return {key: _as_pulumi_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_pulumi_reads(item) for item in value]
    if isinstance(value, Unquoted):
        return int(value) if value.isdecimal() and len(value) < 20 else value.typed()
    return value


def _located(problems: Iterable[Problem], source: str | None, node: Node | None) -> list[Problem]:
    placed = (
        replace(p, source=source, line=p.line or (node.line_of(p.path) if node else None)) for p in problems
    )
    return sorted(placed, key=lambda problem: problem.line or 0)


def _validate(
    data: Any, source: str | None, node: Node | None = None, found: Iterable[Problem] = ()
) -> ClusterSpec:
    if isinstance(data, Mapping):  # These hold YAML anchors, or speak to an editor.
        data = {
            key: value for key, value in data.items() if not str(key).startswith("x-") and key != "$schema"
        }
    problems = list(found)
    try:
        spec = ClusterSpec.model_validate(data)
    except SpecError as error:
        problems += error.problems
    if problems:
        raise spec_error(_located(problems, source, node))
    return spec
