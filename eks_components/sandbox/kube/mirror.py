"""A copy of all the objects of one kind, which a watch keeps current."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

import urllib3

from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.model import Json

Key = tuple[str, str]
"""An object's namespace and name."""


class Mirror:
    def __init__(self, api: Api, path: str, on_change: Callable[[], None]) -> None:
        self._api = api
        self.path = path
        self._on_change = on_change
        self._objects: dict[Key, Json] = {}
        self._changed: SimpleQueue[Key] = SimpleQueue()
        self.thread = threading.Thread(target=self._follow, daemon=True)

    def all(self) -> list[Json]:
        return list(self._objects.values())

    def get(self, name: str, namespace: str = "") -> Json | None:
        return self._objects.get((namespace, name))

    def take_changes(self) -> list[Key]:
        """The objects that came, changed or went since the last call. For one caller."""
        return [self._changed.get() for _ in range(self._changed.qsize())]

    def _follow(self) -> None:
        with suppress(urllib3.exceptions.HTTPError):  # The cluster has been deleted.
            while True:
                self._watch(self._list())

    def _list(self) -> str:
        listing = self._api.request("GET", self.path)
        kind = {"apiVersion": listing["apiVersion"], "kind": listing["kind"].removesuffix("List")}
        before, self._objects = self._objects, {key_of(item): kind | item for item in listing["items"]}
        for key in before | self._objects:
            self._changed.put(key)
        self._on_change()
        return str(listing["metadata"]["resourceVersion"])

    def _watch(self, since: str) -> None:
        for event in self._api.watch(self.path, since):
            match event.get("type"):
                case "ADDED" | "MODIFIED":
                    self._objects[key_of(event["object"])] = event["object"]
                case "DELETED":
                    self._objects.pop(key_of(event["object"]), None)
                case _:
                    return
            self._changed.put(key_of(event["object"]))
            self._on_change()


def key_of(item: Json) -> Key:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
