"""The Auto Scaling API."""

import math
import uuid
from collections.abc import Callable
from typing import Any

from eks_components.sandbox.cloud.autoscaling import hooks, launch_configurations, recipe, warm_pool
from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS, Fleet
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError, MotoError
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Region

ROUTES = Routes()
DISTRIBUTION = {
    "OnDemandAllocationStrategy": "prioritized",
    "OnDemandBaseCapacity": 0,
    "OnDemandPercentageAboveBaseCapacity": 100,
    "SpotAllocationStrategy": "lowest-price",
}
SOURCES = ("LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy")


def _invalid(message: str) -> AwsError:
    return AwsError("ValidationError", message)


def fleet_of(call: Call, name: str = "") -> Fleet:
    name = name or call["AutoScalingGroupName"]
    if name not in FLEETS.of(call.region):
        raise _invalid(f"AutoScalingGroup name not found - AutoScalingGroup '{name}' not found")
    return FLEETS.of(call.region)[name]


def _check_sizes(group: Json) -> None:
    low, desired, high = group["MinSize"], group["DesiredCapacity"], group["MaxSize"]
    if low > high:
        raise _invalid(f"Max bound, {high}, must be greater than or equal to min bound, {low}")
    if not low <= desired <= high:
        raise _invalid(
            f"Desired capacity:{desired} must be between the specified min size:{low} and max size:{high}"
        )


def _checked_recipe(region: Region, group: Json) -> recipe.Recipe:
    """Also fills in what AWS reads back: the template's id and name, and the distribution's defaults."""
    if not group.get("VPCZoneIdentifier"):
        raise _invalid("At least one VPC Subnet is required.")
    try:
        made = recipe.for_group(region, group)
        made.check(region, recipe.subnets_of(group))
    except (AwsError, MotoError) as error:
        raise _invalid(f"You must use a valid fully-formed launch template. {error.message}") from None
    if made.template:
        named = recipe.template_of(group)
        named |= {**made.template, "Version": named.get("Version", "$Default")}
    if policy := group.get("MixedInstancesPolicy"):
        overrides = policy["LaunchTemplate"].get("Overrides") or [made.data]
        has_no_order = any("InstanceRequirements" in each for each in overrides)
        defaults = DISTRIBUTION | ({"OnDemandAllocationStrategy": "lowest-price"} if has_no_order else {})
        policy["InstancesDistribution"] = mix = defaults | policy.get("InstancesDistribution", {})
        if (
            has_no_order
            and "prioritized" in mix["OnDemandAllocationStrategy"] + mix["SpotAllocationStrategy"]
        ):
            raise _invalid("A prioritized allocation strategy cannot be used with instance requirements")
        if mix["SpotAllocationStrategy"] == "lowest-price":
            mix.setdefault("SpotInstancePools", 2)
    warm_pool.check(group, made)
    return made


@ROUTES.serves("autoscaling")
def create_auto_scaling_group(call: Call) -> Json:
    name = call["AutoScalingGroupName"]
    if name in FLEETS.of(call.region):
        raise AwsError("AlreadyExists", f"AutoScalingGroup by this name already exists - {name}")
    if any(letter == ":" or not "!" <= letter <= "~" for letter in name):
        raise _invalid(f"The name {name!r} may have only ASCII characters 33 to 126, and no colon")
    record = {"DesiredCapacity": call["MinSize"], **call.params}
    _check_sizes(record)
    initial_hooks = hooks.added({}, call.get("LifecycleHookSpecificationList", []))
    fleet = FLEETS.of(call.region)[name] = Fleet(call.region, record, _checked_recipe(call.region, record))
    fleet.tags = {tag["Key"]: tag for tag in call.get("Tags", [])}
    fleet.hooks = initial_hooks
    fleet.resize()
    return {}


def change(fleet: Fleet, changes: Json) -> None:
    """New settings apply to instances launched from now on."""
    new_source = any(key in changes for key in SOURCES)
    record = {key: value for key, value in fleet.record.items() if not (new_source and key in SOURCES)}
    record |= changes
    if "DesiredCapacity" not in changes:
        record["DesiredCapacity"] = min(max(fleet.desired, record["MinSize"]), record["MaxSize"])
    _check_sizes(record)
    launches = record["DesiredCapacity"] > len(fleet.instances)
    if not fleet.owner and (new_source or launches or "VPCZoneIdentifier" in changes):
        fleet.recipe = _checked_recipe(fleet.region, record)
    fleet.record = record
    fleet.resize()


