"""An imaginary AWS account: its partition, zones and identifiers."""

import hashlib
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

from eks_components.facts.regions import dns_suffix_of, partition_of

DEFAULT_ACCOUNT = "123456789012"

# Each zone's letter and the number in its id, where they are not a1, b2 and c3.
_ZONES = {
    "ap-northeast-1": "a4 c1 d2",
    "ap-northeast-2": "a1 b2 c3 d4",
    "ca-central-1": "a1 b2 d4",
    "us-east-1": "a1 b2 c4 d6 e3 f5",
    "us-west-1": "a1 c3",
    "us-west-2": "a1 b2 c3 d4",
}
_ZONE_WITHOUT_EKS = "use1-az3"
_COMPASS = ("north", "south", "east", "west", "central")


def digits(seed: str, length: int) -> str:
    """Hex digits that look random and never change."""
    return hashlib.sha256(seed.encode()).hexdigest()[:length]


@dataclass(frozen=True)
class Account:
    """One region of the account."""

    id: str
    region: str
    made: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The outputs of what the plan has made so far, by id, so that a lookup agrees with them."""
    subnets: dict[str, int] = field(default_factory=dict)
    """The existing subnets that were looked up, numbered so that each has a zone of its own."""
    deployer: str | None = None
    """The ARN of the caller's role or user."""

    @property
    def partition(self) -> str:
        return partition_of(self.region)

    @property
    def dns_suffix(self) -> str:
        return dns_suffix_of(self.region)

    @property
    def zones(self) -> dict[str, str]:
        """The id of each zone, by name."""
        return dict(self._zone(*zone) for zone in _ZONES.get(self.region, "a1 b2 c3").split())

    def subnet_zone(self, index: int) -> tuple[str, str]:
        """A name and id that differ for each index, and that EKS accepts. Real zones come first."""
        real = [zone for zone in self.zones.items() if zone[1] != _ZONE_WITHOUT_EKS]
        spare = [self._zone(letter, str(number)) for number, letter in enumerate(ascii_lowercase[6:], 7)]
        return (real + spare)[index % len(real + spare)]

    def _zone(self, letter: str, number: str) -> tuple[str, str]:
        country, _, area = self.region.partition("-")
        for word in _COMPASS:
            area = area.replace(word, word[0])
        return self.region + letter, f"{country}{area.replace('gov', 'g').replace('-', '')}-az{number}"

    def arn(self, service: str, resource: str) -> str:
        region = "" if service in ("iam", "sts") else self.region
        return f"arn:{self.partition}:{service}:{region}:{self.id}:{resource}"
