"""Ask AWS whether a resource has the values that the state says it has.

An argument that no lookup reports, or reports in another shape, is not confirmed. That costs a refresh.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import CustomResource, Output

from eks_components.components.core.lookups import Lookups
from eks_components.render.runs import AGREES, DIFFERS, HALF_MADE

# For each type, the provider's lookup, and the resource's output for each of its arguments.
_RULE = (aws.vpc.get_security_group_rule_output, {"security_group_rule_id": "id"})
_LOOKUPS: dict[type[CustomResource], tuple[Callable[..., Output[Any]], dict[str, str]]] = {
    aws.autoscaling.Group: (aws.autoscaling.get_group_output, {"name": "name"}),
    aws.cloudwatch.LogGroup: (aws.cloudwatch.get_log_group_output, {"name": "name"}),
    aws.ec2.LaunchTemplate: (aws.ec2.get_launch_template_output, {"id": "id"}),
    aws.eks.AccessEntry: (
        aws.eks.get_access_entry_output,
        {"cluster_name": "cluster_name", "principal_arn": "principal_arn"},
    ),
    aws.eks.Addon: (aws.eks.get_addon_output, {"cluster_name": "cluster_name", "addon_name": "addon_name"}),
    aws.eks.Cluster: (aws.eks.get_cluster_output, {"name": "name"}),
    aws.eks.NodeGroup: (
        aws.eks.get_node_group_output,
        {"cluster_name": "cluster_name", "node_group_name": "node_group_name"},
    ),
    aws.iam.Role: (aws.iam.get_role_output, {"name": "name"}),
    aws.vpc.SecurityGroupEgressRule: _RULE,
    aws.vpc.SecurityGroupIngressRule: _RULE,
}
# These only say how the provider goes about a change. AWS stores none of them.
_NOT_SENT = (
    "force_update_version",
    "instance_refresh",
    "preserve",
    "resolve_conflicts_on_create",
    "resolve_conflicts_on_update",
    "skip_destroy",
    "wait_for_capacity_timeout",
)
_NOT_REPORTED = "bootstrap_cluster_creator_admin_permissions"  # It acts only as a cluster is made.
_SPELT = {
    "upgrade_policy": "upgrade_policies",
    "mixed_instances_policy": "mixed_instances_policies",
}


def answers(resource: CustomResource, arguments: list[str], lookups: Lookups) -> Output[dict[str, str]]:
    """For each of `arguments` that can be told, whether AWS agrees with the state."""
    unsent = dict.fromkeys(_NOT_SENT, AGREES)

    def ask(arn: Any) -> Any:
        if not arn:  # The provider reads it back as the last thing in a create.
            return {HALF_MADE: DIFFERS}
        if type(resource) not in _LOOKUPS:
            return unsent
        function, keys = _LOOKUPS[type(resource)]
        live = lookups.ask_afresh(function, **{key: getattr(resource, name) for key, name in keys.items()})
        state = {name: pulumi.get(resource, name) for name in arguments}  # A deprecated property would warn.
        return Output.all(live, state).apply(lambda values: _compared(*values) | unsent)

    return Output.from_input(getattr(resource, "arn", "none")).apply(ask)


def _compared(live: Any, state: Mapping[str, Any]) -> dict[str, str]:
    found = {}
    for name, value in state.items():
        for spelling in (name, f"{name}s", _SPELT.get(name, name)):
            if hasattr(type(live), spelling):
                found[name] = AGREES if _normal(value) == _normal(pulumi.get(live, spelling)) else DIFFERS
    return found


def _normal(value: Any) -> Any:
    """Without what a lookup and a resource spell differently: order, empty values and blocks of one."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, Mapping):
        items = {key.rstrip("s"): _normal(item) for key, item in value.items() if key != _NOT_REPORTED}
        return {key: item for key, item in items.items() if item} or None
    if isinstance(value, list):
        items_ = sorted(filter(None, map(_normal, value)), key=lambda item: json.dumps(item, sort_keys=True))
        return items_[0] if len(items_) == 1 else items_ or None
    return value or None
