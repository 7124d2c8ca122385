"""What must stay true while a cluster changes, judged over the moments that `timeline` has noted."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from eks_components.sandbox.cloud.autoscaling.homes import Home
from eks_components.sandbox.cloud.client import Violation
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal

GENERATED_SUFFIX = re.compile(r"[0-9a-f]{26}$|-[0-9a-f]{7}$")


@dataclass(frozen=True)
class Group:
    name: str
    cluster: Home | None
    desired: int
    ready: int


@dataclass(frozen=True)
class RoleUse:
    role: Principal
    user: str
    policies: frozenset[str]
    met: frozenset[str]
    """The policies that the user needs and whose permissions the role has."""
    unmet: frozenset[str]


@dataclass(frozen=True)
class Moment:
    cause: str
    clusters: list[Home]
    groups: dict[object, Group]
    admins: set[tuple[Home, str]]
    node_access: dict[str, tuple[str, bool]]
    """By instance: its group, and whether its cluster knows it."""
    role_uses: dict[tuple[object, str], RoleUse]
    keyless: set[Home]


def nodes_locked_out(moments: list[Moment]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for id_, (group, has_access) in after.node_access.items():
            if not has_access and before.node_access.get(id_) == (group, True):
                message = f"Running nodes of {group} lost access to their cluster after {after.cause}."
                yield Violation("node-access", message)


def policies_lost(moments: list[Moment], exists: Callable[[Principal], bool]) -> Iterator[Violation]:
    """Dropping a policy that nothing needs is an ordinary edit, unless the role itself was on its way out."""
    for before, after in pairwise(moments):
        for key in before.role_uses.keys() & after.role_uses.keys():
            old, new = before.role_uses[key], after.role_uses[key]
            lost = old.met & new.unmet
            if not lost and not exists(new.role):
                lost = old.policies - new.policies
            if lost:
                yield Violation(
                    "role-policies",
                    f"Role {roles.name_of(new.role.arn)} lost {' and '.join(sorted(lost))} "
                    f"while {new.user} still used it, after {after.cause}.",
                )


def keys_lost(moments: list[Moment]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for cluster in after.keyless - before.keyless:
            message = f"Cluster {cluster.name} lost the key to its secrets after {after.cause}."
            yield Violation("encryption-key", message)


def deployers_locked_out(moments: list[Moment], deployers: set[str]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for cluster, arn in before.admins - after.admins:
            if arn in deployers and cluster in moments[-1].clusters:
                loss = f"lost admin access to cluster {cluster.name} after {after.cause}"
                yield Violation("deployer-access", f"The deployer {arn} {loss}.")


def outages(moments: list[Moment], names: Mapping[str, str]) -> Iterator[Violation]:
    def logical(group: Group) -> str:
        return names.get(group.name) or GENERATED_SUFFIX.sub("", group.name).rstrip("-")

    seen = dict.fromkeys((group.cluster, logical(group)) for m in moments for group in m.groups.values())
    for cluster, name in seen:
        homes = [cluster, *_successors(cluster, moments)]
        members = [
            {
                key: group
                for key, group in moment.groups.items()
                if group.cluster in homes and logical(group) == name
            }
            for moment in moments
        ]
        if not any(group.desired for group in members[-1].values()):
            continue  # Removed, or scaled to zero, on purpose.
        for moment, (before, after) in zip(moments[1:], pairwise(members), strict=True):
            emptied_on_purpose = bool(after) and all(
                k in members[-1] and not g.desired for k, g in after.items()
            )
            if _ready(before) and not _ready(after) and not emptied_on_purpose:
                yield Violation("ready-nodes", f"Group {name} had no Ready nodes after {moment.cause}.")


def _ready(groups: dict[object, Group]) -> int:
    return sum(group.ready for group in groups.values())


def _successors(cluster: Home | None, moments: list[Moment]) -> list[Home]:
    """A cluster that is gone was replaced by any that was created after it in this step."""
    if cluster is None or cluster in moments[-1].clusters:
        return []
    return [
        other
        for other in moments[-1].clusters
        if other not in moments[0].clusters and other.record["createdAt"] > cluster.record["createdAt"]
    ]
