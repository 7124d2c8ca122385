"""What a Pulumi stack file holds besides the spec: the region, the account and other configuration."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eks_components.errors import Problem, dotted_key
from eks_components.facts.regions import REGION_PATTERN
from eks_components.spec.document import read_document
from eks_components.spec.error import SpecError
from eks_components.spec.scalars import Unquoted
from eks_components.spec.stack_file import config_entry, read_file
from eks_components.spec.stack_secrets import secure_paths

REGION = "aws:region"
_STACK_FILE = re.compile(r"Pulumi\.([\w.-]+)\.(?:yaml|yml|json)")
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


def read_stack_config(content: bytes, source: str) -> StackConfig:
    """`source` is the file's path, by which its stack and its project are found."""
    document, _ = read_document(content, source)
    if not (found := config_entry(document, source)):
        return StackConfig()
    own, _ = found
    name = _STACK_FILE.fullmatch(Path(source).name)
    project = _project_around(Path(source)) if name else {}
    entries = {str(key): node for key, node in document.children["config"].children.items()}
    values = _project_values(project) | {key: _typed(node.value) for key, node in entries.items()}
    config = StackConfig(
        key=own,
        values={k: v for k, v in values.items() if k != own and not secure_paths(v)},
        secrets=tuple(map(dotted_key, secure_paths(values))),
        has_environment="environment" in document.children,
        stack=name[1] if name else None,
        project=own.rpartition(":")[0] or project.get("name"),
    )
    if config.region is not None and not re.fullmatch(REGION_PATTERN, str(config.region), re.ASCII):
        message = f"{config.region!r} is not an AWS region. Give one such as eu-west-1."
        raise SpecError([Problem((REGION,), message, source, document.line_of(("config", REGION)))])
    return config


def _project_around(stack_file: Path) -> dict[str, Any]:
    directory = stack_file.resolve().parent
    for root in (directory, *directory.parents):
        for file in filter(Path.is_file, (root / "Pulumi.yaml", root / "Pulumi.yml")):
            with suppress(SpecError):
                project = _typed(read_document(read_file(file), str(file))[0].value)
                where = project.get("stackConfigDir") if isinstance(project, dict) else None
                if isinstance(project, dict) and (root / str(where or "")).resolve() == directory:
                    return project
            return {}
    return {}


def _project_values(project: Mapping[str, Any]) -> dict[str, Any]:
    """Only those of providers and of Pulumi itself."""
    config = project.get("config")
    entries = config.items() if isinstance(config, dict) else ()
    return {
        key: value.get("value", value) if isinstance(value, dict) else value
        for key, value in entries
        if key.partition(":")[0] in _PACKAGES
    }


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    return value.typed() if isinstance(value, Unquoted) and not value.startswith("0") else value
