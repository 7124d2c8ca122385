"""Calls a provider of a running sandbox as the engine would, for work that needs no program."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
from google.rpc import status_pb2
from pulumi.runtime.proto import provider_pb2 as pb
from pulumi.runtime.proto.provider_pb2_grpc import ResourceProviderStub

from eks_components.sandbox.processes import Supervisor
from eks_components.sandbox.providers.plugin import InvalidInputs, PartialFailure, ProviderError, State
from eks_components.sandbox.providers.values import Properties, decode, encode, parse_path

_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


class Provider:
    """Its methods raise `ProviderError`."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._stub: Any = ResourceProviderStub(channel)

    def configure(self, settings: Properties) -> None:
        self._call("Configure", pb.ConfigureRequest(args=encode(settings)))

    def check(self, urn: str, inputs: Properties) -> None:
        if failures := self._call("Check", pb.CheckRequest(urn=urn, news=encode(inputs))).failures:
            raise InvalidInputs(*((parse_path(each.property), each.reason) for each in failures))

    def create(self, urn: str, inputs: Properties, seconds: float | None = None) -> State:
        made = self._call("Create", pb.CreateRequest(urn=urn, properties=encode(inputs)), seconds)
        return State(made.id, decode(made.properties), inputs)

    def read(self, urn: str, state: State) -> State:
        known = pb.ReadRequest(
            id=state.id, urn=urn, properties=encode(state.outputs), inputs=encode(state.inputs)
        )
        return State(state.id, decode(self._call("Read", known).properties), state.inputs)

    def _call(self, method: str, request: Any, seconds: float | None = None) -> Any:
        try:
            return getattr(self._stub, method)(request, timeout=seconds)
        except grpc.RpcError as error:
            if status := dict(error.trailing_metadata() or ()).get("grpc-status-details-bin"):
                failed = pb.ErrorResourceInitFailed()
                status_pb2.Status.FromString(status).details[0].Unpack(failed)
                state = State(failed.id, decode(failed.properties), decode(failed.inputs))
                raise PartialFailure(error.details(), state) from None
            raise ProviderError(error.details()) from None


@contextmanager
def provider(supervisor: Supervisor, launcher: Path, env: Mapping[str, str], cwd: Path) -> Iterator[Provider]:
    plugin = supervisor.start([launcher], env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with plugin:  # It ends when its standard input is closed.
        assert plugin.stdout
        with grpc.insecure_channel(f"127.0.0.1:{int(plugin.stdout.readline())}", _OPTIONS) as channel:
            yield Provider(channel)
    supervisor.release(plugin)
