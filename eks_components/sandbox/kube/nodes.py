"""Machines that try to become nodes, and the Node objects of those that do."""

import datetime
from dataclasses import dataclass, replace

from eks_components.sandbox.kube import resources, user_data
from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.authenticator import Authenticator, node_refusal
from eks_components.sandbox.kube.kubelet import BootFailure, Kubelet, is_label, is_taint
from eks_components.sandbox.kube.model import Caller, ClusterSettings, Json, Machine, NodeStatus, Taint

COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
ZONE = "topology.kubernetes.io/zone"

# Older names, and the EBS driver's, by which workloads and volumes still choose nodes.
_ALIASES = {
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "topology.ebs.csi.aws.com/zone": ZONE,
}
_IMAGES = {
    "al2": "Amazon Linux 2",
    "al2023": "Amazon Linux 2023",
    "bottlerocket": "Bottlerocket OS",
    "windows": "Windows Server Datacenter",
}


@dataclass(frozen=True)
class Target:
    """The cluster as a booting machine meets it."""

    settings: ClusterSettings
    endpoint: str
    ca_data: str
    prefix_delegation: bool = False

    def refusal(self, kubelet: Kubelet) -> str:
        """Why a kubelet so configured cannot reach this cluster; empty if it can."""
        if kubelet.endpoint and kubelet.endpoint.rstrip("/") != self.endpoint:
            return f"its user data names the endpoint {kubelet.endpoint}, not {self.endpoint}"
        if kubelet.cluster != self.settings.name:  # Its token is signed for that name.
            return f"its user data names the cluster {kubelet.cluster!r}, not {self.settings.name!r}"
        if kubelet.ca_data and not user_data.is_same_ca(kubelet.ca_data, self.ca_data):
            return "its user data holds a certificate authority that is not this cluster's"
        return ""


