"""Settings of how a group's machines come and go: warm pools, lifecycle hooks and repairs."""

from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.base import ON_OR_ABSENT, Settings
from eks_components.spec.changes import Replaces, Updates

MAX_HOOKS = 50


def _heartbeat(duration: str) -> str | None:
    seconds = v.seconds(duration)
    fits = 30 <= seconds <= 7200 and seconds.is_integer()
    return None if fits else "is not a time that a hook can wait. Use whole seconds, from 30s to 2h."


Size = Annotated[int, Field(ge=0)]
Nodes = Annotated[int, Field(ge=1)]
Share = Annotated[int, Field(ge=1, le=100)]
HookName = Annotated[str, v.name(255, r"[\w/-]+", "letters, digits and -_/")]
TargetArn = Annotated[
    v.Id,
    v.shape(
        r"arn:aws[a-z-]*:(sns|sqs):[a-z0-9-]+:\d{12}:[\w-]+",
        "the ARN of a standard SNS topic or SQS queue",
        "Give one like arn:aws:sqs:eu-west-1:111122223333:name.",
    ),
]


class WarmPoolSpec(Settings):
    """Machines that are launched ahead of need, and join the cluster only when the group grows."""

    switch = ON_OR_ABSENT

    state: Updates[Literal["stopped", "running", "hibernated"]] = "stopped"
    """How they wait."""
    min_size: Updates[Size] = 0
    """Fewest machines in the pool."""
    max_prepared: Updates[Size | None] = None
    """The pool fills until it and the group's nodes come to this many. Default: the group's `max_size`."""
    reuse: Updates[bool] = False
    """When the group shrinks, its machines return to the pool."""


class LifecycleHookSpec(Settings):
    """Holds a machine as it comes or goes, until something completes the hook or `timeout` has passed."""

    transition: Replaces[Literal["launch", "terminate"]]
    """`launch` or `terminate`."""
    timeout: Replaces[Annotated[v.Duration, v.rule(_heartbeat)]] = "5m"
    """From 30s to 2h. A deploy waits for it too, so keep the group's `timeouts` longer."""
    default_result: Replaces[Literal["continue", "abandon"]] = "continue"
    """What follows the timeout. `abandon` ends a machine that is being launched."""
    target_arn: Replaces[TargetArn | None] = None
    """An SNS topic or SQS queue to tell. EventBridge is always told."""
    role_arn: Replaces[v.RoleArn | None] = None
    """The role with which Auto Scaling writes to `target_arn`."""
    metadata: Replaces[Annotated[str, v.name(4000, r"[\t\n\r -~]+", "ASCII characters")] | None] = None
    """Text to send with each message."""


class RepairRuleSpec(Settings):
    """What EKS does about one finding of the node monitoring agent."""

    condition: Updates[v.Text]
    """The node's condition, such as `AcceleratedHardwareReady`."""
    reason: Updates[v.Text]
    """Its reason, such as `NvidiaXID13Error`."""
    wait_minutes: Updates[Nodes]
    """How long it must last first."""
    action: Updates[Literal["replace", "reboot", "no_action"]]
    """`replace`, `reboot` or `no_action`."""


class RepairSpec(Settings):
    """Limits and rules for `node_repair`."""

    max_unhealthy: Updates[Nodes | None] = None
    """Repairs stop while more nodes than this are unhealthy. Default: EKS's."""
    max_unhealthy_percent: Updates[Share | None] = None
    """The same as a share."""
    max_parallel: Updates[Nodes | None] = None
    """Nodes that are repaired at once. Default: EKS's."""
    max_parallel_percent: Updates[Share | None] = None
    """The same as a share of the unhealthy ones."""
    rules: Updates[list[RepairRuleSpec]] = []
    """In place of EKS's own action and wait."""
