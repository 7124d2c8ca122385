"""A cluster's endpoint: it authenticates each request, and passes it on to the API server.

The API server's token webhook would do the first, but the server remembers a good token for ten
seconds and has no flag against it. That is long enough to hide a lock-out for a whole update.
"""

import json
import re
import threading
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from http import HTTPStatus
from typing import Any, Protocol

import urllib3

from eks_components.sandbox.kube import evictions, policies
from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.model import Identity, Json
from eks_components.sandbox.loopback import Handler, TlsServer

_HOP_HEADERS = {"connection", "content-length", "host", "transfer-encoding", "upgrade"}
_WITH_NO_BODY = (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)
# For these the API server would dial a node's or a pod's address, which is not on this machine.
_NEEDS_A_KUBELET = re.compile(
    r"/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(attach|exec|log|portforward|proxy)\b"
)
_EVICTION = re.compile(r"/api/v1/namespaces/([^/]+)/pods/([^/]+)/eviction")


class NoRoute(Exception):
    """The endpoint does not listen to this caller's address. EKS would leave the call to time out."""


class Backend(Protocol):
    """What the gateway needs from its cluster."""

    def admit(self, token: str) -> Identity | None: ...
    def written(self, path: str) -> None: ...
    def evicting(self, namespace: str, pod: str) -> AbstractContextManager[None]: ...
    def eviction_answered(self, namespace: str, pod: str, refusal: bytes | None) -> None: ...
    def version_info(self) -> Json: ...


class SlowEndpoint:
    """Holds callers back, for a time or until EKS has written aws-auth."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._until = 0.0
        self._from_first_knock = 0.0
        self._ends_with_aws_auth = False

    def delay(self, seconds: float) -> None:
        with self._changed:
            self._until, self._from_first_knock = time.monotonic() + seconds, 0.0
            self._ends_with_aws_auth = False
            self._changed.notify_all()

    def hold_until_aws_auth(self, timeout: float) -> None:
        with self._changed:
            self._from_first_knock, self._ends_with_aws_auth = timeout, True

    def eks_wrote_aws_auth(self) -> None:
        if self._ends_with_aws_auth:
            self.delay(0)

    def wait(self) -> None:
        with self._changed:
            if self._from_first_knock:
                self._until, self._from_first_knock = time.monotonic() + self._from_first_knock, 0.0
            while (left := self._until - time.monotonic()) > 0:
                self._changed.wait(left)


class Gateway(TlsServer):
    def __init__(self, backend: Backend, api: Api, certificates: Certificates) -> None:
        super().__init__(partial(_Request, backend, api), certificates.server)


class _Request(Handler):
    def __init__(self, backend: Backend, api: Api, *args: Any) -> None:
        self._backend = backend
        self._api = api
        super().__init__(*args)

    def forward(self) -> None:
        body = self.read_body()
        path, _, query = self.path.partition("?")
        try:
            identity = self._backend.admit(self.headers.get("Authorization", "").removeprefix("Bearer "))
        except NoRoute:
            self.close_connection = True
            return
        if _NEEDS_A_KUBELET.match(path):
            self._fail(HTTPStatus.NOT_IMPLEMENTED, "The sandbox's nodes are models: no container runs.")
            return
        is_write = self.command != "GET" and "dryRun" not in query
        eviction = _EVICTION.fullmatch(path) if is_write else None
        try:
            with self._backend.evicting(eviction[1], eviction[2]) if eviction else nullcontext():
                response = self._pass_on(body, identity)
            succeeded = response.status < HTTPStatus.MULTIPLE_CHOICES
            content: Iterable[bytes] = response.stream(decode_content=False)
            if eviction and (succeeded or response.status in evictions.REFUSED):
                content = list(content)
                refusal = None if succeeded else b"".join(content)
                self._backend.eviction_answered(eviction[1], eviction[2], refusal)
            if is_write and succeeded:
                # Before the answer, so that the caller's next request meets the write's effects.
                self._backend.written(path)
            if response.status == HTTPStatus.OK and path.rstrip("/") == "/version":
                self.reply(HTTPStatus.OK, json.dumps(response.json() | self._backend.version_info()).encode())
            else:
                self._relay(response, content)
        except urllib3.exceptions.HTTPError:  # The cluster has been deleted.
            self.close_connection = True

    do_DELETE = do_GET = do_PATCH = do_POST = do_PUT = forward

    def _pass_on(self, body: bytes, identity: Identity | None) -> urllib3.BaseHTTPResponse:
        return self._api.pool.urlopen(
            self.command,
            self.path,
            body=body or None,
            headers=self._headers_for(identity),
            redirect=False,
            preload_content=False,
            decode_content=False,
        )

    def _headers_for(self, identity: Identity | None) -> urllib3.HTTPHeaderDict:
        """With no identity the token goes on as it came: the server knows service accounts, and says 401."""
        headers = urllib3.HTTPHeaderDict()
        for name, value in self.headers.items():
            if name.lower() not in _HOP_HEADERS and not name.lower().startswith("x-remote-"):
                headers.add(name, value)
        if identity:
            headers.discard("Authorization")
            headers.add("X-Remote-User", _header_text(identity.username or "eks:unnamed"))
            for group in identity.groups:
                headers.add("X-Remote-Group", _header_text(group))
            if identity.policies:
                headers.add(*policies.header_for(identity.policies))
        return headers

    def _relay(self, response: urllib3.BaseHTTPResponse, content: Iterable[bytes]) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.iteritems():
            if name.lower() not in _HOP_HEADERS:
                self.send_header(name, value)
        if response.status in _WITH_NO_BODY:  # The end of one would be taken for the next answer.
            self.end_headers()
            response.release_conn()
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in filter(None, content):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _fail(self, code: int, message: str) -> None:
        status = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}
        self.reply(code, json.dumps(status).encode())


def _header_text(text: str) -> str:
    """`http.client` sends headers as Latin-1, and Kubernetes reads them as UTF-8."""
    return text.strip().encode().decode("latin-1")
