"""The control plane's log group. It holds the audit history, so no edit deletes or shortens it unasked."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import Input

from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import wait
from eks_components.render.transitions import Record
from eks_components.spec import LogsSpec

LOG_GROUP = "log_group"  # Among a record's features: the stack has held it.

_FOR_EVER = 0
_SETTINGS = [
    "retentionInDays",
    "kmsKeyId",
    "skipDestroy",
    "tags",
    "logGroupClass",
    "deletionProtectionEnabled",
]


def log_group(
    owner: Component, logs: LogsSpec, record: Record, tags: Mapping[str, Input[str]], cluster_exists: bool
) -> aws.cloudwatch.LogGroup | None:
    name = f"/aws/eks/{record.name}/cluster"
    wanted = bool(logs.types) and logs.manage_group
    ours = LOG_GROUP in record.features
    if not (wanted or ours or record.inherited):
        return None
    found = _find(owner, name)
    if not (wanted or found):
        return None
    # Pulumi deletes what a program stops declaring. So a group that is given up stays, and is left alone.
    left_alone = not wanted and not (ours and logs.manage_group)
    # EKS can make it again as the last cluster of this name goes. An import of what the stack has is none.
    taken_over = found and (left_alone or not cluster_exists)
    return aws.cloudwatch.LogGroup(
        owner.logical_name,
        name=name,
        retention_in_days=_retention(logs, found),
        kms_key_id=logs.kms_key_arn,
        skip_destroy=logs.keep,
        tags=dict(tags) or None,
        opts=child_of(
            owner,
            delete_before_replace=False,  # EKS would make the old cluster's group again.
            retain_on_delete=logs.keep or left_alone or None,  # An import does not record `skip_destroy`.
            import_=name if taken_over else None,
            ignore_changes=_SETTINGS if taken_over else None,
        ),
    )


def _find(owner: Component, name: str) -> Any:
    listed = wait(owner.lookups.ask(aws.cloudwatch.get_log_groups_output, log_group_name_prefix=name))
    if listed and name in (listed.log_group_names or []):
        return wait(owner.lookups.ask(aws.cloudwatch.get_log_group_output, name=name))
    return None


def _retention(logs: LogsSpec, found: Any) -> int:
    """The default never shortens what the group has."""
    if not found or "retention_days" in logs.model_fields_set:
        return logs.retention_days
    days = int(found.retention_in_days or _FOR_EVER)
    return days if days == _FOR_EVER else max(days, logs.retention_days)
