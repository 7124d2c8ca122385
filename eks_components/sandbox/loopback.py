"""Small HTTP servers on 127.0.0.1."""

import json
import socket
import socketserver
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet: our standard error is the user's."""

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0], 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, status: int, body: bytes, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class JsonCall(Handler):
    """Answers each POST with what a function makes of its body."""

    def __init__(self, answer: Callable[[Any], object], *args: Any) -> None:
        self._answer = answer
        super().__init__(*args)

    def do_POST(self) -> None:
        self.reply(HTTPStatus.OK, json.dumps(self._answer(json.loads(self.read_body()))).encode())


class Server(socketserver.ThreadingTCPServer):
    """Serves on a free port from the moment it is made, and costs nothing while idle."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler: Callable[..., Handler]) -> None:
        super().__init__((HOST, 0), handler)
        self.address = f"{HOST}:{self.server_address[1]}"
        self._open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while self._open:
            self.handle_request()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A caller that hangs up is no fault of ours.
            super().handle_error(request, client_address)

    def close(self) -> None:
        self._open = False
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self.server_close()


class TlsServer(Server):
    def __init__(self, handler: Callable[..., Handler], certificate_and_key: Path) -> None:
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(certificate_and_key)
        super().__init__(handler)

    def get_request(self) -> tuple[Any, Any]:
        connection, address = super().get_request()
        # The handshake happens on the first read, in the connection's own thread.
        return self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address


class DeadEnd(Server):
    """A proxy that refuses everything: the way out of the sandbox for whatever is not on loopback."""

    def __init__(self) -> None:
        self.refused: list[str] = []
        super().__init__(_Refusal)

    @property
    def variables(self) -> dict[str, str]:
        proxy = f"http://{self.address}"
        lower = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": f"{HOST},localhost"}
        return lower | {name.upper(): value for name, value in lower.items()}


class _Refusal(Handler):
    server: DeadEnd

    def refuse(self) -> None:
        self.server.refused.append(self.path)
        self.send_error(HTTPStatus.FORBIDDEN, "The sandbox has no way out to the network")

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = refuse
