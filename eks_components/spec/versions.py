"""Kubernetes versions, and whether a node group fits its cluster."""

import re
from collections.abc import Iterator

from eks_components.errors import Problem
from eks_components.facts.steps import MAX_SKEW
from eks_components.facts.steps import minor as minor
from eks_components.spec.images import has_own_image
from eks_components.spec.instances import is_nitro
from eks_components.spec.node_group import NodeGroupSpec

LAST_AL2 = "1.32"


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
            f"and the limit is {MAX_SKEW}. Upgrade it to 1.{minor(cluster_version) - MAX_SKEW} or later."
        )
    return None


def group_problems(group: NodeGroupSpec, *, version: str, ip_family: str) -> list[Problem]:
    """The checks of a group against its cluster. Paths are relative to the group."""
    return [*skew(group, version), *image_support(group, version), *address_family(group, ip_family)]


def skew(group: NodeGroupSpec, version: str) -> Iterator[Problem]:
    if group.version and (message := skew_problem(group.version, version)):
        yield Problem(("version",), message)


def image_support(group: NodeGroupSpec, version: str) -> Iterator[Problem]:
    """With an image of the user's, `al2` only names the bootstrap script, and the image may be older."""
    version = group.version or version
    if group.os == "al2" and minor(version) > minor(LAST_AL2) and not has_own_image(group):
        yield Problem(
            ("os",),
            f'"al2" has no image for {version}: its last is {LAST_AL2}. Use al2023 or bottlerocket.',
        )
    release = group.release_version or "latest"
    # Bottlerocket numbers its releases by itself; the others start with the Kubernetes version.
    if (
        release != "latest"
        and group.os != "bottlerocket"
        and not re.match(rf"{re.escape(version)}[.-]", release)
    ):
        yield Problem(
            ("release_version",),
            f'"{release}" is not a release for Kubernetes {version}. Name one that is, or remove it.',
        )


def address_family(group: NodeGroupSpec, ip_family: str) -> Iterator[Problem]:
    if group.os == "windows" and ip_family == "ipv6":
        yield Problem(("os",), '"windows" cannot join an IPv6 cluster. Use Linux, or `ip_family: ipv4`.')
    for index, name in enumerate(group.instance_types if ip_family == "ipv6" else ()):
        if not is_nitro(name):
            fix = "Use a newer type, such as t3.large or m6i.large."
            yield Problem(
                ("instance_types", index), f'"{name}" is not a Nitro type, which pods need for IPv6. {fix}'
            )
