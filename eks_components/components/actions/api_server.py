"""Calls to a cluster's API server from an action, in plain JSON."""

import json
import time
from collections.abc import Iterator
from typing import Any

from eks_components.components.actions.failure import Stopped

Object = dict[str, Any]

_CONNECT_SECONDS = 5.0
_ANSWER_SECONDS = 40.0  # A webhook may take 30.
_REVIEW_SECONDS = 10.0
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_PAUSE_SECONDS = 0.5
_PAGE = 500
_BUSY = (502, 503, 504)


class Unreachable(Stopped):
    """The endpoint gave no answer."""


class Refused(Stopped):
    """The API server answered with an error. `status` is its Status object."""

    def __init__(self, code: int, status: Object) -> None:
        super().__init__(f"the cluster answered {code}: {status.get('message', 'with no reason')}")
        self.code, self.status = code, status


class ApiServer:
    """A call that gets no answer is repeated for `patience` seconds, so it must be safe to repeat."""

    def __init__(self, kubeconfig: str, patience: float = 30.0) -> None:
        from kubernetes import client, config  # Only an update that calls the cluster pays for the import.

        settings = client.Configuration()
        config.load_kube_config_from_dict(json.loads(kubeconfig), client_configuration=settings)
        settings.retries = 0
        self._client, self._patience = client.ApiClient(settings), patience
        self.endpoint: str = settings.host

    def get(self, path: str, **query: Any) -> Object | None:
        """None if there is no such object, or no such kind."""
        return self._unless_gone("GET", path, None, query)

    def items(self, path: str, **query: Any) -> Iterator[Object]:
        """All of a collection. Nothing if there is no such kind."""
        query["limit"] = _PAGE
        while page := self.get(path, **query):
            yield from page.get("items") or []
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    def post(self, path: str, body: Object) -> Object:
        return self._call("POST", path, body, {})

    def patch(self, path: str, body: Object) -> Object | None:
        """A JSON merge patch. None if the object is gone."""
        return self._unless_gone("PATCH", path, body, {})

    def delete(self, path: str) -> Object | None:
        return self._unless_gone("DELETE", path, None, {})

    def may(self, verb: str, resource: str, *, group: str = "") -> bool:
        """Whether the caller may do this in every namespace. `resource` may be `pods/eviction`."""
        resource, _, part = resource.partition("/")
        wanted = {"verb": verb, "group": group, "resource": resource, "subresource": part}
        review = {"spec": {"resourceAttributes": wanted}}
        answer = self.post(_REVIEWS, review)
        return bool(answer["status"]["allowed"])

    def _unless_gone(self, method: str, path: str, body: Object | None, query: Object) -> Object | None:
        try:
            return self._call(method, path, body, query)
        except Refused as refusal:
            if refusal.code != 404:
                raise
            return None

    def _call(self, method: str, path: str, body: Object | None, query: Object) -> Object:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return self._once(method, path, body, query)
            except (Unreachable, Refused) as error:
                passing = not isinstance(error, Refused) or error.code in _BUSY
                if not passing or time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE_SECONDS)

    def _once(self, method: str, path: str, body: Object | None, query: Object) -> Object:
        from kubernetes.client.exceptions import ApiException
        from urllib3.exceptions import HTTPError

        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = self._client.param_serialize(
            method,
            path,
            query_params=list(query.items()),
            header_params={"Accept": "application/json", "Content-Type": content},
            body=body,
            auth_settings=["BearerToken"],
        )
        timeout = (_CONNECT_SECONDS, _REVIEW_SECONDS if path == _REVIEWS else _ANSWER_SECONDS)
        try:
            answer = self._client.call_api(*request, _request_timeout=timeout)
            text = answer.read()
        except (ApiException, HTTPError) as error:
            cause = getattr(error, "reason", error)
            raise Unreachable(f"{self.endpoint} gave no answer ({cause})") from None
        is_json = "json" in (answer.headers.get("Content-Type") or "")
        document: Object = json.loads(text) if is_json else {"message": answer.reason}
        if answer.status >= 400:
            raise Refused(answer.status, document)
        return document
