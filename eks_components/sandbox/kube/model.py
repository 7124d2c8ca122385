"""The values that pass between the model of AWS and a cluster."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

BY_DNS_NAME = "system:node:{{EC2PrivateDNSName}}"
BY_SESSION_NAME = "system:node:{{SessionName}}"

_NODE_ENTRIES = {
    "EC2_LINUX": (BY_DNS_NAME, ("system:nodes",)),
    "EC2_WINDOWS": (BY_DNS_NAME, ("eks:kube-proxy-windows", "system:nodes")),
    "FARGATE_LINUX": (BY_SESSION_NAME, ("system:bootstrappers", "system:nodes", "system:node-proxier")),
    "EC2": (BY_SESSION_NAME, ("system:nodes",)),
    "HYBRID_LINUX": (BY_SESSION_NAME, ("system:nodes",)),
    "HYPERPOD_LINUX": ("system:node:hyperpod-{{SessionName}}", ("system:nodes",)),
}
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}


@dataclass(frozen=True)
class Principal:
    """An IAM role or user: its ARN with the path, and its unique id if that is known."""

    arn: str
    id: str = ""

    @property
    def account(self) -> str:
        return self.arn.split(":")[4]

    @property
    def is_role(self) -> bool:
        return ":role/" in self.arn

    @property
    def canonical_arn(self) -> str:
        """The ARN as the authenticator learns it from STS, which gives no role's path."""
        if not self.is_role:
            return self.arn
        return f"{self.arn.partition('/')[0]}/{self.arn.rpartition('/')[2]}"

    def session_arn(self, session_name: str) -> str:
        if not self.is_role:
            return self.arn
        role = self.canonical_arn.replace(":iam:", ":sts:", 1).replace(":role/", ":assumed-role/", 1)
        return f"{role}/{session_name}"

    def is_same(self, other: "Principal") -> bool:
        """A role made again under its old name has a new id, and is another principal."""
        if self.id and other.id:
            return self.id == other.id
        return self.canonical_arn == other.canonical_arn


@dataclass(frozen=True)
class Caller:
    principal: Principal
    session_name: str = ""
    secret_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class AccessPolicy:
    """An associated access policy. Without `namespaces`, its scope is the cluster."""

    arn: str
    namespaces: Sequence[str] | None = None
    works_from: float = 0  # On the monotonic clock.

    @property
    def name(self) -> str:
        return self.arn.rpartition("/")[2]


@dataclass(frozen=True)
class AccessEntry:
    principal: Principal
    type: str = "STANDARD"
    username: str | None = None
    groups: Sequence[str] = ()
    policies: Sequence[AccessPolicy] = ()
    works_from: float = 0  # On the monotonic clock.

    @property
    def effective_username(self) -> str:
        if self.type in _NODE_ENTRIES:
            return _NODE_ENTRIES[self.type][0]
        return self.username or self.principal.session_arn("{{SessionName}}")

    @property
    def effective_groups(self) -> tuple[str, ...]:
        return _NODE_ENTRIES[self.type][1] if self.type in _NODE_ENTRIES else tuple(self.groups)


@dataclass(frozen=True)
class Identity:
    """Who a caller is to Kubernetes, and the access policies that come with that."""

    username: str
    groups: tuple[str, ...] = ()
    policies: tuple[AccessPolicy, ...] = ()


@dataclass(frozen=True)
class ClusterSettings:
    name: str
    region: str
    version: str
    service_cidr: str
    auth_mode: str
    creator: Principal | None = None
    bootstrap_addons: bool = True

    @property
    def dns_ip(self) -> str:
        return dns_ip_of(self.service_cidr)


def dns_ip_of(service_cidr: str) -> str:
    return str(ipaddress.ip_network(service_cidr, strict=False).network_address + 10)


@dataclass(frozen=True)
class Taint:
    key: str
    value: str | None
    effect: str

    def in_kubernetes_spelling(self) -> "Taint":
        return Taint(self.key, self.value or "", _EFFECTS.get(self.effect, self.effect))


@dataclass(frozen=True)
class ManagedBy:
    """What EKS knows of a machine in a managed node group."""

    nodegroup: str
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: Sequence[Taint] = ()
    capacity_type: str = "ON_DEMAND"
    custom_ami: bool = False


@dataclass(frozen=True)
class Machine:
    """An EC2 instance. `os` and `kubelet_version` are those of its image, where that is known."""

    instance_id: str
    private_ip: str
    private_dns: str
    zone: str
    instance_type: str
    role: Principal | None
    os: str | None
    arch: str = "amd64"
    kubelet_version: str | None = None
    user_data: bytes = field(default=b"", repr=False)
    vcpus: int = 2
    memory_mib: int = 8192
    disk_gib: int = 20
    devices: Mapping[str, int] = field(default_factory=dict)
    """By the name under which pods ask for them, such as nvidia.com/gpu."""
    eni_max_pods: int = 29
    image_id: str = ""
    managed: ManagedBy | None = None


@dataclass(frozen=True)
class NodeStatus:
    """What became of a machine. `reason` is empty only if all is well, which Ready alone does not prove."""

    instance_id: str
    name: str
    key: str
    registered: bool = False
    ready: bool = False
    authorized: bool = False
    reason: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    max_pods: int = 0
    os: str | None = None
    kubelet_version: str = ""


@dataclass(frozen=True)
class Selector:
    namespace: str
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FargateProfile:
    name: str
    role: Principal
    selectors: Sequence[Selector] = ()


@dataclass(frozen=True)
class AddonHealth:
    healthy: bool
    reason: str = ""


@dataclass(frozen=True)
class Refusal:
    """An eviction that the API server refused. `budget` is empty if it named none, as for a pod with two."""

    namespace: str
    pod: str
    budget: str
    message: str
    by: str
    """`eks`, or `client` for a caller of the endpoint."""
