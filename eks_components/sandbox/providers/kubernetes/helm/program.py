"""Runs helm."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eks_components.sandbox.environment import DIRECTORY_VARIABLE, Layout
from eks_components.sandbox.providers.plugin import Engine, ProviderError
from eks_components.sandbox.providers.values import Properties

_POLL_SECONDS = 1


class HelmError(ProviderError):
    """What helm printed."""


class Helm:
    """helm with a directory of its own. Without a kubeconfig, it reaches no cluster."""

    def __init__(self, engine: Engine, directory: Path, kubeconfig: Properties | None) -> None:
        self.directory = directory
        self._engine = engine
        self._program = Layout(Path(engine.env[DIRECTORY_VARIABLE])).program("helm")
        config = directory / "kubeconfig"
        config.touch(0o600)
        config.write_text(json.dumps(kubeconfig or {}))
        self._env = {**engine.env, "KUBECONFIG": str(config), "HELM_QPS": "500", "HELM_BURST_LIMIT": "500"}

    def run(self, *arguments: str | Path, gives_up: Callable[[], bool] = lambda: False) -> str:
        """Its output. Once `gives_up` holds, helm fails as it does at the end of its timeout."""
        self._engine.check()
        process = subprocess.Popen(
            [self._program, *arguments],
            env=self._env,
            cwd=self._engine.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        stopped = False
        with self._engine.cancelling(process.kill):
            while True:
                try:
                    output, errors = process.communicate(timeout=_POLL_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    if not stopped and (stopped := gives_up()):
                        process.terminate()  # helm records the release as failed, and undoes an atomic one.
        if process.returncode:
            message = errors.partition("Error: ")[2].strip() or errors.strip() or "context canceled"
            raise HelmError(message.replace("context canceled", "context deadline exceeded"))
        return output


@contextmanager
def helm_for(engine: Engine, kubeconfig: Properties | None = None) -> Iterator[Helm]:
    with tempfile.TemporaryDirectory(prefix="helm-") as directory:
        yield Helm(engine, Path(directory), kubeconfig)
