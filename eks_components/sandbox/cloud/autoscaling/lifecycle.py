"""The calls for warm pools and lifecycle hooks. Work is instant here, so a hook holds no instance back."""

from eks_components.sandbox.cloud.autoscaling import hooks, warm_pool
from eks_components.sandbox.cloud.autoscaling.groups import fleet_of, shown_instance
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json

ROUTES = Routes()
_POOL = "WarmPoolConfiguration"


@ROUTES.serves("autoscaling")
def put_warm_pool(call: Call) -> Json:
    fleet = fleet_of(call)
    given = call.pick("MaxGroupPreparedCapacity", "MinSize", "PoolState", "InstanceReusePolicy")
    pool = fleet.record.get(_POOL, warm_pool.DEFAULTS) | given
    if pool.get("MaxGroupPreparedCapacity") == -1:
        del pool["MaxGroupPreparedCapacity"]
    warm_pool.check(fleet.record | {_POOL: pool}, fleet.recipe)
    fleet.record[_POOL] = pool
    fleet.resize()
    return {}


@ROUTES.serves("autoscaling")
def describe_warm_pool(call: Call) -> Json:
    fleet = fleet_of(call)
    if _POOL not in fleet.record:
        return {"Instances": []}
    state = f"Warmed:{fleet.record[_POOL]['PoolState']}"
    return {_POOL: fleet.record[_POOL], "Instances": [shown_instance(each, state) for each in fleet.warm]}


@ROUTES.serves("autoscaling")
def delete_warm_pool(call: Call) -> Json:
    fleet = fleet_of(call)
    if _POOL not in fleet.record:
        raise AwsError("ValidationError", f"No warm pool found for {fleet.name}")
    if fleet.warm and not call.get("ForceDelete"):
        raise AwsError("ResourceInUse", "You cannot delete a warm pool while there are instances in it.")
    del fleet.record[_POOL]
    fleet.resize()
    return {}


@ROUTES.serves("autoscaling")
def put_lifecycle_hook(call: Call) -> Json:
    fleet = fleet_of(call)
    fleet.hooks = hooks.added(fleet.hooks, [call.params])
    return {}


@ROUTES.serves("autoscaling")
def delete_lifecycle_hook(call: Call) -> Json:
    fleet_of(call).hooks.pop(call["LifecycleHookName"], None)
    return {}


@ROUTES.serves("autoscaling")
def describe_lifecycle_hooks(call: Call) -> Json:
    fleet, names = fleet_of(call), call.get("LifecycleHookNames")
    found = [hook for name, hook in fleet.hooks.items() if not names or name in names]
    return {"LifecycleHooks": [hook | {"AutoScalingGroupName": fleet.name} for hook in found]}
