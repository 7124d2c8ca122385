"""What this program has attached to a cluster so far, and what each new part must wait for.

A part joins its stage with `add`, and takes its edges from `before`. A destroy runs the edges backwards.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from pulumi import Input, Output, ProviderResource, Resource

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse
from eks_components.components.core.pods import Pods
from eks_components.spec import EdgeSubnetSpec, KubeconfigSpec


class Stage(Enum):
    """In the order in which a cluster is built."""

    CONTROL_PLANE = auto()  # EKS has taken the cluster's own step, and accepts children.
    ACCESS = auto()  # Access entries and aws-auth. Only aws-auth is added: an entry concerns one role.
    GROUNDWORK = auto()  # Routes, security group rules, and the guard of shared node roles.
    EARLY_ADDONS = auto()
    COMPUTE = auto()
    NODE_POOLS = auto()
    LATE_ADDONS = auto()  # But CoreDNS comes before Karpenter, which needs it, and so before its pools.
    IDENTITIES = auto()
    CONTROLLERS = auto()  # With storage classes and teams.
    CHARTS = auto()
    WORKLOADS = auto()


# Not simply every earlier stage: an edge that has no reason costs minutes on AWS.
WAITS_FOR: Mapping[Stage, tuple[Stage, ...]] = {
    Stage.ACCESS: (Stage.CONTROL_PLANE,),
    Stage.EARLY_ADDONS: (Stage.CONTROL_PLANE,),
    Stage.COMPUTE: (
        Stage.CONTROL_PLANE,
        Stage.ACCESS,  # EKS writes its own aws-auth if compute starts first.
        Stage.GROUNDWORK,  # Nodes need it to join, and until their last interface is released.
        Stage.EARLY_ADDONS,  # Nodes never turn Ready with no CNI.
    ),
    Stage.LATE_ADDONS: (
        Stage.CONTROL_PLANE,
        Stage.COMPUTE,  # An add-on turns active only when its pods run.
        Stage.NODE_POOLS,  # Theirs may be the only nodes that it can run on.
    ),
    Stage.IDENTITIES: (Stage.CONTROL_PLANE,),
    # Their pods need nodes and DNS to start, and to remove what they have made.
    Stage.CONTROLLERS: (Stage.ACCESS, Stage.EARLY_ADDONS, Stage.COMPUTE, Stage.NODE_POOLS, Stage.LATE_ADDONS),
    Stage.CHARTS: (Stage.IDENTITIES, Stage.CONTROLLERS),  # And for all that a controller does.
    # They need access, nodes and DNS to start, and to be removed cleanly.
    Stage.WORKLOADS: (
        Stage.ACCESS,
        Stage.EARLY_ADDONS,
        Stage.COMPUTE,
        Stage.NODE_POOLS,
        Stage.LATE_ADDONS,
        Stage.IDENTITIES,  # A pod gets its credentials as it is made, or never.
        Stage.CONTROLLERS,  # Their webhooks and classes, and they alone can lift their finalizers.
        Stage.CHARTS,  # Their CRDs.
    ),
}


class Omits(Protocol):
    """Whether a resource that a cluster can do without is left out. `kind` is a class, such as `ec2.Tag`."""

    def __call__(self, kind: str, name: str, arguments: Mapping[str, Any] | None = None) -> bool: ...


def omits_nothing(kind: str, name: str, arguments: Mapping[str, Any] | None = None) -> bool:
    return False


@dataclass(frozen=True)
class NodeRows:
    """The node roles that this program writes to aws-auth, or leaves to others with no `config_map`."""

    config_map: Resource | None
    arns: Sequence[Input[str]]
    keys: Collection[str]  # As `Role.key` has them, for those that are known before they exist.


@dataclass(eq=False)
class Wiring:
    name: str = "cluster"
    owner: Resource | None = None  # Our `Cluster`, if it is in this program.
    platform: Resource | None = None  # The `Platform` around it, if any.
    lookups: Lookups | None = None
    login: KubeconfigSpec = field(default_factory=KubeconfigSpec)
    kubeconfig: Output[str] | None = None  # Our `Cluster`'s, which waits for access.
    way_in: list[Resource] = field(default_factory=list)  # The rules and entries that give it.

    needs_cni: bool = False
    guards_skew: bool = False  # This program moves the control plane, and does not force it.
    auto_mode: bool = False
    other_nodes: bool = False  # There may be nodes that this program does not declare.
    # Gives the VPC endpoints for these services, if this program makes the VPC.
    add_endpoints: Callable[[Sequence[str]], list[Resource]] | None = None
    # The same goes for these, each with its id.
    edge_subnets: Mapping[str, tuple[EdgeSubnetSpec, Output[str]]] | None = None
    omits: Omits = omits_nothing
    imported_templates: set[str] = field(default_factory=set)  # By the logical name of their group.
    drained_together: set[str] = field(default_factory=set)  # The groups of a Platform's spec.
    drain_fallback: dict[str, Any] = field(default_factory=dict)  # Its defaults, for a group that is removed.

    addons: dict[str, Resource] = field(default_factory=dict)
    entries: dict[str, Resource] = field(default_factory=dict)  # By principal: EKS allows each one entry.
    without_entry: set[str] = field(default_factory=set)  # Keys of node roles that only aws-auth admits.
    principals: dict[str, str] = field(default_factory=dict)  # The same as they resolve, with who asked.
    role_users: dict[str, dict[str, Any]] = field(default_factory=dict)  # Compute that may share a role.
    # The load balancer controller. Its webhook refuses each new Service until its pods are Ready.
    webhooks: list[Resource] = field(default_factory=list)
    karpenter: Resource | None = None  # If this program installs it.
    kubernetes: ProviderResource | None = None  # The one that controllers share.
    node_rows: NodeRows | None = None
    pods: Pods = field(default_factory=Pods)

    _stages: dict[Stage, list[Resource]] = field(default_factory=lambda: defaultdict(list), init=False)

    _claims: dict[str, str] = field(default_factory=dict, init=False)

    def claim(self, what: str, name: str) -> None:
        """Two components must not make one object in the cluster: removing either would delete it."""
        if (other := self._claims.setdefault(what, name)) != name:
            refuse(name, f"{other} already makes {what}. Keep one of them.")

    def add(self, stage: Stage, *resources: Resource) -> None:
        self._stages[stage] += resources

    def at(self, *stages: Stage) -> list[Resource]:
        """What these stages hold so far."""
        return [resource for stage in stages for resource in self._stages[stage]]

    def before(self, stage: Stage) -> list[Resource]:
        """What a resource of `stage` must depend on."""
        return self.at(*WAITS_FOR[stage])
