"""Puts the cloud together, and serves it over HTTP."""

import re
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from eks_components.sandbox import loopback
from eks_components.sandbox.cloud.app.control import Control
from eks_components.sandbox.cloud.app.gateway import Gateway
from eks_components.sandbox.cloud.autoscaling.fleet import retry_blocked_instances
from eks_components.sandbox.cloud.base import backends, wire
from eks_components.sandbox.cloud.base.region import Cloud
from eks_components.sandbox.cloud.client import CONTROL_PATH
from eks_components.sandbox.cloud.controllers.running import follow_aws
from eks_components.sandbox.cloud.eks.model import write_logs
from eks_components.sandbox.cloud.judge.journal import Journal
from eks_components.sandbox.cloud.judge.timeline import Timeline
from eks_components.sandbox.kube import Planes


class CloudServer(loopback.Server):
    def __init__(self, directory: Path, planes: Planes, account: str) -> None:
        backends.configure(account)
        wire.ignore_unlisted_errors()
        cloud = self._cloud = Cloud(directory, planes, account)
        journal, timeline = Journal(), Timeline(cloud)
        cloud.reactions += [retry_blocked_instances, write_logs, follow_aws]
        cloud.observers.append(timeline.observe)
        super().__init__(
            partial(_Request, Gateway(cloud, journal, timeline), Control(cloud, journal, timeline))
        )

    def close(self) -> None:
        self._cloud.kube.close()
        super().close()


class _Request(loopback.Handler):
    server: CloudServer

    def __init__(self, gateway: Gateway, control: Control, *args: Any) -> None:
        self._gateway = gateway
        self._control = control
        super().__init__(*args)

    def answer(self) -> None:
        if self.path.startswith(CONTROL_PATH):
            self.reply(*self._control.answer(self.path.removeprefix(CONTROL_PATH), self.read_body()))
        else:
            # A call that builds its own host name reaches us as its proxy, with a whole URL.
            url = f"http://{self.server.address}{re.sub('^http://[^/]*', '', self.path)}"
            self._send(*self._gateway.answer(self.command, url, dict(self.headers), self.read_body()))

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = answer

    def _send(self, status: int, headers: Mapping[str, Any], content: str | bytes) -> None:
        body = content.encode() if isinstance(content, str) else content
        fields = {name.lower(): str(value) for name, value in headers.items()}
        if self.command != "HEAD" or "content-length" not in fields:
            fields["content-length"] = str(len(body))
        self.send_response_only(status)
        for name, value in fields.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and status not in (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED):
            self.wfile.write(body)
