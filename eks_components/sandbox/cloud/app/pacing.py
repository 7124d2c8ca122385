"""The AWS provider polls with no pause here. This keeps a long wait of its from spinning."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from eks_components.sandbox.cloud.base.calls import Call

_STEP_SECONDS = 0.005
_LONGEST_SECONDS = 0.5
_FORGET_SECONDS = 0.5


class Pacer:
    """Holds each repeat of a call a little longer than the last. Any change in the cloud ends the hold."""

    def __init__(self, lock: threading.Condition) -> None:
        self._lock = lock
        self._recent: dict[str, tuple[int, float]] = {}  # How often it came, and when it was last answered.

    @contextmanager
    def pacing(self, call: Call, user_agent: str) -> Iterator[None]:
        if "terraform-provider-aws" not in user_agent:
            yield
            return
        since = time.monotonic() - _FORGET_SECONDS
        self._recent = {key: seen for key, seen in self._recent.items() if seen[1] > since}
        key = f"{call.region.name} {call.name} {call.params}"
        repeats, _ = self._recent.pop(key, (0, 0))
        if repeats:
            self._lock.wait(min(repeats * _STEP_SECONDS, _LONGEST_SECONDS))
        yield
        self._recent[key] = (repeats + 1, time.monotonic())
