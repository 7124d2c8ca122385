"""The installer, against a channel of one small package on loopback."""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from eks_components.sandbox import tools
from eks_components.sandbox.errors import SetupError
from eks_components.sandbox.loopback import Handler, Server

PROGRAM = hashlib.shake_128(b"a program").digest(200_000)


def make_archive():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for name in ("bin/wanted", "bin/other"):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(PROGRAM), 0o755
            archive.addfile(member, io.BytesIO(PROGRAM))
    return buffer.getvalue()


ARCHIVE = make_archive()
PACKAGE = tools.Package(
    "demo-1.0-0.tar.bz2", hashlib.sha256(ARCHIVE).hexdigest(), len(ARCHIVE), ("bin/wanted",)
)


class Download(Handler):
    def do_GET(self):
        channel = self.server
        channel.requests.append(self.path)
        if len(channel.requests) > channel.breaks:
            self.reply(200, ARCHIVE)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(ARCHIVE)))
        self.end_headers()
        self.wfile.write(ARCHIVE[: len(ARCHIVE) // 2])
        channel.half_sent.set()
        channel.may_hang_up.wait()
        self.close_connection = True


@pytest.fixture
def channel(monkeypatch):
    with closing(Server(Download)) as server:
        server.requests, server.breaks = [], 0
        server.half_sent, server.may_hang_up = threading.Event(), threading.Event()
        server.may_hang_up.set()
        monkeypatch.setenv(tools.CHANNEL_VARIABLE, f"http://{server.address}/mirror")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.may_hang_up.set()


def installed(prefix):
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} - {"install.lock"}


def test_a_package_is_downloaded_once_with_a_progress_bar(channel, tmp_path, capsys):
    tools.install_packages([PACKAGE], tmp_path)
    tools.install_packages([PACKAGE], tmp_path)
    assert channel.requests == [f"/mirror/linux-64/{PACKAGE.archive}"]
    assert installed(tmp_path) == {"bin/wanted"}
    assert (tmp_path / "bin/wanted").read_bytes() == PROGRAM
    assert os.access(tmp_path / "bin/wanted", os.X_OK)
    shown = capsys.readouterr()
    assert (shown.out, "demo ━" in shown.err) == ("", True)


def test_a_dropped_connection_is_tried_again(channel, tmp_path):
    channel.breaks = tools.ATTEMPTS - 1
    tools.install_packages([PACKAGE], tmp_path)
    assert (tmp_path / "bin/wanted").read_bytes() == PROGRAM


def test_a_download_that_keeps_failing_says_what_to_do_and_leaves_nothing(channel, tmp_path):
    channel.breaks = tools.ATTEMPTS
    with pytest.raises(SetupError, match=rf"Cannot download {PACKAGE.archive}.*run the command again"):
        tools.install_packages([PACKAGE], tmp_path)
    assert installed(tmp_path) == set()


def test_an_installation_killed_half_way_is_finished_by_the_next(channel, tmp_path):
    channel.breaks = 1
    channel.may_hang_up.clear()
    script = f"from eks_components.sandbox.tools import *; install_packages([{PACKAGE!r}], Path.cwd())"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as installer:
        assert channel.half_sent.wait(60)
        installer.kill()
    assert installed(tmp_path) == {f"partial/{PACKAGE.archive}"}
    tools.install_packages([PACKAGE], tmp_path)
    assert installed(tmp_path) == {"bin/wanted"}
    assert (tmp_path / "bin/wanted").read_bytes() == PROGRAM


def test_a_package_that_is_not_the_pinned_one_is_refused(channel, tmp_path):
    with pytest.raises(SetupError, match="checksum"):
        tools.install_packages([replace(PACKAGE, sha256="0" * 64)], tmp_path)
    assert installed(tmp_path) == set()


def test_installations_at_the_same_time_share_one_download(channel, tmp_path):
    with ThreadPoolExecutor() as threads:
        list(threads.map(tools.install_packages, [[PACKAGE]] * 3, [tmp_path] * 3))
    assert len(channel.requests) == 1


def test_a_cache_that_cannot_be_written_names_the_way_out(channel, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match=tools.CACHE_VARIABLE):
        tools.install_packages([PACKAGE], tmp_path / "file" / "tools")


def test_an_unsupported_platform_is_named(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(SetupError, match=r"this is Darwin on arm64\. Use a linux/amd64 container"):
        tools.install()
