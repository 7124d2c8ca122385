"""AWS's HTTP protocols, read and written by moto's parsers, and moto's own answers to a call."""

import warnings
from collections.abc import Mapping
from typing import Any

from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request, determine_request_protocol
from moto.core.routing import NotFound, get_service_router
from moto.core.serialize import get_serializer_class
from moto.ec2.responses import EC2Response
from moto.events.responses import EventsHandler
from moto.iam.responses import IamResponse
from moto.kms.responses import KmsResponse
from moto.logs.responses import LogsResponse
from moto.s3.responses import S3Response
from moto.sqs.responses import SQSResponse
from moto.ssm.responses import SimpleSystemManagerResponse

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region

Reply = tuple[int, Mapping[str, Any], str | bytes]
"""A status, headers and a body."""

RESPONDERS = {
    "ec2": EC2Response,
    "events": EventsHandler,
    "iam": IamResponse,
    "kms": KmsResponse,
    "logs": LogsResponse,
    "s3": S3Response,
    "sqs": SQSResponse,
    "ssm": SimpleSystemManagerResponse,
}
MODELS = {"elasticloadbalancing": "elbv2"}  # Where a service signs with another name than its own.


class Unreadable(Exception):
    """The request is no operation of its service."""


def read_request(method: str, url: str, headers: Mapping[str, str], body: bytes) -> Any:
    request = Request.from_primitives(method, url, headers, body)
    request.get_data()  # Cached, so that moto can still read it once the form has been parsed.
    return request


def ignore_unlisted_errors() -> None:
    """moto warns of each error code that a service's model does not list, though AWS sends many such."""
    warnings.filterwarnings("ignore", message=".*does not match an error shape")


class Exchange:
    """One request to a service, and the ways to reply to it."""

    def __init__(self, service: str, request: Any) -> None:
        self._service = service
        self.request = request
        try:
            self.operation, url_params = get_service_router(MODELS.get(service, service)).match(request)
            self._protocol = determine_request_protocol(self.operation.service_model, request)
            self.params = {"Name": request.path} if service == "s3" else self._parse(url_params)
        except (NotFound, NotImplementedError, ValueError, AttributeError) as error:
            raise Unreadable from error

    def _parse(self, url_params: Json) -> Json:
        request = self.request
        parts = {
            "method": request.method,
            "values": request.values,
            "headers": request.headers,
            "body": request.data,
            "url_path": request.path,
            "url_params": url_params,
        }
        params: Json = PROTOCOL_PARSERS[self._protocol](self.operation).parse(parts)
        return params

    def reply(self, result: Json | Exception) -> Reply:
        serializer = get_serializer_class(self.operation.service_model.service_name, self._protocol)
        reply = serializer(operation_model=self.operation).serialize(result)
        return reply["status_code"], reply["headers"], reply["body"]

    def ask_moto(self, region: Region) -> Reply:
        service, request = self._service, self.request
        if service not in RESPONDERS:
            raise NotImplementedError("no such action")
        region.services.add(service)
        dispatch = RESPONDERS[service].dispatch
        if service == "s3":
            names_a_key = "/" in request.path.strip("/")
            dispatch = S3Response.key_dispatch if names_a_key else S3Response.bucket_dispatch
        url = request.raw_url
        if service == "sqs":  # A queue's URL is its id, which the provider reads only in AWS's form.
            url = f"https://sqs.{region.name}.{region.domain}/"
        status, headers, body = dispatch(request, url, request.headers)
        return int(status), headers, body or b""
