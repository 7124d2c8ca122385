"""The Kubernetes versions for which AWS has control planes and node images."""

VERSIONS = tuple(f"1.{number}" for number in range(28, 37))


def minor(version: str) -> int:
    return int(version.split(".")[1])
