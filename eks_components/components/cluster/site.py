"""What is settled about a cluster before any of its AWS resources is declared."""

from dataclasses import dataclass

import pulumi_aws as aws
from pulumi import Resource

from eks_components.components.core.base import Component
from eks_components.components.core.lookups import Lookups
from eks_components.components.core.ref import Defaults
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec


@dataclass(frozen=True)
class Site:
    """The parts of a `Cluster` are built from this, and as children of `owner`."""

    owner: Component
    spec: ControlPlaneSpec
    identity: Resource  # The guard that has accepted `spec`.
    record: Record  # What that guard remembers.
    live: aws.eks.GetClusterResult | None  # The cluster as EKS has it now.
    defaults: Defaults

    @property
    def name(self) -> str:
        """The logical name."""
        return self.owner.logical_name

    @property
    def lookups(self) -> Lookups:
        return self.owner.lookups
