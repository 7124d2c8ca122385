"""What `plan`, `check` and `rehearse` cannot judge in a spec or a stack file, and so have to list."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from eks_components.errors import KeyPath, dotted_key
from eks_components.spec import ClusterSpec
from eks_components.spec.stack_config import REGION, StackConfig
from eks_components.spec.stack_file import how_to_pass_environment

Command = Literal["plan", "check", "rehearse"]

JUDGED_CONFIG = (REGION, "aws:defaultTags", "pulumi:autonaming")
"""The keys that each command hands to the program."""

# An id, or the ARN of something in an account.
_EXISTING = re.compile(r"(ami|cr|eipalloc|ipam-pool|pl|rtb|sg|snap|subnet|vpce?)-[0-9a-f]+|arn:.*?:\d{12}:.+")
_NAMES_OF_EXISTING = ("ssh_key", "group_name")
_OWN_LINE = ("imports", "keep", "launch_template", "overrides")
_FREE_FORM = ("labels", "resource_tags", "tags", "values")
# No rule would say anything else of a plan if it knew these things better.
_NO_RULE_READS = re.compile(r"(admins|access_entries|aws_auth|kubeconfig|network|teams)\b|.*\.subnet_ids")
_SCRIPTS = ("pre_script", "post_script", "user_data_template")


@dataclass(frozen=True)
class Unjudged:
    setting: str
    reason: str

    def __str__(self) -> str:
        return f"not judged: {self.setting}: {self.reason}"


def in_config(config: StackConfig, region: str, is_given: bool) -> Iterator[Unjudged]:
    """`region` is the one that the command uses, and `is_given` says that the user chose it."""
    if config.region not in (None, region):
        yield Unjudged(REGION, f"the file has {config.region}, but --region puts {region} in its place.")
    elif config.key and not config.region and not is_given:
        yield Unjudged(REGION, f"the file shows none, so {region} is assumed.")
    if others := [key for key in config.values if key not in JUDGED_CONFIG]:
        yield Unjudged(", ".join(others), "this configuration acts only in a real deploy.")
    if config.secrets:
        yield Unjudged(", ".join(config.secrets), "a secret cannot be read here, so its value is unknown.")
    if config.has_environment:
        how = how_to_pass_environment(f"Pulumi.{config.stack or 'STACK'}.yaml")
        yield Unjudged("environment", f"a Pulumi ESC environment cannot be read here. {how}")


def in_spec(spec: ClusterSpec, command: Command) -> Iterator[Unjudged]:
    if spec.imports:
        fate = "created" if command == "rehearse" else "taken to be as the spec says"
        yield Unjudged("imports", f"these are {fate}. Only a preview on AWS shows that they exist and match.")
    if spec.keep:
        yield Unjudged("keep", "these arguments keep their values in AWS, which are unknown here.")
    if spec.overrides and command != "rehearse":
        yield Unjudged("overrides", "no provider checks these values offline. `rehearse` does.")
    if own := [
        f"node_groups.{key}.launch_template" for key, g in spec.node_groups.items() if g.launch_template
    ]:
        content = "its image, user data, disk encryption, metadata options and security groups"
        yield Unjudged(", ".join(own), f"a template of your own is not read, so {content} are unknown.")
    existing = dict.fromkeys(map(dotted_key, _existing(spec.model_dump(exclude_none=True), ())))
    if paths := [path for path in existing if command != "check" or not _NO_RULE_READS.match(path)]:
        yield Unjudged(", ".join(paths), "what is named here exists outside the stack. A stand-in is used.")
    if command == "rehearse":
        yield from _not_run(spec)


def in_edit(old: ClusterSpec, new: ClusterSpec) -> Iterator[Unjudged]:
    removed = [
        f"overrides.{address}.{argument}"
        for address, arguments in old.overrides.items()
        for argument in arguments
        if argument not in new.overrides.get(address, {})
    ]
    if removed:
        yield Unjudged(", ".join(removed), "it was removed. Whether AWS is back at its default is unknown.")


def _not_run(spec: ClusterSpec) -> Iterator[Unjudged]:
    groups = spec.node_groups.items()
    if scripts := [
        f"node_groups.{k}.{name}" for k, group in groups for name in _SCRIPTS if getattr(group, name)
    ]:
        yield Unjudged(", ".join(scripts), "the sandbox's nodes run no script.")
    idle = ["karpenter"] * bool(spec.karpenter and not spec.karpenter.install)
    if spec.capabilities.chosen():
        yield Unjudged("capabilities", "each is made with its access, but its controller does not run.")
    if absent := [*idle, *(name for name in ("hybrid_nodes", "oidc_login") if getattr(spec, name))]:
        yield Unjudged(", ".join(absent), "the AWS resources are made, but no node or person uses them.")


def _existing(value: Any, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            is_users_key = len(path) == 1 and isinstance(item, Mapping)
            if is_users_key or key not in (*_OWN_LINE, *_FREE_FORM):
                yield from _existing(item, (*path, key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _existing(item, path)
    elif isinstance(value, str) and (_EXISTING.fullmatch(value) or path[-1] in _NAMES_OF_EXISTING):
        yield path
