"""How large a spec may be once its aliases and group defaults are spelled out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

MAX_VALUES = 100_000
MAX_TEXT = 8 * 1024 * 1024


@dataclass(frozen=True)
class Size:
    values: int = 0  # Keys count too.
    text: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.values + other.values, self.text + other.text)

    def __sub__(self, other: "Size") -> "Size":
        return self + other * -1

    def __mul__(self, times: int) -> "Size":
        return Size(self.values * times, self.text * times)

    @property
    def excess(self) -> str | None:
        """The limit that it breaks."""
        if self.values > MAX_VALUES:
            return f"over {MAX_VALUES:,} values"
        return f"over {MAX_TEXT // 1024**2} MiB of text" if self.text > MAX_TEXT else None


def size_of(data: Any) -> Size:
    """Counting stops at the limit, so data that holds one list many times, or holds itself, is quick too."""
    values, text, waiting = 1, 0, [data]
    while waiting and values <= MAX_VALUES:
        item = waiting.pop()
        if isinstance(item, str):
            text += len(item)
        elif isinstance(item, Mapping | list | tuple):
            inside = [*item, *item.values()] if isinstance(item, Mapping) else item
            values += len(inside)
            waiting += inside
    return Size(values, text)