@ROUTES.serves("autoscaling")
def update_auto_scaling_group(call: Call) -> Json:
    change(fleet_of(call), call.params)
    return {}


@ROUTES.serves("autoscaling")
def set_desired_capacity(call: Call) -> Json:
    change(fleet_of(call), call.pick("DesiredCapacity"))
    return {}


@ROUTES.serves("autoscaling")
def delete_auto_scaling_group(call: Call) -> Json:
    fleet = fleet_of(call)
    if (fleet.instances or fleet.warm) and not call.get("ForceDelete"):
        raise AwsError(
            "ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances in it."
        )
    fleet.delete()
    return {}


@ROUTES.serves("autoscaling")
def delete_launch_configuration(call: Call) -> Json:
    name = launch_configurations.get(call.region, call["LaunchConfigurationName"])["LaunchConfigurationName"]
    for fleet in FLEETS.of(call.region).values():
        if fleet.record.get("LaunchConfigurationName") == name:
            message = f"Cannot delete launch configuration {name} because it is attached to {fleet.label}"
            raise AwsError("ResourceInUse", message, retried=True)
    del launch_configurations.CONFIGURATIONS.of(call.region)[name]
    return {}


def _tags(fleet: Fleet) -> list[Json]:
    owner = {"ResourceId": fleet.name, "ResourceType": "auto-scaling-group"}
    return [{"Value": "", "PropagateAtLaunch": False, **tag, **owner} for tag in fleet.tags.values()]


def shown_instance(instance: recipe.Member, state: str) -> Json:
    return {
        "InstanceId": instance.id,
        "InstanceType": instance.type,
        "AvailabilityZone": instance.zone,
        "LifecycleState": state,
        "HealthStatus": "Healthy",
        "LaunchTemplate": instance.recipe.template,
        "ProtectedFromScaleIn": False,
    }


def _shown(fleet: Fleet) -> Json:
    instances = [shown_instance(instance, "InService") for instance in fleet.instances]
    pool = {"WarmPoolSize": len(fleet.warm)} if "WarmPoolConfiguration" in fleet.record else {}
    subnets = [item for item in fleet.region.ec2.describe_subnets() if item.id in fleet.subnet_ids]
    zones = sorted({subnet.availability_zone for subnet in subnets})
    return fleet.record | pool | {"Instances": instances, "AvailabilityZones": zones, "Tags": _tags(fleet)}


def _tag_passes(tag: Json, wanted: Json) -> bool:
    name = wanted["Name"]
    if name.startswith("tag:"):
        return bool(tag["Key"] == name.removeprefix("tag:") and tag["Value"] in wanted["Values"])
    fields = {"auto-scaling-group": tag["ResourceId"], "key": tag["Key"], "value": tag["Value"]}
    return fields.get(name.removeprefix("tag-")) in wanted["Values"]


@ROUTES.serves("autoscaling")
def describe_auto_scaling_groups(call: Call) -> Json:
    fleets = [
        fleet
        for name, fleet in FLEETS.of(call.region).items()
        if name in (call.get("AutoScalingGroupNames") or [name])
        and all(any(_tag_passes(tag, wanted) for tag in _tags(fleet)) for wanted in call.get("Filters", []))
    ]
    return {"AutoScalingGroups": [_shown(fleet) for fleet in fleets]}


@ROUTES.serves("autoscaling")
def describe_tags(call: Call) -> Json:
    tags = [tag for fleet in FLEETS.of(call.region).values() for tag in _tags(fleet)]
    return {
        "Tags": [tag for tag in tags if all(_tag_passes(tag, wanted) for wanted in call.get("Filters", []))]
    }


@ROUTES.serves("autoscaling")
def create_or_update_tags(call: Call) -> Json:
    for tag in call["Tags"]:
        fleet_of(call, tag["ResourceId"]).tags[tag["Key"]] = tag
    return {}


