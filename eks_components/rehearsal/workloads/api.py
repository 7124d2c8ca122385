"""A cluster's API server as plain JSON, by the way in that no fault or lock-out closes."""

import base64
import json
from http import HTTPStatus
from pathlib import Path
from typing import Any

import urllib3

from eks_components.facts.managers import REHEARSAL
from eks_components.rehearsal.workloads.objects import Json
from eks_components.rehearsal.workloads.selection import APPLIED, CLUSTER_WIDE
from eks_components.sandbox.cloud.client import Cluster
from eks_components.sandbox.errors import SandboxError

_TIMEOUT = urllib3.Timeout(120)


class Refused(SandboxError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _path(kind: str, namespace: str = "") -> str:
    version = APPLIED.get(kind, "v1")
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    scope = f"/namespaces/{namespace}" if namespace and kind not in CLUSTER_WIDE else ""
    return f"{root}{scope}/{kind.lower()}{'es' if kind.endswith('s') else 's'}"


class Api:
    def __init__(self, cluster: Cluster) -> None:
        (user,) = json.loads(Path(cluster.admin_kubeconfig).read_bytes())["users"]
        self._url = cluster.endpoint
        self._pool = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {user['user']['token']}"},
            ca_cert_data=base64.b64decode(cluster.certificate_authority).decode(),
            retries=False,
            maxsize=4,
        )

    def close(self) -> None:
        self._pool.clear()

    def listing(self, kind: str) -> tuple[list[Json], int]:
        """All objects of a kind, and the revision at which that was so."""
        found = self._request("GET", _path(kind))
        return [item | {"kind": kind} for item in found["items"]], int(found["metadata"]["resourceVersion"])

    def items(self, kind: str) -> list[Json]:
        return self.listing(kind)[0]

    def create(self, item: Json) -> bool:
        """False if there is one of that name already."""
        path = _path(item["kind"], item["metadata"].get("namespace", ""))
        try:
            self._request("POST", f"{path}?fieldManager={REHEARSAL}&fieldValidation=Strict", item)
        except Refused as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise
            return False
        return True

    def delete(self, item: Json) -> None:
        metadata = item["metadata"]
        path = f"{_path(item['kind'], metadata.get('namespace', ''))}/{metadata['name']}"
        try:
            self._request("DELETE", f"{path}?propagationPolicy=Background")
        except Refused as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise

    def watch(self, kind: str, since: int) -> urllib3.BaseHTTPResponse:
        """A stream with one event a line."""
        url = f"{self._url}{_path(kind)}?watch=true&resourceVersion={since}&timeoutSeconds=86400"
        return self._pool.request("GET", url, preload_content=False, timeout=None)

    def _request(self, method: str, path: str, body: Json | None = None) -> Any:
        response = self._pool.request(method, self._url + path, json=body, timeout=_TIMEOUT)
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise Refused(response.status, response.json()["message"])
        return response.json()
