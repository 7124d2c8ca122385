"""A rehearsal's progress, on stderr: one live line on a terminal, and elsewhere a line for each phase."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text


class Progress:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._status = self._console.status("")
        self._prefix = ""

    def __call__(self, phase: str, detail: str) -> None:
        if self._console.is_terminal:
            self._status.update(Text.assemble(self._prefix, phase, (f"  {detail}", "dim")))
        elif not detail:
            print(self._prefix + phase, file=sys.stderr)

    @contextmanager
    def showing(self, prefix: str) -> Iterator[None]:
        self._prefix, self._status = prefix, self._console.status("")
        with self._status:
            yield
