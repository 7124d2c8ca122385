"""What the parts of one conversion share."""

from dataclasses import dataclass, field

from eks_components.adopt.draft import Tree


@dataclass(frozen=True)
class Context:
    """Facts about the cluster, and the overrides that the parts add."""

    name: str
    region: str
    irsa: bool
    ipv6: bool
    overrides: dict[str, Tree] = field(default_factory=dict)

    @property
    def partition(self) -> str:
        if self.region.startswith("cn-"):
            return "aws-cn"
        return "aws-us-gov" if self.region.startswith("us-gov-") else "aws"
