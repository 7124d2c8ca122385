"""How long a drain waits."""

import math
import os
import time

import durationpy

PATIENCE = "EKS_COMPONENTS_DRAIN_PATIENCE"  # Give up after this long with no progress, as `30s`.

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0


def seconds(duration: str) -> float:
    return float(durationpy.from_str(duration).total_seconds())


class Clock:
    """Starts with the drain."""

    def __init__(self) -> None:
        self.patience = seconds(os.environ[PATIENCE]) if os.environ.get(PATIENCE) else math.inf
        self._start = self._progress = self._woke = time.monotonic()
        self._seen: object = None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def idle(self) -> float:
        return time.monotonic() - self._progress

    def see(self, state: object) -> None:
        """Any change of `state` is progress."""
        if state != self._seen:
            self._seen = state
            self.note_progress()

    def note_progress(self) -> None:
        self._progress = time.monotonic()

    def is_past(self, timeout: str, share: float = 1) -> bool:
        return self.elapsed > seconds(timeout) * share or self.idle > self.patience * share

    def pause(self) -> None:
        """Longer while nothing moves, and for a cluster that is slow to answer."""
        busy = time.monotonic() - self._woke
        time.sleep(min(max(_SHORTEST_PAUSE, self.idle / 5, busy / 2), _LONGEST_PAUSE))
        self._woke = time.monotonic()
