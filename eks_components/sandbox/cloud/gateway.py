"""Reads each request, and has our model or moto answer it."""

import functools
import importlib
import json
import re
import time
import traceback
import warnings
from collections.abc import Mapping
from typing import Any

import moto.core.responses
from botocore import xform_name
from moto.core.exceptions import ServiceException
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request, determine_request_protocol
from moto.core.routing import NotFound, get_service_router
from moto.core.serialize import get_serializer_class

from . import control, journal
from .calls import HANDLERS, AwsError, Call
from .client import CONTROL_PATH
from .limits import check_limits
from .server import Reply
from .state import Cloud

MODELS = [  # Importing one registers its handlers.
    "iam",
    "identity",
    "ec2.images",
    "ec2.instances",
    "ec2.launch_templates",
    "ec2.launches",
    "ec2.network",
    "ec2.endpoints",
    "ec2.security_groups",
    "ec2.tables",
    "autoscaling.groups",
    "autoscaling.launch_configurations",
    "eks.access",
    "eks.addons",
    "eks.clusters",
    "eks.cluster_updates",
    "eks.fargate",
    "eks.identity_providers",
    "eks.node_groups",
    "eks.pod_identity",
    "eks.tags",
]
MOTO = {
    "ec2": "EC2Response",
    "events": "EventsHandler",
    "iam": "IamResponse",
    "kms": "KmsResponse",
    "logs": "LogsResponse",
    "s3": "S3Response",
    "sqs": "SQSResponse",
    "ssm": "SimpleSystemManagerResponse",
}
SERVICES = {*MOTO, "autoscaling", "eks", "sts"}
SCOPE = re.compile(r"([^=/]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")
INVOCATION = "Amz-Sdk-Invocation-Id"
ERROR_CODE = re.compile(r'<Code>(.*?)</Code>|"__type": ?"(?:.*?#)?(.*?)"')


class Gateway:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self._first_refused: dict[str, float] = {}
        # On a busy machine the Go SDK now and then drops a very quick answer and sends its call again.
        # That must not create a thing twice, so a repeat gets the first answer.
        self._done: dict[str, Reply] = {}
        for module in MODELS:
            importlib.import_module(f"{__package__}.{module}")
        warnings.filterwarnings("ignore", message=".*does not match an error shape")
        # Uncached, moto inspects some hundred methods on every call.
        responses = moto.core.responses
        responses.method_names_from_class = functools.cache(responses.method_names_from_class)

    def answer(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> Reply:
        request = Request.from_primitives(method, url, headers, body)
        request.get_data()  # Cached, so that moto can still read it once the form has been parsed.
        if request.path.startswith(CONTROL_PATH):
            return control.answer(self.cloud, request.path.removeprefix(CONTROL_PATH), body)
        scope = SCOPE.search(request.headers.get("Authorization") or request.args.get("X-Amz-Credential", ""))
        if not scope:
            return _plain_error(403, "MissingAuthenticationToken", "The request is not signed")
        key, region, service = scope.groups()
        if service not in SERVICES:
            return _plain_error(400, "UnsupportedOperation", f"The sandbox does not model {service}")
        try:
            operation, protocol, params = _parse(service, request)
        except (NotFound, NotImplementedError, ValueError, AttributeError):
            return _plain_error(400, "InvalidAction", f"The sandbox cannot read this call to {service}")
        with self.cloud.lock:
            if request.headers.get(INVOCATION) in self._done:
                return self._done[request.headers[INVOCATION]]
            place = self.cloud.region(region)
            caller = self.cloud.identities.caller(key, place)
            call = Call(self.cloud, place, caller, service, operation.name, params)
            return self._answer_call(call, request, operation, protocol)

    def _answer_call(self, call: Call, request: Any, operation: Any, protocol: str) -> Reply:
        cloud = self.cloud
        index = cloud.journal.record(call)
        try:
            cloud.faults.before(call)
            check_limits(call, operation.input_shape)
            handler = HANDLERS.get((call.service, xform_name(call.action)))
            result = handler(call) if handler else None
            reply = _ask_moto(call, request) if result is None else _serialize(operation, protocol, result)
            if reply[0] < 400 and journal.is_mutating(call):
                if INVOCATION in request.headers:
                    self._done[request.headers[INVOCATION]] = reply
                cloud.timeline.deployed_by(call.caller)
                cloud.changed(journal.describe(call))
        except Exception as error:
            failure = self._as_aws_error(call, error)
            cloud.journal.failed(index, failure.code)
            return _serialize(operation, protocol, failure)
        if reply[0] >= 400:
            code = ERROR_CODE.search(str(reply[2]))
            cloud.journal.failed(index, code[1] or code[2] if code else str(reply[0]))
        else:
            cloud.faults.after(call)
        return reply

    def _as_aws_error(self, call: Call, error: Exception) -> Any:
        if isinstance(error, AwsError) and error.retried:
            repeated = error.message in self._first_refused
            since = self._first_refused.setdefault(error.message, time.monotonic())
            if self.cloud.out_of_patience(since):
                del self._first_refused[error.message]
                return AwsError("RetriesExhausted", f"{error.code}: {error.message}")
            if repeated:
                self.cloud.linger()
        if isinstance(error, AwsError | ServiceException):
            return error
        # Never a status of 500, which the SDKs retry for many minutes.
        if isinstance(error, NotImplementedError):
            return AwsError("UnsupportedOperation", f"The sandbox does not model {call.name}: {error}")
        traceback.print_exception(error)
        return AwsError("SandboxFault", f"The sandbox failed on {call.name}: {error!r}")


def _parse(service: str, request: Any) -> tuple[Any, str, dict[str, Any]]:
    operation, url_params = get_service_router(service).match(request)
    protocol = determine_request_protocol(operation.service_model, request)
    if service == "s3":
        return operation, protocol, {"Name": request.path}
    parts = {
        "method": request.method,
        "values": request.values,
        "headers": request.headers,
        "body": request.data,
        "url_path": request.path,
        "url_params": url_params,
    }
    return operation, protocol, PROTOCOL_PARSERS[protocol](operation).parse(parts)


def _serialize(operation: Any, protocol: str, result: object) -> Reply:
    serializer = get_serializer_class(operation.service_model.service_name, protocol)
    reply = serializer(operation_model=operation).serialize(result)
    return reply["status_code"], reply["headers"], reply["body"]


def _ask_moto(call: Call, request: Any) -> Reply:
    if call.service not in MOTO:
        raise NotImplementedError("no such action")
    call.region.services.add(call.service)
    responder = getattr(importlib.import_module(f"moto.{call.service}.responses"), MOTO[call.service])
    dispatch = responder.dispatch
    if call.service == "s3":
        dispatch = responder.key_dispatch if "/" in request.path.strip("/") else responder.bucket_dispatch
    url = request.raw_url
    if call.service == "sqs":  # A queue's URL is its id, which the provider reads only in AWS's form.
        url = f"https://sqs.{call.region.name}.{call.region.domain}/"
    status, headers, body = dispatch(request, url, request.headers)
    return int(status), headers, body or b""


def _plain_error(status: int, code: str, message: str) -> Reply:
    return status, {"X-Amzn-ErrorType": code}, json.dumps({"__type": code, "message": message})
