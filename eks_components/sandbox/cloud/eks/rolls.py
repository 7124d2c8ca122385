"""The update of a managed group's nodes, in the phases of the user guide's "Managed node update behavior".

EKS waits a minute after each node, and gives up on one after 15. Here it waits until the cluster has settled,
and gives up when a settled cluster lets no more pods go. So a slow machine gives the same outcome.
"""

import math

from eks_components.sandbox.cloud.autoscaling.recipe import Member, Recipe
from eks_components.sandbox.cloud.eks.model import NodeGroup
from eks_components.sandbox.kube import Refusal

NOT_JOINED = "Instances failed to join the kubernetes cluster"

_ROUNDS_FOR_RETURNING_PODS = 10
_NAMED_REFUSALS = 5


class RollFailure(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Roll:
    """Call it with the cloud's lock, which it lets go while it waits."""

    def __init__(self, group: NodeGroup, recipe: Recipe, force: bool) -> None:
        self._group = group
        self._fleet = fleet = group.fleet
        self._kube = group.cluster.kube
        self._cloud = fleet.region.cloud
        self._recipe = recipe
        self._force = force
        self._old = [instance for instance in fleet.instances if instance.recipe != recipe]
        config = group.record["updateConfig"]
        share = math.ceil(len(fleet.instances) * config.get("maxUnavailablePercentage", 0) / 100)
        self._batch: int = config.get("maxUnavailable") or max(share, 1)
        zones = {fleet.region.ec2.get_subnet(id_).availability_zone for id_ in fleet.subnet_ids}
        self._surge = 0 if config.get("updateStrategy") == "MINIMAL" else max(2 * len(zones), self._batch)

    def run(self) -> None:
        previous, self._fleet.recipe = self._fleet.recipe, self._recipe
        self._group.is_rolling = True
        try:
            self._replace()
        except RollFailure:
            self._fleet.recipe = previous
            self._roll_back()
            raise
        finally:
            self._group.is_rolling = False
            self._cloud.lock.notify_all()

    def _replace(self) -> None:
        for instance in self._old:
            instance.is_leaving = True
        self._scale_up()
        self._kube.cordon(_ids(self._old))
        while batch := self._remaining()[: self._batch]:
            if (blocker := self._drain(batch)) and not self._force:
                problem = "Reached max retries while trying to evict pods from nodes in node group"
                raise RollFailure("PodEvictionFailure", f"{problem} {self._group.name}: {blocker}")
            self._terminate(batch)
            self._scale_up()

    def _remaining(self) -> list[Member]:
        """An autoscaler may take some away meanwhile."""
        return [instance for instance in self._old if instance in self._fleet.instances]

    def _scale_up(self) -> None:
        """EKS adds up to the surge. This adds no node that it would then have to take away again."""
        fleet = self._fleet
        new = fleet.launch(fleet.desired + min(self._surge, len(self._remaining())) - len(fleet.instances))
        if trouble := fleet.trouble(new):
            fleet.terminate(new)
            raise RollFailure("NodeCreationFailure", f"{NOT_JOINED}: {trouble}")

    def _drain(self, batch: list[Member]) -> str:
        """Returns what keeps pods on these nodes; "" once they are empty."""
        self._cloud.settle(self._kube)
        done = self._kube.drain(_ids(batch))
        for _ in range(len(done.refused) + _ROUNDS_FOR_RETURNING_PODS):
            if not done.evicted:
                return _described(done.refused)
            self._cloud.settle(self._kube)
            done = self._kube.drain(_ids(batch))
        return "evicted pods keep coming back, as they tolerate every taint or name their node"

    def _terminate(self, batch: list[Member]) -> None:
        self._fleet.terminate([instance for instance in batch if instance in self._fleet.instances])
        self._cloud.observe(self._fleet.rolling)

    def _roll_back(self) -> None:
        """The old nodes that are left take pods again, and the group returns to its size."""
        fleet = self._fleet
        for instance in self._old:
            instance.is_leaving = False
        self._kube.cordon(_ids(self._remaining()), False)
        if surplus := fleet.instances[fleet.desired :]:
            self._kube.cordon(_ids(surplus))
            for instance in surplus:
                self._drain([instance])
                self._terminate([instance])
        fleet.resize()
        self._cloud.settle(self._kube)


def _ids(instances: list[Member]) -> list[str]:
    return [instance.id for instance in instances]


def _described(refused: list[Refusal]) -> str:
    named = [f"pod {each.namespace}/{each.pod}: {each.message}" for each in refused[:_NAMED_REFUSALS]]
    more = [f"and {len(refused) - len(named)} more"] if len(refused) > len(named) else []
    return "; ".join(named + more)
