"""Fargate and Auto Mode's built-in pools: nodes that AWS starts for a pod, and ends when none needs them."""

import ipaddress
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from eks_components.sandbox.kube import fargate, pods, resources, scheduling
from eks_components.sandbox.kube.api import Api, ApiError, path_of
from eks_components.sandbox.kube.kubelet import DEFAULT_MAX_PODS, Kubelet
from eks_components.sandbox.kube.machines import Machines
from eks_components.sandbox.kube.model import FargateProfile, Json, Machine, Principal, Taint
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, ZONE, Node, Target
from eks_components.sandbox.kube.quantities import GIB

_POOL_TAINTS = {"general-purpose": [], "system": [Taint("CriticalAddonsOnly", "", "NoSchedule")]}
_SIZES = {
    2: "large",
    4: "xlarge",
    8: "2xlarge",
    16: "4xlarge",
    32: "8xlarge",
    64: "16xlarge",
    192: "48xlarge",
}
_GIB_PER_CPU = 4
_HEADROOM = 1.25  # For what the system and DaemonSets take.
# These nodes have no instance in the model of EC2, so their addresses come from a range of their own.
_FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")


class OnDemand:
    """The cluster's lock guards this."""

    def __init__(self, api: Api, machines: Machines, admission: fargate.Admission) -> None:
        self.auto_role: Principal | None = None
        self.auto_pools: Sequence[str] = ()
        self._api = api
        self._machines = machines
        self._admission = admission
        self._addresses = (_FIRST_ADDRESS + number for number in itertools.count())
        self._nodes: list[Node] = []
        self._trial: tuple[Node, tuple[str, ...]] | None = None
        self._in_vain: set[tuple[str, ...]] = set()  # A workload, and the pool and zone that did not help it.

    def sync(self, all_pods: list[Json], target: Target) -> None:
        """For a quiet cluster: the scheduler has then tried each pod on each node."""
        busy = {pod["spec"].get("nodeName") for pod in all_pods if pods.needs_its_node(pod)}
        if self._trial and self._trial[0].status.name not in busy:
            self._in_vain.add(self._trial[1])
        self._trial = None
        self._remove([node for node in self._nodes if node.status.name not in busy])
        for pod in filter(pods.is_waiting, all_pods):
            if pod["spec"]["schedulerName"] == fargate.SCHEDULER:
                self._run_on_fargate(pod, target)
            elif not self._trial and pods.is_unschedulable(pod) and pods.needs_its_node(pod):
                self._try_auto_node(pod, target)

    def end_unserved(self, all_pods: list[Json]) -> None:
        """After a profile or a pool has gone. A pod that waited for that profile is deleted too."""
        self._remove([node for node in self._nodes if not self._is_served(node)])
        for pod in filter(pods.is_waiting, all_pods):
            if pod["spec"]["schedulerName"] == fargate.SCHEDULER and not self._profile_of(pod):
                self._api.kill(pod)

    def _remove(self, nodes: list[Node]) -> None:
        self._nodes = [node for node in self._nodes if node not in nodes]
        self._machines.remove(nodes)

    def _profile_of(self, pod: Json) -> FargateProfile | None:
        return self._profile(pod["metadata"].get("labels", {}).get(fargate.PROFILE))

    def _is_served(self, node: Node) -> bool:
        """Whether the profile or pool that started a node is still there."""
        kind, _, name = node.status.key.partition("/")
        if kind == "fargate":
            return self._profile(name) is not None
        return name in self.auto_pools and self.auto_role == node.machine.role

    def _profile(self, name: str | None) -> FargateProfile | None:
        return next((profile for profile in self._admission.profiles if profile.name == name), None)

    def _run_on_fargate(self, pod: Json, target: Target) -> None:
        if (profile := self._profile_of(pod)) is None:
            return
        node = self._fargate_node(profile, pod, target)
        if pods.needs_its_node(pod) and self._machines.would_be_ready(node):
            binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": node.status.name}}
            with suppress(ApiError):  # The pod has gone.
                # First, or the scheduler would give the node's one place to a DaemonSet.
                self._api.request("POST", f"{path_of(pod)}/binding", binding)
                self._add(node)

    def _try_auto_node(self, pod: Json, target: Target) -> None:
        """Whether it helps is for the scheduler to say: a volume or a spread may need another zone."""
        workload = (pods.owner(pod) or pod["metadata"])["uid"]
        if pods.owner(pod).get("kind") == "StatefulSet":  # Each of its pods has volumes of its own.
            workload = pod["metadata"]["uid"]
        for pool, zone in self._places(target):
            if (workload, pool, zone) in self._in_vain:
                continue
            node = self._auto_node(pool, zone, pod, target)
            if not self._machines.would_be_ready(node):
                return
            if scheduling.fits(pod["spec"], dict(node.status.labels), list(map(vars, node.status.taints))):
                self._trial = node, (workload, pool, zone)
                self._add(node)
                return

    def _places(self, target: Target) -> Iterator[tuple[str, str]]:
        """The zone with the fewest nodes first."""
        used = [node.status.labels[ZONE] for node in self._nodes]
        zones = sorted((f"{target.settings.region}{letter}" for letter in "abc"), key=used.count)
        return itertools.product(self.auto_pools if self.auto_role else (), zones)

    def _add(self, node: Node) -> None:
        self._nodes.append(node)
        self._machines.add(node)

    def _fargate_node(self, profile: FargateProfile, pod: Json, target: Target) -> Node:
        taint = Taint(COMPUTE_TYPE, "fargate", "NoSchedule")
        kubelet = Kubelet(max_pods=1, labels={COMPUTE_TYPE: "fargate"}, taints=[taint])
        address, zone = str(next(self._addresses)), f"{target.settings.region}a"
        name = f"fargate-ip-{address.replace('.', '-')}.{target.settings.region}.compute.internal"
        # The instance id is the session's name, which is the node's name here and in Auto Mode.
        machine = Machine(name, address, name, zone, "fargate", profile.role, "al2", **_size_for(pod))
        return Node(f"fargate/{profile.name}", machine, target, kubelet)

    def _auto_node(self, pool: str, zone: str, pod: Json, target: Target) -> Node:
        labels = {
            COMPUTE_TYPE: "auto",
            "karpenter.sh/nodepool": pool,
            "karpenter.sh/capacity-type": "on-demand",
        }
        kubelet = Kubelet(max_pods=DEFAULT_MAX_PODS, labels=labels, taints=_POOL_TAINTS[pool])
        address, size = next(self._addresses), _size_for(pod)
        name, kind = f"i-0a{int(address):015x}", f"m6a.{_SIZES[size['vcpus']]}"
        machine = Machine(name, str(address), name, zone, kind, self.auto_role, "bottlerocket", **size)
        return Node(f"auto/{pool}", machine, target, kubelet)


def _size_for(pod: Json) -> Json:
    asked = resources.requests_of(pod)
    needed = max(asked.get("cpu", 0), asked.get("memory", 0) / GIB / _GIB_PER_CPU * _HEADROOM) * _HEADROOM
    vcpus = min((size for size in _SIZES if size >= needed), default=max(_SIZES))
    return {"vcpus": vcpus, "memory_mib": vcpus * _GIB_PER_CPU * 1024, "disk_gib": 80}
