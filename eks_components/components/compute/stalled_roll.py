"""Notice that a self-managed group's nodes were left behind by its settings.

One call changes the group and another rolls it. If the second is never made, no state shows a difference.
"""

from typing import Any

import pulumi_aws as aws
from pulumi import Output

from eks_components.components.core.lookups import Lookups

# The provider starts a refresh when this changes. Only scaling policies read it, and no one minds a second.
TRIGGER = "default_cooldown"


def trigger(lookups: Lookups, name: str) -> Output[int | None]:
    """A new value for `TRIGGER` if the live group needs a roll that is not under way."""

    def count(filters: dict[str, list[str]]) -> Output[int]:
        every = {"tag:aws:autoscaling:groupName": [name], **filters}
        return lookups.ask(
            aws.ec2.get_instances_output,
            filters=[{"name": key, "values": values} for key, values in every.items()],
            instance_state_names=["pending", "running"],
        ).apply(lambda answer: len(answer.ids or []))

    def judge(group: Any) -> Any:
        wanted, all_on_demand = _launched_now(group)
        is_running = any(pool.pool_state == "Running" for pool in group.warm_pools or ())
        warm = (group.warm_pool_size or 0) if is_running else 0

        def value(counts: list[int]) -> int | None:
            total, matching, spot = counts
            rolling = total > group.desired_capacity + warm  # A roll launches before it terminates.
            return int(group.default_cooldown) ^ 1 if (matching < total or spot) and not rolling else None

        unwanted = count({"instance-lifecycle": ["spot"]}) if all_on_demand else 0
        return Output.all(count({}), count(wanted), unwanted).apply(value)

    return lookups.ask(aws.autoscaling.get_group_output, name=name).apply(judge)


def _launched_now(group: Any) -> tuple[dict[str, list[str]], bool]:
    """The filters that any new instance would pass, and whether a mixed policy rules out Spot."""
    filters = {"subnet-id": group.vpc_zone_identifier.split(",")} if group.vpc_zone_identifier else {}
    template_id, version, share = None, "", None
    for template in group.launch_templates or []:
        template_id, version = template.id, template.version
    for policy in group.mixed_instances_policies or []:
        template, mix = policy.launch_templates[0], policy.instances_distributions[0]
        named = template.launch_template_specifications[0]
        template_id, version = named.launch_template_id, named.version
        share = mix.on_demand_percentage_above_base_capacity
        if types := [each.instance_type for each in template.overrides or [] if each.instance_type]:
            filters["instance-type"] = types
        if not (share or mix.on_demand_base_capacity):
            filters["instance-lifecycle"] = ["spot"]
    if template_id and version.isdecimal():  # An adopted group may keep `$Latest`.
        filters |= {
            "tag:aws:ec2launchtemplate:id": [template_id],
            "tag:aws:ec2launchtemplate:version": [version],
        }
    return filters, share == 100
