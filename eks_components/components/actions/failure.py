"""How an action fails."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """An action cannot go on. The message says why, for the user."""


@contextmanager
def plainly() -> Iterator[None]:
    """For a provider's method. The SDK reports any error with a traceback, which `Stopped` does not need."""
    try:
        yield
    except Stopped as error:
        sys.tracebacklimit = 0
        raise Stopped(str(error)) from None
