"""Start processes, and see to it that they and all that they start come to an end.

Run as a script, this file is the guardian: it outlives a killed owner and tidies up after it.
So it imports nothing from the package.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

GRACE_SECONDS = 3.0


class Supervisor:
    """Owns processes and, optionally, a directory. Both go on `close`, or when this process dies."""

    def __init__(self, remove: Path | None = None) -> None:
        self._lock = threading.Lock()
        self._children: set[subprocess.Popen[Any]] = set()
        # In a session of its own, so that Ctrl-C or a signal to our group does not take it too.
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", __file__, *([str(remove)] if remove else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def start(
        self, argv: Sequence[str | Path], *, foreground: bool = False, **options: Any
    ) -> subprocess.Popen[Any]:
        """Start a process in a new session or, with `foreground`, on our own terminal."""
        with self._lock:
            if self._guardian.returncode is not None:
                raise RuntimeError("The sandbox is closed.")
            child = subprocess.Popen(argv, start_new_session=not foreground, **options)
            self._children.add(child)
            self._tell(f"+{child.pid}")
        return child

    def end(self, child: subprocess.Popen[Any], grace: float = GRACE_SECONDS) -> None:
        """End a process with all that it started. A grace of 0 kills at once."""
        with self._lock:
            if child not in self._children:
                return
        end_families([child.pid], grace)
        child.wait()
        self._forget(child)

    def release(self, child: subprocess.Popen[Any]) -> None:
        """Forget a finished process, whose id may be reused, unless it left others running."""
        if not _families([child.pid]):
            self._forget(child)

    def close(self) -> None:
        with self._lock:
            assert self._guardian.stdin
            self._guardian.stdin.close()
            self._guardian.wait()
            for child in self._children:
                child.poll()
            self._children.clear()

    def _forget(self, child: subprocess.Popen[Any]) -> None:
        with self._lock:
            if child in self._children:
                self._children.remove(child)
                self._tell(f"-{child.pid}")

    def _tell(self, line: str) -> None:
        assert self._guardian.stdin
        self._guardian.stdin.write(f"{line}\n".encode())


def end_families(roots: Collection[int], grace: float = GRACE_SECONDS) -> None:
    """Ask the processes and their offspring to end, then insist."""
    members = _families(roots)
    if grace:
        for member in members:
            with suppress(psutil.Error):
                member.terminate()
        _wait(members, grace)
    while members := set(filter(_alive, members)) | _families(roots):
        for member in members:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        _wait(members, GRACE_SECONDS)


def _families(roots: Collection[int]) -> set[psutil.Process]:
    """The roots, their descendants and their sessions.

    Pulumi gives each plugin a process group of its own, and an orphan has no ancestry to follow.
    """
    members: set[psutil.Process] = set()
    for pid in psutil.pids():
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            if pid in roots or os.getsid(pid) in roots:
                members.add(psutil.Process(pid))
    for member in list(members):
        with suppress(psutil.NoSuchProcess):
            members.update(member.children(recursive=True))
    return set(filter(_alive, members))


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait(members: Collection[psutil.Process], seconds: float) -> None:
    # Not `psutil.wait_procs`: it would reap a child, and its `Popen` would lose the exit code.
    deadline = time.monotonic() + seconds
    while any(map(_alive, members)) and time.monotonic() < deadline:
        time.sleep(0.02)


def _guard(directories: Sequence[str]) -> None:
    """Follow the owner's list of processes until it closes the pipe or dies; then tidy up."""
    roots: set[int] = set()
    for line in sys.stdin:
        (roots.add if line[0] == "+" else roots.discard)(int(line[1:]))
    end_families(roots)
    for directory in directories:
        shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    _guard(sys.argv[1:])
