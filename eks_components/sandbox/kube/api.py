"""The client with which EKS and the modelled controllers reach an API server."""

import json
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

import urllib3

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.loopback import HOST

CONTROLLER_MANAGER = "kube-controller-manager"
ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"

_ADMIN = {"X-Remote-User": "eks:manager", "X-Remote-Group": "system:masters"}


class ApiError(SandboxError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def path_of(item: Json) -> str:
    """The URL path of an object, for the kinds whose plural is a plain `s`."""
    version, metadata = item["apiVersion"], item["metadata"]
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    namespace = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"{root}{namespace}/{item['kind'].lower()}s/{metadata['name']}"


class Api:
    def __init__(self, port: int, certificates: Certificates) -> None:
        self.url = f"https://{HOST}:{port}"
        self.on_write: Callable[[], None] = lambda: None
        self.pool = urllib3.HTTPSConnectionPool(
            HOST,
            port,
            maxsize=16,
            retries=False,
            ca_certs=str(certificates.ca),
            cert_file=str(certificates.front_proxy),
        )

    def request(self, method: str, path: str, body: Any = None, media_type: str = "json") -> Json:
        response = self.pool.request(
            method,
            path,
            body=None if body is None else json.dumps(body),
            headers={**_ADMIN, "Content-Type": f"application/{media_type}", "Accept": "application/json"},
        )
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise ApiError(response.status, f"{method} {path}: {response.data.decode()}")
        if method != "GET" and path != ACCESS_REVIEWS:
            self.on_write()
        result: Json = response.json()
        return result

    def watch(self, path: str, since: str) -> Iterator[Json]:
        """The events after a resource version, until the server ends the watch."""
        url = f"{path}?watch=true&resourceVersion={since}"
        with self.pool.request("GET", url, headers=_ADMIN, preload_content=False) as response:
            yield from map(json.loads, response)

    def is_ready(self) -> bool:
        try:
            return self.pool.request("GET", "/readyz", headers=_ADMIN).status == HTTPStatus.OK
        except urllib3.exceptions.HTTPError:
            return False

    def get(self, path: str) -> Json | None:
        return self._unless_missing("GET", path)

    def items(self, path: str) -> list[Json]:
        listing = self.request("GET", path)
        kind = {"apiVersion": listing["apiVersion"], "kind": listing["kind"].removesuffix("List")}
        return [kind | item for item in listing["items"]]

    def create(self, item: Json, manager: str) -> Json:
        return self.request("POST", f"{path_of(item).rpartition('/')[0]}?fieldManager={manager}", item)

    def apply(self, item: Json, manager: str) -> Json:
        path = f"{path_of(item)}?fieldManager={manager}&force=true"
        return self.request("PATCH", path, item, "apply-patch+yaml")

    def patch(self, path: str, changes: Json) -> None:
        self._unless_missing("PATCH", path, changes, "merge-patch+json")

    def delete(self, path: str) -> None:
        self._unless_missing("DELETE", f"{path}?gracePeriodSeconds=0&propagationPolicy=Background")

    def kill(self, pod: Json) -> None:
        """Delete that very pod at once. A StatefulSet may already have made another of its name."""
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        try:
            self._unless_missing("DELETE", path_of(pod), options)
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise

    def _unless_missing(self, method: str, path: str, *body: Any) -> Json | None:
        try:
            return self.request(method, path, *body)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None
