"""The user data of a node group, as pure functions. Each OS has a bootstrapper in a module of its own."""

from base64 import b64encode
from collections.abc import Callable, Mapping

from eks_components.errors import Problem
from eks_components.render import hardware
from eks_components.render.user_data import al2, al2023, bottlerocket, template, windows
from eks_components.render.user_data.node import ClusterFacts, Node
from eks_components.spec import NodeGroupSpec
from eks_components.spec.error import SpecError
from eks_components.spec.scope import bootstraps_itself, takes_max_pods
from eks_components.spec.user_data import MAX_USER_DATA_BYTES, too_large

__all__ = ["ClusterFacts", "bootstraps_itself", "encode", "problems", "render", "takes_max_pods"]

_BOOTSTRAPPERS: dict[str, Callable[[Node], str | None]] = {
    "al2": al2.render,
    "al2023": al2023.render,
    "bottlerocket": bottlerocket.render,
    "windows": windows.render,
}

# As long as a real cluster's can be: the longest name, and the CA of a 2048-bit key.
_TYPICAL_CLUSTER = ClusterFacts(
    name="n" * 100,
    endpoint=f"https://{'0' * 32}.gr7.cn-northwest-1.eks.amazonaws.com.cn",
    certificate_authority="A" * 1476,
    service_cidr="192.168.100.0/24",
    ip_family="ipv4",
)
_TYPICAL_MAX_PODS = 110


def render(
    group: NodeGroupSpec,
    cluster: ClusterFacts | None,
    max_pods: int | None,
    reserved: Mapping[str, str] | None = None,
    *,
    renewed: bool = True,
) -> str | None:
    """The user data, or None if there is nothing to say. Raises `SpecError` if EC2 or EKS would refuse it.

    `cluster` is needed where `bootstraps_itself(group)`. `max_pods` is used where `takes_max_pods(group)`.
    An Output in `group` counts as empty, so resolve those first for all but an early check.
    """
    if group.launch_template is not None:
        return None
    if bootstraps_itself(group) and cluster is None:
        raise ValueError("A group that bootstraps itself needs the facts of its cluster.")
    node = Node(
        group,
        cluster if bootstraps_itself(group) else None,
        (max_pods or group.max_pods) if takes_max_pods(group) else None,
        reserved or {},
        renewed,
    )
    text = template.render(node) if group.user_data_template else _BOOTSTRAPPERS[group.os](node)
    if text is not None and (size := len(text.encode())) > MAX_USER_DATA_BYTES:
        raise SpecError([_too_large(group, size)])
    return text


def encode(text: str) -> str:
    """User data as a launch template takes it."""
    return b64encode(text.encode()).decode()


def problems(group: NodeGroupSpec) -> list[Problem]:
    """What only rendering can tell, judged before the cluster exists. Paths are relative to the group."""
    try:
        limit = group.max_pods or (_TYPICAL_MAX_PODS if bootstraps_itself(group) else None)
        render(group, _TYPICAL_CLUSTER, limit, hardware.reserved(limit, vcpus=96) if limit else None)
    except SpecError as error:
        return list(error.problems)
    return []


def _too_large(group: NodeGroupSpec, size: int) -> Problem:
    parts = (
        "pre_script",
        "post_script",
        "user_data_template",
        "bottlerocket_settings",
        "kubelet",
        "labels",
        "taints",
    )
    return too_large(max(parts, key=lambda name: len(str(getattr(group, name)))), size)
