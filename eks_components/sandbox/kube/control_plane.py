"""The real programs: one etcd for the sandbox, and a kube-apiserver for each cluster."""

import json
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from eks_components.sandbox import kubeconfig
from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.certificates import FRONT_PROXY, Certificates
from eks_components.sandbox.kube.webhooks import Webhooks
from eks_components.sandbox.loopback import HOST, DeadEnd
from eks_components.sandbox.processes import Supervisor

START_SECONDS = 180
CONTROL_PLANE = "eks:control-plane"
"""The user that the scheduler and the controller manager are."""

_TUNING = {
    # A start allocates much that stays; collecting garbage during it only costs time.
    "GOGC": "400",
    # Where the four programs share two cores, a second thread each wastes a tenth of the CPU.
    "GOMAXPROCS": "2" if (os.cpu_count() or 1) > 2 else "1",
}

# Sockets in the working directory: no port to race for, and no limit on the path's length.
_ETCD_SOCKET = "etcd:0"
_ETCD_PEERS = "unix://etcd-peers:0"
_ETCD_FLAGS = {
    "data-dir": "etcd",
    "listen-client-urls": f"unix://{_ETCD_SOCKET}",
    "advertise-client-urls": f"unix://{_ETCD_SOCKET}",
    "listen-peer-urls": _ETCD_PEERS,
    "initial-advertise-peer-urls": _ETCD_PEERS,
    "initial-cluster": f"default={_ETCD_PEERS}",
    "unsafe-no-fsync": "true",
    "backend-batch-interval": "200ms",  # Each read copies all that was written since the last batch.
    "election-timeout": "500",
    "enable-grpc-gateway": "false",
    "logger": "zap",
    "log-level": "error",
}
_APISERVER_FLAGS = {
    "bind-address": HOST,
    "advertise-address": HOST,
    "permit-port-sharing": "true",
    "etcd-servers": f"unix://{_ETCD_SOCKET}",
    "allow-privileged": "true",
    "service-account-issuer": "https://kubernetes.default.svc",
    "requestheader-allowed-names": FRONT_PROXY,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "authorization-mode": "RBAC,Webhook",
    "authorization-webhook-version": "v1",
    "authorization-webhook-cache-authorized-ttl": "0s",
    "authorization-webhook-cache-unauthorized-ttl": "0s",
    # Each of these leaves work for a controller that is not started here.
    "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
    # The rest saves time at the start, or while idle.
    "endpoint-reconciler-type": "none",
    "enable-priority-and-fairness": "false",
    "profiling": "false",
    "etcd-compaction-interval": "0",
    "etcd-count-metric-poll-period": "0",
    "etcd-db-metric-poll-interval": "0",
    "feature-gates": "APIServerIdentity=false,SizeBasedListCostEstimate=false",
}


class Programs:
    """Starts etcd and each cluster's programs in one directory, and ends them."""

    def __init__(self, directory: Path, bin_dir: Path) -> None:
        self.directory = directory
        self._bin_dir = bin_dir
        self.supervisor = Supervisor()
        self._dead_end = DeadEnd()
        self.etcd = self.start("etcd", _ETCD_FLAGS, directory / "etcd.log")

    def start(
        self, program: str, flags: Mapping[str, object], log: Path, proxy: Webhooks | None = None
    ) -> subprocess.Popen[Any]:
        with log.open("wb") as output, ThreadPoolExecutor(1, initializer=_take_turns) as parent:
            return parent.submit(
                self.supervisor.start,
                [self._bin_dir / program, *(f"--{name}={value}" for name, value in flags.items())],
                cwd=self.directory,
                env=_TUNING | (proxy or self._dead_end).variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ).result()

    def wait_for_etcd(self) -> None:
        wait_for(self.etcd, (self.directory / _ETCD_SOCKET).exists, self.directory / "etcd.log")

    def close(self) -> None:
        self.supervisor.end(self.etcd, grace=0)
        self.supervisor.close()
        self._dead_end.close()


def _take_turns() -> None:
    """What this thread starts will finish the work at hand before it gives way to a program that it wakes.

    Otherwise each of a rehearsal's many thousand requests is broken up by switches between them.
    """
    with suppress(OSError):  # Some container runtimes have only the default policy.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


class ApiServer:
    """One cluster's kube-apiserver. Only the cluster's gateway and controllers talk to it."""

    def __init__(self, programs: Programs, directory: Path, service_cidr: str, authorizer: str) -> None:
        self._programs = programs
        self._log = directory / "kube-apiserver.log"
        self.certificates = Certificates(directory)
        # Bound but not listening, this keeps others off the port until the server shares it.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reservation.bind((HOST, 0))
        port = self._reservation.getsockname()[1]
        self.api = Api(port, self.certificates)
        webhook = directory / "authorizer.json"
        webhook.write_text(json.dumps(kubeconfig.document("eks", authorizer)))
        self.token = secrets.token_hex()
        """For the scheduler and the controller manager."""
        tokens = directory / "tokens.csv"
        tokens.write_text(f"{self.token},{CONTROL_PLANE},{CONTROL_PLANE},system:masters\n")
        flags = {
            "token-auth-file": tokens,
            "secure-port": port,
            "etcd-prefix": f"/{directory.name}",
            "service-cluster-ip-range": service_cidr,
            "tls-cert-file": self.certificates.server,
            "tls-private-key-file": self.certificates.server,
            "requestheader-client-ca-file": self.certificates.ca,
            "service-account-key-file": self.certificates.service_accounts,
            "service-account-signing-key-file": self.certificates.service_accounts,
            "authorization-webhook-config-file": webhook,
        }
        programs.wait_for_etcd()
        self._webhooks = Webhooks(self.api, self.certificates)
        self.process = programs.start("kube-apiserver", _APISERVER_FLAGS | flags, self._log, self._webhooks)

    def wait_ready(self) -> None:
        wait_for(self.process, self.api.is_ready, self._log)

    def close(self) -> None:
        self._programs.supervisor.end(self.process, grace=0)
        self._webhooks.close()
        self._reservation.close()


def wait_for(process: subprocess.Popen[Any], is_ready: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise SandboxError(f"{log.stem} did not start:\n{log.read_text(errors='replace')[-2000:]}")
        time.sleep(0.1)
