"""The instances of a cluster's groups. A self-managed node has no label that names its group."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from eks_components.components.actions.aws_cli import AwsCli
from eks_components.components.actions.drain.memory import Group
from eks_components.components.actions.failure import Stopped
from eks_components.components.props import Props
from eks_components.render.names import CLUSTER_TAG

_CALL_SECONDS = 120.0

Fleets = dict[tuple[str, str], "Fleet"]  # By kind and name.


@dataclass(frozen=True)
class Fleet:
    instances: frozenset[str]
    desired: int
    created: datetime


def read(reach: Props, cluster: str, expected: Iterable[Group] = ()) -> Fleets:
    """Of all groups that exist. One of `expected` is found even if it has lost the cluster's tag."""
    if "refusal" in reach:
        raise Stopped(reach["refusal"])
    aws = AwsCli(reach["login"], _CALL_SECONDS)
    found = _described(aws, "--filters", f"Name=tag-key,Values={CLUSTER_TAG}{cluster}")
    untagged = [g.name for g in expected if g.kind == "self_managed" and (g.kind, g.name) not in found]
    return found | (_described(aws, "--auto-scaling-group-names", *untagged) if untagged else {})


def instances_of(fleets: Fleets, group: Group) -> frozenset[str]:
    fleet = fleets.get((group.kind, group.name))
    return fleet.instances if fleet else frozenset()


def _described(aws: AwsCli, *choice: str) -> Fleets:
    found = {}
    for each in aws("autoscaling", "describe-auto-scaling-groups", *choice)["AutoScalingGroups"]:
        managed = {tag["Key"]: tag.get("Value") for tag in each.get("Tags", [])}.get("eks:nodegroup-name")
        found[("managed", managed) if managed else ("self_managed", each["AutoScalingGroupName"])] = Fleet(
            frozenset(instance["InstanceId"] for instance in each.get("Instances", [])),
            each["DesiredCapacity"],
            datetime.fromisoformat(each["CreatedTime"]),
        )
    return found
