"""All the clusters of one sandbox."""

import threading
from collections.abc import Callable, Iterable

from eks_components.sandbox.kube import user_data
from eks_components.sandbox.kube.cluster import Cluster
from eks_components.sandbox.kube.kubelet import BootFailure
from eks_components.sandbox.kube.model import ClusterSettings, Machine, NodeStatus, Principal
from eks_components.sandbox.kube.planes import Planes
from eks_components.sandbox.kube.tokens import Identify


class Kube:
    """`identify` and `role_exists` are called from other threads: they must not wait for our callers."""

    def __init__(self, planes: Planes, identify: Identify, role_exists: Callable[[Principal], bool]) -> None:
        self._planes = planes
        self._identify = identify
        self._role_exists = role_exists
        self._lock = threading.RLock()
        self._clusters: list[Cluster] = []
        self._homes: dict[str, Cluster | str] = {}
        self._strays: dict[str, list[NodeStatus]] = {}

    def create_cluster(self, settings: ClusterSettings) -> Cluster:
        """Returns at once, with the endpoint and CA known. The API server starts in the background."""
        with self._lock:
            plane = self._planes.take(settings.service_cidr)
            cluster = Cluster(settings, plane, self._identify, self._role_exists)
            self._clusters.append(cluster)
            return cluster

    def set_machines(self, key: str, machines: Iterable[Machine]) -> list[NodeStatus]:
        """Give each machine of a self-managed group to the cluster that its user data names."""
        with self._lock:
            homes = [(machine, self._home_of(machine)) for machine in machines]
            for cluster in self._live():
                own = [machine for machine, home in homes if home is cluster]
                if own or cluster.has_machines(key):
                    cluster.set_machines(key, own)
            self._strays[key] = [
                NodeStatus(machine.instance_id, machine.private_dns, key, reason=home)
                for machine, home in homes
                if isinstance(home, str)
            ]
        return self.nodes(key)

    def nodes(self, key: str) -> list[NodeStatus]:
        homes = [cluster for cluster in self._live() if cluster.has_machines(key)]
        joined = [node for cluster in homes for node in cluster.nodes(key)]
        return joined + self._strays.get(key, [])

    @property
    def active_at(self) -> float:
        """When any cluster was last unsettled, on the monotonic clock."""
        return max((cluster.active_at for cluster in self._live()), default=0)

    def close(self) -> None:
        with self._lock:
            for cluster in self._live():
                cluster.delete()
            self._planes.close()

    def _live(self) -> list[Cluster]:
        return [cluster for cluster in self._clusters if not cluster.deleted]

    def _home_of(self, machine: Machine) -> Cluster | str:
        """The cluster that a machine looked for when it booted, or why it found none."""
        if machine.instance_id not in self._homes:
            self._homes[machine.instance_id] = self._find_home(machine)
        home = self._homes[machine.instance_id]
        return "its cluster has been deleted" if isinstance(home, Cluster) and home.deleted else home

    def _find_home(self, machine: Machine) -> Cluster | str:
        try:
            kubelet = user_data.read(machine.os or user_data.guess_os(machine.user_data), machine.user_data)
        except BootFailure as failure:
            return str(failure)
        nearby = [cluster for cluster in self._live() if machine.zone.startswith(cluster.settings.region)]
        matches = [cluster for cluster in self._live() if cluster.endpoint == kubelet.endpoint]
        matches += [cluster for cluster in nearby if cluster.settings.name == kubelet.cluster]
        if not matches:
            return f"its user data names the cluster {kubelet.cluster!r}, which does not exist"
        return matches[0]
