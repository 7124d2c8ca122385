"""Keeps a cluster's nodes and pods in step with its machines, its workloads and who may sign in."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from eks_components.sandbox.kube import addons, pods
from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.model import Json, Machine, Principal
from eks_components.sandbox.kube.nodes import Node, Target
from eks_components.sandbox.kube.on_demand import OnDemand


class Controllers:
    """The cluster's lock guards this. Only `private_dns_of` and `group` may be called without it."""

    def __init__(self, api: Api, role_exists: Callable[[Principal], bool]) -> None:
        self.on_demand = OnDemand()
        self._api = api
        self._role_exists = role_exists
        self._groups: dict[str, dict[str, Node]] = {}
        self._on_demand_nodes: list[Node] = []
        self._cni: list[Json] = []
        self._settled_with: Authenticator | None = None

    @property
    def delegates_prefixes(self) -> bool:
        return any(map(addons.delegates_prefixes, self._cni))

    def nodes(self) -> list[Node]:
        return [*(node for group in self._groups.values() for node in group.values()), *self._on_demand_nodes]

    def group(self, key: str) -> list[Node]:
        return list(self._groups.get(key, {}).values())

    def private_dns_of(self, instance_id: str) -> str | None:
        nodes = (group.get(instance_id) for group in list(self._groups.values()))
        return next((node.machine.private_dns for node in nodes if node), None)

    def set_machines(self, key: str, machines: Iterable[Machine], target: Target) -> list[Node]:
        old, new = dict(self._groups.get(key, {})), {}
        for machine in machines:
            node = old.pop(machine.instance_id, None) or Node(key, machine, target)
            node.machine = replace(node.machine, managed=machine.managed)
            new[machine.instance_id] = node
        self._groups[key] = new
        for node in old.values():
            node.withdraw(self._api)
        return self.group(key)

    def settle(self, authenticator: Authenticator, target: Target, workloads_changed: bool) -> None:
        if workloads_changed:
            daemon_sets = self._api.items("/apis/apps/v1/daemonsets")
            self._cni = [item for item in daemon_sets if item["metadata"]["name"] in addons.CNI_PLUGINS]
            self._retire(self.on_demand.serves)
        changed = [self._update(node, authenticator) for node in self.nodes()]
        access_changed = self._settled_with is not authenticator
        self._settled_with = authenticator
        # A pod that waits for Fargate or Auto Mode may be waiting for its role to be let in.
        if workloads_changed or any(changed) or (access_changed and self.on_demand.in_use):
            start_node = partial(self._start_node, authenticator, target)
            busy = pods.Pass(self._api, self.on_demand.profile_for, start_node).run()
            self._retire(lambda node: node.status.name in busy)

    def _update(self, node: Node, authenticator: Authenticator) -> bool:
        role = node.machine.role
        node.update(authenticator, role is not None and self._role_exists(role), bool(self._cni))
        return node.publish(self._api)

    def _start_node(self, authenticator: Authenticator, target: Target, pod: Json) -> str | None:
        node = self.on_demand.node_for(pod, target)
        if node is None or not self._update(node, authenticator):
            return None
        self._on_demand_nodes.append(node)
        return node.status.name

    def _retire(self, keep: Callable[[Node], bool]) -> None:
        for node in [node for node in self._on_demand_nodes if not keep(node)]:
            self._on_demand_nodes.remove(node)
            node.withdraw(self._api)
