"""Marks as secret whatever holds one of the spec's secrets, on its way to the engine."""

import binascii
from base64 import b64decode
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pulumi import Output, ResourceOptions, ResourceTransformationArgs, ResourceTransformationResult

from eks_components.spec import secrets
from eks_components.spec.base import given
from eks_components.spec.outputs import wait
from eks_components.spec.secrets import Secret

# No secret gets into these. One that happens to equal a name must not hide that name everywhere.
_NAMES = {"name", "name_prefix", "cluster_name", "node_group_name", "node_group_name_prefix", "__provider"}

_TAGS = {"tags", "resource_tags", "public_subnet_tags", "private_subnet_tags"}
_WITH_NO_TAGS_ALL_INPUT = {  # They use Terraform's newer framework, which refuses one.
    "aws:eks/capability:Capability",
    "aws:eks/podIdentityAssociation:PodIdentityAssociation",
    "aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule",
    "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule",
}
# Outputs in which a provider repeats settings that went to another argument or another resource.
_ECHOES = {
    "aws:ec2/securityGroup:SecurityGroup": (
        ["ingress", "egress"],
        {"cidr", "description", "prefix_list_id", "security_group"},
    ),
    "aws:eks/nodeGroup:NodeGroup": (["release_version"], {"ami_id"}),
    "aws:iam/role:Role": (["inline_policies"], {"inline_policies", "target_role_arn"}),
    "kubernetes:core/v1:ConfigMap": (["data", "metadata"], {"accounts", "arn", "groups", "username"}),
    "kubernetes:core/v1:ConfigMapPatch": (["data", "metadata"], {"accounts", "arn", "groups", "username"}),
}


def keep_secrets(args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
    """A Pulumi transformation."""
    known, props = secrets.current(), dict(args.props or {})
    tags = props.get("tags")
    has_output_tag = isinstance(tags, Mapping) and any(isinstance(tag, Output) for tag in tags.values())
    if not props or not (known.settings or has_output_tag):
        return None
    echoes, settings = _ECHOES.get(args.type_, ([], set()))
    outputs = list(echoes) if known.settings & {*settings, "overrides"} else []
    for key in sorted(props.keys() - _NAMES):
        if _found(props[key]):  # The engine does not redo the outputs of a resource that has no change.
            outputs.append(key)
        props[key] = hidden(props[key])
    if args.opts.id is not None and "data" in outputs:
        props["data"] = Output.secret({})  # A refresh copies what it read to the inputs, marked as these are.
    may_be_secret = has_output_tag or known.settings & {*_TAGS, "overrides"}
    if may_be_secret and tags is not None and "tags_all" in props:
        outputs.append("tags_all")
        if args.type_ not in _WITH_NO_TAGS_ALL_INPUT:
            props["tagsAll"] = _secret_if(props["tags"])
    hiding = ResourceOptions(additional_secret_outputs=outputs)
    return ResourceTransformationResult(
        props, ResourceOptions.merge(args.opts, hiding) if outputs else args.opts
    )


def _secret_if(tags: Any) -> Output[Any]:
    """pulumi-aws overwrites the input `tagsAll` with a copy of the tags, which is secret if this was."""
    answer: Awaitable[bool] = Output.from_input(tags).is_secret()
    is_secret: Output[bool] = Output.from_input(answer)
    return is_secret.apply(lambda yes: Output.secret({}) if yes else None)


def hidden(value: Any) -> Any:
    """`value`, with each text or Output in it that holds a secret marked as one."""
    if not secrets.current().settings:
        return value
    if isinstance(value, Mapping):
        return {key: hidden(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [hidden(item) for item in value]
    if isinstance(value, Output):
        return value.apply(lambda resolved: _marked(resolved, _found(resolved)))
    return _marked(value, _found(value))


def made_from(value: Output[Any], *settings: Any) -> Output[Any]:
    """`value`, secret if any of `settings` is. For a rendering that may hold only a part of a setting."""
    texts = {text for _, text in secrets.texts_in(given(list(settings)))}
    marked: Output[Any] = _marked(
        value, [secret for secret in secrets.current().texts if secret.text in texts]
    )
    return marked


def note_export(exported: Any, values: Any) -> None:
    """Another stack's output is secret as a whole. The settings in it must stay so in this one."""
    if wait(Output.from_input(exported).is_secret()):
        secrets.current().add(values.get("defaults", values) if isinstance(values, dict) else values, "tags")


def _marked(value: Any, found: Iterable[Secret]) -> Any:
    if not (found := list(found)):
        return value
    sources = (secret.source for secret in found if secret.source is not None)
    return Output.secret(Output.all(value, *sources).apply(lambda values: values[0]))


def _found(value: Any) -> list[Secret]:
    known = secrets.current()
    return [secret for text in _texts(value) for secret in known.inside(text)] if known.texts else []


def _texts(value: Any) -> Iterator[str]:
    for _, text in secrets.texts_in(value):
        yield text
        with suppress(binascii.Error, ValueError):
            yield b64decode(text, validate=True).decode()
