"""A spec from a file, from text or a mapping, or from the stack's configuration."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi

from eks_components.errors import Problem
from eks_components.spec import secrets, stack_secrets
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.document import Node, read_document
from eks_components.spec.error import SpecError
from eks_components.spec.files import read_file as read_file
from eks_components.spec.outputs import spec_error
from eks_components.spec.secret_settings import NOT_KEPT
from eks_components.spec.stack_file import CONFIG_KEY as CONFIG_KEY
from eks_components.spec.stack_file import written_entry
from eks_components.spec.written import EXTENDS, Written, from_data
from eks_components.spec.written import written_spec as written_spec


def load_spec(path: str | os.PathLike[str]) -> ClusterSpec:
    """Read a YAML or JSON file, or a Pulumi stack file. Raises `SpecError` with all of its mistakes."""
    return parse_spec(read_file(Path(path)), os.fspath(path))


def parse_spec(text_or_mapping: str | bytes | Mapping[str, Any], source: str | None = None) -> ClusterSpec:
    """Read YAML or JSON text, or data that is parsed already.

    `source` names it in errors. `extends` starts from the directory of `source`, or else the current one.
    """
    if isinstance(text_or_mapping, str | bytes):
        return checked(written_spec(text_or_mapping, source or "spec"))
    return checked(from_data(text_or_mapping, Node(None, 0, source=source), Path(source or "").parent))


def merge_specs(*layers: str | os.PathLike[str] | Mapping[str, Any] | ClusterSpec) -> ClusterSpec:
    """Lay each file, mapping or spec over those before it, as `extends` does. Only the result is checked."""
    return parse_spec({EXTENDS: list(layers)})


def spec_from_config(key: str = CONFIG_KEY) -> ClusterSpec:
    """Read a key of the current stack's configuration: a mapping, or YAML or JSON in a string."""
    namespace, _, name = key.rpartition(":")
    config = pulumi.Config(namespace or None)
    source, full_key, text = f"stack config `{key}`", config.full_key(name), config.get(name)
    if text is None:
        fix = f"Add `{full_key}` under `config` in Pulumi.{pulumi.get_stack()}.yaml."
        raise spec_error([Problem((), f"is not set. {fix}", source)])
    try:
        # Pulumi hands a mapping over as JSON. Its numbers are no longer as written, so they are not text.
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    entry, near = written_entry(full_key)
    is_as_written = entry and isinstance(data, dict) and entry.children.keys() == data.keys()
    place = entry if entry and is_as_written else Node(None, 0, source=source)
    if pulumi.runtime.is_config_secret(full_key):
        data = data if isinstance(data, dict) else _secret_text(text, source)
        return _with_secrets(data, full_key, entry, place, near)
    if isinstance(data, dict):
        return checked(from_data(data, place, near))
    return checked(written_spec(text, source, near=near))


def checked(written: Written) -> ClusterSpec:
    """Raises `SpecError` with every mistake, each at the place where its value was written."""
    problems = list(written.problems)
    try:
        spec = ClusterSpec.model_validate(written.node.value)
    except SpecError as error:
        secret = {problem.path for problem in problems if problem.message.startswith(NOT_KEPT)}
        problems += [problem for problem in error.problems if problem.path not in secret]
    if problems:
        raise spec_error([*written.located(problems), *written.caveats])
    return spec


def _secret_text(text: str, source: str) -> Any:
    try:
        node, problems = read_document(text, source)
    except SpecError as error:  # The parser's own words quote the text.
        message = "is a secret that is not valid YAML or JSON. Run `eks-components plan` on it to see why."
        raise spec_error([Problem((), message, source, error.problems[-1].line)]) from None
    if problems:
        raise spec_error(problems)
    return node.value


def _with_secrets(data: Any, full_key: str, entry: Node | None, place: Node, near: Path) -> ClusterSpec:
    known = secrets.current()
    found = stack_secrets.sort_secrets(data, entry.value if entry else None)
    for setting, value in found.kept:
        known.add(value, setting.name)
    # These are about to become names and ids, so only a refusal of the spec leaves them out.
    unkept = [secrets.Secret(text, str(part)) for path, text in found.shown.items() for part in path or [""]]
    known.texts += unkept
    spec = checked(from_data(data, place, near, found.problems))
    known.texts = [secret for secret in known.texts if secret not in set(unkept)]
    if found.shown:
        pulumi.log.warn(
            f"Pulumi.{pulumi.get_stack()}.yaml does not say which values of `{full_key}` are secret, so all "
            f"that can be are kept secret. These cannot, and are shown: {stack_secrets.places(found.shown)}. "
            "To choose, write the spec in that file and set each secret with `config set --secret --path`."
        )
    return spec
