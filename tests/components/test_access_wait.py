"""The wait itself, against a server on loopback that answers as an endpoint might."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from eks_components.components.actions.access_wait import wait_for_access

PRINT_TOKEN = ["-c", """print('{"status": {"token": "dummy"}}')"""]


def kubeconfig(port, command=sys.executable):
    cluster = {"server": f"http://127.0.0.1:{port}", "certificate-authority-data": ""}
    user = {"exec": {"command": command, "args": PRINT_TOKEN}}
    return json.dumps({"clusters": [{"cluster": cluster}], "users": [{"user": user}]})


@pytest.fixture
def endpoint(monkeypatch):
    """Gives each of its `answers` once, and then the last for ever."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Review(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            answer = server.answers.pop(0) if server.answers[1:] else server.answers[0]
            self.send_response(401 if answer == "unknown" else 201)
            self.end_headers()
            self.wfile.write(json.dumps({"status": {"allowed": answer == "admin"}}).encode())

    with HTTPServer(("127.0.0.1", 0), Review) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_it_outlasts_the_entry_the_policy_and_a_server_that_lags(endpoint):
    endpoint.answers = ["unknown", "entry", "admin", "unknown", "admin"]
    assert wait_for_access(kubeconfig(endpoint.server_port), admin=True, seconds=60, route_seconds=60) is None
    assert endpoint.answers == ["admin"]


@pytest.mark.parametrize(
    ("answer", "admin", "refusal"),
    [("unknown", False, "401 Unauthorized"), ("entry", True, "it is not an admin"), ("entry", False, None)],
)
def test_it_ends_at_its_deadline_with_the_refusal(endpoint, answer, admin, refusal):
    endpoint.answers = [answer]
    assert (
        wait_for_access(kubeconfig(endpoint.server_port), admin=admin, seconds=0, route_seconds=0) == refusal
    )


def test_with_no_route_or_no_aws_command_there_is_nothing_to_wait_for(endpoint, tmp_path):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as closed:
        port = closed.server_port
    for config in (kubeconfig(port), kubeconfig(endpoint.server_port, str(tmp_path / "aws"))):
        assert wait_for_access(config, admin=True, seconds=600, route_seconds=0) is None
