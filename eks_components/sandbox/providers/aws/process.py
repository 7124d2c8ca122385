"""One running terraform-provider-aws."""

import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import grpc

from eks_components.sandbox.providers.aws import tfplugin
from eks_components.sandbox.providers.plugin import Engine, ProviderError

_PLUGIN_ENV = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
    # The daemon's directory. An absolute path could pass the limit on the length of a socket's name.
    "PLUGIN_UNIX_SOCKET_DIR": ".",
}
TUNING = {
    # Its start-up builds a heap that it keeps. Collecting less often saves a third of the CPU.
    "GOGC": "400",
    # The provider's own switch for a cloud that answers at once: it makes the same calls, but does not pause
    # before or between its polls. Only its test suite records or replays anything, so the path is not used.
    "VCR_MODE": "REPLAY_ONLY",
    "VCR_PATH": "unused",
    # Unless told otherwise, the provider formats a trace of every call, HTTP bodies included.
    "TF_LOG_SDK": "off",
    "TF_LOG_SDK_PROTO": "off",
    "TF_LOG_SDK_MUX": "off",
    "TF_LOG_SDK_FRAMEWORK": "off",
    "TF_LOG_SDK_HELPER_SCHEMA": "off",
    "TF_LOG_PROVIDER_AWS": "off",
    "TF_LOG_AWS_BASE": "off",
}


class Process:
    def __init__(self, program: Path, env: Mapping[str, str]) -> None:
        self._log = tempfile.TemporaryFile(dir=".")  # noqa: SIM115
        self._process = subprocess.Popen(
            [program],
            env={**env, **_PLUGIN_ENV, **TUNING},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._channel: grpc.Channel | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, engine: Engine | None = None, **fields: Any) -> Any:
        """One call. It is cancelled when `engine` goes, which stops the provider's work on it."""
        request = tfplugin.MESSAGES[f"{method}Request"](**fields)
        stub: Any = self._connect().unary_unary(f"/tfplugin5.Provider/{method}")
        if engine:
            engine.check()
        future = stub.future(request.SerializeToString())
        try:
            with engine.cancelling(future.cancel) if engine else nullcontext():
                return tfplugin.MESSAGES[f"{method}Response"].FromString(future.result())
        except grpc.FutureCancelledError:
            raise ProviderError("the engine has exited") from None
        except grpc.RpcError as error:
            raise self._failure(f"failed in {method} ({error.details()})") from None

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()
        if self._channel:
            self._channel.close()

    def _connect(self) -> grpc.Channel:
        """The first call is never concurrent: the pool makes it before it shares the process."""
        if self._channel is None:
            assert self._process.stdout
            handshake = self._process.stdout.readline().decode().split("|")
            if len(handshake) < 5:
                raise self._failure("did not start")
            options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
            self._channel = grpc.insecure_channel(f"unix:{handshake[3]}", options)
        return self._channel

    def _failure(self, what: str) -> ProviderError:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        start = log.find("panic:")
        excerpt = log[start:][:2000] if start >= 0 else log[-500:]
        return ProviderError(f"terraform-provider-aws {what}\n{excerpt}")
