"""One run of the `pulumi` command, which can be followed and killed."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from eks_components.sandbox.environment import Layout
from eks_components.sandbox.processes import Supervisor
from eks_components.sandbox.results import Event, Result

DEPLOYMENTS = ("destroy", "import", "preview", "refresh", "up")

_TUNING = {
    "PULUMI_DEBUG_COMMANDS": "true",  # For --event-log.
    "GOGC": "400",
}


class Run:
    def __init__(
        self,
        supervisor: Supervisor,
        layout: Layout,
        arguments: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        locks: Path,
    ) -> None:
        self._supervisor = supervisor
        self._arguments = tuple(arguments)
        self._locks = locks
        self._killed = False
        self._files = Path(tempfile.mkdtemp(dir=layout.root / "tmp"))
        self._events = self._files / "events"
        self._events.touch()
        flags = ["--non-interactive", "--color=never"]
        if arguments[0] in DEPLOYMENTS:
            flags.append(f"--event-log={self._events}")
        with (self._files / "stdout").open("wb") as stdout, (self._files / "stderr").open("wb") as stderr:
            self._process = supervisor.start(
                [layout.tools / "bin" / "pulumi", *flags[:2], *arguments, *flags[2:]],
                cwd=cwd,
                env={**env, **_TUNING, "TMPDIR": str(self._files)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """End the engine and its plugins as a power cut would, then lift its lock as `pulumi cancel` does."""
        if self.running:
            self._killed = True
            self._process.kill()
            self._supervisor.end(self._process, grace=0)
            shutil.rmtree(self._locks, ignore_errors=True)

    def wait(
        self,
        on_event: Callable[[Event], object] | None = None,
        kill_when: Callable[[Event], bool] | None = None,
    ) -> Result:
        events = []
        try:
            for event in self._follow(0.01 if kill_when else 0.1):
                events.append(event)
                if on_event:
                    on_event(event)
                if kill_when and kill_when(event):
                    self.kill()
        finally:
            self.kill()  # It is still running only if we were interrupted.
            self._supervisor.end(self._process, grace=0)
        stdout, stderr = ((self._files / name).read_text("utf-8", "replace") for name in ("stdout", "stderr"))
        shutil.rmtree(self._files, ignore_errors=True)
        return Result(self._arguments, self._process.returncode, stdout, stderr, events, self._killed)

    def _follow(self, interval: float) -> Iterator[Event]:
        with self._events.open("rb") as log:
            pending, running = b"", True
            while running:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(interval)
                    running = False
                *lines, pending = (pending + log.read()).split(b"\n")
                yield from map(json.loads, lines)
