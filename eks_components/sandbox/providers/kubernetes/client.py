"""Requests to a Kubernetes API server."""

import http.client
import ipaddress
import json
import socket
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from eks_components.sandbox.providers.kubernetes.kubeconfig import Context, Tokens, tls_context
from eks_components.sandbox.providers.plugin import Engine, ProviderError

_BACKOFF = (0.25, 0.75, 1.75, 3.75, 7.75)
_TIMEOUT = 32  # Seconds, as client-go allows for discovery.
_BUSY = (429, 502, 503, 504)
_NO_CREDENTIALS = "the server has asked for the client to provide credentials"


class ApiError(ProviderError):
    """The server's refusal, in its own words."""

    def __init__(self, status: int, message: str, reason: str = "") -> None:
        self.status = status
        self.reason = reason
        super().__init__(message)


class Unreachable(ProviderError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            "configured Kubernetes cluster is unreachable: "
            f"unable to load schema information from the API server: {cause}"
        )


@dataclass(frozen=True)
class Kind:
    root: str
    plural: str
    namespaced: bool

    def path(self, namespace: str | None, name: str = "") -> str:
        scope = f"/namespaces/{quote(namespace or 'default', safe='')}" if self.namespaced else ""
        return f"{self.root}{scope}/{self.plural}/{quote(name, safe='')}".removesuffix("/")


class Client:
    def __init__(self, context: Context, engine: Engine) -> None:
        self._server = urlsplit(context.cluster.get("server", ""))
        if self._server.scheme != "https" or not _is_loopback(self._server.hostname):
            raise ProviderError(f"the sandbox reaches only its own clusters, not {self._server.geturl()!r}")
        self._tls = tls_context(context)
        self._tokens = Tokens(context.user, engine)
        self._engine = engine
        self._kinds: dict[tuple[str, str], Kind] = {}

    def probe(self) -> None:
        """The plugin's one try, when it is configured. Only a server that is slow or busy gets another."""
        for pause in (*_BACKOFF, None):
            try:
                self._send("GET", f"{self._server.path.removesuffix('/')}/api", None, "json")
                return
            except (ApiError, OSError, http.client.HTTPException) as error:
                status = error.status if isinstance(error, ApiError) else None
                if pause is None or not (status in _BUSY or isinstance(error, TimeoutError)):
                    raise Unreachable(_NO_CREDENTIALS if status == 401 else error) from None
                self._engine.sleep(pause)

    def kind(self, api_version: str, kind: str) -> Kind:
        """Discovery. A kind that is missing is asked for again, since its definition may be on its way."""
        if (api_version, kind) not in self._kinds:
            root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
            for item in self._discover(root):
                if "/" not in item["name"]:
                    self._kinds[api_version, item["kind"]] = Kind(root, item["name"], item["namespaced"])
        if (api_version, kind) not in self._kinds:
            raise ApiError(404, f'no matches for kind "{kind}" in version "{api_version}"', "NoMatch")
        return self._kinds[api_version, kind]

    def _discover(self, root: str) -> Any:
        try:
            return self.request("GET", root)["resources"]
        except ApiError as error:
            if error.status == 404:
                return []
            raise Unreachable(_NO_CREDENTIALS if error.status == 401 else error) from None

    def request(
        self, method: str, path: str, body: Any = None, media: str = "json", **query: str | None
    ) -> Any:
        parameters = urlencode({key: value for key, value in query.items() if value})
        target = f"{self._server.path.removesuffix('/')}{path}?{parameters}".removesuffix("?")
        pauses = iter(_BACKOFF)
        while True:
            self._engine.check()
            try:
                return self._send(method, target, body, media)
            except ApiError as error:
                if error.status not in _BUSY or not (pause := next(pauses, None)):
                    raise
            except (OSError, http.client.HTTPException) as error:
                if not _may_resend(method, error) or not (pause := next(pauses, None)):
                    raise Unreachable(f'{method.title()} "{self._server.geturl()}{path}": {error}') from None
            self._engine.sleep(pause)

    def _send(self, method: str, target: str, body: Any, media: str) -> Any:
        headers = {"Accept": "application/json", "Content-Type": f"application/{media}"}
        try:
            if token := self._tokens.get():
                headers["Authorization"] = f"Bearer {token}"
        except ProviderError as error:
            raise Unreachable(error) from None
        connection = http.client.HTTPSConnection(self._server.netloc, timeout=_TIMEOUT, context=self._tls)
        with closing(connection):
            connection.connect()
            with self._engine.cancelling(lambda: _hang_up(connection.sock)):
                data = None if body is None else json.dumps(body, ensure_ascii=False).encode()
                connection.request(method, target, data, headers)
                response = connection.getresponse()
                text = response.read().decode()
        if response.status == 401:
            self._tokens.refused()
        if response.status >= 400:
            raise _refusal(response.status, text)
        return json.loads(text)


def _may_resend(method: str, error: Exception) -> bool:
    if method == "POST":  # A create may have arrived. A second would report our own object as a collision.
        return isinstance(error, ConnectionRefusedError)
    return isinstance(error, (ConnectionError, TimeoutError, http.client.HTTPException))


def _refusal(status: int, text: str) -> ApiError:
    try:
        body = json.loads(text)
        return ApiError(status, body["message"], body.get("reason", ""))
    except (ValueError, LookupError, TypeError):
        return ApiError(status, text.strip())


def _hang_up(connection: socket.socket | None) -> None:
    if connection:
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # Not TLS's own, which is not thread-safe.


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
