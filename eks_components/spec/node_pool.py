"""Settings of a node pool: nodes that Karpenter or Auto Mode starts for the pods that wait."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Rolls, Updates
from eks_components.spec.node_group import Architecture, DiskSize, InstanceType, TaintSpec, VolumeSpec


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Capacity = Annotated[v.Unique[Literal["on_demand", "spot"]], Field(min_length=1), BeforeValidator(_listed)]
PoolRelease = Annotated[
    str,
    v.shape(
        r"latest|(\d+\.\d+\.\d+-)?v?\d{8}|v?\d+\.\d+\.\d+(-[0-9a-f]+)?",
        "an AMI release",
        "Give one like 1.34.1-20251120 (al2023) or 1.50.0 (bottlerocket), or latest.",
    ),
]
Lifetime = Annotated[str, v.shape(r"never|(\d+[hms])+", "a duration", "Give one like 720h, or never.")]


class NodePoolSpec(Settings):
    """A pool of nodes that come and go with their pods. A key that a node group has too means the same.

    Karpenter replaces the nodes that no longer match, within the pods' disruption budgets.
    """

    capacity: Rolls[Capacity] = ["on_demand"]
    """How you pay. With both, spot is taken where there is any."""
    instance_types: Rolls[v.Unique[InstanceType]] = []
    """Instance types to choose from. Default: the c, m and r families from the fifth generation on."""
    architecture: Rolls[Architecture | None] = None
    """Default: those of `instance_types`, or `x86_64` with none."""
    zones: Rolls[v.Unique[v.Zone]] = []
    """Use only these zones."""
    os: Rolls[Literal["al2023", "bottlerocket"] | None] = None
    """Operating system. Default: `al2023`. Not on Auto Mode."""
    release_version: Rolls[PoolRelease | None] = None
    """An AMI release, or `latest` to take each new one as it appears. By default the release stays until the
    Kubernetes version changes. Not on Auto Mode.
    """
    labels: Rolls[dict[str, v.Id]] = {}
    """Node labels."""
    taints: Rolls[list[TaintSpec]] = []
    """Node taints."""
    disk_gb: Rolls[DiskSize | None] = None
    """Size of the disk that holds containers. Default: 20; Auto Mode 80."""
    disk: VolumeSpec = Field(default_factory=VolumeSpec)
    """That disk's other settings. On Auto Mode it is always encrypted gp3."""
    tags: Rolls[v.Tags] = {}
    """More tags for instances and volumes. Auto Mode needs `auto_mode.custom_tags`."""

    limits: Updates[v.Quantities] = {}
    """The most that its nodes may have together, such as `{cpu: 200, memory: 800Gi}`."""
    weight: Updates[Annotated[int, Field(ge=1, le=100)] | None] = None
    """Of the pools that suit a pod, the one with the highest weight is tried first."""
    consolidation: Updates[Literal["underused", "empty", "never"]] = "underused"
    """Which nodes are removed to save money, after five minutes with no change of pods."""
    expire_after: Rolls[Lifetime | None] = None
    """The age at which a node is replaced. Default: 720h; Auto Mode 336h, and at most 480h."""
    drain_timeout: Updates[v.Duration] = "15m"
    """How long the removal of the pool waits for its nodes to go."""
