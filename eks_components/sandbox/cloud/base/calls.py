"""One AWS call, and the table of the functions that answer or check calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Cloud, Region
from eks_components.sandbox.kube import Caller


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


class Routes:
    """Handlers by service and action: those of one module, or all those of `parts`."""

    def __init__(self, *parts: "Routes") -> None:
        self.handlers: dict[tuple[str, str], Handler] = {}
        for part in parts:
            self.handlers |= part.handlers

    def serves(self, service: str, *actions: str) -> Callable[[Handler], Handler]:
        """Makes a function answer `actions`, or the one it is named after. If it returns None, moto does."""

        def add(handler: Handler) -> Handler:
            for action in actions or [handler.__name__]:
                self.handlers[service, action] = handler
            return handler

        return add
