"""What a check of an upgrade says, and the versions that it is asked about."""

from dataclasses import dataclass
from typing import Literal

from eks_components.facts.steps import minor

Level = Literal["blocker", "warning"]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    subject: str
    """A setting's dotted path, or an object with its file."""
    message: str


def level(blocks: bool) -> Level:
    return "blocker" if blocks else "warning"


@dataclass(frozen=True)
class Route:
    start: str
    target: str

    @property
    def versions(self) -> list[str]:
        """Those after `start`. EKS moves one minor version at a time."""
        return [f"1.{number}" for number in range(minor(self.start) + 1, minor(self.target) + 1)]

    def reaches(self, version: str) -> bool:
        return minor(self.target) >= minor(version)
