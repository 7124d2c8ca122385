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
from eks_components.sandbox.providers.restored import StandIn, with_gaps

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

    def write_launchers(self) -> None:
        for package in self.factories:
            write_launcher(Path.cwd(), package)


def write_launcher(directory: Path, package: str) -> None:
    """In a sandbox's `bin`. An engine that finds a plugin on PATH does not try to download it.

    A package that the daemon has no factory for gets a stand-in.
    """
    command = shlex.join([sys.executable, "-IS", launcher.__file__, str(directory), package])
    script = directory / "bin" / f"pulumi-resource-{package}"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\nexec {command}\n", encoding="utf-8")
    script.chmod(0o755)


class _Connection(socketserver.StreamRequestHandler):
    server: Daemon

    def handle(self) -> None:
        package, cwd, env = marshal.load(self.rfile)
        engine = Engine(env, cwd)
        plugin = with_gaps(self.server.factories.get(package, StandIn)(package, engine), Path.cwd())
        server, port = rpc.serve(plugin)
        with suppress(ConnectionError):
            self.wfile.write(f"{port}\n".encode())
            self.rfile.read()
        engine.leave()
        server.stop(grace=None).wait()
        plugin.close()
