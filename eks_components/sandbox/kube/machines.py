"""Keeps a cluster's Node objects in step with its machines, its CNI and who may sign in."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from eks_components.sandbox.kube import addons, pods
from eks_components.sandbox.kube.api import Api, ApiError
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.evictions import Evictions, Round
from eks_components.sandbox.kube.kubelet import Kubelet
from eks_components.sandbox.kube.model import Json, Machine, Principal
from eks_components.sandbox.kube.nodes import Node, Target


class Machines:
    """The cluster's lock guards this. Only the methods that change nothing may be called without it."""

    def __init__(
        self,
        api: Api,
        evictions: Evictions,
        authenticator: Callable[[], Authenticator],
        role_exists: Callable[[Principal], bool],
    ) -> None:
        self._api = api
        self._evictions = evictions
        self._authenticator = authenticator
        self._role_exists = role_exists
        self._nodes: dict[str, Node] = {}  # By instance id.
        self._cni: list[Json] = []

    @property
    def delegates_prefixes(self) -> bool:
        return any(map(addons.delegates_prefixes, self._cni))

    def all(self) -> list[Node]:
        return list(self._nodes.values())

    def group(self, key: str) -> list[Node]:
        return [node for node in self.all() if node.status.key == key]

    def registered(self, instance_ids: Collection[str] | None = None) -> dict[str, Node]:
        """By name."""
        wanted = [
            node for node in self.all() if instance_ids is None or node.machine.instance_id in instance_ids
        ]
        return {node.status.name: node for node in wanted if node.status.registered}

    def private_dns_of(self, instance_id: str) -> str | None:
        node = self._nodes.get(instance_id)
        return node.machine.private_dns if node else None

    def set_group(
        self, key: str, machines: Iterable[Machine], target: Target, kubelet: Kubelet | None
    ) -> None:
        wanted = {machine.instance_id: machine for machine in machines}
        self.remove([node for node in self.group(key) if node.machine.instance_id not in wanted])
        for id_, machine in wanted.items():
            node = self._nodes[id_] = self._nodes.get(id_) or Node(key, machine, target, kubelet)
            node.machine = replace(node.machine, managed=machine.managed)

    def add(self, node: Node) -> None:
        self._nodes[node.machine.instance_id] = node
        node.publish(self._api)

    def remove(self, nodes: list[Node]) -> None:
        """Their pods go with them. EKS first asks those on a managed node to leave, but does not wait."""
        ids = [node.machine.instance_id for node in nodes]
        names = list(self.registered(ids))
        managed = [node.machine.instance_id for node in nodes if node.machine.managed]
        if managed and len(nodes) < len(self._nodes):  # With the last nodes, asking changes nothing.
            self.cordon(managed, True)
            self.drain(managed)
        for id_ in ids:
            node = self._nodes.pop(id_)
            node.withdraw(self._api)
            node.status = replace(node.status, ready=False)
        for pod in self._pods_on(names):
            with suppress(ApiError):  # A user's webhook objects.
                self._api.kill(pod)

    def cordon(self, instance_ids: Collection[str], cordoned: bool) -> None:
        for name in self.registered(instance_ids):
            self._api.patch(f"/api/v1/nodes/{name}", {"spec": {"unschedulable": cordoned or None}})

    def drain(self, instance_ids: Collection[str]) -> Round:
        there = filter(pods.needs_its_node, self._pods_on(self.registered(instance_ids)))
        return self._evictions.evict(pod for pod in there if "deletionTimestamp" not in pod["metadata"])

    def find_cni(self) -> None:
        daemon_sets = self._api.items("/apis/apps/v1/daemonsets")
        self._cni = [item for item in daemon_sets if item["metadata"]["name"] in addons.CNI_PLUGINS]

    def would_be_ready(self, node: Node) -> bool:
        self._update(node)
        return node.status.ready

    def refresh(self) -> None:
        for node in self.all():
            self._update(node)
            node.publish(self._api)

    def _update(self, node: Node) -> None:
        role = node.machine.role
        node.update(self._authenticator(), role is not None and self._role_exists(role), bool(self._cni))

    def _pods_on(self, names: Collection[str]) -> list[Json]:
        """From the server: a watch may not yet have shown the last pods that were bound."""
        everywhere = self._api.items("/api/v1/pods") if names else []
        return [pod for pod in everywhere if pod["spec"].get("nodeName") in names]
