"""Rules on the control plane, and on tags."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy.rule import Finding, Options, resource_rule, stack_rule
from eks_components.policy.stack import Node, Stack
from eks_components.policy.values import blocks, covers_everyone, dig, from_json, listed, text
from eks_components.policy.versions import end_of_support, minor

_TAGGED_TYPES = (
    tokens.CLUSTER,
    tokens.NODE_GROUP,
    tokens.FARGATE_PROFILE,
    tokens.ADDON,
    tokens.AUTO_SCALING_GROUP,
    tokens.LAUNCH_TEMPLATE,
    tokens.SECURITY_GROUP,
    tokens.ROLE,
    tokens.KMS_KEY,
    tokens.LOG_GROUP,
    tokens.VPC,
    tokens.SUBNET,
)


@resource_rule(tokens.CLUSTER, level="advisory")
def public_endpoint_restricted(node: Node, _: Options) -> Iterator[str]:
    """The API endpoint is not open to the whole internet."""
    # EKS's defaults are a public endpoint and 0.0.0.0/0.
    is_public = node.get("vpcConfig", "endpointPublicAccess") in (True, None)
    everyone = covers_everyone(listed(node.get("vpcConfig", "publicAccessCidrs") or "0.0.0.0/0"))
    if is_public and everyone:
        yield f"Its endpoint is open to {everyone}. Turn public access off, or limit it to your own ranges."


@resource_rule(tokens.CLUSTER)
def secrets_encrypted(node: Node, _: Options) -> Iterator[str]:
    """Kubernetes secrets are encrypted with a KMS key of your own."""
    if not node.get("encryptionConfig"):
        yield "It has no KMS key, so you cannot audit or revoke access to its secrets. Turn encryption on."


@resource_rule(tokens.CLUSTER)
def audit_log_enabled(node: Node, _: Options) -> Iterator[str]:
    """The control plane writes an audit log."""
    if not {"audit", UNKNOWN} & set(listed(node.get("enabledClusterLogTypes"))):
        yield "Nothing records who did what in it. Add `audit` to its log types."


@resource_rule(
    tokens.CLUSTER,
    asOf={
        "type": "string",
        "pattern": r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$",
        "description": "the day to judge by, such as 2027-01-31",
    },
)
def supported_version(node: Node, options: Options) -> Iterator[str]:
    """The Kubernetes version is in standard or extended support."""
    version = minor(node.get("version"))
    today = options.get("asOf", date.today().isoformat())

    def has_ended(*, extended: bool) -> bool:
        end = end_of_support(version, extended=extended) if version else None
        return end is not None and bool(end.isoformat() <= today)

    if has_ended(extended=True):
        yield f"Even extended support for 1.{version} has ended. Upgrade it, one minor version at a time."
    elif has_ended(extended=False) and node.get("upgradePolicy", "supportType") == "STANDARD":
        yield (
            f"Standard support for 1.{version} has ended and extended support is off, so EKS will upgrade it "
            "unasked. Upgrade it yourself, or turn extended support on."
        )


@stack_rule(
    tags={
        "type": "array",
        "description": "a list of tag keys",
        "items": {"type": "string", "pattern": r"\S", "description": "a tag key"},
    }
)
def required_tags(stack: Stack, options: Options) -> Iterator[Finding]:
    """Resources have the tags that the `tags` setting lists."""
    if not (required := options.get("tags")):
        return
    for node in stack.of_type(*_TAGGED_TYPES):
        tags = _tags(stack, node)
        if UNKNOWN in tags:
            continue
        if missing := [key for key in required if not any(each.get(key) for each in tags)]:
            yield node, f"It lacks the tags {', '.join(missing)}. Add them to its tags."


def _tags(stack: Stack, node: Node) -> list[Any]:
    """Each mapping of tags that applies, or UNKNOWN."""
    own = node.get("tags") or {}
    if node.type == tokens.AUTO_SCALING_GROUP:  # Its tags are a list, and take no defaults from the provider.
        is_unknown = any(dig(tag, "key") == UNKNOWN for tag in listed(own))
        return [UNKNOWN if is_unknown else {text(tag.get("key")): tag.get("value") for tag in blocks(own)}]
    provider = stack.provider(node)
    return [own, dig(from_json(provider.get("defaultTags") if provider else None), "tags") or {}]
