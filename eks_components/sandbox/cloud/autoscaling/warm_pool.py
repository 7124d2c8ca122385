"""The size and rules of a warm pool, and whether its instances keep out of the cluster."""

import email
import tomllib
from contextlib import suppress

from eks_components.sandbox.cloud.autoscaling.recipe import Recipe
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.ec2 import launch_templates

DEFAULTS = {"MinSize": 0, "PoolState": "Stopped"}


def size(group: Json) -> int:
    pool = group.get("WarmPoolConfiguration")
    if pool is None:
        return 0
    most = pool.get("MaxGroupPreparedCapacity", -1)
    return int(max((group["MaxSize"] if most < 0 else most) - group["DesiredCapacity"], pool["MinSize"]))


def check(group: Json, recipe: Recipe) -> None:
    """Of a self-managed group."""
    pool = group.get("WarmPoolConfiguration")
    if pool is None:
        return
    mix = group.get("MixedInstancesPolicy", {}).get("InstancesDistribution", {})
    if recipe.data.get("InstanceMarketOptions") or mix.get("OnDemandPercentageAboveBaseCapacity", 100) < 100:
        raise AwsError("ValidationError", "A group with a warm pool can launch only On-Demand Instances")
    if pool["PoolState"] == "Hibernated" and not recipe.data.get("HibernationOptions", {}).get("Configured"):
        raise AwsError("ValidationError", "A Hibernated warm pool needs a template that enables hibernation")


def waits_for_service(recipe: Recipe) -> bool:
    """Nothing is run: a script that reads the lifecycle state is taken to wait for it."""
    data = launch_templates.user_data(recipe.data)
    with suppress(ValueError):
        return (
            tomllib.loads(data.decode()).get("settings", {}).get("autoscaling", {}).get("should-wait") is True
        )
    texts = (part.get_payload(decode=True) for part in email.message_from_bytes(data).walk())
    marks = (b"target-lifecycle-state", b"LifecycleState")
    return any(mark in text for text in texts if isinstance(text, bytes) for mark in marks)
