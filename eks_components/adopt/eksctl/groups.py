"""Node groups of both kinds: their size, place, role and Auto Scaling group."""

from collections.abc import Iterator

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.eksctl.edge import edge_place
from eks_components.adopt.eksctl.machines import machine_settings, operating_system
from eks_components.adopt.eksctl.network import Subnets
from eks_components.adopt.eksctl.policies import refuse_short_names, role_policies
from eks_components.adopt.eksctl.selector import selected_machines
from eks_components.adopt.fields import Fields

_NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy")
_REPAIR_LIMITS = {
    "maxParallelNodesRepairedCount": "max_parallel",
    "maxParallelNodesRepairedPercentage": "max_parallel_percent",
    "maxUnhealthyNodeThresholdCount": "max_unhealthy",
    "maxUnhealthyNodeThresholdPercentage": "max_unhealthy_percent",
}
_MISNAMED_ACTIONS = {"Terminate": "replace", "Restart": "reboot"}  # eksctl's own examples have them.


def all_groups(config: Fields) -> Iterator[tuple[bool, Fields]]:
    """Pairs of whether a group is managed, and the group."""
    yield from ((True, group) for group in config.sections("managedNodeGroups"))
    yield from ((False, group) for group in config.sections("nodeGroups"))


def node_groups(config: Fields, subnets: Subnets, context: Context) -> Tree:
    groups: Tree = {}
    for managed, group in all_groups(config):
        key = free_key(group.required("name"), groups)
        config.report.origins["node_groups", key] = group.path
        template = _launch_template(group) if managed else None
        settings = compact(
            kind=None if managed else "self_managed",
            **(_managed(group) if managed else _self_managed(group, key, context)),
            **_sizes(group),
            labels=group.labels("labels"),
            taints=_taints(group),
            autoscaler_tags=group.flag("propagateASGTags") or None,
            **_place(group, subnets, managed),
            **_role(group.section("iam"), managed, context),
            tags=_name_tag(group, context) | group.labels("tags"),
        )
        if managed and not settings.keys() & {"labels", "taints"}:
            settings.pop("autoscaler_tags", None)
            group.no_effect("propagateASGTags", "the group has no labels or taints to put in tags.")
        if template:
            _refuse_beside_template(group)
            groups[key] = settings | operating_system(group) | {"launch_template": template}
        else:
            groups[key] = settings | machine_settings(group, managed, key, context)
            groups[key] |= _security_groups(group, config.section("vpc"), subnets)
    return groups


def _name_tag(group: Fields, context: Context) -> Tree:
    prefix, name = group.text("instancePrefix"), group.text("instanceName")
    if not (prefix or name):
        return {}
    name = name or f"{context.name}-{group.text('name')}-Node"
    return {"Name": f"{prefix}-{name}" if prefix else name}


def _refuse_beside_template(group: Fields) -> None:
    """eksctl's own output has these switches beside a template too."""
    message = "cannot go with `launchTemplate`. Put it in the template, and delete it here."
    for key in ("disablePodIMDS", "efaEnabled"):
        group.refuse_if_on(key, message)
    group.section("ssh").refuse_if_on("allow", message)


def _launch_template(group: Fields) -> Tree | None:
    template = group.section("launchTemplate")
    if not template:
        return None
    version = template.text("version")
    if version is None:
        template.refuse("version", "is missing, and the default version is not looked up. Add its number.")
    group.note("launchTemplate", "if it names an AMI, set `launch_template.has_image` and `os` in the spec.")
    has_types = "instanceType" in group or "instanceTypes" in group
    return compact(id=template.required("id"), version=version, has_instance_type=None if has_types else True)


def _instance_types(group: Fields, listed: list[str]) -> list[str] | None:
    if listed:
        group.no_effect("instanceSelector", "the group has a list of instance types.")
        if group.text("instanceType") not in (None, "mixed"):
            group.refuse(
                "instanceType", "the group also has a list of instance types. Delete one of the two."
            )
        return listed
    group.unsupported(
        "instanceSelector",
        "instance types are not looked up. List them in `instanceTypes`, as "
        "`eksctl create cluster --dry-run` does for you.",
    )
    if single := group.text("instanceType"):
        return [single]
    return None if "launchTemplate" in group else ["m5.large"]


