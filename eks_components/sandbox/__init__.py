"""A local cloud in which `pulumi up` runs for real, with no AWS account."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eks_components.sandbox.errors import SandboxError
    from eks_components.sandbox.results import Operation, Result
    from eks_components.sandbox.session import Sandbox
    from eks_components.sandbox.stack import Stack

__all__ = ["Operation", "Result", "Sandbox", "SandboxError", "Stack"]

# Loaded on first use: each of the sandbox's own processes imports this package and needs none of them.
_MODULES = {
    "Operation": "results",
    "Result": "results",
    "Sandbox": "session",
    "SandboxError": "errors",
    "Stack": "stack",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
