"""A spec from a file, from text or a mapping, or from the stack's configuration."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from eks_components.errors import Problem, SpecError
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.document import MAX_BYTES, Node, read_document


def load_spec(path: str | os.PathLike[str]) -> ClusterSpec:
    """Read a YAML or JSON file. Raises `SpecError` with all of its mistakes."""
    return parse_spec(_read(Path(path)), os.fspath(path))


def parse_spec(text_or_mapping: str | bytes | Mapping[str, Any], source: str | None = None) -> ClusterSpec:
    """Read YAML or JSON text, or data that is parsed already. `source` names it in errors."""
    if not isinstance(text_or_mapping, str | bytes):
        return _validate(text_or_mapping, source)
    node, problems = read_document(text_or_mapping, source or "spec")
    data = node.value
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if not key.startswith("x-") and key != "$schema"}
    return _validate(data, source or "spec", node, problems)


def spec_from_config(key: str = "cluster") -> ClusterSpec:
    """Read a key of the current stack's configuration: a mapping, or YAML or JSON in a string."""
    import pulumi

    namespace, _, name = key.rpartition(":")
    config = pulumi.Config(namespace or None)
    source = f"stack config `{key}`"
    text = config.get(name)
    if text is None:
        fix = f"Add `{config.full_key(name)}` under `config` in Pulumi.{pulumi.get_stack()}.yaml."
        raise SpecError([Problem((), f"is not set. {fix}", source)])
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return parse_spec(text, source)
    # Pulumi hands a mapping over as JSON. Its numbers are no longer as they were written, so they are not text.
    return parse_spec(data, source)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(
            [Problem((), f"cannot be read: {error.strerror}. Check the path.", str(path))]
        ) from None


def _validate(
    data: Any, source: str | None, node: Node | None = None, found: Iterable[Problem] = ()
) -> ClusterSpec:
    problems = list(found)
    try:
        spec = ClusterSpec.model_validate(data)
    except SpecError as error:
        problems += (
            replace(p, source=source, line=node.line_of(p.path) if node else None) for p in error.problems
        )
    if problems:
        raise SpecError(sorted(problems, key=lambda problem: problem.line or 0))
    return spec
