"""The values that the APIs describe."""

import secrets
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}-0{secrets.token_hex(8)}"
