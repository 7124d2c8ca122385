"""Fargate and Auto Mode: nodes that AWS starts for a pod, and ends when no pod needs them."""

import ipaddress
import itertools
from collections.abc import Sequence
from fnmatch import fnmatchcase

from eks_components.sandbox.kube import scheduling
from eks_components.sandbox.kube.kubelet import DEFAULT_MAX_PODS, Kubelet
from eks_components.sandbox.kube.model import FargateProfile, Json, Machine, Principal, Taint
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, Node, Target

FARGATE_PROFILE = "eks.amazonaws.com/fargate-profile"

_POOL_TAINTS = {"general-purpose": [], "system": [Taint("CriticalAddonsOnly", "", "NoSchedule")]}
# These nodes have no instance in the model of EC2, so their addresses come from a range of their own.
_FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")


class OnDemand:
    def __init__(self) -> None:
        self.profiles: Sequence[FargateProfile] = ()
        self.auto_role: Principal | None = None
        self.auto_pools: Sequence[str] = ()
        self._addresses = (_FIRST_ADDRESS + number for number in itertools.count())
        self._profile_by_uid: dict[str, str | None] = {}

    @property
    def in_use(self) -> bool:
        return bool(self.profiles or self.auto_pools)

    def profile_for(self, pod: Json) -> str | None:
        """The profile that takes a new pod. As on EKS, a pod that is older than the profile is not moved."""
        metadata = pod["metadata"]
        if "uid" not in metadata:  # A workload's pod, which is about to be made.
            return self._matching_profile(metadata)
        return self._profile_by_uid.setdefault(metadata["uid"], self._matching_profile(metadata))

    def _matching_profile(self, metadata: Json) -> str | None:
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
                return self._auto_node(pool, kubelet, target)
        return None

    def _fargate_node(self, profile: FargateProfile, target: Target) -> Node:
        taint = Taint(COMPUTE_TYPE, "fargate", "NoSchedule")
        kubelet = Kubelet(max_pods=1, labels={COMPUTE_TYPE: "fargate"}, taints=[taint])
        address = str(next(self._addresses))
        name = f"fargate-ip-{address.replace('.', '-')}.{target.settings.region}.compute.internal"
        # The instance id is the session's name, which is the node's name here and in Auto Mode.
        machine = Machine(name, address, name, f"{target.settings.region}a", "fargate", profile.role, "al2")
        return Node(f"fargate/{profile.name}", machine, target, kubelet)

    def _auto_node(self, pool: str, kubelet: Kubelet, target: Target) -> Node:
        address = next(self._addresses)
        name, zone = f"i-0a{int(address):015x}", f"{target.settings.region}a"
        machine = Machine(name, str(address), name, zone, "c6a.large", self.auto_role, "bottlerocket")
        return Node(f"auto/{pool}", machine, target, kubelet)
