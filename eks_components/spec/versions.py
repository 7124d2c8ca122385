"""Kubernetes versions, and whether a node group fits its cluster."""

from collections.abc import Iterator

from eks_components.errors import Problem
from eks_components.spec.base import readable
from eks_components.spec.compute import NodeGroupSpec
from eks_components.spec.images import has_own_image

MAX_SKEW = 3
LAST_AL2 = "1.32"


def minor(version: str) -> int:
    return int(version.split(".")[1])


def skew_problem(group_version: str, cluster_version: str) -> str | None:
    """Why nodes of one version cannot run under a control plane of the other, if they cannot."""
    behind = minor(cluster_version) - minor(group_version)
    if behind < 0:
        return (
            f'"{group_version}" is newer than the control plane ({cluster_version}). '
            f"Use {cluster_version} or lower, or upgrade the cluster first."
        )
    if behind > MAX_SKEW:
        return (
            f'"{group_version}" is {behind} minor versions behind the control plane ({cluster_version}), '
            f"and the limit is {MAX_SKEW}. Upgrade the group to 1.{minor(cluster_version) - MAX_SKEW} or later."
        )
    return None


def group_problems(group: NodeGroupSpec, *, version: str, ip_family: str) -> list[Problem]:
    """The checks of a group against its cluster. Paths are relative to the group."""
    checks = (skew(group, version), al2_support(group, version), address_family(group, ip_family))
    return [problem for problems in checks for problem in readable(problems)]


def skew(group: NodeGroupSpec, version: str) -> Iterator[Problem]:
    if group.version and (message := skew_problem(group.version, version)):
        yield Problem(("version",), message)


def al2_support(group: NodeGroupSpec, version: str) -> Iterator[Problem]:
    """With an image of the user's, `al2` only names the bootstrap script, and the image may be older."""
    version = group.version or version
    if group.os == "al2" and minor(version) > minor(LAST_AL2) and not has_own_image(group):
        yield Problem(
            ("os",),
            f'"al2" has no image for Kubernetes {version}: its last is {LAST_AL2}. Use al2023 or bottlerocket.',
        )


def address_family(group: NodeGroupSpec, ip_family: str) -> Iterator[Problem]:
    if group.os == "windows" and ip_family == "ipv6":
        yield Problem(("os",), '"windows" cannot join an IPv6 cluster. Use Linux, or `ip_family: ipv4`.')
