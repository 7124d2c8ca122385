"""Karpenter, and Auto Mode's copy of it: nodes for waiting pods, and their orderly end.

It runs only in a quiet cluster. The scheduler has then tried every pod on every node.
"""

import secrets
from collections import Counter
from dataclasses import dataclass, field

from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers import launches, node_classes, offerings
from eks_components.sandbox.cloud.controllers.launches import Launch
from eks_components.sandbox.cloud.controllers.node_classes import NodeClass
from eks_components.sandbox.cloud.controllers.objects import (
    Objects,
    annotations_of,
    digest,
    is_leaving,
    name_of,
)
from eks_components.sandbox.cloud.controllers.offerings import INSTANCE_TYPE, POOL, Offering
from eks_components.sandbox.cloud.controllers.operators import Operator, Refused
from eks_components.sandbox.cloud.eks.model import Cluster
from eks_components.sandbox.kube import pods
from eks_components.sandbox.kube.nodes import ZONE
from eks_components.sandbox.kube.quantities import quantity

VERSION = "karpenter.sh/v1"
BUILT_IN_POOLS = ("general-purpose", "system")

_FINALIZER = "karpenter.sh/termination"
_TO_LAUNCH = ("ec2:CreateLaunchTemplate", "ec2:CreateFleet", "ec2:RunInstances", "iam:PassRole")


def cluster_name_of(container: Json) -> str | None:
    """The controller's `CLUSTER_NAME`; None for any other container."""
    env = {item["name"]: item.get("value", "") for item in container.get("env", ())}
    return env.get("CLUSTER_NAME", "") if "KARPENTER_SERVICE" in env else None


@dataclass(frozen=True)
class _Pool:
    item: Json
    node_class: NodeClass

    @property
    def revision(self) -> str:
        """A node that was launched at another has drifted."""
        images = [image["ImageId"] for image in self.node_class.images.values()]
        return digest([self.item["spec"]["template"], self.node_class.spec, images])

    @property
    def may_disrupt(self) -> bool:
        budgets = self.item["spec"].get("disruption", {}).get("budgets", ())
        return not any(budget.get("nodes") in ("0", "0%") and len(budget) == 1 for budget in budgets)


@dataclass
class _Claim:
    launch: Launch
    revision: str
    pods: list[Json]
    """Those that it was launched for, until it has had its chance to take them."""
    successors: list[str] = field(default_factory=list)


def _workload_of(pod: Json) -> str:
    """Its pods are alike, but for those of a StatefulSet, which have volumes of their own."""
    owner = pods.owner(pod)
    return str((owner if owner and owner["kind"] != "StatefulSet" else pod["metadata"])["uid"])


