"""A copy of all the objects of one kind, which a watch keeps current."""

import threading
from collections.abc import Callable
from contextlib import suppress

import urllib3

from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.model import Json


class Mirror:
    def __init__(self, api: Api, path: str, on_change: Callable[[], None]) -> None:
        self._api = api
        self.path = path
        self._on_change = on_change
        self._objects: dict[tuple[str, str], Json] = {}
        self.thread = threading.Thread(target=self._follow, daemon=True)

    def all(self) -> list[Json]:
        return list(self._objects.values())

    def get(self, name: str, namespace: str = "") -> Json | None:
        return self._objects.get((namespace, name))

    def _follow(self) -> None:
        with suppress(urllib3.exceptions.HTTPError):  # The cluster has been deleted.
            while True:
                self._watch(self._list())

    def _list(self) -> str:
        listing = self._api.request("GET", self.path)
        kind = {"apiVersion": listing["apiVersion"], "kind": listing["kind"].removesuffix("List")}
        self._objects = {_key(item): kind | item for item in listing["items"]}
        self._on_change()
        return str(listing["metadata"]["resourceVersion"])

    def _watch(self, since: str) -> None:
        for event in self._api.watch(self.path, since):
            match event.get("type"):
                case "ADDED" | "MODIFIED":
                    self._objects[_key(event["object"])] = event["object"]
                case "DELETED":
                    self._objects.pop(_key(event["object"]), None)
                case _:
                    return
            self._on_change()


def _key(item: Json) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
