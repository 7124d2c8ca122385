"""What both the checks of a spec and the rendering of user data need to know of it."""

from collections.abc import Iterator
from typing import Any

from eks_components.errors import KeyPath, Problem
from eks_components.spec.node_group import NodeGroupSpec

MAX_USER_DATA_BYTES = 16 * 1024  # EC2's limit, before base64.
PLACEHOLDER = r"\{\{\s*(\w+)\s*\}\}"
PLACEHOLDERS = ("cluster_name", "endpoint", "certificate_authority", "service_cidr", "dns_ip", "ip_family")


def too_large(name: str, size: int) -> Problem:
    return Problem(
        (name,),
        f"makes the user data {size:,} bytes or more, and EC2's limit is {MAX_USER_DATA_BYTES:,} (16 KB). "
        "Shorten it, or have the node download the rest.",
    )


def leaves(data: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """Every value in nested data, containers included."""
    yield path, data
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(item, (*path, key))


def stated_pod_limit(group: NodeGroupSpec) -> tuple[str, int] | None:
    """The setting that gives the pod limit, and its value."""
    limits = {
        "max_pods": group.max_pods,
        "kubelet.config.maxPods": group.kubelet.config.get("maxPods"),
        "bottlerocket_settings.kubernetes.max-pods": group.bottlerocket_settings.get("kubernetes", {}).get(
            "max-pods"
        ),
    }
    return next(((name, limit) for name, limit in limits.items() if isinstance(limit, int) and limit), None)