class Karpenter:
    def __init__(self, cluster: Cluster, objects: Objects, is_auto: bool) -> None:
        self._cluster = cluster
        self._objects = objects
        self._is_auto = is_auto
        self._group, self._class_kind = (
            ("eks.amazonaws.com", "NodeClass") if is_auto else ("karpenter.k8s.aws", "EC2NodeClass")
        )
        self._claims: dict[str, _Claim] = {}
        self._in_vain: set[tuple[str, str, str]] = (
            set()
        )  # A workload, and a revision and zone that did not help.

    def reconcile(self, operator: Operator) -> None:
        if operator.cluster_name != self._cluster.name:  # It cannot find its cluster, and exits.
            return
        all_pools = [
            p for p in self._objects.all(VERSION, "NodePool") if self._is_ours(p["spec"].get("template", {}))
        ]
        items = {
            name: c for name, c in self._objects.by_name(VERSION, "NodeClaim").items() if self._is_ours(c)
        }
        pools = self._ready_pools(all_pools, self._classes(operator, list(items.values())))
        for name in (
            self._claims.keys() - items.keys()
        ):  # Its finalizer was taken off, and Karpenter collects it.
            self._terminate(operator, name)
        living = {pool["metadata"]["uid"] for pool in all_pools if not is_leaving(pool)}
        for name, item in items.items():
            owners = {owner["uid"] for owner in item["metadata"].get("ownerReferences", ())}
            if name in self._claims:
                self._claims[name].launch.join()
                if not (owners & living and self._claims[name].launch.exists):
                    self._objects.delete(item)
        leaving = [item for item in items.values() if is_leaving(item)]
        if not leaving:
            self._disrupt(operator, pools, items)
        launched = self._provision(operator, pools, self._waiting())
        for item in leaving:
            self._end(operator, item, may_force=not launched)

    def remove_all(self) -> None:
        while self._claims:
            self._claims.popitem()[1].launch.terminate()

    def _is_ours(self, holder: Json) -> bool:
        return bool(holder.get("spec", {}).get("nodeClassRef", {}).get("kind") == self._class_kind)

    # Classes and pools

    def _classes(self, operator: Operator, claims: list[Json]) -> dict[str, NodeClass]:
        found, finalizer = {}, f"{self._group}/termination"
        for name, item in self._objects.by_name(f"{self._group}/v1", self._class_kind).items():
            try:
                if not is_leaving(item):
                    self._objects.hold(item, finalizer)
                    found[name] = node_classes.resolve(operator, item)
                    self._objects.set_ready(item, "")
                elif not any(claim["spec"]["nodeClassRef"]["name"] == name for claim in claims):
                    node_classes.remove_profile(operator, item)
                    self._objects.release(item, finalizer)
            except (Refused, AwsError) as why:
                self._objects.set_ready(item, str(why))
                self._objects.warn(item, str(why))
        return found

    def _ready_pools(self, items: list[Json], classes: dict[str, NodeClass]) -> dict[str, _Pool]:
        """The heaviest first."""
        found = {}
        for item in sorted(items, key=lambda item: -item["spec"].get("weight", 0)):
            wanted = item["spec"]["template"]["spec"]["nodeClassRef"]["name"]
            if not (is_leaving(item) or (self._is_auto and name_of(item) in BUILT_IN_POOLS)):
                self._objects.set_ready(
                    item, "" if wanted in classes else f"its node class {wanted} is not ready"
                )
                if wanted in classes:
                    found[name_of(item)] = _Pool(item, classes[wanted])
        return found

    # New nodes

    def _waiting(self) -> list[Json]:
        """Less those for which a node is still trying to join."""
        coming = [claim for claim in self._claims.values() if not claim.launch.status().ready]
        served = {_workload_of(pod) for claim in coming for pod in claim.pods}
        waiting = filter(pods.is_unschedulable, self._cluster.kube.pods())
        return [pod for pod in waiting if pods.needs_its_node(pod) and _workload_of(pod) not in served]

    def _provision(self, operator: Operator, pools: dict[str, _Pool], waiting: list[Json]) -> list[str]:
        """Returns the names of the new claims."""
        if not (waiting and pools):
            return []
        daemons = [item["spec"]["template"] for item in self._objects.all("apps/v1", "DaemonSet")]
        made: list[str] = []
        for pool in pools.values():
            offered = list(
                offerings.of_pool(pool.item, pool.node_class, self._cluster.region.name, self._is_auto)
            )
            while plan := self._plan(pool, offered, waiting, daemons):
                try:
                    operator.require(*_TO_LAUNCH)
                    if self._is_auto:
                        operator.require_instance_tags(pool.node_class.spec.get("tags", {}))
                except Refused as why:
                    self._objects.warn(waiting[0], f"Karpenter cannot launch a node: {why}")
                    return made
                made.append(self._launch(operator, pool, *plan))
                waiting = [pod for pod in waiting if pod not in plan[1]]
        return made

    def _plan(
        self, pool: _Pool, offered: list[Offering], waiting: list[Json], daemons: list[Json]
    ) -> tuple[Offering, list[Json]] | None:
        """In the zone with the fewest nodes. The scheduler will say if a spread or a volume forbids it."""
        own = [
            claim.launch.offering
            for claim in self._claims.values()
            if claim.launch.pool == name_of(pool.item)
        ]
        left = {
            name: quantity(limit) - sum(each.capacity.get(name, 0) for each in own)
            for name, limit in (pool.item["spec"].get("limits") or {}).items()
        }
        offered = [each for each in offered if all(each.capacity.get(name, 0) <= left[name] for name in left)]
        crowding, revision = Counter(each.labels[ZONE] for each in own), pool.revision
        for zone in sorted(sorted(pool.node_class.subnets), key=crowding.__getitem__):
            hopeful = [pod for pod in waiting if (_workload_of(pod), revision, zone) not in self._in_vain]
            if plan := offerings.pack(
                hopeful, [each for each in offered if each.labels[ZONE] == zone], daemons
            ):
                return plan
        return None

    def _launch(self, operator: Operator, pool: _Pool, offering: Offering, for_pods: list[Json]) -> str:
        name, template = f"{name_of(pool.item)}-{secrets.token_hex(3)}", pool.item["spec"]["template"]["spec"]
        owner = {
            "apiVersion": VERSION,
            "kind": "NodePool",
            "name": name_of(pool.item),
            "blockOwnerDeletion": True,
        }
        metadata = {
            "name": name,
            "labels": offering.labels,
            "finalizers": [_FINALIZER],
            "ownerReferences": [owner | {"uid": pool.item["metadata"]["uid"]}],
        }
        spec = template | {
            "requirements": [{"key": INSTANCE_TYPE, "operator": "In", "values": [offering.type]}]
        }
        item = self._objects.create(
            {"apiVersion": VERSION, "kind": "NodeClaim", "metadata": metadata, "spec": spec}
        )
        launch = launches.launch(operator, offering, name)
        self._claims[name] = _Claim(launch, pool.revision, for_pods)
        self._objects.set_status(item, providerID=f"aws:///{launch.instance.zone}/{launch.instance.id}")
        if reason := launch.status().reason:
            self._objects.warn(for_pods[0], f"The node of {name} has not joined: {reason}")
        self._cluster.region.cloud.changed(f"the launch of a node of node pool {offering.labels[POOL]}")
        return name

    # Old nodes

    def _pods_on(self, claim: _Claim) -> list[Json]:
        node = claim.launch.status().name
        return [
            p
            for p in self._cluster.kube.pods()
            if p["spec"].get("nodeName") == node and pods.needs_its_node(p)
        ]

    def _disrupt(self, operator: Operator, pools: dict[str, _Pool], items: dict[str, Json]) -> None:
        """Empty nodes go, and drifted ones are replaced one at a time."""
        wanted = {_workload_of(pod) for pod in self._cluster.kube.pods() if pods.is_waiting(pod)}
        awaited = {name for claim in self._claims.values() for name in claim.successors}
        drifted = []
        for name, claim in list(self._claims.items()):
            status, there, pool = claim.launch.status(), self._pods_on(claim), pools.get(claim.launch.pool)
            if name not in items or pool is None or name in awaited:
                continue
            self._objects.set_ready(items[name], "" if status.ready else status.reason)
            unserved = wanted & set(map(_workload_of, claim.pods))
            if status.ready:
                self._objects.set_status(items[name], nodeName=status.name)
                self._in_vain |= {
                    (each, claim.revision, status.labels[ZONE]) for each in unserved if not there
                }
                claim.pods = []
            stays = pool.item["spec"].get("disruption", {}).get("consolidateAfter") == "Never"
            is_idle = not (there or stays or (unserved and not status.ready))
            protected = any(annotations_of(pod).get("karpenter.sh/do-not-disrupt") == "true" for pod in there)
            if pool.may_disrupt and is_idle:
                self._objects.delete(items[name])
            elif pool.may_disrupt and claim.revision != pool.revision and not protected:
                drifted.append((name, claim, there))
        for name, claim, there in drifted[:1]:
            claim.successors = [each for each in claim.successors if each in self._claims]
            claim.successors = claim.successors or self._provision(operator, pools, there)
            successors = [self._claims[each] for each in claim.successors]
            all_placed = sum(len(each.pods) for each in successors) >= len(there)
            if all_placed and all(each.launch.status().ready for each in successors):
                self._objects.delete(items[name])

    def _end(self, operator: Operator, item: Json, may_force: bool) -> None:
        """A pod that a budget holds in a quiet cluster stays for good, or until the grace period ends."""
        if claim := self._claims.get(name_of(item)):
            kube, ids = self._cluster.kube, [claim.launch.instance.id]
            if self._pods_on(claim):
                if not kube.api.request("GET", f"/api/v1/nodes/{claim.launch.status().name}")["spec"].get(
                    "unschedulable"
                ):
                    kube.cordon(ids)
                drained = kube.drain(ids)
                if drained.evicted or not (
                    drained.refused and may_force and "terminationGracePeriod" in item["spec"]
                ):
                    return
            if problem := self._terminate(operator, name_of(item)):
                self._objects.warn(item, problem)
                return
        self._objects.release(item, _FINALIZER)

    def _terminate(self, operator: Operator, name: str) -> str:
        """Returns why it could not."""
        try:
            if not self._is_auto:  # EKS's service-linked role has this permission, and the cluster's has not.
                operator.require("ec2:TerminateInstances")
        except Refused as why:
            return str(why)
        launch = self._claims.pop(name).launch
        launch.terminate()
        self._cluster.region.cloud.changed(f"the end of a node of node pool {launch.pool}")
        return ""
