"""The spec files of a rehearsal, and the account in which they could be real."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import MappingNode

from eks_components.errors import Problem
from eks_components.sandbox.yaml_nodes import child, compose, edit, serialize
from eks_components.spec import ClusterSpec
from eks_components.spec.error import SpecError
from eks_components.spec.reader import CONFIG_KEY, checked, read_file, written_spec
from eks_components.spec.stack_config import StackConfig, read_stack_config

# What these name must be in the cluster's own account.
_OWN = re.compile(r"role_arn|(kms_)?key_arn|instance_profile_arn|permissions_boundary")
_ARN = re.compile(r"arn:(?P<partition>[\w-]+):\w+:(?P<region>[\w-]*):(?P<account>\d{12}):.+")
_ZONE = re.compile(r"(?P<region>[a-z]+(-[a-z]+)+-\d+)[a-z]")
_FREE_FORM = {"labels", "overrides", "resource_tags", "tags", "values"}
_REGION_OF_PARTITION = {"aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1"}


@dataclass(frozen=True)
class SpecFile:
    """Read once: it may be a pipe, or be edited while the rehearsal runs."""

    name: str
    content: bytes
    spec: ClusterSpec
    config: StackConfig
    is_in_one_file: bool = True

    def portable(self) -> bytes:
        """The content, for a project of any name: a stack file's spec is under a key with no namespace."""
        if not self.is_in_one_file:  # Its other files are not read again.
            return json.dumps(
                self.spec.model_dump(mode="json", exclude_unset=True), ensure_ascii=False
            ).encode()
        root = compose(self.content) if self.config.key else None
        config = child(root, "config") if root else None
        if root is None or not isinstance(config, MappingNode):
            return self.content
        namesakes = tuple(key.value for key, _ in config.value if key.value.endswith(f":{CONFIG_KEY}"))
        edit(config, {CONFIG_KEY: child(config, str(self.config.key))}, drop=namesakes)
        return serialize(root)

    @classmethod
    def read(cls, path: Path) -> "SpecFile":
        return cls.parse(str(path), read_file(path))

    @classmethod
    def parse(cls, name: str, content: bytes) -> "SpecFile":
        written = written_spec(content, name)
        return cls(name, content, checked(written), read_stack_config(content, name), written.is_in_one_file)

    @classmethod
    def of(cls, spec: "SpecFile | Path | str | Mapping[str, Any]", name: str) -> "SpecFile":
        """From a path, text or data. `name` is for the last two, which have none."""
        if isinstance(spec, SpecFile):
            return spec
        if not isinstance(spec, Mapping) and "\n" not in str(spec):
            return cls.read(Path(spec))
        content = (json.dumps(spec, ensure_ascii=False) if isinstance(spec, Mapping) else str(spec)).encode()
        return cls.parse(name, content)


def read_all(paths: Sequence[Path]) -> list[SpecFile]:
    """Raises `SpecError` with the mistakes of every file."""
    files = {}
    problems: list[Problem] = []
    for path in dict.fromkeys(paths):
        try:
            files[path] = SpecFile.read(path)
        except SpecError as error:
            problems += error.problems
    if problems:
        raise SpecError(problems)
    return [files[path] for path in paths]


@dataclass(frozen=True)
class Home:
    """None is the sandbox's default."""

    region: str | None
    account: str | None
    deployer: str | None


def home_of(specs: Sequence[ClusterSpec], given: Home, configs: Sequence[StackConfig] = ()) -> Home:
    """What is not given is taken from the stack files' configuration, or else from the specs.

    Their roles, keys and zones exist in only one place.
    """
    region = given.region or next((config.region for config in configs if config.region), None)
    stated = (config.account for config in configs if config.account and not given.deployer)
    given = Home(region, given.account or next(stated, None), given.deployer)
    values = [pair for spec in specs for pair in _texts(spec.model_dump(exclude_none=True))]
    admins = [str(admin) for admin in (specs[0].admins if specs else None) or ()]
    named = [given.deployer or "", *(text for key, text in values if _OWN.fullmatch(key)), *admins]
    arns = [match for text in named if (match := _ARN.fullmatch(text))]
    regions = [
        *(arn["region"] for arn in arns),
        *(zone["region"] for key, text in values if key == "zones" and (zone := _ZONE.fullmatch(text))),
        *(_REGION_OF_PARTITION.get(arn["partition"]) for _, text in values if (arn := _ARN.fullmatch(text))),
    ]
    account = given.account or next((arn["account"] for arn in arns), None)
    admin = next((arn for arn in admins if re.search(f":{account}:(role|user)/", arn)), None)
    return Home(given.region or next(filter(None, regions), None), account, given.deployer or admin)


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            if name not in _FREE_FORM:
                yield from _texts(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, str):
        yield key, value
