"""All that runs beside a cluster's API server: the real scheduler and controllers, and our models."""

import os
import traceback
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube import activity, pods, untracked, volumes
from eks_components.sandbox.kube.api import ApiError
from eks_components.sandbox.kube.control_plane import ApiServer, Programs
from eks_components.sandbox.kube.managers import Managers
from eks_components.sandbox.kube.mirror import Mirror
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.mutation import Mutation
from eks_components.sandbox.kube.nodes import Node


class Controllers:
    """The subject of a cluster's `Activity`, which calls it from a thread of its own."""

    def __init__(
        self,
        programs: Programs,
        server: ApiServer,
        kubelets: pods.Kubelets,
        lock: AbstractContextManager[object],
        nodes: Callable[[], dict[str, Node]],
    ) -> None:
        self.models: list[Callable[[], None]] = []
        self._programs = programs
        self._server = server
        self._api = api = server.api
        self._kubelets = kubelets
        self._lock = lock
        self._running_nodes = nodes
        self._managers: Managers | None = None
        self._untracked = Mutation(server.certificates, untracked.patch_for)
        kinds = ("pods", "nodes", "persistentvolumeclaims", "persistentvolumes")
        self._mirrors = [Mirror(api, f"/api/v1/{kind}", api.on_write) for kind in kinds]
        self.pods, self._nodes, self._claims, self._volumes = self._mirrors

    def launch(self, directory: Path, ca_data: str) -> None:
        self._untracked.register(self._api, untracked.WEBHOOK, untracked.RESOURCES)
        self._managers = Managers(self._programs, directory, self._server, ca_data, self._running_nodes)

    def close(self) -> None:
        if self._managers:
            self._managers.close()
        self._untracked.close()

    def start(self) -> None:
        assert self._managers
        for mirror in self._mirrors:
            mirror.thread.start()
        self._managers.wait_ready()

    def threads(self) -> Iterable[Path]:
        assert self._managers
        processes = [self._server.process, self._programs.etcd, *self._managers.processes.values()]
        # This process watches the cluster, and answers its webhooks.
        return activity.threads_of([*(process.pid for process in processes), os.getpid()])

    def react(self) -> bool:
        with suppress(ApiError):  # A user's webhook objects.
            volumes.sync(self._api, self._claims, self._volumes, self._nodes)
        return self._kubelets.sync(self.pods, self._running_nodes(), self._lock)

    def may_wait_for_a_timer(self) -> bool:
        has_nodes = bool(self._nodes.all())
        return any(_may_wait_for_a_timer(pod, has_nodes) for pod in self.pods.all())

    def when_quiet(self) -> None:
        self._check_running()
        self._end_orphans()
        for model in list(self.models):
            try:
                model()
            except ApiError as error:  # A user's write came between. That brings another round.
                traceback.print_exception(error)

    def _check_running(self) -> None:
        """A cluster whose scheduler has died is quiet too."""
        assert self._managers
        ended = [name for name, process in self._managers.processes.items() if process.poll() is not None]
        ended += [f"the watch of {mirror.path}" for mirror in self._mirrors if not mirror.thread.is_alive()]
        if ended:
            raise SandboxError(f"{ended[0]} has ended.")

    def _end_orphans(self) -> None:
        """Pods that the scheduler bound to a node as it went, or whose Node object somebody deleted."""
        for pod in self.pods.all():
            name = pod["spec"].get("nodeName")
            was_placed = pods.condition(pod, "PodScheduled") or pod["status"]["phase"] != "Pending"
            if name and was_placed and not (self._nodes.get(name) or pods.is_gone(pod)):
                with self._lock, suppress(ApiError):
                    if not self._api.get(f"/api/v1/nodes/{name}"):
                        self._api.kill(pod)


def _may_wait_for_a_timer(pod: Json, has_nodes: bool) -> bool:
    if not pods.is_waiting(pod):  # The Job controller counts pods in batches.
        return "batch.kubernetes.io/job-tracking" in pod["metadata"].get("finalizers", ())
    # The scheduler polls for volumes. It pauses after an error, and a cluster with no node counts as one.
    volumes = pod["spec"].get("volumes", ())
    has_claims = any("persistentVolumeClaim" in volume or "ephemeral" in volume for volume in volumes)
    found_no_nodes = "no nodes available" in pods.condition(pod, "PodScheduled").get("message", "")
    return pods.awaits_scheduler(pod) or has_claims or (found_no_nodes and has_nodes)
