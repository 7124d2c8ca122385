"""Provider processes, shared between engine runs: starting one costs more than most operations."""

import json
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eks_components.sandbox.providers.aws import tfplugin
from eks_components.sandbox.providers.aws.process import Process
from eks_components.sandbox.providers.aws.settings import shared_files
from eks_components.sandbox.providers.plugin import ProviderError

_MAX_IDLE = 3


@dataclass
class Lease:
    """A process can be configured only once, so there is one for each configuration and identity."""

    config: dict[str, Any]
    env: dict[str, str]
    users: int = 0
    released: float = 0
    process: Process | None = None
    starting: threading.Lock = field(default_factory=threading.Lock)


class Pool:
    def __init__(self, program: Path, endpoint: str) -> None:
        self.endpoint = endpoint
        self._program = program
        self._leases: dict[str, Lease] = {}
        self._lock = threading.Lock()

    def fetch_schemas(self) -> Any:
        process = Process(self._program, {})
        try:
            return process.call("GetSchema")
        finally:
            process.stop()

    def acquire(self, config: dict[str, Any], env: dict[str, str]) -> Lease:
        # The provider reads its profile once. An edited file needs a new process.
        files = [Path(name) for names in shared_files(config, env) for name in names]
        contents = [file.read_bytes().hex() for file in files if file.is_file()]
        key = json.dumps([config, env, contents], sort_keys=True)
        with self._lock:
            lease = self._leases.setdefault(key, Lease(config, env))
            lease.users += 1
            return lease

    def process(self, lease: Lease) -> Process:
        """The lease's process, started on first use, and again if it has crashed."""
        with lease.starting:
            if lease.process and not lease.process.alive:
                lease.process.stop()
                lease.process = None
            if lease.process is None:
                lease.process = Process(self._program, lease.env)
                try:
                    _configure(lease.process, lease.config)
                except ProviderError:
                    lease.process.stop()
                    lease.process = None
                    raise
            return lease.process

    def release(self, lease: Lease) -> None:
        with self._lock:
            lease.users -= 1
            lease.released = time.monotonic()
            idle = sorted((other.released, key) for key, other in self._leases.items() if not other.users)
            for _, key in idle[:-_MAX_IDLE]:
                if process := self._leases.pop(key).process:
                    process.stop()

    def close(self) -> None:
        with self._lock:
            for lease in self._leases.values():
                if lease.process:
                    lease.process.stop()


def _configure(process: Process, config: dict[str, Any]) -> None:
    # PrepareProviderConfig is left out: it makes the provider check all its schemas, for two seconds of CPU.
    response = process.call("Configure", terraform_version="1.11.0", config=tfplugin.pack(config))
    if error := tfplugin.error_text(response):
        raise ProviderError(error)
