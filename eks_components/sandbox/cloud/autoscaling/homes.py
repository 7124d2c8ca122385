"""All that Auto Scaling needs to know of EKS: the cluster that an instance joins, and a fleet's owner."""

from typing import Protocol

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Store
from eks_components.sandbox.kube import Cluster as ControlPlane
from eks_components.sandbox.kube import ManagedBy


class Home(Protocol):
    """A cluster."""

    record: Json
    kube: ControlPlane
    phase: str

    @property
    def name(self) -> str: ...
    @property
    def vpc(self) -> Json: ...
    @property
    def ip_family(self) -> str: ...
    @property
    def security_groups(self) -> list[str]: ...
    def cni_uses_node_role(self) -> bool: ...


class Owner(Protocol):
    """A managed node group."""

    record: Json

    @property
    def name(self) -> str: ...
    @property
    def cluster(self) -> Home: ...
    def managed_by(self, image: Json) -> ManagedBy: ...


HOMES = Store[Home]()
