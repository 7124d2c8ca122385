"""The arguments of a `Cluster` that cannot go together."""

from eks_components.components.core.outputs import refuse
from eks_components.components.network.vpc import Network
from eks_components.spec import ClusterSpec, ControlPlaneSpec, NetworkSpec


def check_arguments(spec: ControlPlaneSpec, network: Network | None) -> None:
    if isinstance(spec, ClusterSpec):
        for key in sorted(ClusterSpec.model_fields.keys() - ControlPlaneSpec.model_fields.keys()):
            if spec.differs(key):
                fix = "Use Platform, or pass `spec.control_plane()`."
                refuse(key, f"Cluster builds only the control plane. {fix}")
    if network and spec.network != NetworkSpec():
        refuse(
            "network",
            "a Network was given too, so these settings would have no effect. Remove one of the two.",
        )
    if network and network.ip_family != spec.ip_family:
        refuse(
            "ip_family", f"it is {spec.ip_family}, but the Network's is {network.ip_family}. Make them agree."
        )
