"""Every change to the objects of one kind, as the API server tells them."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import urllib3

from eks_components.rehearsal.workloads.api import Api
from eks_components.rehearsal.workloads.census import Census
from eks_components.rehearsal.workloads.objects import Json
from eks_components.sandbox.errors import SandboxError

T = TypeVar("T")

_CATCH_UP_SECONDS = 120


class Event(NamedTuple, Generic[T]):
    revision: int
    gone: bool
    value: T


class Watch(Generic[T]):
    """From a census on. `keep` picks what is remembered of each version of an object."""

    def __init__(self, api: Api, kind: str, start: Census, keep: Callable[[Json], T]) -> None:
        self._api, self._kind, self._keep = api, kind, keep
        self._revision = start.revisions[kind]
        self._live = {item["metadata"]["uid"] for item in start.items[kind]}
        self._events: list[Event[T]] = []
        self._changed = threading.Condition()
        self._closed = False
        self._failure: object = None
        self._stream = api.watch(kind, self._revision)
        threading.Thread(target=self._follow, daemon=True).start()

    def until(self, end: Census) -> list[Event[T]]:
        """The events up to a later census. No verdict is given on a record with a gap."""
        items, last = end.items[self._kind], end.revisions[self._kind]
        newest = max((int(item["metadata"]["resourceVersion"]) for item in items), default=0)
        live = {item["metadata"]["uid"] for item in items}

        def has_caught_up() -> bool:
            return self._revision >= last or (self._revision >= newest and self._live <= live)

        with self._changed:
            self._changed.wait_for(lambda: self._failure or has_caught_up(), _CATCH_UP_SECONDS)
            if not has_caught_up():
                raise SandboxError(
                    f"The watch of {self._kind}s broke off: {self._failure or 'it fell behind'}"
                )
            return [event for event in self._events if event.revision <= last]

    def close(self) -> None:
        with self._changed, suppress(OSError, RuntimeError, ValueError):  # It may have ended by itself.
            self._closed = True
            self._stream.shutdown()

    def _follow(self) -> None:
        try:
            while True:
                with self._stream:
                    for line in self._stream:
                        self._note(json.loads(line))
                with self._changed:  # The server ends a watch whose reader is slow.
                    if self._closed:
                        return
                    self._stream = self._api.watch(self._kind, self._revision)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as failure:
            with self._changed:
                self._failure = failure
                self._changed.notify_all()

    def _note(self, event: Json) -> None:
        if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
            raise ValueError(event)
        item, gone = event["object"], event["type"] == "DELETED"
        with self._changed:
            self._revision = int(item["metadata"]["resourceVersion"])
            (self._live.discard if gone else self._live.add)(item["metadata"]["uid"])
            self._events.append(Event(self._revision, gone, self._keep(item)))
            self._changed.notify_all()
