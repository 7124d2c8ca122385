"""How a group's machines come and go: updates, repairs, warm pools and lifecycle hooks."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.harmless import is_plain
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.render.lifecycle import REPAIR_ACTIONS

_ACTIONS = {in_eks: setting for setting, in_eks in REPAIR_ACTIONS.items()}


def lifecycle_settings(takeover: Takeover, group: Group) -> Tree:
    resource = group.resource
    if not group.managed:
        pool = resource.block("warm_pool")
        reuse = pool.block("instance_reuse_policy")
        return compact(warm_pool=_warm_pool(pool, reuse), lifecycle_hooks=_hooks(takeover, group))
    pool, repair = resource.block("warm_pool_config"), resource.block("node_repair_config")
    return compact(
        update_strategy=(resource.block("update_config").text("update_strategy") or "").lower() or None,
        node_repair=repair.flag("enabled") or None,
        repair=_repair(repair),
        warm_pool=_warm_pool(pool, pool),
    )


def _repair(repair: Values) -> Tree:
    rules = [
        {
            "condition": rule.text("node_monitoring_condition"),
            "reason": rule.text("node_unhealthy_reason"),
            "wait_minutes": rule.number("min_repair_wait_time_mins"),
            "action": _ACTIONS.get(rule.required("repair_action")),
        }
        for rule in repair.blocks("node_repair_config_overrides")
    ]
    return compact(
        max_unhealthy=repair.number("max_unhealthy_node_threshold_count") or None,
        max_unhealthy_percent=repair.number("max_unhealthy_node_threshold_percentage") or None,
        max_parallel=repair.number("max_parallel_nodes_repaired_count") or None,
        max_parallel_percent=repair.number("max_parallel_nodes_repaired_percentage") or None,
        rules=rules,
    )


def _warm_pool(pool: Values, reuse: Values) -> Tree:
    if not pool:
        return {}
    return compact(
        state=(pool.text("pool_state") or "stopped").lower(),
        min_size=pool.number("min_size") or None,
        max_prepared=unless(pool.values.get("max_group_prepared_capacity"), -1),
        reuse=reuse.flag("reuse_on_scale_in") or None,
    )


def _hooks(takeover: Takeover, group: Group) -> Tree:
    """A hook that is a resource of its own needs no import: it is part of its group, and goes with it."""
    if ("node_groups", group.key, "lifecycle_hooks") in takeover.declined:
        return {}
    separate = [
        hook
        for hook in takeover.state.of("aws_autoscaling_lifecycle_hook")
        if hook.text("autoscaling_group_name") == group.resource.text("name") and takeover.is_near(hook)
    ]
    hooks = {}
    for hook in (*group.resource.blocks("initial_lifecycle_hook"), *separate):
        name, metadata = hook.required("name"), hook.text("notification_metadata")
        holder = hook if isinstance(hook, Resource) else group.resource
        is_marked = holder.marked & {"initial_lifecycle_hook", "notification_metadata"}
        if metadata and (is_marked or not _is_plain_message(metadata)):
            takeover.uncopied.append(f"the lifecycle hook {name} of {group.resource.address}")
            continue
        takeover.rewritten += [hook] if isinstance(hook, Resource) else []
        hooks[name] = compact(
            transition="launch"
            if hook.required("lifecycle_transition").endswith("LAUNCHING")
            else "terminate",
            timeout=f"{hook.number('heartbeat_timeout') or 3600}s",  # These two are AWS's defaults.
            default_result=(hook.text("default_result") or "abandon").lower(),
            target_arn=hook.text("notification_target_arn"),
            role_arn=hook.text("role_arn"),
            metadata=metadata,
        )
    return hooks


def _is_plain_message(text: str) -> bool:
    """It is often JSON, in which quotes stand between a secret's name and its colon."""
    return is_plain(text.replace('"', ""))
