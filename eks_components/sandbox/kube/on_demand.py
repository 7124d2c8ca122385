"""Fargate and Auto Mode: nodes that AWS starts for a pod, and ends when no pod needs them."""

import ipaddress
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from eks_components.sandbox.kube import scheduling
from eks_components.sandbox.kube.kubelet import DEFAULT_MAX_PODS, Kubelet
from eks_components.sandbox.kube.model import FargateProfile, Json, Machine, Principal, Taint
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, Node, Target

FARGATE_PROFILE = "eks.amazonaws.com/fargate-profile"

_POOL_TAINTS = {"general-purpose": [], "system": [Taint("CriticalAddonsOnly", "", "NoSchedule")]}
# These nodes have no instance in the model of EC2, so their addresses come from a range of their own.
_FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")


@dataclass
class OnDemand:
    profiles: Sequence[FargateProfile] = ()
    auto_role: Principal | None = None
    auto_pools: Sequence[str] = ()
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    @property
    def in_use(self) -> bool:
        return bool(self.profiles or self.auto_pools)

    def profile_for(self, pod: Json) -> str | None:
        """The profile that takes a new pod. As on EKS, a pod that is older than the profile is not moved."""
        metadata = pod["metadata"]
        if metadata.get("annotations", {}).get(COMPUTE_TYPE) == "ec2":
            return None
        labels = metadata.get("labels", {})
        names = [
            profile.name
            for profile in self.profiles
            for selector in profile.selectors
            if fnmatchcase(metadata["namespace"], selector.namespace)
            and all(
                any(fnmatchcase(k, key) and fnmatchcase(v, value) for k, v in labels.items())
                for key, value in selector.labels.items()
            )
        ]
        return min(names, default=None)

    def serves(self, node: Node) -> bool:
        """Whether the profile or pool that started a node is still there."""
        kind, _, name = node.status.key.partition("/")
        if kind == "fargate":
            return any(profile.name == name for profile in self.profiles)
        return name in self.auto_pools and self.auto_role == node.machine.role

    def node_for(self, pod: Json, target: Target) -> Node | None:
        """A new node for a pod that has none."""
        wanted = pod["metadata"].get("labels", {}).get(FARGATE_PROFILE)
        if wanted:
            profile = next((profile for profile in self.profiles if profile.name == wanted), None)
            return self._fargate_node(profile, target) if profile else None
        for pool in self.auto_pools if self.auto_role else ():
            labels = {COMPUTE_TYPE: "auto", "karpenter.sh/nodepool": pool}
            platform = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
            if scheduling.fits(pod["spec"], labels | platform, [vars(taint) for taint in _POOL_TAINTS[pool]]):
                kubelet = Kubelet(max_pods=DEFAULT_MAX_PODS, labels=labels, taints=_POOL_TAINTS[pool])
                name = f"i-0a{next(self._numbers):015x}"
                return self._node(f"auto/{pool}", name, self.auto_role, "bottlerocket", kubelet, target)
        return None

    def _fargate_node(self, profile: FargateProfile, target: Target) -> Node:
        taint = Taint(COMPUTE_TYPE, "fargate", "NoSchedule")
        kubelet = Kubelet(max_pods=1, labels={COMPUTE_TYPE: "fargate"}, taints=[taint])
        address = str(_FIRST_ADDRESS + next(self._numbers)).replace(".", "-")
        name = f"fargate-ip-{address}.{target.settings.region}.compute.internal"
        return self._node(f"fargate/{profile.name}", name, profile.role, "al2", kubelet, target)

    def _node(
        self, key: str, name: str, role: Principal | None, os: str, kubelet: Kubelet, target: Target
    ) -> Node:
        machine = Machine(
            instance_id=name,  # The session name, which is the node's name for both kinds.
            private_ip=str(_FIRST_ADDRESS + next(self._numbers)),
            private_dns=name,
            zone=f"{target.settings.region}a",
            instance_type="fargate" if key.startswith("fargate") else "c6a.large",
            role=role,
            os=os,
        )
        return Node(key, machine, target, kubelet)
