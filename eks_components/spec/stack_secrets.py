"""The secrets in a stack's configuration: ciphertext in its file, and unmarked text in a program.

Pulumi tells a program only that a key holds a secret somewhere. The stack's file says where.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeGuard

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.facts.regions import DEFAULT_REGION, partition_of
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.messages import listed
from eks_components.spec.scalars import Unquoted
from eks_components.spec.secret_settings import NOT_KEPT, Place, Setting, setting_at, with_leaves
from eks_components.spec.secrets import leaves, texts_in

_OWN_ARN = re.compile(r"arn:([\w-]+):\w+:([\w-]*):(\d{12}):")
_IN_THE_CLEAR = "Set the same value with `pulumi config set --plaintext --path`, which replaces nothing."


def is_secure(value: Any) -> TypeGuard[dict[str, str]]:
    return isinstance(value, dict) and value.keys() == {"secure"} and isinstance(value["secure"], str)


def _ciphertexts(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if is_secure(data):
        yield path, data["secure"]
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _ciphertexts(item, (*path, key))


def secure_paths(data: Any) -> list[KeyPath]:
    """Where a value of a stack file has `secure:` values."""
    return [path for path, _ in _ciphertexts(data)]


def with_placeholders(data: Any, region: str | None = None) -> Any:
    """A spec from a stack file, with a value that suits its setting in place of each `secure:` one."""
    place, new = _place(data, region), {}
    for path, ciphertext in _ciphertexts(data):
        setting = setting_at(ClusterSpec, path) or Setting(ClusterSpec, "")
        new[path] = setting.placeholder(ciphertext, place, path)
    return with_leaves(data, new)


def _place(data: Any, region: str | None) -> Place:
    """An ARN that is not a principal's is in the cluster's own account."""
    texts = sorted(texts_in(data), key=lambda found: not dotted_key(found[0]).endswith("_arn"))
    arns = [arn for _, text in texts if (arn := _OWN_ARN.match(text))]
    region = region or next((arn[2] for arn in arns if arn[2]), DEFAULT_REGION)
    return Place(arns[0][1], region, arns[0][3]) if arns else Place(partition_of(region), region)


def refusals(paths: list[KeyPath]) -> list[Problem]:
    """For each of these secrets that its setting cannot keep."""
    settings = {path: setting_at(ClusterSpec, path) for path in paths}
    return [
        Problem(path, f"{NOT_KEPT} {_IN_THE_CLEAR}")
        for path, setting in settings.items()
        if setting and not setting.keeps_secrets
    ]


@dataclass(frozen=True)
class Sorted:
    """The values of a secret key that its stack file does not have in the clear."""

    kept: list[tuple[Setting, Any]]
    shown: dict[KeyPath, Any]  # Their settings cannot keep a secret.
    problems: list[Problem]


def sort_secrets(data: Any, written: Any) -> Sorted:
    """`data` is what Pulumi gave, and `written` what the stack's file has for it, or None.

    A value that the file does not have comes from an environment or another file, and may be a secret.
    """
    in_file, certain = dict(leaves(written)), [path for path in secure_paths(written) if path]
    kept, shown = [], {}
    for path, value in leaves(data):
        typed = value.typed() if isinstance(value, Unquoted) else value
        if isinstance(typed, str) and in_file.get(path) != value:
            setting = setting_at(ClusterSpec, path)
            if setting and setting.keeps_secrets:
                kept.append((setting, value))
            else:
                shown[path] = value
    problems = refusals([path for path in certain if path in shown])
    if shown and not (kept or certain or is_secure(written)):
        problems = [Problem((), f"one of {places(shown)} {NOT_KEPT} {_IN_THE_CLEAR}")]
    return Sorted(kept, shown, problems)


def places(values: dict[KeyPath, Any]) -> str:
    return listed(map(dotted_key, values), most=8)
