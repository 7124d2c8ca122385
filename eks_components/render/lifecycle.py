"""Warm pools, lifecycle hooks and repairs, as the provider takes them."""

from typing import Any

from eks_components.render.merge import present
from eks_components.spec import NodeGroupSpec
from eks_components.spec.values import seconds

_TRANSITIONS = {
    "launch": "autoscaling:EC2_INSTANCE_LAUNCHING",
    "terminate": "autoscaling:EC2_INSTANCE_TERMINATING",
}
REPAIR_ACTIONS = {"replace": "Replace", "reboot": "Reboot", "no_action": "NoAction"}
_AS_MAX_SIZE = -1  # Left out, an earlier value would stay.


def warm_pool(group: NodeGroupSpec) -> Any:
    pool = group.warm_pool
    if pool is None:
        return None
    sizes = {
        "min_size": pool.min_size,
        "max_group_prepared_capacity": _AS_MAX_SIZE if pool.max_prepared is None else pool.max_prepared,
    }
    reuse = {"reuse_on_scale_in": pool.reuse}
    if group.kind == "managed":
        return {**sizes, "pool_state": pool.state.upper(), **reuse}
    return {**sizes, "pool_state": pool.state.title(), "instance_reuse_policy": reuse}


def hooks(group: NodeGroupSpec) -> Any:
    described = [
        {
            "name": name,
            "lifecycle_transition": _TRANSITIONS[hook.transition],
            "heartbeat_timeout": int(seconds(hook.timeout)),
            "default_result": hook.default_result.upper(),
            "notification_target_arn": hook.target_arn,
            "role_arn": hook.role_arn,
            "notification_metadata": hook.metadata,
        }
        for name, hook in sorted(group.lifecycle_hooks.items())
    ]
    return present(described) or None


def repair(group: NodeGroupSpec) -> Any:
    limits = group.repair
    rules = [
        {
            "node_monitoring_condition": rule.condition,
            "node_unhealthy_reason": rule.reason,
            "min_repair_wait_time_mins": rule.wait_minutes,
            "repair_action": REPAIR_ACTIONS[rule.action],
        }
        for rule in limits.rules
    ]
    return present(
        {
            "enabled": group.node_repair,
            "max_unhealthy_node_threshold_count": limits.max_unhealthy,
            "max_unhealthy_node_threshold_percentage": limits.max_unhealthy_percent,
            "max_parallel_nodes_repaired_count": limits.max_parallel,
            "max_parallel_nodes_repaired_percentage": limits.max_parallel_percent,
            "node_repair_config_overrides": rules or None,
        }
    )


def updates(group: NodeGroupSpec) -> Any:
    pace = (
        {"max_unavailable": group.max_unavailable}
        if group.max_unavailable
        else {"max_unavailable_percentage": group.max_unavailable_percent or 33}
    )
    return present({**pace, "update_strategy": group.update_strategy and group.update_strategy.upper()})
