"""The rows of the table."""

from dataclasses import dataclass

from benchmarks.measure import Cost


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    goal: str = ""
    holds: bool | None = None


def shown(name: str, cost: Cost) -> Row:
    return Row(name, f"CPU {cost.cpu:.2f} s, wall {cost.wall:.2f} s, {cost.memory:.0f} MB")


def compared(name: str, ratio: Cost, most: float | None = None, memory_too: bool = False) -> Row:
    result = f"CPU {ratio.cpu:.2f}x, wall {ratio.wall:.2f}x, memory {ratio.memory:.2f}x"
    judged = (ratio.cpu, ratio.wall, *([ratio.memory] if memory_too else []))
    return Row(name, result, f"{most}x", max(judged) <= most) if most else Row(name, result)
