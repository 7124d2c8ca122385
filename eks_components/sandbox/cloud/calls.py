"""One AWS call, and the table of the functions that answer or check calls."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..kube import Caller
    from .state import Cloud, Region

Json = dict[str, Any]


class AwsError(Exception):
    """`retried` marks an error that the provider retries for minutes, in the hope that it will pass."""

    def __init__(self, code: str, message: str, *, retried: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retried = retried


@dataclass(frozen=True)
class Call:
    cloud: Cloud
    region: Region
    caller: Caller
    service: str
    action: str
    params: Json

    @property
    def name(self) -> str:
        """As in eks:CreateCluster."""
        return f"{self.service}:{self.action}"

    def __getitem__(self, name: str) -> Any:
        if name not in self.params:
            raise AwsError("MissingParameter", f"The request must contain the parameter {name}")
        return self.params[name]

    def __contains__(self, name: str) -> bool:
        return name in self.params

    def get(self, name: str, default: Any = None) -> Any:
        return self.params.get(name, default)

    def pick(self, *names: str) -> Json:
        return {name: self.params[name] for name in names if name in self.params}


Handler = Callable[[Call], Json | None]
HANDLERS: dict[tuple[str, str], Handler] = {}


def serves(service: str, *actions: str) -> Callable[[Handler], Handler]:
    """Makes a function answer `actions`, or the one it is named after. If it returns None, moto answers."""

    def register(handler: Handler) -> Handler:
        for action in actions or [handler.__name__]:
            HANDLERS[service, action] = handler
        return handler

    return register


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}-0{secrets.token_hex(8)}"
