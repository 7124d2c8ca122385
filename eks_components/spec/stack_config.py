"""What a Pulumi stack file holds besides the spec: the region, the account and other configuration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eks_components.errors import Problem, dotted_key
from eks_components.facts.regions import REGION_PATTERN
from eks_components.spec.document import Node
from eks_components.spec.error import SpecError
from eks_components.spec.files import DISK, Files
from eks_components.spec.scalars import Unquoted
from eks_components.spec.stack_file import (
    STACK_FILE,
    ProjectFile,
    config_entry,
    config_of,
    owner,
    read_spec_or_stack,
)
from eks_components.spec.stack_secrets import secure_paths

REGION = "aws:region"
_PACKAGES = ("aws", "kubernetes", "pulumi")


@dataclass(frozen=True)
class StackConfig:
    """All empty for a plain spec file."""

    key: str | None = None
    """The one that holds the spec."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """By key, over the project's own. The spec is left out, and so is a value that holds a secret."""
    secrets: tuple[str, ...] = ()
    """The paths of the `secure:` values, the spec's too."""
    has_environment: bool = False
    stack: str | None = None
    project: str | None = None

    @property
    def region(self) -> str | None:
        return self.values.get(REGION)

    @property
    def role(self) -> str | None:
        """The role that the AWS provider ends up in."""
        keys = ("aws:assumeRoleWithWebIdentity", "aws:assumeRole", "aws:assumeRoles")
        roles = [role for key in keys for role in _listed(self.values.get(key)) if isinstance(role, dict)]
        arns = [str(role.get("roleArn")) for role in roles]
        return next((arn for arn in arns[-1:] if re.fullmatch(r"arn:[\w-]+:iam::\d{12}:role/\S+", arn)), None)

    @property
    def account(self) -> str | None:
        if self.role:
            return self.role.split(":")[4]
        allowed = [str(id_).zfill(12) for id_ in _listed(self.values.get("aws:allowedAccountIds"))]
        return allowed[0] if len(allowed) == 1 and re.fullmatch(r"\d{12}", allowed[0]) else None


def read_stack_config(content: bytes, source: str, files: Files = DISK) -> StackConfig:
    """`source` is the file's path, by which its stack and its project are found."""
    document, _ = read_spec_or_stack(content, source)
    if not (found := config_entry(document, source, files)):
        return StackConfig()
    return stack_config(document, source, owner(source, files), found[0])


def stack_config(document: Node, source: str, project: ProjectFile | None, own: str | None) -> StackConfig:
    """`own` is the key that holds the spec, if any does."""
    name = STACK_FILE.fullmatch(Path(source).name)
    shared = project.config if project else {}
    entries = {key: node for key, node in shared.items() if key.partition(":")[0] in _PACKAGES}
    values = {key: _typed(node.value) for key, node in (entries | config_of(document)).items()}
    config = StackConfig(
        key=own,
        values={k: v for k, v in values.items() if k != own and not secure_paths(v)},
        secrets=tuple(map(dotted_key, secure_paths(values))),
        has_environment="environment" in document.children,
        stack=name[1] if name else None,
        project=(own or "").rpartition(":")[0] or (project.name if project else None),
    )
    if config.region is not None and not re.fullmatch(REGION_PATTERN, str(config.region), re.ASCII):
        message = f"{config.region!r} is not an AWS region. Give one such as eu-west-1."
        raise SpecError([Problem((REGION,), message, source, document.line_of(("config", REGION)))])
    return config


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    return value.typed() if isinstance(value, Unquoted) and not value.startswith("0") else value
