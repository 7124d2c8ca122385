"""An imaginary AWS account: its partition, zones and identifiers."""

import hashlib
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

DEFAULT_ACCOUNT = "123456789012"
DEFAULT_REGION = "eu-west-1"

_PARTITIONS = {
    "cn-": ("aws-cn", "amazonaws.com.cn"),
    "us-gov-": ("aws-us-gov", "amazonaws.com"),
    "us-iso-": ("aws-iso", "c2s.ic.gov"),
    "us-isob-": ("aws-iso-b", "sc2s.sgov.gov"),
    "eu-isoe-": ("aws-iso-e", "cloud.adc-e.uk"),
    "us-isof-": ("aws-iso-f", "csp.hci.ic.gov"),
    "eusc-": ("aws-eusc", "amazonaws.eu"),
    "": ("aws", "amazonaws.com"),
}
_ZONE_COUNTS = {"us-east-1": 6, "us-west-2": 4, "ap-northeast-2": 4}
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

    @property
    def partition(self) -> str:
        return next(name for start, (name, _) in _PARTITIONS.items() if self.region.startswith(start))

    @property
    def dns_suffix(self) -> str:
        return next(suffix for start, (_, suffix) in _PARTITIONS.items() if self.region.startswith(start))

    @property
    def zone_count(self) -> int:
        return _ZONE_COUNTS.get(self.region, 3)

    def zone(self, index: int) -> str:
        return self.region + ascii_lowercase[index % len(ascii_lowercase)]

    def zone_id(self, index: int) -> str:
        country, _, area = self.region.partition("-")
        for word in _COMPASS:
            area = area.replace(word, word[0])
        return f"{country}{area.replace('gov', 'g').replace('-', '')}-az{index + 1}"

    def arn(self, service: str, resource: str) -> str:
        region = "" if service in ("iam", "sts") else self.region
        return f"arn:{self.partition}:{service}:{region}:{self.id}:{resource}"