@ROUTES.serves("autoscaling")
def delete_tags(call: Call) -> Json:
    for tag in call["Tags"]:
        fleet_of(call, tag["ResourceId"]).tags.pop(tag["Key"], None)
    return {}


def _batch_sizes(size: int, preferences: Json) -> tuple[int, int]:
    """How many instances may be launched ahead, and how many may be missing."""
    low, high = preferences.get("MinHealthyPercentage", 90), preferences.get("MaxHealthyPercentage", 100)
    if high - low > 100:
        raise _invalid("The difference between the minimum and maximum healthy percentage cannot exceed 100")
    ahead, behind = math.ceil(size * (high - 100) / 100), size * (100 - low) // 100
    if ahead or behind:
        return ahead, behind
    return (1, 0) if low == 100 else (0, 1)  # So by default a group of one has an outage, as AWS warns.


def _matches(instance: recipe.Member, wanted: recipe.Recipe) -> bool:
    """Only the template and the type are compared: not the subnet, nor how the instance is paid for."""
    own = instance.recipe
    return (own.template, own.data) == (
        wanted.template,
        wanted.data,
    ) and instance.type in wanted.instance_types


@ROUTES.serves("autoscaling")
def start_instance_refresh(call: Call) -> Json:
    fleet, preferences = fleet_of(call), call.get("Preferences", {})
    policy = {
        key: value for key, value in fleet.record.get("InstanceMaintenancePolicy", {}).items() if value >= 0
    }
    ahead, behind = _batch_sizes(len(fleet.instances), policy | preferences)
    change(fleet, call.get("DesiredConfiguration", {}))
    if not fleet.owner:
        fleet.recipe = _checked_recipe(call.region, fleet.record)
    old = [i for i in fleet.instances if not (preferences.get("SkipMatching") and _matches(i, fleet.recipe))]
    fleet.refresh(old, ahead, behind)
    refresh = {
        "InstanceRefreshId": str(uuid.uuid4()),
        "Status": "Successful",
        "PercentageComplete": 100,
        "StartTime": now(),
        "EndTime": now(),
        **call.pick("AutoScalingGroupName", "Preferences", "DesiredConfiguration"),
    }
    fleet.refreshes.insert(0, refresh)
    return refresh


@ROUTES.serves("autoscaling")
def describe_instance_refreshes(call: Call) -> Json:
    ids = call.get("InstanceRefreshIds")
    return {
        "InstanceRefreshes": [r for r in fleet_of(call).refreshes if not ids or r["InstanceRefreshId"] in ids]
    }


@ROUTES.serves("autoscaling")
def cancel_instance_refresh(call: Call) -> Json:
    raise AwsError("ActiveInstanceRefreshNotFound", f"No refresh of {fleet_of(call).name} is in progress")


@ROUTES.serves("autoscaling")
def describe_scaling_activities(call: Call) -> Json:
    return {"Activities": []}


@ROUTES.serves("autoscaling")
def set_instance_protection(call: Call) -> Json:
    fleet_of(call)
    if call["ProtectedFromScaleIn"]:
        raise NotImplementedError("protection from scale-in")
    return {}


def _edit_list(call: Call, field: str, drop: Callable[[Any], bool], add: list[Json]) -> Json:
    record = fleet_of(call).record
    record[field] = [item for item in record.get(field, []) if not drop(item) and item not in add] + add
    return {}


@ROUTES.serves("autoscaling")
def enable_metrics_collection(call: Call) -> Json:
    added = [{"Metric": name, "Granularity": call["Granularity"]} for name in call.get("Metrics", [])]
    return _edit_list(call, "EnabledMetrics", lambda _: False, added)


@ROUTES.serves("autoscaling")
def disable_metrics_collection(call: Call) -> Json:
    return _edit_list(call, "EnabledMetrics", lambda item: item["Metric"] in call["Metrics"], [])


@ROUTES.serves("autoscaling")
def suspend_processes(call: Call) -> Json:
    added = [{"ProcessName": name} for name in call["ScalingProcesses"]]
    return _edit_list(call, "SuspendedProcesses", lambda _: False, added)


@ROUTES.serves("autoscaling")
def resume_processes(call: Call) -> Json:
    return _edit_list(
        call, "SuspendedProcesses", lambda item: item["ProcessName"] in call["ScalingProcesses"], []
    )