def _capacity(group: Fields, spot: bool) -> str | None:
    market = group.section("instanceMarketOptions")
    kind = market.text("marketType")
    if kind == "capacity-block":
        return "capacity_block"
    if kind:
        market.refuse(
            "marketType", "only `capacity-block` is a market type here. Write that, or delete this."
        )
    return "spot" if spot else None


def _managed(group: Fields) -> Tree:
    update, repair = group.section("updateConfig"), group.section("nodeRepairConfig")
    percent = update.number("maxUnavailablePercentage")
    repairs = repair.flag("enabled")
    limits = _repair(repair) if repairs else None
    repair.spare(" ".join([*_REPAIR_LIMITS, "nodeRepairConfigOverrides"]), "node repair is off.")
    return compact(
        instance_types=_instance_types(group, group.texts("instanceTypes")),
        capacity=_capacity(group, group.flag("spot")),
        release_version=group.text("releaseVersion"),
        max_unavailable=update.number("maxUnavailable", None if percent else 1),
        max_unavailable_percent=percent,
        node_repair=repairs or None,
        repair=limits,
    )


def _repair(repair: Fields) -> Tree:
    rules = [
        compact(
            condition=rule.text("nodeMonitoringCondition"),
            reason=rule.text("nodeUnhealthyReason"),
            wait_minutes=rule.number("minRepairWaitTimeMins"),
            action=_repair_action(rule),
        )
        for rule in repair.sections("nodeRepairConfigOverrides")
    ]
    return compact(**{setting: repair.number(key) for key, setting in _REPAIR_LIMITS.items()}, rules=rules)


def _repair_action(rule: Fields) -> str | None:
    action = rule.text("repairAction")
    if meant := _MISNAMED_ACTIONS.get(action or ""):
        rule.note("repairAction", f"EKS has no action {action}, so the spec has `{meant}`.")
    return meant or ("no_action" if action == "NoAction" else action)


def _self_managed(group: Fields, key: str, context: Context) -> Tree:
    mix = group.section("instancesDistribution")
    on_demand = mix.number("onDemandPercentageAboveBaseCapacity", 100)
    spot = on_demand != 100
    group.no_effect("updateConfig", "eksctl reads it only for a managed group.")
    arguments = _auto_scaling_arguments(group)
    if spot and (pools := mix.number("spotInstancePools")):
        arguments["mixed_instances_policy"] = {"instances_distribution": {"spot_instance_pools": pools}}
    if arguments:
        context.overrides[f"autoscaling.Group/{key}"] = arguments
    listed = mix.texts("instanceTypes")
    machines = None if listed else selected_machines(group)
    settings = compact(
        **machines or {"instance_types": _instance_types(group, listed)}, capacity=_capacity(group, spot)
    )
    if not spot:
        for name in ("onDemandBaseCapacity", "spotAllocationStrategy", "maxPrice", "spotInstancePools"):
            mix.no_effect(name, "every node is on-demand, as `onDemandPercentageAboveBaseCapacity` is 100.")
        return settings
    return settings | {
        "spot": compact(
            on_demand_base=mix.number("onDemandBaseCapacity") or None,
            on_demand_percent=on_demand or None,
            strategy=mix.text("spotAllocationStrategy") or "lowest-price",
            max_price=mix.text("maxPrice"),
        )
    }


def _auto_scaling_arguments(group: Fields) -> Tree:
    mix = group.section("instancesDistribution")
    collections = group.sections("asgMetricsCollection")
    metrics = [name for collection in collections for name in collection.texts("metrics")]
    for collection in collections:
        if not collection.texts("metrics"):
            collection.refuse_all("stands for all metrics, which are not looked up. List them in `metrics`.")
        elif collection.text("granularity") != "1Minute":
            collection.refuse("granularity", "Auto Scaling offers `1Minute` alone. Write that.")
    return compact(
        target_group_arns=group.texts("targetGroupARNs"),
        load_balancers=group.texts("classicLoadBalancerNames"),
        enabled_metrics=metrics,
        suspended_processes=group.texts("asgSuspendProcesses"),
        max_instance_lifetime=group.number("maxInstanceLifetime"),
        capacity_rebalance=mix.flag("capacityRebalance") if "capacityRebalance" in mix else None,
    )


