"""The values that the APIs describe."""

import secrets
from datetime import UTC, datetime
from typing import Any

from eks_components.sandbox.cloud.base import wishes

Json = dict[str, Any]


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return wishes.take(prefix) or f"{prefix}-0{secrets.token_hex(8)}"
