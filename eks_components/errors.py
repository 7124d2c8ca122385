"""Errors that are the user's to fix."""

from dataclasses import dataclass

KeyPath = tuple[str | int, ...]

_LONGEST_KEY = 300  # No valid key is longer, and each mistake under a key repeats it.


def dotted_key(path: KeyPath) -> str:
    """A path as users write it: `node_groups.batch.taints[0].effect`."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:_LONGEST_KEY]}" for part in path)
    return "".join(parts).removeprefix(".")


class InputError(Exception):
    """Bad input. The message says what is wrong and how to fix it."""


@dataclass(frozen=True)
class Problem:
    """One mistake: where it is, and a message that holds the value and the way out."""

    path: KeyPath
    message: str
    source: str | None = None
    line: int | None = None

    @property
    def key(self) -> str:
        return dotted_key(self.path)

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.source and self.line else self.source
        return ": ".join(part for part in (place, self.key, self.message) if part)
