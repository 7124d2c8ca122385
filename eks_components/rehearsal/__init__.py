"""Deploy a series of changes in a sandbox, and learn what each would do to a live cluster."""

from typing import TYPE_CHECKING

from eks_components.rehearsal.report import Change, Report, Step, Violation, Workload

if TYPE_CHECKING:
    from eks_components.rehearsal.runner import Rehearsal

__all__ = ["Change", "Rehearsal", "Report", "Step", "Violation", "Workload"]


def __getattr__(name: str) -> "type[Rehearsal]":
    """It loads on first use: pytest imports this package for its plugin, even with no `sandbox` extra."""
    if name == "Rehearsal":
        from eks_components.rehearsal.runner import Rehearsal

        return Rehearsal
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
