"""Ids that are chosen beforehand, so that a cloud which is rebuilt from a state keeps its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CURRENT: ContextVar[dict[str, str]] = ContextVar("wishes")


@contextmanager
def granting(ids: dict[str, str]) -> Iterator[None]:
    """Within this, the next thing of each kind, such as `vpc` or `key`, takes its id out of `ids`."""
    token = _CURRENT.set(ids)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def take(kind: str) -> str | None:
    return _CURRENT.get({}).pop(kind, None)
