"""The resources of a state, with their secrets taken out of the way and put back."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eks_components.rehearsal.exported import SECRET, SIGNATURE, Resource, is_secret, revealed
from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.snapshot import name_in
from eks_components.sandbox.providers.restored import Gap, put
from eks_components.sandbox.providers.values import Path, Properties, lookup

STAND_IN = "StandsIn"
"""For a secret that cannot be read. It is valid base64 too."""
PROVIDER = "pulumi:providers:"
GUARD = "pulumi-python:dynamic/eks-components:"

_SECTIONS = ("inputs", "outputs")
_OF_ANOTHER_RUN = ("initErrors", "stackTrace")


@dataclass(eq=False)
class Record:
    fields: Resource
    """As the state has them, less its inputs and outputs."""
    inputs: Properties
    outputs: Properties
    secrets: dict[str, list[Path]]
    """Where its inputs and its outputs have one."""
    unread: list[Path]
    """The inputs that are encrypted."""
    gap: Gap = field(default_factory=Gap)
    problem: str = ""
    """Why it could not be rebuilt, or only in part."""

    @classmethod
    def of(cls, resource: Resource) -> "Record":
        inputs, outputs = (revealed(resource.get(section, {})) for section in _SECTIONS)
        fields = {key: item for key, item in resource.items() if key not in (*_SECTIONS, *_OF_ANOTHER_RUN)}
        secrets = {section: list(_secrets(resource.get(section, {}))) for section in _SECTIONS}
        return cls(fields, _stood_in(inputs), _stood_in(outputs), secrets, list(_secrets(inputs)))

    @property
    def urn(self) -> str:
        return str(self.fields["urn"])

    @property
    def type(self) -> str:
        return str(self.fields["type"])

    @property
    def id(self) -> str:
        return str(self.fields.get("id", ""))

    @property
    def provider(self) -> str:
        """Its URN."""
        return str(self.fields.get("provider", "").rpartition("::")[0])

    @property
    def package(self) -> str:
        return self.type.removeprefix(PROVIDER).partition(":")[0]

    @property
    def exists(self) -> bool:
        """Whether the stack has made something in a cloud for it."""
        is_made = self.fields.get("custom") and not self.type.startswith("pulumi")
        return bool(is_made and not self.fields.get("external") and not self.fields.get("pendingReplacement"))

    def __str__(self) -> str:
        return f"{noun_of(self.type)} {name_in(self.urn)}"

    def stored(self) -> Resource:
        """For `pulumi stack import`, which encrypts the secrets with the sandbox's key."""
        sections = {"inputs": self.inputs, "outputs": self.outputs}
        for section, paths in self.secrets.items():
            for path in paths:
                if (value := lookup(sections[section], *path)) is not None:
                    secret = {SIGNATURE: SECRET, "plaintext": json.dumps(value)}
                    sections[section] = put(sections[section], path, secret)
        return self.fields | sections


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def _secrets(value: Any, path: Path = ()) -> Iterator[Path]:
    if path and is_secret(value):
        yield path
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets(item, (*path, step))


def _stood_in(value: Any, is_top: bool = True) -> Any:
    if is_secret(value) and not is_top:
        return STAND_IN
    if isinstance(value, dict):
        return {key: _stood_in(item, False) for key, item in value.items()}
    return [_stood_in(item, False) for item in value] if isinstance(value, list) else value
