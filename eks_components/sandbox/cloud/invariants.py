"""What must stay true while a cluster changes.

Whether a loss was an accident is known only later: a group that has no nodes may be on its way out. So the
timeline notes a moment after every change, and is judged at the end of a step.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ..kube import Caller, NodeStatus, Principal
from . import iam
from .autoscaling.obstacles import node_needs
from .client import Violation

if TYPE_CHECKING:
    from .eks.model import Cluster
    from .state import Cloud, Region

GENERATED_SUFFIX = re.compile(r"\d{14}[0-9a-f]{12}$|-[0-9a-f]{7}$")


@dataclass(frozen=True)
class Group:
    name: str
    cluster: Cluster | None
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
    clusters: list[Cluster]
    groups: dict[object, Group]
    admins: set[tuple[Cluster, str]]
    node_access: dict[str, tuple[str, bool]]
    """By instance: its group, and whether its cluster knows it."""
    role_uses: dict[tuple[object, str], RoleUse]
    keyless: set[Cluster]


class Timeline:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._moments: list[Moment] = []
        self._deployers: dict[str, Caller] = {}
        self._acting: set[str] = set()
        self._acted_before: set[str] = set()

    def begin_step(self) -> None:
        self._acted_before, self._acting = self._acting or self._acted_before, set()
        self._moments = []
        self.observe("the start")

    def deployed_by(self, caller: Caller) -> None:
        self._deployers[caller.principal.arn] = caller
        self._acting.add(caller.principal.arn)

    def observe(self, cause: str) -> None:
        cloud = self._cloud
        running = [cluster for cluster in cloud.clusters() if cluster.phase == "ACTIVE"]
        nodes = {node.instance_id: node for cluster in running for node in cluster.kube.nodes()}
        groups: dict[object, Group] = {}
        # Fargate and Auto Mode nodes have no fleet.
        node_access = {id_: ("Fargate or Auto Mode", _has_access(node)) for id_, node in nodes.items()}
        for fleet in cloud.fleets():
            own = {instance.id: nodes.get(instance.id) for instance in fleet.instances}
            ready = sum(bool(node and node.ready) for node in own.values())
            groups[fleet] = Group(fleet.group_name, fleet.recipe.cluster, fleet.desired, ready)
            node_access |= {id_: (fleet.label, _has_access(node)) for id_, node in own.items()}
        admins = {
            (cluster, arn)
            for cluster in running
            for arn, caller in self._deployers.items()
            if cluster.kube.is_admin(caller)
        }
        keyless = {cluster for cluster in running if not cluster.can_decrypt()}
        self._moments.append(
            Moment(cause, cloud.clusters(), groups, admins, node_access, _role_uses(cloud), keyless)
        )

    def violations(self, names: Mapping[str, str], destroying: bool) -> list[Violation]:
        self.observe("a change inside the cluster")
        found = [*_nodes_locked_out(self._moments), *_policies_lost(self._cloud, self._moments)]
        found += _keys_lost(self._moments)
        if not destroying:
            found += _deployers_locked_out(self._moments, self._acting or self._acted_before)
            found += _outages(self._moments, names)
        return list(dict.fromkeys(found))


def _has_access(node: NodeStatus | None) -> bool:
    return bool(node and node.registered and node.authorized)


def _role_uses(cloud: Cloud) -> dict[tuple[object, str], RoleUse]:
    uses = {}

    def note(region: Region, owner: object, user: str, role: Principal, needs: dict[str, str]) -> None:
        unmet = frozenset(iam.lacks(region, role, needs))
        policies = frozenset(iam.policies(region, role))
        uses[owner, role.arn] = RoleUse(role, user, policies, frozenset(needs.values()) - unmet, unmet)

    for cluster in cloud.clusters():
        region, label = cluster.region, f"cluster {cluster.name}"
        note(
            region,
            cluster,
            label,
            cluster.role,
            iam.CLUSTER_NEEDS | (iam.AUTO_MODE_NEEDS if cluster.auto_mode else {}),
        )
        if cluster.auto_node_role:
            note(
                region,
                (cluster, "auto"),
                f"Auto Mode of {label}",
                cluster.auto_node_role,
                iam.AUTO_NODE_NEEDS,
            )
        for name, profile in cluster.profiles.items():
            note(region, profile, f"Fargate profile {name}", profile.role, iam.FARGATE_NEEDS)
    for fleet in cloud.fleets():
        for instance in {item.recipe.role: item for item in fleet.instances}.values():
            role, home = instance.recipe.role, instance.recipe.cluster
            if role and home:
                needs = node_needs(home, instance) if home.phase == "ACTIVE" else iam.NODE_NEEDS
                note(fleet.region, fleet, fleet.label, role, needs)
    return uses


def _nodes_locked_out(moments: list[Moment]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for id_, (group, has_access) in after.node_access.items():
            if not has_access and before.node_access.get(id_) == (group, True):
                message = f"Running nodes of {group} lost access to their cluster after {after.cause}."
                yield Violation("node-access", message)


def _policies_lost(cloud: Cloud, moments: list[Moment]) -> Iterator[Violation]:
    """Dropping a policy that nothing needs is an ordinary edit, unless the role itself was on its way out."""
    for before, after in pairwise(moments):
        for key in before.role_uses.keys() & after.role_uses.keys():
            old, new = before.role_uses[key], after.role_uses[key]
            lost = old.met & new.unmet
            if not lost and not cloud.identities.exists(new.role):
                lost = old.policies - new.policies
            if lost:
                yield Violation(
                    "role-policies",
                    f"Role {iam.name_of(new.role.arn)} lost {' and '.join(sorted(lost))} "
                    f"while {new.user} still used it, after {after.cause}.",
                )


def _keys_lost(moments: list[Moment]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for cluster in after.keyless - before.keyless:
            message = f"Cluster {cluster.name} lost the key to its secrets after {after.cause}."
            yield Violation("encryption-key", message)


def _deployers_locked_out(moments: list[Moment], deployers: set[str]) -> Iterator[Violation]:
    for before, after in pairwise(moments):
        for cluster, arn in before.admins - after.admins:
            if arn in deployers and cluster in moments[-1].clusters:
                message = (
                    f"The deployer {arn} lost admin access to cluster {cluster.name} after {after.cause}."
                )
                yield Violation("deployer-access", message)


def _outages(moments: list[Moment], names: Mapping[str, str]) -> Iterator[Violation]:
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


def _successors(cluster: Cluster | None, moments: list[Moment]) -> list[Cluster]:
    """A cluster that is gone was replaced by any that was created after it in this step."""
    if cluster is None or cluster in moments[-1].clusters:
        return []
    return [
        other
        for other in moments[-1].clusters
        if other not in moments[0].clusters and other.record["createdAt"] > cluster.record["createdAt"]
    ]
