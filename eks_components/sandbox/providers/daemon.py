"""Gives each launcher a plugin of its own, for as long as its connection lasts."""

import marshal
import shlex
import socketserver
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from eks_components.sandbox.providers import launcher, rpc
from eks_components.sandbox.providers.plugin import Engine, Plugin

Factory = Callable[[str, Engine], Plugin]


class Daemon(socketserver.ThreadingUnixStreamServer):
    """Listens in the current directory."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, factories: Mapping[str, Factory]) -> None:
        self.factories = factories
        Path(launcher.SOCKET_NAME).unlink(missing_ok=True)
        super().__init__(launcher.SOCKET_NAME, _Connection)
        Path(launcher.SOCKET_NAME).chmod(0o600)

    def write_launchers(self, directory: Path) -> None:
        """An engine that finds a plugin on PATH does not try to download it."""
        directory.mkdir(exist_ok=True)
        for package in self.factories:
            command = shlex.join([sys.executable, "-IS", launcher.__file__, str(Path.cwd()), package])
            script = directory / f"pulumi-resource-{package}"
            script.write_text(f"#!/bin/sh\nexec {command}\n", encoding="utf-8")
            script.chmod(0o755)


class _Connection(socketserver.StreamRequestHandler):
    server: Daemon

    def handle(self) -> None:
        package, cwd, env = marshal.load(self.rfile)
        engine = Engine(env, cwd)
        plugin = self.server.factories[package](package, engine)
        server, port = rpc.serve(plugin)
        with suppress(ConnectionError):
            self.wfile.write(f"{port}\n".encode())
            self.rfile.read()
        engine.leave()
        server.stop(grace=None).wait()
        plugin.close()