def _sizes(group: Fields) -> Tree:
    least, desired, most = (group.number(key) for key in ("minSize", "desiredCapacity", "maxSize"))
    if least is None:
        least = desired
    if least is None:
        least = 2 if most is None else min(2, most)
    desired = least if desired is None else desired
    return {"min_size": least, "desired_size": desired, "max_size": most or max(least, desired, 1)}


def _taints(group: Fields) -> list[Tree]:
    if group.is_mapping("taints"):  # The older form: `key: value:Effect`.
        parts = {key: text.rpartition(":") for key, text in group.labels("taints").items()}
        return [
            compact(key=key, value=value or None, effect=effect) for key, (value, _, effect) in parts.items()
        ]
    return [
        compact(key=taint.required("key"), value=taint.text("value"), effect=taint.required("effect"))
        for taint in group.sections("taints")
    ]


def _place(group: Fields, subnets: Subnets, managed: bool) -> Tree:
    public = not group.flag("privateNetworking")
    if at_the_edge := edge_place(group, subnets, managed=managed, public=public):
        return at_the_edge
    if "subnets" in group and (named := subnets.named(group, "subnets")):
        group.unsupported("availabilityZones", "the group also names its subnets. Delete one of the two.")
        return {"subnet_ids": named}
    zones = group.texts("availabilityZones")
    if not subnets.known:
        return compact(public=public or None, zones=zones)
    if chosen := subnets.ids(public=public, zones=zones):
        return compact(subnet_ids=unless(chosen, subnets.default))
    where = f" in {', '.join(zones)}" if zones else ""
    group.refuse(
        "availabilityZones" if zones else "privateNetworking",
        f"`vpc.subnets` has no {'public' if public else 'private'} subnet{where} for this group. "
        "Add one with its `id` and `az`, or change `privateNetworking`.",
    )
    return {}


def _security_groups(group: Fields, vpc: Fields, subnets: Subnets) -> Tree:
    chosen = group.section("securityGroups")
    ids = chosen.texts("attachIDs")
    shared = chosen.flag("withShared", default=True)
    if shared and subnets.known and (own := vpc.text("sharedNodeSecurityGroup")):
        ids.append(own)
    local = chosen.flag("withLocal", default=True)
    if local and not shared:
        chosen.refuse(
            "withShared",
            "nodes get the one group that the cluster shares, or only your own. Delete this, or set "
            "`withLocal: false` too and list your groups in `attachIDs`.",
        )
    elif shared and not local:
        chosen.no_effect("withLocal", "nodes get only the group that the cluster shares.")
    return compact(security_group_ids=ids, cluster_security_group=None if shared or local else False)


def _role(iam: Fields, managed: bool, context: Context) -> Tree:
    profile = None if managed else iam.text("instanceProfileARN")
    if role_arn := iam.text("instanceRoleARN"):
        refuse_short_names(iam.section("withAddonPolicies"), "instanceRoleARN")
        return compact(role_arn=role_arn, instance_profile_arn=profile)
    if profile:
        iam.refuse("instanceProfileARN", "its role is not looked up. Add `instanceRoleARN` beside it.")
    listed = iam.texts("attachPolicyARNs")
    _warn_of_missing_policies(iam, listed, context)
    # eksctl's list takes the place of its defaults, but a self-managed group can always pull images.
    implied = [] if listed else ["AmazonSSMManagedInstanceCore"]
    if listed and not managed and not any("/AmazonEC2ContainerRegistry" in arn for arn in listed):
        implied = ["AmazonEC2ContainerRegistryPullOnly"]
    policies = role_policies(
        [*listed, *implied], iam.document("attachPolicy"), iam.section("withAddonPolicies"), context
    )
    role = compact(
        name=iam.text("instanceRoleName"),
        permissions_boundary=iam.text("instanceRolePermissionsBoundary"),
        default_policies=False if listed else None,
        **policies,
    )
    return {"role": role}


def _warn_of_missing_policies(iam: Fields, listed: list[str], context: Context) -> None:
    needed = _NODE_POLICIES[:1] if context.irsa else _NODE_POLICIES  # With IRSA the CNI has its own role.
    missing = [name for name in needed if not any(arn.endswith(f"/{name}") for arn in listed)]
    if listed and missing:
        iam.note(
            "attachPolicyARNs",
            f"warning: with this list eksctl drops its default policies, so the role lacks "
            f"{' and '.join(missing)}, and its nodes will not turn Ready. The spec does the same: "
            "delete `role.default_policies` there to get them.",
        )
