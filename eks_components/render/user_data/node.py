"""What every bootstrapper is given, and the kubelet flags that most of them need."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any

from eks_components.spec import NodeGroupSpec
from eks_components.spec.outputs import known_text


@dataclass(frozen=True)
class ClusterFacts:
    """What a node must know to join. `certificate_authority` is base64, as EKS gives it."""

    name: str
    endpoint: str
    certificate_authority: str
    service_cidr: str
    ip_family: str

    @property
    def dns_ip(self) -> str:
        """The address of the cluster's DNS service: the tenth of the service range."""
        return str(ip_network(self.service_cidr, strict=False)[10])


@dataclass(frozen=True)
class Node:
    """`cluster` is None where EKS adds the bootstrap, and with it the group's labels and taints."""

    group: NodeGroupSpec
    cluster: ClusterFacts | None
    max_pods: int | None
    reserved: Mapping[str, str]
    """Kubelet's `kubeReserved`, to suit `max_pods`. Empty leaves it to the image."""
    renewed: bool
    """False for user data that stays as it was found: see `render.inherited`."""

    @property
    def labels(self) -> dict[str, str]:
        return {key: known_text(value) for key, value in self.group.labels.items()}

    def registration_flags(self) -> list[str]:
        """Labels and taints for kubelet. Sorted, so that reordering them in the spec rolls no node."""
        if self.cluster is None:
            return []
        labels = sorted(f"{key}={value}" for key, value in self.labels.items())
        taints = sorted(f"{t.key}={t.value or ''}:{t.effect}" for t in self.group.taints)
        lists = {"--node-labels": labels, "--register-with-taints": taints}
        return [f"{flag}={','.join(items)}" for flag, items in lists.items() if items]

    def kubelet_flags(self, *more: str) -> list[str]:
        """All the flags, for a bootstrap script that takes nothing else."""
        limit = [f"--max-pods={self.max_pods}"] if self.max_pods else []
        return [*self.registration_flags(), *limit, *more, *self.group.kubelet.args]


def service_word(flag: str) -> str:
    """A flag for kubelet's systemd service, which splits the joined flags at spaces and reads quotes."""
    if not re.search(r"""[\s"'\\]""", flag):
        return flag
    return '"' + re.sub(r'["\\]', r"\\\g<0>", flag) + '"'


def in_key_order(data: Any) -> Any:
    """Stack config sorts keys and a file does not. Both must give the same bytes."""
    if isinstance(data, Mapping):
        return {key: in_key_order(data[key]) for key in sorted(data)}
    return [in_key_order(item) for item in data] if isinstance(data, list) else data
