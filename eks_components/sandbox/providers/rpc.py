"""Serves one Plugin to one engine over gRPC."""

import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import distributions
from typing import Any

import grpc
from google.protobuf import empty_pb2
from google.rpc import status_pb2
from pulumi.runtime.proto import plugin_pb2, resource_pb2
from pulumi.runtime.proto import provider_pb2 as pb
from pulumi.runtime.proto.resource_pb2_grpc import ResourceMonitorStub

from eks_components.sandbox.providers.plugin import (
    Diff,
    InvalidInputs,
    Options,
    PartialFailure,
    Plugin,
    ProviderError,
    State,
    Urn,
)
from eks_components.sandbox.providers.values import decode, encode, format_path, parse_path

# Threads start on demand. A low limit would make resources queue behind slow ones and hide real races.
_MAX_CALLS = 1024
_LIMITS = [("grpc.max_receive_message_length", -1), ("grpc.so_reuseport", 0)]


def serve(plugin: Plugin) -> tuple[grpc.Server, int]:
    """Start a server on a free loopback port."""
    service = pb.DESCRIPTOR.services_by_name["ResourceProvider"]
    handlers = {
        name: grpc.unary_unary_rpc_method_handler(
            partial(_answer, partial(method, plugin)),
            getattr(pb, service.methods_by_name[name].input_type.name, empty_pb2.Empty).FromString,
            lambda response: response.SerializeToString(),
        )
        for name, method in _METHODS.items()
    }
    routes = grpc.method_handlers_generic_handler(service.full_name, handlers)
    server = grpc.server(ThreadPoolExecutor(_MAX_CALLS), [routes], options=_LIMITS)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return server, port


def _answer(method: Callable[[Any], Any], request: Any, context: grpc.ServicerContext) -> Any:
    try:
        return method(request)
    except PartialFailure as failure:
        context.set_trailing_metadata((("grpc-status-details-bin", _partial_status(failure)),))
        context.abort(grpc.StatusCode.UNKNOWN, str(failure))
    except ProviderError as error:
        context.abort(grpc.StatusCode.UNKNOWN, str(error))
    except Exception as error:
        logging.exception("the adapter failed")
        context.abort(grpc.StatusCode.UNKNOWN, f"a fault in the sandbox's provider adapter: {error!r}")


def _partial_status(failure: PartialFailure) -> bytes:
    state = failure.state
    status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(failure))
    status.details.add().Pack(
        pb.ErrorResourceInitFailed(
            id=state.id, properties=encode(state.outputs), inputs=encode(state.inputs), reasons=[str(failure)]
        )
    )
    return bytes(status.SerializeToString())


def _failures(error: InvalidInputs) -> list[pb.CheckFailure]:
    return [pb.CheckFailure(property=format_path(path), reason=reason) for path, reason in error.failures]


def _diff_response(diff: Diff) -> pb.DiffResponse:
    return pb.DiffResponse(
        changes=pb.DiffResponse.DIFF_SOME if diff.changes else pb.DiffResponse.DIFF_NONE,
        diffs=sorted({str(change.path[0]) for change in diff.changes}),
        replaces=sorted({str(change.path[0]) for change in diff.changes if change.replaces}),
        deleteBeforeReplace=diff.delete_first,
        hasDetailedDiff=True,
        detailedDiff={
            format_path(change.path): pb.PropertyDiff(
                kind=pb.PropertyDiff.Kind.Value(change.kind + ("_REPLACE" if change.replaces else ""))
            )
            for change in diff.changes
        },
    )


def _check_config(plugin: Plugin, request: pb.CheckRequest) -> pb.CheckResponse:
    try:
        config = plugin.check_config(decode(request.news))
    except InvalidInputs as error:
        return pb.CheckResponse(inputs=request.news, failures=_failures(error))
    return pb.CheckResponse(inputs=encode(config))


def _diff_config(plugin: Plugin, request: pb.DiffRequest) -> pb.DiffResponse:
    old = decode(request.old_inputs) or decode(request.olds)
    return _diff_response(plugin.diff_config(old, decode(request.news)))


