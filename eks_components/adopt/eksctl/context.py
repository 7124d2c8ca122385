"""What the parts of one conversion share."""

from dataclasses import dataclass, field

from eks_components.adopt.draft import Tree
from eks_components.facts.regions import partition_of


@dataclass(frozen=True)
class Context:
    """Facts about the cluster, and the controllers and overrides that the parts add."""

    name: str
    region: str
    irsa: bool
    ipv6: bool
    auto_mode: bool
    vpc_cidr: str | None  # Of a VPC that the library makes.
    controllers: dict[str, Tree] = field(default_factory=dict)
    overrides: dict[str, Tree] = field(default_factory=dict)

    @property
    def partition(self) -> str:
        return partition_of(self.region)
