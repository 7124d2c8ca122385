"""A spec from a file, from text or a mapping, or from the stack's configuration."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pulumi

from eks_components.errors import Problem
from eks_components.spec import secrets, stack_secrets
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.document import Node, read_document
from eks_components.spec.error import SpecError
from eks_components.spec.outputs import spec_error
from eks_components.spec.scalars import Unquoted
from eks_components.spec.secret_settings import NOT_KEPT
from eks_components.spec.stack_file import CONFIG_KEY as CONFIG_KEY
from eks_components.spec.stack_file import config_entry as config_entry
from eks_components.spec.stack_file import read_file as read_file
from eks_components.spec.stack_file import written_entry


def load_spec(path: str | os.PathLike[str]) -> ClusterSpec:
    """Read a YAML or JSON file, or a Pulumi stack file. Raises `SpecError` with all of its mistakes."""
    return parse_spec(read_file(Path(path)), os.fspath(path))


def parse_spec(text_or_mapping: str | bytes | Mapping[str, Any], source: str | None = None) -> ClusterSpec:
    """Read YAML or JSON text, or data that is parsed already. `source` names it in errors."""
    if not isinstance(text_or_mapping, str | bytes):
        return _validate(text_or_mapping, source)
    source = source or "spec"
    node, problems = read_document(text_or_mapping, source)
    if not (found := config_entry(node, source)):
        return _validate(node.value, source, node, problems)
    key, entry = found
    if isinstance(entry.value, str):
        return parse_spec(entry.value, f"{source} `{CONFIG_KEY}`")
    if stack_secrets.is_secure(entry.value):
        message = f"is encrypted as a whole. Save what `pulumi config get {key}` prints, and read that file."
        raise spec_error([Problem(("config", key), message, source, entry.line)])
    region = node.value["config"].get("aws:region")
    data = stack_secrets.with_placeholders(entry.value, region if isinstance(region, str) else None)
    problems += stack_secrets.refusals(stack_secrets.secure_paths(entry.value))
    return _validate(_as_pulumi_reads(data), source, entry, problems)


def spec_from_config(key: str = CONFIG_KEY) -> ClusterSpec:
    """Read a key of the current stack's configuration: a mapping, or YAML or JSON in a string."""
    namespace, _, name = key.rpartition(":")
    config = pulumi.Config(namespace or None)
    source, file_name = f"stack config `{key}`", f"Pulumi.{pulumi.get_stack()}.yaml"
    full_key, text = config.full_key(name), config.get(name)
    if text is None:
        fix = f"Add `{full_key}` under `config` in {file_name}."
        raise spec_error([Problem((), f"is not set. {fix}", source)])
    is_secret = pulumi.runtime.is_config_secret(full_key)
    try:
        # Pulumi hands a mapping over as JSON. Its numbers are no longer as written, so they are not text.
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    try:
        if is_secret:
            return _with_secrets(
                data if isinstance(data, dict) else _secret_text(text, source), full_key, source
            )
        return _validate(data, source) if isinstance(data, dict) else parse_spec(text, source)
    except SpecError as error:
        entry = written_entry(full_key)
        if entry and isinstance(data, dict) and entry.children.keys() == data.keys():
            raise spec_error(_located(error.problems, file_name, entry)) from None
        raise


def _secret_text(text: str, source: str) -> Any:
    try:
        node, problems = read_document(text, source)
    except SpecError as error:  # The parser's own words quote the text.
        message = "is a secret that is not valid YAML or JSON. Run `eks-components plan` on it to see why."
        raise spec_error([Problem((), message, source, error.problems[-1].line)]) from None
    if problems:
        raise spec_error(problems)
    return node.value


def _with_secrets(data: Any, full_key: str, source: str) -> ClusterSpec:
    entry, known = written_entry(full_key), secrets.current()
    found = stack_secrets.sort_secrets(data, entry.value if entry else None)
    for setting, value in found.kept:
        known.add(value, setting.name)
    # These are about to become names and ids, so only a refusal of the spec leaves them out.
    unkept = [secrets.Secret(text, str(part)) for path, text in found.shown.items() for part in path or [""]]
    known.texts += unkept
    spec = _validate(data, source, found=found.problems)
    known.texts = [secret for secret in known.texts if secret not in set(unkept)]
    if found.shown:
        pulumi.log.warn(
            f"Pulumi.{pulumi.get_stack()}.yaml does not say which values of `{full_key}` are secret, so all "
            f"that can be are kept secret. These cannot, and are shown: {stack_secrets.places(found.shown)}. "
            "To choose, write the spec in that file and set each secret with `config set --secret --path`."
        )
    return spec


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
        secret = {problem.path for problem in problems if problem.message.startswith(NOT_KEPT)}
        problems += [problem for problem in error.problems if problem.path not in secret]
    if problems:
        raise spec_error(_located(problems, source, node))
    return spec
