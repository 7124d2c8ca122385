"""What the name of a region says of its partition."""

DEFAULT_REGION = "eu-west-1"
REGION_PATTERN = r"[a-z]{2,4}(-[a-z]+)+-\d+"

# By the start of a region's name: the partition, and the domain of its endpoints.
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


def partition_of(region: str) -> str:
    return next(name for start, (name, _) in _PARTITIONS.items() if region.startswith(start))


def dns_suffix_of(region: str) -> str:
    return next(suffix for start, (_, suffix) in _PARTITIONS.items() if region.startswith(start))
