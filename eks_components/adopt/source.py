"""Another tool's file as data, under the limits of the spec's own reader."""

import re
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.spec.document import Node, read_document
from eks_components.spec.error import SpecError
from eks_components.spec.scalars import Unquoted

_SAYS_NOTHING = re.compile(r"\s*(#.*|---|null|~)?\s*")


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > limit:
        raise InputError(f"{path}: is larger than {limit // 2**20} MiB. Is it the right file?")
    if not content.strip():
        raise InputError(f"{path}: is empty. Is it the right file?")
    return content


def parse_yaml(text: str | bytes, source: str) -> Node:
    """YAML or JSON in which every scalar is still its source text."""
    if isinstance(text, str) and all(_SAYS_NOTHING.fullmatch(line.strip()) for line in text.splitlines()):
        return Node(None, 1)
    node, repeated_keys = read_document(text, source)
    if repeated_keys:
        raise SpecError(repeated_keys)
    return node


def typed(value: Any) -> Any:
    """A free-form value, with its unquoted numbers and truth values as such."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return value.typed() if isinstance(value, Unquoted) else value
