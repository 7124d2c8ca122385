"""HTTP on loopback, with connections kept alive. It knows nothing of AWS."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Reply = tuple[int, Mapping[str, Any], str | bytes]
Answer = Callable[[str, str, Mapping[str, str], bytes], Reply]


class Server(ThreadingHTTPServer):
    request_queue_size = 256
    answer: Answer

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def serve(self, answer: Answer) -> None:
        self.answer = answer
        self.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16  # Headers and body leave in one write.
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # Tests kill callers in mid-call.
            super().handle()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def finish(self) -> None:
        with suppress(ConnectionError):
            super().finish()

    def _respond(self) -> None:
        url = self.server.url + self.path
        status, headers, content = self.server.answer(self.command, url, dict(self.headers), self._body())
        body = content.encode() if isinstance(content, str) else content
        fields = {name.lower(): str(value) for name, value in headers.items()}
        if self.command != "HEAD" or "content-length" not in fields:
            fields["content-length"] = str(len(body))
        self.send_response_only(status)
        for name, value in fields.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and status not in (204, 304):
            self.wfile.write(body)

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") == "chunked":
            from werkzeug.serving import DechunkedInput

            return DechunkedInput(self.rfile).readall()  # type: ignore[arg-type]
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _respond
