"""One run of the `pulumi` command, which can be followed and killed."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO

from eks_components.sandbox.environment import Layout
from eks_components.sandbox.processes import Supervisor
from eks_components.sandbox.results import Event, Result

_DEPLOYMENTS = ("destroy", "import", "preview", "refresh", "up")
_SETTINGS = {
    "PULUMI_DEBUG_COMMANDS": "true",  # For --event-log.
    "GOGC": "400",  # Collect garbage less often.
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
        self._files = Path(tempfile.mkdtemp(dir=layout.tmp))
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        # A pipe, because the engine empties a file between its preview and its update.
        log = self._files / "events"
        os.mkfifo(log)
        keep_open = os.open(log, os.O_RDWR)  # So that the pipe ends with the engine, not with its preview.
        argv = [str(layout.program("pulumi")), "--non-interactive", "--color=never", *self._arguments]
        if arguments[0] in _DEPLOYMENTS:
            argv.append(f"--event-log={log}")
        with (self._files / "stdout").open("wb") as stdout, (self._files / "stderr").open("wb") as stderr:
            self._process = supervisor.start(
                argv,
                cwd=cwd,
                env={**env, **_SETTINGS, "TMPDIR": str(self._files)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        Thread(target=self._read, args=(log.open("rb"),), daemon=True).start()
        Thread(target=self._close_at_exit, args=(keep_open,), daemon=True).start()

    def _read(self, log: BinaryIO) -> None:
        try:
            with log:
                for line in log:
                    if line.endswith(b"\n"):  # A killed engine may leave half a line.
                        self._events.put(json.loads(line))
        finally:
            self._events.put(None)

    def _close_at_exit(self, descriptor: int) -> None:
        self._process.wait()
        self._supervisor.end(self._process, grace=0)  # Its plugins, if it was killed.
        os.close(descriptor)

    @property
    def running(self) -> bool:
        return self._process.returncode is None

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
            for event in iter(self._events.get, None):
                events.append(event)
                if on_event:
                    on_event(event)
                if kill_when and kill_when(event):
                    self.kill()
        finally:
            self.kill()  # It is still running only if we were interrupted.
        stdout, stderr = ((self._files / name).read_text("utf-8", "replace") for name in ("stdout", "stderr"))
        shutil.rmtree(self._files, ignore_errors=True)
        return Result(self._arguments, self._process.returncode, stdout, stderr, events, self._killed)
