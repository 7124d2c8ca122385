"""Deploy a series of changes in a sandbox, and learn what each would do to a live cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eks_components.rehearsal.report import Change, Report, Step, Violation
    from eks_components.rehearsal.runner import Rehearsal

__all__ = ["Change", "Rehearsal", "Report", "Step", "Violation"]


def __getattr__(name: str) -> Any:
    """Loaded on first use: pytest imports this package, for its plugin, in every run of every project."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'runner' if name == 'Rehearsal' else 'report'}"), name)
