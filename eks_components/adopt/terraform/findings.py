"""The differences between a spec's plan and the state, and what becomes of each."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from eks_components.adopt.terraform.differences import leaf_changes
from eks_components.adopt.terraform.harmless import is_plain

# The first three may hold a secret. The plan only makes up the id of a template that does not exist.
_NEVER_SHOWN = (
    "user_data",
    "configuration_values",
    "notification_metadata",
    "launch_template.id",
    "template_id",
)
_LONGEST = 40


class Fate(Enum):
    """Each with its heading in the report."""

    ADDED = "The first update adds these, which the state does not have:"
    CHANGED = "The second update changes these, in place:"
    KEPT = "In `keep`. These change only when you delete the entry:"
    OVERRIDDEN = "In `overrides`, so these keep their value:"
    LEFT = "Not in the spec. These stay as they are, but a replacement would not have them:"


@dataclass(frozen=True)
class Finding:
    fate: Fate
    address: str  # In the spec.
    what: str = ""


def changes(fate: Fate, address: str, name: str, live: Any, planned: Any) -> list[Finding]:
    """One for each single value of the argument `name` that differs. Only harmless values are shown."""
    found = []
    for path, old, new in leaf_changes(name, live, planned):
        is_shown = not any(word in path for word in _NEVER_SHOWN) and all(map(_can_be_shown, (old, new)))
        found.append(Finding(fate, address, f"{path} ({_shown(old)} -> {_shown(new)})" if is_shown else path))
    is_only_off = isinstance(planned, dict) and not live  # With no value that differs.
    return found or [Finding(fate, address, f"{name} (unset -> off)" if is_only_off else name)]


def _can_be_shown(value: Any) -> bool:
    text = str(value)
    return not isinstance(value, dict) and len(text) <= _LONGEST and text.isprintable() and is_plain(text)


def _shown(value: Any) -> str:
    return "unset" if value is None else "true" if value is True else str(value)
