"""Reading and marking a cluster's objects. Only what differs is written, or it would never settle."""

import hashlib
import json
from contextlib import suppress
from http import HTTPStatus

from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.definitions import plural_of
from eks_components.sandbox.kube.api import Api, ApiError


def name_of(item: Json) -> str:
    return str(item["metadata"]["name"])


def is_leaving(item: Json) -> bool:
    return "deletionTimestamp" in item["metadata"]


def annotations_of(item: Json) -> dict[str, str]:
    return dict(item["metadata"].get("annotations") or {})


def finalizers_of(item: Json) -> list[str]:
    return list(item["metadata"].get("finalizers") or ())


def digest(value: object, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def _collection(api_version: str, kind: str, namespace: str | None = None) -> str:
    root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    return f"{root}{f'/namespaces/{namespace}' if namespace else ''}/{plural_of(kind)}"


def _path(item: Json) -> str:
    return (
        f"{_collection(item['apiVersion'], item['kind'], item['metadata'].get('namespace'))}/{name_of(item)}"
    )


class Objects:
    def __init__(self, api: Api) -> None:
        self.api = api
        self._told: set[tuple[str, str]] = set()

    def all(self, api_version: str, kind: str) -> list[Json]:
        """None, if the kind is not defined."""
        listing = self.api.get(_collection(api_version, kind)) or {}
        return [{"apiVersion": api_version, "kind": kind} | item for item in listing.get("items", ())]

    def by_name(self, api_version: str, kind: str) -> dict[str, Json]:
        return {name_of(item): item for item in self.all(api_version, kind)}

    def create(self, item: Json) -> Json:
        path = _collection(item["apiVersion"], item["kind"], item["metadata"].get("namespace"))
        return self.api.request("POST", f"{path}?fieldManager=controller", item)

    def ensure(self, item: Json) -> None:
        """Create it, unless one of its name exists."""
        try:
            self.create(item)
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise

    def delete(self, item: Json) -> None:
        if not is_leaving(item):
            self.api.delete(_path(item))

    def hold(self, item: Json, finalizer: str) -> None:
        if finalizer not in finalizers_of(item):
            self._set_finalizers(item, [*finalizers_of(item), finalizer])

    def release(self, item: Json, finalizer: str) -> None:
        if finalizer in finalizers_of(item):
            self._set_finalizers(item, [each for each in finalizers_of(item) if each != finalizer])

    def _set_finalizers(self, item: Json, finalizers: list[str]) -> None:
        """The version makes it fail if another has changed the list since it was read."""
        metadata = {"finalizers": finalizers, "resourceVersion": item["metadata"]["resourceVersion"]}
        item |= self.api.request("PATCH", _path(item), {"metadata": metadata}, "merge-patch+json")

    def set_status(self, item: Json, **fields: object) -> None:
        if any(item.get("status", {}).get(key) != value for key, value in fields.items()):
            item |= self.api.request("PATCH", f"{_path(item)}/status", {"status": fields}, "merge-patch+json")

    def set_ready(self, item: Json, problem: str) -> None:
        wanted = {
            "type": "Ready",
            "status": str(not problem),
            "reason": "NotReady" if problem else "Ready",
            "message": problem,
            "observedGeneration": item["metadata"]["generation"],
        }
        conditions = item.get("status", {}).get("conditions", ())
        if not any(wanted.items() <= ({"message": ""} | each).items() for each in conditions):
            self.set_status(item, conditions=[wanted | {"lastTransitionTime": f"{now():%FT%TZ}"}])

    def warn(self, item: Json, message: str) -> None:
        """An event, once for each object and message."""
        metadata = item["metadata"]
        if (metadata["uid"], message) in self._told:
            return
        self._told.add((metadata["uid"], message))
        involved = {key: metadata[key] for key in ("name", "namespace", "uid") if key in metadata}
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": "model-", "namespace": metadata.get("namespace", "default")},
            "involvedObject": involved | {"apiVersion": item["apiVersion"], "kind": item["kind"]},
            "type": "Warning",
            "reason": "Failed",
            "message": message,
            "lastTimestamp": f"{now():%FT%TZ}",
        }
        with suppress(ApiError):  # A namespace that is being deleted takes nothing new.
            self.create(event)
