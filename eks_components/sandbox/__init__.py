"""A local cloud in which `pulumi up` runs for real, with no AWS account."""

from typing import TYPE_CHECKING

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.results import Operation, Result

if TYPE_CHECKING:
    from eks_components.sandbox.session import Sandbox
    from eks_components.sandbox.stack import Stack

__all__ = ["Operation", "Result", "Sandbox", "SandboxError", "Stack"]


def __getattr__(name: str) -> "type[Sandbox | Stack]":
    """These two load on first use: `aws`, `kubectl` and `pulumi` in a sandbox all import this package."""
    if name == "Sandbox":
        from eks_components.sandbox.session import Sandbox

        return Sandbox
    if name == "Stack":
        from eks_components.sandbox.stack import Stack

        return Stack
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
