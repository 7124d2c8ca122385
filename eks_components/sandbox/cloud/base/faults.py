"""Failures and pauses that a test has asked for."""

import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol

from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json

THROTTLING = {
    "ec2": "RequestLimitExceeded",
    "s3": "SlowDown",
    "iam": "Throttling",
    "sts": "Throttling",
    "autoscaling": "Throttling",
}
KINDS = ("throttle", "deny", "node-group", "upgrade", "before", "after")


class Call(Protocol):
    """What a fault looks at."""

    @property
    def service(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def params(self) -> Json: ...


@dataclass
class Fault:
    kind: str
    action: str = "*"
    match: str = ""
    times: int = 1
    skip: int = 0
    struck: bool = False
    released: bool = False
    proceed: bool = False


class Faults:
    def __init__(self, lock: threading.Condition) -> None:
        self._lock = lock
        self.all: list[Fault] = []
        self.endpoint_delay = 0.0
        self.access_delay = 0.5  # Seconds. EKS can take several, but every deploy here pays it.
        self.endpoint_is_cut = False
        self.caller_address: str | None = None

    def strikes(self, kind: str, call: Call) -> Fault | None:
        for fault in self.all:
            if (
                fault.kind == kind
                and fault.times > 0
                and fnmatchcase(call.name, fault.action)
                and fault.match in str(call.params)
            ):
                if fault.skip:
                    fault.skip -= 1
                    continue
                fault.times -= 1
                fault.struck = True
                return fault
        return None

    def before(self, call: Call) -> None:
        if self.strikes("throttle", call):
            raise AwsError(THROTTLING.get(call.service, "ThrottlingException"), "Rate exceeded")
        if self.strikes("deny", call):
            raise AwsError("AccessDenied", f"{call.name} was made to fail by the sandbox")
        if (hold := self.strikes("before", call)) and not self._pause(hold):
            raise AwsError("RequestAborted", f"{call.name} was held, then dropped")

    def after(self, call: Call) -> None:
        if hold := self.strikes("after", call):
            self._pause(hold)

    def _pause(self, hold: Fault) -> bool:
        self._lock.notify_all()
        self._lock.wait_for(lambda: hold.released)
        return hold.proceed

    def release(self, fault: Fault, proceed: bool) -> None:
        if not fault.released:
            fault.times, fault.released, fault.proceed = 0, True, proceed
            self._lock.notify_all()
