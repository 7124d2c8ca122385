"""Reads each request, and has our model or moto answer it."""

import json
import re
import time
import traceback
from collections.abc import Mapping
from typing import Any

from botocore import xform_name

from eks_components.sandbox.cloud.app import routes, s3_control
from eks_components.sandbox.cloud.app.pacing import Pacer
from eks_components.sandbox.cloud.base import wire, wishes
from eks_components.sandbox.cloud.base.calls import Call
from eks_components.sandbox.cloud.base.errors import AwsError, MotoError
from eks_components.sandbox.cloud.base.limits import check_limits
from eks_components.sandbox.cloud.base.region import Cloud
from eks_components.sandbox.cloud.base.wire import Exchange, Reply
from eks_components.sandbox.cloud.iam import identity
from eks_components.sandbox.cloud.judge.journal import Journal, describe, is_mutating
from eks_components.sandbox.cloud.judge.timeline import Timeline

SERVICES = {*wire.RESPONDERS, "autoscaling", "eks", "elasticloadbalancing", "sts"}
SCOPE = re.compile(r"([^=/]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")
INVOCATION = "Amz-Sdk-Invocation-Id"
ERROR_CODE = re.compile(r'<Code>(.*?)</Code>|"__type": ?"(?:.*?#)?(.*?)"')


class Gateway:
    def __init__(self, cloud: Cloud, journal: Journal, timeline: Timeline) -> None:
        self.cloud = cloud
        self._journal = journal
        self._timeline = timeline
        self._pacer = Pacer(cloud.lock)
        self._first_refused: dict[str, float] = {}
        # On a busy machine the Go SDK now and then drops a very quick answer and sends its call again.
        # That must not create a thing twice, so a repeat gets the first answer.
        self._done: dict[str, Reply] = {}

    def answer(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> Reply:
        request = wire.read_request(method, url, headers, body)
        scope = SCOPE.search(request.headers.get("Authorization") or request.args.get("X-Amz-Credential", ""))
        if not scope:
            return _plain_error(403, "MissingAuthenticationToken", "The request is not signed")
        key, region, service = scope.groups()
        if service not in SERVICES:
            return _plain_error(400, "UnsupportedOperation", f"The sandbox does not model {service}")
        if service == "s3" and request.path.startswith(s3_control.PREFIX):
            with self.cloud.lock:
                return s3_control.answer(request, self.cloud.region(region))
        try:
            exchange = Exchange(service, request)
        except wire.Unreadable:
            return _plain_error(400, "InvalidAction", f"The sandbox cannot read this call to {service}")
        with self.cloud.lock:
            if request.headers.get(INVOCATION) in self._done:
                return self._done[request.headers[INVOCATION]]
            place = self.cloud.region(region)
            caller = identity.caller_with(key, place)
            call = Call(self.cloud, place, caller, service, exchange.operation.name, exchange.params)
            wished = self.cloud.wished_ids.get(call.action, {})
            with self._pacer.pacing(call, request.headers.get("User-Agent", "")), wishes.granting(wished):
                return self._answer_call(call, exchange, request.headers.get(INVOCATION))

    def _answer_call(self, call: Call, exchange: Exchange, invocation: str | None) -> Reply:
        cloud = self.cloud
        index = self._journal.record(call)
        try:
            cloud.faults.before(call)
            check_limits(call, exchange.operation.input_shape)
            handler = routes.ALL.handlers.get((call.service, xform_name(call.action)))
            result = handler(call) if handler else None
            reply = exchange.ask_moto(call.region) if result is None else exchange.reply(result)
            if reply[0] < 400 and call.name == "s3:CreateBucket":
                s3_control.tag_new_bucket(exchange.request, call.region)
            if reply[0] < 400 and is_mutating(call):
                if invocation:
                    self._done[invocation] = reply
                self._timeline.deployed_by(call.caller)
                cloud.changed(describe(call))
        except Exception as error:
            failure = self._as_aws_error(call, error)
            self._journal.failed(index, failure.code)
            return exchange.reply(failure)
        if reply[0] >= 400:
            code = ERROR_CODE.search(str(reply[2]))
            self._journal.failed(index, code[1] or code[2] if code else str(reply[0]))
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
        if isinstance(error, AwsError | MotoError):
            return error
        # Never a status of 500, which the SDKs retry for many minutes.
        if isinstance(error, NotImplementedError):
            return AwsError("UnsupportedOperation", f"The sandbox does not model {call.name}: {error}")
        traceback.print_exception(error)
        return AwsError("SandboxFault", f"The sandbox failed on {call.name}: {error!r}")


def _plain_error(status: int, code: str, message: str) -> Reply:
    return status, {"X-Amzn-ErrorType": code}, json.dumps({"__type": code, "message": message})
