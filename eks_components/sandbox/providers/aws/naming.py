"""Auto-naming, and the order of a replacement, as in pulumi-aws."""

import secrets
from dataclasses import dataclass
from typing import Any

from eks_components.sandbox.providers.aws.catalog import Shape
from eks_components.sandbox.providers.plugin import InvalidInputs, name_suffix
from eks_components.sandbox.providers.values import Properties

DEFAULTS = "__defaults"
"""The input that lists what the provider, not the program, has set."""


@dataclass(frozen=True)
class _Rule:
    attribute: str = "name"
    limit: int = 255
    prefix: str = ""
    lower: bool = False


_RULES = {
    "aws_alb": _Rule(limit=32),
    "aws_alb_target_group": _Rule(limit=32),
    "aws_db_instance": _Rule("identifier", lower=True),
    "aws_db_parameter_group": _Rule(lower=True),
    "aws_db_subnet_group": _Rule(lower=True),
    "aws_ecr_repository": _Rule(lower=True),
    "aws_eks_fargate_profile": _Rule("fargate_profile_name"),
    "aws_eks_node_group": _Rule("node_group_name"),
    "aws_iam_role": _Rule(limit=64),
    "aws_key_pair": _Rule("key_name"),
    "aws_kms_alias": _Rule(prefix="alias/"),
    "aws_lambda_function": _Rule("function_name", limit=64),
    "aws_lambda_permission": _Rule("statement_id", limit=100),
    "aws_cloudwatch_event_rule": _Rule(limit=64),
    "aws_cloudwatch_event_target": _Rule("target_id"),
    "aws_cloudwatch_metric_alarm": _Rule("alarm_name"),
    "aws_lb": _Rule(limit=32),
    "aws_lb_target_group": _Rule(limit=32),
    "aws_s3_bucket": _Rule("bucket", limit=63, lower=True),
    "aws_sqs_queue": _Rule(limit=80),
}
_ALWAYS_DELETE_FIRST = {
    "aws_iam_group_policy_attachment",
    "aws_iam_policy_attachment",
    "aws_iam_role_policy_attachment",
    "aws_iam_user_policy_attachment",
    "aws_security_group_rule",
}


def _rule(shape: Shape) -> _Rule | None:
    rule = _RULES.get(shape.terraform_name, _Rule())
    field = shape.type.fields.get(rule.attribute)
    return rule if field and field.type.kind == "string" and field.name in shape.optional_inputs else None


def with_name(shape: Shape, logical_name: str, old: Properties, new: Properties, seed: bytes) -> Properties:
    """The inputs, with a generated name if the program gives neither a name nor a prefix.

    The engine passes no old inputs for a replacement, which is how that gets a new name.
    """
    inputs = {**new, DEFAULTS: []}
    if (rule := _rule(shape)) is None:
        return inputs
    key = shape.type.fields[rule.attribute].name
    prefix = shape.type.fields.get(f"{rule.attribute}_prefix")
    if new.get(key) is not None or (prefix and new.get(prefix.name) is not None):
        return inputs
    if old.get(key) and key in old.get(DEFAULTS, [key]):
        return {**inputs, key: old[key], DEFAULTS: [key]}
    fifo = ".fifo" if new.get("fifoQueue") is True or new.get("fifoTopic") is True else ""
    name = f"{rule.prefix}{logical_name.removeprefix(rule.prefix)}-{name_suffix(seed, 7)}{fifo}"
    if len(name) > rule.limit:
        reason = f"could not make instance of '{key}': name '{logical_name}-' plus 7 random chars"
        raise InvalidInputs(((key,), f"{reason} is longer than maximum length {rule.limit}"))
    return {**inputs, key: name.lower() if rule.lower else name, DEFAULTS: [key]}


def with_random_suffix(shape: Shape, planned: Any) -> Any:
    """A planned resource, named from its prefix if it has one.

    The provider promises only 26 hex digits. That this version starts them with the time must not show.
    """
    rule = _rule(shape)
    prefix = rule and planned.get(f"{rule.attribute}_prefix")
    if not (rule and prefix and isinstance(prefix, str)):
        return planned
    fifo = ".fifo" if planned.get("fifo_queue") is True or planned.get("fifo_topic") is True else ""
    return planned | {rule.attribute: f"{prefix}{secrets.token_hex(13)}{fifo}"}


def deletes_first(shape: Shape, inputs: Properties) -> bool:
    """A name that the program chose could collide, so the old resource goes first, even on a rename."""
    if shape.terraform_name in _ALWAYS_DELETE_FIRST:
        return True
    rule = _rule(shape)
    key = shape.type.fields[rule.attribute].name if rule else ""
    return inputs.get(key) is not None and key not in inputs.get(DEFAULTS, [])
