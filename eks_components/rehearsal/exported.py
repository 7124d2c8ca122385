"""What `pulumi stack export` writes, read from a file that is never changed."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from eks_components.errors import InputError
from eks_components.facts.regions import REGION_PATTERN

SIGNATURE = "4dabf18193072939515e22adb298388d"  # The key that marks a secret, an asset or a reference.
SECRET = "1b47061264138c4ac30d75fd1eb44270"
MAX_BYTES = 256 * 2**20
MAX_DEPTH = 200

Resource = dict[str, Any]

_ARN = re.compile(r"arn:[\w-]+:[\w-]+:(?P<region>[\w-]*):(?P<account>\d{12}):.*")
_URN = re.compile(r"urn:pulumi:[\w.-]+::[\w.-]+::.+?::.*", re.DOTALL)
_SHAPES = {"inputs": dict, "outputs": dict, "dependencies": list, "id": str, "provider": str, "parent": str}


@dataclass(frozen=True)
class Export:
    name: str
    resources: list[Resource]
    pending: list[tuple[str, Resource]]
    """Each operation that was under way, such as `creating`, with its resource."""

    @classmethod
    def read(cls, path: Path) -> "Export":
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if content.startswith(b"\x1f\x8b"):
                with gzip.open(path) as unpacked:
                    content = unpacked.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"{path}: cannot be read: {reason}. Check the path.") from None
        return cls.parse(str(path), content)

    @classmethod
    def parse(cls, name: str, content: bytes) -> "Export":
        """A backend's own file, which holds a checkpoint, is taken too."""
        if len(content) > MAX_BYTES:
            _refuse(name, f"it is larger than {MAX_BYTES // 2**20} MiB")
        try:
            document = json.loads(content)
        except json.JSONDecodeError as error:
            _refuse(name, f"line {error.lineno} is not JSON" if content.strip() else "it is empty")
        except (ValueError, RecursionError):
            _refuse(name, "it is not JSON")
        if _depth(document) > MAX_DEPTH:
            _refuse(name, f"it is nested over {MAX_DEPTH} levels deep")
        if _at(document, "terraform_version"):
            raise InputError(f"{name}: is Terraform's state, not Pulumi's. `eks-components adopt` reads it.")
        checkpoint = _at(document, "checkpoint")  # `pulumi stack import` writes its key with a capital.
        deployment = _at(document, "deployment") or _at(checkpoint, "latest") or _at(checkpoint, "Latest")
        if deployment is None and _at(document, "version") and {"deployment", "checkpoint"} & set(document):
            deployment = {}  # Nothing was ever deployed.
        if not isinstance(deployment, dict):
            _refuse(name, "it has no `deployment`")
        resources, pending = (deployment.get(key) or [] for key in ("resources", "pending_operations"))
        if not (isinstance(resources, list) and isinstance(pending, list)):
            _refuse(name, "its resources are not a list")
        return cls(
            name,
            [_checked(name, each) for each in resources],
            [(str(_at(each, "type")), _checked(name, _at(each, "resource"))) for each in pending],
        )

    @property
    def stack(self) -> str:
        return self._root[0].removeprefix("urn:pulumi:")

    @property
    def project(self) -> str:
        return self._root[1]

    @property
    def _root(self) -> list[str]:
        first = self.resources[0] if self.resources else self.pending[0][1]
        return str(first["urn"]).split("::")

    @cached_property
    def _by_reference(self) -> dict[str, Resource]:
        return {reference_to(each): each for each in self.resources}

    def settings_for(self, resource: Resource) -> dict[str, Any]:
        """Those of its provider. Pulumi stores each that is not text as JSON."""
        settings = revealed(self._by_reference.get(resource.get("provider", ""), {}).get("inputs", {}))
        for key, value in settings.items():
            if isinstance(value, str) and value.startswith(("{", "[")):
                with suppress(ValueError):
                    settings[key] = json.loads(value)
        return dict(settings)

    def role_for(self, resource: Resource) -> str | None:
        """The role that its provider ends up in."""
        settings = self.settings_for(resource)
        roles = settings.get("assumeRoles") or [settings.get("assumeRole")]
        last = roles[-1] if isinstance(roles, list) else None
        arn = _at(last, "roleArn") or _at(last, "role_arn")
        return arn if isinstance(arn, str) else None

    def region_of(self, resource: Resource) -> str | None:
        holders = (resource.get("inputs"), resource.get("outputs"), self.settings_for(resource))
        stated = [_at(holder, "region") for holder in holders]
        found = chain(stated, (arn["region"] for arn in self._arns(resource)))
        return next((r for r in found if isinstance(r, str) and re.fullmatch(REGION_PATTERN, r)), None)

    def account_of(self, resource: Resource) -> str | None:
        """That of most of what its provider has made."""
        accounts = Counter(arn["account"] for arn in self._arns(resource))
        return next((account for account, _ in accounts.most_common(1)), None)

    def _arns(self, resource: Resource) -> Iterator[re.Match[str]]:
        for each in self.resources:
            is_sibling = each.get("provider") == resource.get("provider") and not each.get("external")
            if is_sibling and (arn := _ARN.fullmatch(str(_at(each.get("outputs"), "arn")))):
                yield arn


def reference_to(provider: Resource) -> str:
    return f"{provider['urn']}::{provider.get('id')}"


def is_secret(value: Any) -> bool:
    return isinstance(value, dict) and value.get(SIGNATURE) == SECRET


def revealed(value: Any) -> Any:
    """With the secrets that `--show-secrets` wrote in the clear as plain values. The others stay."""
    if is_secret(value):
        with suppress(KeyError, TypeError, ValueError):
            return revealed(json.loads(value["plaintext"]))
        return value
    if isinstance(value, dict):
        return {key: revealed(item) for key, item in value.items()}
    return [revealed(item) for item in value] if isinstance(value, list) else value


def _at(holder: Any, key: str) -> Any:
    return holder.get(key) if isinstance(holder, dict) else None


def _depth(document: Any) -> int:
    level, depth = [document], 0
    while level and depth <= MAX_DEPTH:
        inside = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level, depth = [item for items in inside for item in items], depth + 1
    return depth


def _checked(name: str, resource: Any) -> Resource:
    if not (_URN.fullmatch(str(_at(resource, "urn"))) and isinstance(_at(resource, "type"), str)):
        _refuse(name, "one of its resources has no valid `urn` and `type`")
    stated = {key: value for key, value in resource.items() if value is not None}
    for key, shape in _SHAPES.items():
        if not isinstance(stated.get(key, shape()), shape):
            _refuse(name, f"the `{key}` of {resource['urn']} has the wrong type")
    return stated


def _refuse(name: str, reason: str) -> NoReturn:
    fix = "Write it with `pulumi stack export --file state.json`."
    raise InputError(f"{name}: is not a stack's export: {reason}. {fix}") from None
