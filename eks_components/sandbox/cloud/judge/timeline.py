"""The history of one step, for `invariants` to judge.

Whether a loss was an accident is known only later: a group that has no nodes may be on its way out. So the
timeline notes a moment after every change, and is judged at the end of a step.
"""

from collections.abc import Mapping

from eks_components.sandbox.cloud.autoscaling.fleet import FLEETS
from eks_components.sandbox.cloud.autoscaling.homes import Home
from eks_components.sandbox.cloud.autoscaling.obstacles import node_needs
from eks_components.sandbox.cloud.base.region import Cloud, Region
from eks_components.sandbox.cloud.client import Violation
from eks_components.sandbox.cloud.controllers.launches import LAUNCHES
from eks_components.sandbox.cloud.eks.model import all_clusters
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.cloud.judge import invariants
from eks_components.sandbox.cloud.judge.invariants import Group, Moment, RoleUse
from eks_components.sandbox.kube import Caller, NodeStatus, Principal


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
        running = [cluster for cluster in all_clusters(cloud) if cluster.phase == "ACTIVE"]
        nodes = {node.instance_id: node for cluster in running for node in cluster.kube.nodes()}
        groups: dict[object, Group] = {}
        # Fargate and Auto Mode nodes have no fleet.
        node_access = {id_: ("Fargate or Auto Mode", _has_access(node)) for id_, node in nodes.items()}
        for launch in LAUNCHES.everywhere(cloud):
            node_access[launch.instance.id] = (
                launch.instance.launched_by,
                _has_access(nodes.get(launch.instance.id)),
            )
        for fleet in FLEETS.everywhere(cloud):
            own = {instance.id: nodes.get(instance.id) for instance in fleet.instances}
            ready = sum(bool(node and node.ready) for node in own.values())
            groups[fleet] = Group(fleet.group_name, fleet.recipe.cluster, fleet.desired, ready)
            node_access |= {id_: (fleet.label, _has_access(node)) for id_, node in own.items()}
        admins: set[tuple[Home, str]] = {
            (cluster, arn)
            for cluster in running
            for arn, caller in self._deployers.items()
            if cluster.kube.is_admin(caller)
        }
        keyless: set[Home] = {cluster for cluster in running if not cluster.can_decrypt()}
        self._moments.append(
            Moment(cause, [*all_clusters(cloud)], groups, admins, node_access, _role_uses(cloud), keyless)
        )

    def violations(self, names: Mapping[str, str], destroying: bool) -> list[Violation]:
        self.observe("a change inside the cluster")
        moments = self._moments
        found = [
            *invariants.nodes_locked_out(moments),
            *invariants.policies_lost(moments, self._cloud.exists),
            *invariants.keys_lost(moments),
        ]
        if not destroying:
            found += invariants.deployers_locked_out(moments, self._acting or self._acted_before)
            found += invariants.outages(moments, names)
        return list(dict.fromkeys(found))


def _has_access(node: NodeStatus | None) -> bool:
    return bool(node and node.registered and node.authorized)


def _role_uses(cloud: Cloud) -> dict[tuple[object, str], RoleUse]:
    uses = {}

    def note(region: Region, owner: object, user: str, role: Principal, needs: dict[str, str]) -> None:
        unmet = frozenset(roles.lacks(region, role, needs))
        policies = frozenset(roles.policies(region, role))
        uses[owner, role.arn] = RoleUse(role, user, policies, frozenset(needs.values()) - unmet, unmet)

    for cluster in all_clusters(cloud):
        region, label = cluster.region, cluster.label
        needs = roles.CLUSTER_NEEDS | (roles.AUTO_MODE_NEEDS if cluster.auto_mode else {})
        note(region, cluster, label, cluster.role, needs)
        if role := cluster.auto_node_role:
            note(region, (cluster, "auto"), f"Auto Mode of {label}", role, roles.AUTO_NODE_NEEDS)
        for name, profile in cluster.profiles.items():
            note(region, profile, f"Fargate profile {name}", profile.role, roles.FARGATE_NEEDS)
    for fleet in FLEETS.everywhere(cloud):
        for instance in {item.recipe.role: item for item in fleet.instances}.values():
            role, home = instance.recipe.role, instance.recipe.cluster
            if role and home:
                needs = node_needs(home, instance) if home.phase == "ACTIVE" else roles.NODE_NEEDS
                note(fleet.region, fleet, fleet.label, role, needs)
    return uses