def _configure(plugin: Plugin, request: pb.ConfigureRequest) -> pb.ConfigureResponse:
    plugin.configure(decode(request.args))
    return pb.ConfigureResponse(supportsPreview=True, acceptSecrets=plugin.takes_secrets)


def _check(plugin: Plugin, request: pb.CheckRequest) -> pb.CheckResponse:
    try:
        urn = Urn.parse(request.urn)
        inputs = plugin.check(urn, decode(request.olds), decode(request.news), request.randomSeed)
    except InvalidInputs as error:
        return pb.CheckResponse(inputs=request.news, failures=_failures(error))
    return pb.CheckResponse(inputs=encode(inputs))


def _diff(plugin: Plugin, request: pb.DiffRequest) -> pb.DiffResponse:
    state = State(request.id, decode(request.olds), decode(request.old_inputs))
    options = Options(ignore_changes=tuple(map(parse_path, request.ignoreChanges)))
    return _diff_response(plugin.diff(Urn.parse(request.urn), state, decode(request.news), options))


def _create(plugin: Plugin, request: pb.CreateRequest) -> pb.CreateResponse:
    options = Options(request.preview, request.timeout)
    state = plugin.create(Urn.parse(request.urn), decode(request.properties), options)
    return pb.CreateResponse(id=state.id, properties=encode(state.outputs))


def _read(plugin: Plugin, request: pb.ReadRequest) -> pb.ReadResponse:
    known = State(request.id, decode(request.properties), decode(request.inputs))
    state = plugin.read(Urn.parse(request.urn), known)
    if state is None:
        return pb.ReadResponse()
    return pb.ReadResponse(id=state.id, properties=encode(state.outputs), inputs=encode(state.inputs))


def _update(plugin: Plugin, request: pb.UpdateRequest) -> pb.UpdateResponse:
    old = State(request.id, decode(request.olds), decode(request.old_inputs))
    options = Options(request.preview, request.timeout, tuple(map(parse_path, request.ignoreChanges)))
    state = plugin.update(Urn.parse(request.urn), old, decode(request.news), options)
    return pb.UpdateResponse(properties=encode(state.outputs))


def _delete(plugin: Plugin, request: pb.DeleteRequest) -> empty_pb2.Empty:
    state = State(request.id, decode(request.properties), decode(request.old_inputs))
    plugin.delete(Urn.parse(request.urn), state, Options(timeout=request.timeout))
    return empty_pb2.Empty()


def _invoke(plugin: Plugin, request: pb.InvokeRequest) -> pb.InvokeResponse:
    try:
        result: dict[str, Any] = {"return": encode(plugin.invoke(request.tok, decode(request.args)))}
    except InvalidInputs as error:
        return pb.InvokeResponse(failures=_failures(error))
    return pb.InvokeResponse(**result)


def _sdk_version(package: str) -> str:
    return next((found.version for found in distributions(name=f"pulumi_{package}")), "")


def _construct(plugin: Plugin, request: pb.ConstructRequest) -> pb.ConstructResponse:
    outputs = encode(plugin.construct(Urn(request.type, request.name)))
    component = resource_pb2.RegisterResourceRequest(
        type=request.type, name=request.name, parent=request.parent
    )
    with grpc.insecure_channel(request.monitorEndpoint, [("grpc.enable_http_proxy", 0)]) as channel:
        monitor: Any = ResourceMonitorStub(channel)
        return pb.ConstructResponse(urn=monitor.RegisterResource(component).urn, state=outputs)


_METHODS: dict[str, Callable[[Plugin, Any], Any]] = {
    "GetPluginInfo": lambda plugin, _: plugin_pb2.PluginInfo(version=_sdk_version(plugin.package)),
    "GetSchema": lambda plugin, _: pb.GetSchemaResponse(schema=json.dumps({"name": plugin.package})),
    "Cancel": lambda *_: empty_pb2.Empty(),  # As with the real plugins, running operations finish.
    "CheckConfig": _check_config,
    "DiffConfig": _diff_config,
    "Configure": _configure,
    "Check": _check,
    "Diff": _diff,
    "Create": _create,
    "Read": _read,
    "Update": _update,
    "Delete": _delete,
    "Invoke": _invoke,
    "Construct": _construct,
}
