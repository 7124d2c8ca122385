"""Runs a cluster's models whenever something changes in it, and knows when it has settled.

A silence proves nothing on a loaded machine: a controller may only be waiting for a CPU. So time counts here
only while no thread of the control plane is running or ready to run.
"""

import threading
import time
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from eks_components.sandbox.errors import SandboxError

SETTLE_SECONDS = 600

_TICK_SECONDS = 0.02
_QUIET_TICKS = 5
_TICKS_FOR_A_TIMER = 75  # The scheduler and the Job controller put some work off for a second.


class Subject(Protocol):
    """What `Activity` runs."""

    def start(self) -> None: ...
    def threads(self) -> Iterable[Path]:
        """The directories in /proc of the threads that do the cluster's work."""

    def react(self) -> bool:
        """Do what needs no view of the whole. Returns whether some of it is put off."""

    def may_wait_for_a_timer(self) -> bool: ...
    def when_quiet(self) -> None: ...


class Activity:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._changes = 1
        self._settled_at = 0
        self._closed = False
        self._failure = ""
        self._rested_at = 0.0

    @property
    def is_settled(self) -> bool:
        if self._failure and not self._closed:
            raise SandboxError(self._failure)
        return self._closed or self._settled_at == self._changes

    @property
    def active_at(self) -> float:
        """When it was last unsettled, on the monotonic clock."""
        return self._rested_at if self.is_settled else time.monotonic()

    def touch(self) -> None:
        """Say that something has changed."""
        with self._changed:
            self._changes += 1
            self._changed.notify_all()

    def settle(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self.is_settled, SETTLE_SECONDS):
                raise restless()

    def follow(self, subject: Subject) -> None:
        threading.Thread(target=self._run, args=[subject], daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self.touch()

    def _run(self, subject: Subject) -> None:
        try:
            subject.start()
            while not self._closed:
                seen = self._changes
                if self._comes_to_rest(subject, seen):
                    subject.when_quiet()
                    self._rest(seen)
        except Exception as error:
            if not self._closed:
                traceback.print_exception(error)
                self._failure = f"The sandbox's model of a cluster failed: {error}"
                self.touch()

    def _comes_to_rest(self, subject: Subject, seen: int) -> bool:
        if subject.react():
            time.sleep(_TICK_SECONDS)
            return False
        return self._stays_idle(subject, seen, _QUIET_TICKS) and (
            not subject.may_wait_for_a_timer() or self._stays_idle(subject, seen, _TICKS_FOR_A_TIMER)
        )

    def _stays_idle(self, subject: Subject, seen: int, ticks: int) -> bool:
        while ticks:
            time.sleep(_TICK_SECONDS)
            if self._changes != seen:
                return False
            ticks -= not any(map(_is_busy, subject.threads()))
        return True

    def _rest(self, seen: int) -> None:
        with self._changed:
            self._rested_at, self._settled_at = time.monotonic(), seen
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._changes != seen or self._closed)


def restless() -> SandboxError:
    return SandboxError(f"A cluster's pods or nodes were still changing after {SETTLE_SECONDS} seconds.")


def threads_of(pids: Iterable[int]) -> Iterable[Path]:
    """All but the one that asks."""
    threads = (thread for pid in pids for thread in Path(f"/proc/{pid}/task").glob("*"))
    return (thread for thread in threads if thread.name != str(threading.get_native_id()))


def _is_busy(thread: Path) -> bool:
    """Running, ready to run, waiting for the disk, or stopped."""
    try:
        return (thread / "stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D", b"T")
    except OSError:  # It has ended.
        return False
