"""A cluster's kube-scheduler and kube-controller-manager: the real programs."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eks_components.sandbox import kubeconfig
from eks_components.sandbox.kube import pods
from eks_components.sandbox.kube.api import path_of
from eks_components.sandbox.kube.control_plane import ApiServer, Programs, wait_for
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.ranking import Nodes, Ranking

_REQUESTS_PER_SECOND = 5000
# The others act on the wall clock, or need heartbeats, metrics or a cloud.
_CONTROLLERS = (
    "clusterrole-aggregation",
    "daemonset",
    "deployment",
    "disruption",
    "endpoints",
    "endpointslice",
    "ephemeral-volume",
    "garbage-collector",
    "job",
    "persistentvolume-binder",
    "replicaset",
    "replicationcontroller",
    "resourcequota",
    "statefulset",
    "taint-eviction",
)
_COMMON_FLAGS = {"secure-port": 0, "leader-elect": "false"}
_MANAGER_FLAGS = {
    "controllers": ",".join(f"{name}-controller" for name in _CONTROLLERS),
    "kube-api-qps": _REQUESTS_PER_SECOND,
    "kube-api-burst": _REQUESTS_PER_SECOND,
    # Only this retries a claim that it saw before its volume. That has to come before the cluster settles.
    "pvclaimbinder-sync-period": "1s",
    "flex-volume-plugin-dir": "flex-volumes",  # It makes this directory, by default under /usr.
}

_PROBE_LABELS = {"eks-components/probe": "true"}
_PROBE = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "sandbox-probe", "namespace": "kube-system"},
    "spec": {
        "selector": {"matchLabels": _PROBE_LABELS},
        "template": {
            "metadata": {"labels": _PROBE_LABELS},
            "spec": {"nodeSelector": _PROBE_LABELS, "containers": [{"name": "probe", "image": "none"}]},
        },
    },
}


def _scheduler_config(credentials: Path) -> Json:
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {
            "kubeconfig": str(credentials),
            "qps": _REQUESTS_PER_SECOND,
            "burst": _REQUESTS_PER_SECOND,
        },
        "parallelism": 1,
        "percentageOfNodesToScore": 100,
        "podInitialBackoffSeconds": 1,
        "podMaxBackoffSeconds": 1,
    }


class Managers:
    def __init__(
        self, programs: Programs, directory: Path, server: ApiServer, ca_data: str, nodes: Nodes
    ) -> None:
        self._programs = programs
        self._ranking = Ranking(nodes)
        self._directory = directory
        self._api = server.api
        credentials, config = directory / "managers.kubeconfig", directory / "scheduler.json"
        document = kubeconfig.document("eks", server.api.url, ca_data, token=server.token)
        credentials.write_text(json.dumps(document))
        config.write_text(json.dumps(_scheduler_config(credentials) | self._ranking.scheduler_config))
        flags: dict[str, Json] = {
            "kube-controller-manager": _MANAGER_FLAGS | {"kubeconfig": credentials},
            "kube-scheduler": {"config": config},
        }
        self.processes: dict[str, subprocess.Popen[Any]] = {
            name: programs.start(name, _COMMON_FLAGS | own, self._log(name)) for name, own in flags.items()
        }

    def wait_ready(self) -> None:
        """Neither says when its controllers work, so they are given a Deployment that fits no node."""
        self._api.apply(_PROBE, "eks")
        self._wait_for("kube-controller-manager", lambda: bool(self._probes()))
        self._wait_for("kube-scheduler", lambda: not any(map(pods.awaits_scheduler, self._probes())))
        self._api.delete(path_of(_PROBE))
        self._wait_for("kube-controller-manager", lambda: not self._probes())

    def close(self) -> None:
        for process in self.processes.values():
            self._programs.supervisor.end(process, grace=0)
        self._ranking.close()

    def _probes(self) -> list[Json]:
        return self._api.items("/api/v1/namespaces/kube-system/pods?labelSelector=eks-components/probe")

    def _wait_for(self, program: str, is_done: Callable[[], bool]) -> None:
        wait_for(self.processes[program], is_done, self._log(program))

    def _log(self, program: str) -> Path:
        return self._directory / f"{program}.log"
