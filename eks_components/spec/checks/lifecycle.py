"""Checks of warm pools, lifecycle hooks and repairs."""

import re

from eks_components.errors import Problem
from eks_components.spec.checks.common import Checks, Found, each, no_effect, not_both, repeats, wrong
from eks_components.spec.drafts import under
from eks_components.spec.images import has_own_image
from eks_components.spec.lifecycle import LifecycleHookSpec, RepairSpec, WarmPoolSpec
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.outputs import known_text
from eks_components.spec.scope import waits_for_service

checks = Checks()

_WAITS = re.compile("target-lifecycle-state|LifecycleState|should-wait")


@checks.of(RepairSpec)
def repair_says_each_thing_once(repair: RepairSpec) -> Found:
    yield from not_both(repair, "max_unhealthy", "max_unhealthy_percent")
    yield from not_both(repair, "max_parallel", "max_parallel_percent")
    yield from repeats(each(repair, "rules", lambda rule: f"{rule.condition}/{rule.reason}"), "Keep one.")


@checks.of(LifecycleHookSpec)
def target_has_a_role(hook: LifecycleHookSpec) -> Found:
    if hook.target_arn is None:
        yield from no_effect(hook, "role_arn", "without `target_arn`. Remove it, or add that.")
    elif hook.role_arn is None:
        yield wrong(hook, "target_arn", "needs `role_arn`. Add a role that lets Auto Scaling write there.")


@checks.of(WarmPoolSpec)
def pool_can_hold_a_machine(pool: WarmPoolSpec) -> Found:
    if pool.max_prepared is not None and pool.min_size > pool.max_prepared:
        yield wrong(pool, "min_size", f"is above max_prepared ({pool.max_prepared}). Lower it or raise that.")


@checks.of(NodeGroupSpec)
def group_can_have_a_pool(group: NodeGroupSpec) -> Found:
    if group.warm_pool is None:
        return
    if group.capacity != "on_demand":
        yield wrong(group, "capacity", "cannot go with `warm_pool`, which is on-demand. Keep one of them.")
    if group.kind == "managed" and has_own_image(group):
        fix = "Use EKS's image, or `kind: self_managed`."
        yield Problem(("warm_pool",), f"is refused by EKS with an image of your own. {fix}")
    if waits_for_service(group) and group.os in ("al2", "windows"):
        yield wrong(
            group,
            "os",
            "bootstraps only at its first boot, so a warm machine would join too early or never. "
            "Use al2023, bottlerocket or `kind: managed`.",
        )
    template = known_text(group.user_data_template)
    if group.kind == "self_managed" and template and not _WAITS.search(template):
        yield Problem(
            ("user_data_template",),
            "would join the cluster from the `warm_pool`. Have it wait, at each boot, until the instance "
            "metadata's autoscaling/target-lifecycle-state is InService.",
        )


@checks.of(NodeGroupSpec)
def pool_suits_the_nodes(group: NodeGroupSpec) -> Found:
    if group.warm_pool is not None:
        yield from under(("warm_pool",), _unsuitable(group, group.warm_pool))


def _unsuitable(group: NodeGroupSpec, pool: WarmPoolSpec) -> Found:
    if pool.reuse and group.os == "bottlerocket":
        yield wrong(pool, "reuse", "is not supported on Bottlerocket. Remove it, or use al2023.")
    elif pool.reuse and waits_for_service(group):
        fix = "Remove it, or use `kind: managed`."
        yield wrong(pool, "reuse", f"would put machines in the pool that are still nodes. {fix}")
    if pool.state != "hibernated":
        return
    if group.os == "bottlerocket":
        yield wrong(pool, "state", "is not supported on Bottlerocket. Use `stopped` or `running`.")
    elif group.enclaves:
        yield wrong(pool, "state", "cannot go with `enclaves`. Use `stopped` or `running`.")
    elif group.kind == "self_managed" and group.launch_template is None:
        fix = "Use `stopped`, `kind: managed`, or a `launch_template` that is set up for it."
        yield wrong(pool, "state", f"needs an image and a template that can hibernate. {fix}")
    elif not group.disk.encrypted:
        yield wrong(pool, "state", "needs an encrypted disk. Remove `disk.encrypted`, or use `stopped`.")


@checks.of(NodeGroupSpec)
def warm_machines_finish_their_script(group: NodeGroupSpec) -> Found:
    """cloud-init does not run a script again that was cut short."""
    stops = group.warm_pool and group.warm_pool.state == "stopped" and waits_for_service(group)
    is_held = any(hook.transition == "launch" for hook in group.lifecycle_hooks.values())
    if stops and group.pre_script is not None and not is_held:
        yield Problem(
            ("pre_script",),
            "may be cut short, as Auto Scaling stops a machine for the `warm_pool` without waiting. "
            "Add a `launch` hook to `lifecycle_hooks` with a `timeout` that the script fits in.",
        )


@checks.of(NodeGroupSpec)
def bottlerocket_waits_in_the_pool(group: NodeGroupSpec) -> Found:
    table = group.bottlerocket_settings.get("autoscaling", {})
    if waits_for_service(group) and not (isinstance(table, dict) and table.get("should-wait", True) is True):
        complaint = "would let machines join from the `warm_pool`. Remove it: `should-wait` is set for you."
        yield Problem(("bottlerocket_settings", "autoscaling"), complaint)
