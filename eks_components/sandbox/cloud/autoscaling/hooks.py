"""What Auto Scaling demands of a lifecycle hook."""

from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json

_DEFAULTS = {"DefaultResult": "ABANDON", "HeartbeatTimeout": 3600}
_TRANSITIONS = ("autoscaling:EC2_INSTANCE_LAUNCHING", "autoscaling:EC2_INSTANCE_TERMINATING")
_MOST = 50


def added(hooks: dict[str, Json], new: list[Json]) -> dict[str, Json]:
    """`hooks` with `new`, each of which updates the one of its name."""
    hooks = dict(hooks)
    for given in new:
        name = given["LifecycleHookName"]
        hooks[name] = hook = hooks.get(name, _DEFAULTS) | given
        broken = {
            "LifecycleTransition is not valid": hook.get("LifecycleTransition") not in _TRANSITIONS,
            "HeartbeatTimeout must be from 30 to 7200": not 30 <= hook["HeartbeatTimeout"] <= 7200,
            "DefaultResult must be CONTINUE or ABANDON": hook["DefaultResult"] not in ("CONTINUE", "ABANDON"),
            "RoleARN and NotificationTargetARN go together": bool(hook.get("RoleARN"))
            != bool(hook.get("NotificationTargetARN")),
        }
        for message in filter(broken.get, broken):
            raise AwsError("ValidationError", f"Lifecycle hook {name}: {message}")
    if len(hooks) > _MOST:
        raise AwsError("LimitExceeded", f"A group takes at most {_MOST} lifecycle hooks")
    return hooks