class Node:
    """One machine. It boots once; after that, only its access and the cluster's CNI change its state."""

    def __init__(self, key: str, machine: Machine, target: Target, kubelet: Kubelet | None = None) -> None:
        """`kubelet` is for the machines that AWS runs, which have no user data."""
        self.machine = machine
        self._settings = target.settings
        self._os = machine.os or user_data.guess_os(machine.user_data)
        self._kubelet = kubelet or Kubelet()
        self._failure = "" if kubelet else self._boot(target)
        self.status = NodeStatus(
            instance_id=machine.instance_id,
            name=machine.instance_id if self._kubelet.named_by_instance_id else machine.private_dns,
            key=key,
            max_pods=machine.eni_max_pods if self._kubelet.max_pods is None else self._kubelet.max_pods,
            os=self._os,
            kubelet_version=machine.kubelet_version or target.settings.version,
        )
        self._published: NodeStatus | None = None

    def _boot(self, target: Target) -> str:
        from_eks = _from_eks(self.machine, target)
        try:
            self._kubelet = user_data.read(self._os, self.machine.user_data, from_eks)
            if from_eks and self.machine.managed:  # EKS passes the group's labels to kubelet too.
                Kubelet(labels=dict(self.machine.managed.labels)).check()
        except BootFailure as failure:
            return str(failure)
        return target.refusal(self._kubelet)

    def update(self, authenticator: Authenticator, role_exists: bool, has_cni: bool) -> None:
        refusal, groups = self._sign_in(authenticator, role_exists)
        blocker = self._failure or refusal
        registered = self.status.registered or not blocker
        # Windows, Fargate and Auto Mode bring their own networking.
        if not (blocker or has_cni or self._os == "windows" or COMPUTE_TYPE in self._kubelet.labels):
            blocker = "no CNI plugin is installed"
        self.status = replace(
            self.status,
            registered=registered,
            authorized=not refusal,
            ready=not blocker,
            reason=blocker or self._flaw(groups),
            labels=self._labels() if registered else {},
            taints=self._taints() if registered else (),
        )

    def _sign_in(self, authenticator: Authenticator, role_exists: bool) -> tuple[str, tuple[str, ...]]:
        role = self.machine.role
        if role is None:
            return "it has no instance profile with a role", ()
        if not role_exists:
            return f"its role {role.arn} has been deleted", ()
        caller = Caller(role, self.machine.instance_id)
        identity = authenticator.authenticate(caller, self.machine.private_dns)
        return node_refusal(identity, role, self.status.name), identity.groups if identity else ()

    def _flaw(self, groups: tuple[str, ...]) -> str:
        """What breaks the pods of a node that is Ready all the same."""
        if self._os == "windows" and "eks:kube-proxy-windows" not in groups:
            return "its role is not in the group eks:kube-proxy-windows, so its pods reach no service"
        if self._kubelet.dns_ip not in (None, self._settings.dns_ip):
            return f"its pods ask {self._kubelet.dns_ip} for DNS, and CoreDNS is at {self._settings.dns_ip}"
        return ""

    def _labels(self) -> dict[str, str]:
        machine = self.machine
        own = {
            "kubernetes.io/arch": machine.arch,
            "kubernetes.io/hostname": self.status.name,
            "kubernetes.io/os": "windows" if self._os == "windows" else "linux",
            "node.kubernetes.io/instance-type": machine.instance_type,
            "topology.kubernetes.io/region": self._settings.region,
            ZONE: machine.zone,
        }
        if managed := machine.managed:  # EKS keeps these in step on a running node.
            own |= {
                # EKS's API takes some labels and taints that the API server would refuse.
                **{key: value for key, value in managed.labels.items() if is_label(key, value)},
                "eks.amazonaws.com/capacityType": managed.capacity_type,
                "eks.amazonaws.com/nodegroup": managed.nodegroup,
                "eks.amazonaws.com/nodegroup-image": machine.image_id,
            }
        return self._kubelet.labels | own

    def _taints(self) -> tuple[Taint, ...]:
        from_api = self.machine.managed.taints if self.machine.managed else ()
        taints = [*self._kubelet.taints, *(taint.in_kubernetes_spelling() for taint in from_api)]
        return tuple({(taint.key, taint.effect): taint for taint in taints if is_taint(taint)}.values())

    def publish(self, api: Api) -> None:
        """Bring the Node object up to date."""
        if not self.status.registered or self.status == self._published:
            return
        api.apply(self._manifest(), "kubelet")
        api.patch(f"/api/v1/nodes/{self.status.name}/status", {"status": self._object_status()})
        self._published = self.status

    def withdraw(self, api: Api) -> None:
        if self._published:
            api.delete(f"/api/v1/nodes/{self.status.name}")

    def _manifest(self) -> Json:
        labels, taints = self.status.labels, [vars(taint) for taint in self.status.taints]
        aliases = {alias: labels[label] for alias, label in _ALIASES.items()}
        if not self.status.ready:  # The node controller's work, which needs heartbeats and so does not run.
            condition = "not-ready" if self.status.authorized else "unreachable"
            taints.append({"key": f"node.kubernetes.io/{condition}", "effect": "NoSchedule"})
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": self.status.name, "labels": {**aliases, **labels}},
            "spec": {
                "providerID": f"aws:///{self.machine.zone}/{self.machine.instance_id}",
                "taints": taints,
            },
        }

    def _object_status(self) -> Json:
        machine, status = self.machine, self.status
        condition = {
            "type": "Ready",
            "status": str(status.ready) if status.authorized else "Unknown",
            "reason": "KubeletReady" if status.ready else "KubeletNotReady",
            "message": status.reason,
            "lastTransitionTime": now(),
        }
        return {
            "capacity": resources.capacity(machine, status.max_pods),
            "allocatable": resources.allocatable(machine, status.max_pods, self._kubelet),
            "conditions": [condition],
            "addresses": [
                {"type": "InternalIP", "address": machine.private_ip},
                {"type": "InternalDNS", "address": machine.private_dns},
            ],
            "nodeInfo": {
                "architecture": machine.arch,
                "kubeletVersion": f"v{status.kubelet_version}.0-eks",
                "operatingSystem": status.labels["kubernetes.io/os"],
                "osImage": _IMAGES[self._os],
            },
        }


def _from_eks(machine: Machine, target: Target) -> Kubelet | None:
    """What EKS adds to the user data of a managed group, unless the group names an AMI."""
    if machine.managed is None or machine.managed.custom_ami:
        return None
    addresses = (machine.eni_max_pods - 2) * (16 if target.prefix_delegation else 1) + 2
    return Kubelet(
        cluster=target.settings.name,
        max_pods=min(addresses, 110 if machine.vcpus < 30 else 250),
    )


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
