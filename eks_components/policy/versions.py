"""EKS's release calendar."""

import re
from datetime import date
from typing import Any

from eks_components.policy.values import text

# The end of standard support, by minor version. Extended support ends a year later.
_END_OF_STANDARD_SUPPORT = {
    29: date(2025, 3, 23),
    30: date(2025, 7, 23),
    31: date(2025, 11, 26),
    32: date(2026, 3, 23),
    33: date(2026, 7, 29),
    34: date(2026, 12, 2),
    35: date(2027, 3, 27),
}


def minor(version: Any) -> int | None:
    found = re.match(r"1\.(\d+)", text(version))
    return int(found[1]) if found else None


def end_of_support(version: int, *, extended: bool) -> date | None:
    """None for a version newer than the calendar. One older than it ended before its first entry did."""
    end = _END_OF_STANDARD_SUPPORT.get(max(version, min(_END_OF_STANDARD_SUPPORT)))
    return end.replace(year=end.year + 1) if end and extended else end
