"""What an instance type can hold: how many pods, what kubelet reserves for them, and where EFAs go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eks_components.spec.instances import is_nitro

USUAL_PODS = 110  # Kubernetes' own default, and AWS's advice below 30 vCPUs.
_ADDRESSES_IN_A_PREFIX = 16
_HOST_PODS = 2  # The CNI and kube-proxy use the node's address.
_MIB_PER_POD, _MIB_PER_NODE = 11, 255  # What the EKS images reserve.
_USABLE_MEMORY = 0.925  # The kernel and hypervisor take the rest.
_MIB_LEFT = 100 + 256  # Kubelet's eviction threshold, and room for a few small pods.
_CPU_PER_CORE = (60, 10, 5, 5)  # Millicores that the images reserve. Each later core adds 2.5.


@dataclass(frozen=True)
class Hardware:
    name: str
    vcpus: int
    memory_mib: int
    cards: tuple[int, ...]
    """How many interfaces each network card takes. Pods use only the first card."""
    addresses: int
    """IPv4 addresses of an interface."""
    efas: int


@dataclass(frozen=True)
class PodNetwork:
    ipv6: bool = False
    prefixes: bool = False
    custom: bool = False
    windows: bool = False


def addressable_pods(machine: Hardware, network: PodNetwork) -> int | None:
    """How many pods the VPC CNI has addresses for. None with IPv6, where one prefix never runs out."""
    if network.ipv6:
        return None
    slots = machine.addresses - 1  # An interface's first address is the node's.
    if network.prefixes and is_nitro(machine.name):  # Other machines go on with single addresses.
        slots *= _ADDRESSES_IN_A_PREFIX
    if network.windows:
        return slots
    return (machine.cards[0] - network.custom) * slots + _HOST_PODS


def affordable_pods(machine: Hardware) -> int:
    """How many pods kubelet can reserve memory for. Never fewer than the image would allow by itself."""
    return max(pods_in_memory(machine.memory_mib), addressable_pods(machine, PodNetwork()) or 0)


def pod_limit(machines: Sequence[Hardware], network: PodNetwork) -> int:
    """The limit that all of `machines` can hold."""
    addressable = [addressable_pods(machine, network) or USUAL_PODS for machine in machines]
    affordable = [] if network.windows else map(affordable_pods, machines)
    return min([USUAL_PODS, *addressable, *affordable])


def reserved(pods: int, vcpus: int) -> dict[str, str]:
    """What the EKS images would have kubelet reserve, if `pods` were the type's own limit."""
    cpu = sum(_CPU_PER_CORE[:vcpus]) + int(2.5 * max(vcpus - len(_CPU_PER_CORE), 0))
    memory = _MIB_PER_POD * pods + _MIB_PER_NODE
    return {"cpu": f"{cpu}m", "ephemeral-storage": "1Gi", "memory": f"{memory}Mi"}


def efa_layout(machines: Sequence[Hardware]) -> list[dict[str, Any]]:
    """The interfaces that all of `machines` take. It has no EFA if they take none in the same place."""
    common = []
    for first, *others in zip(*map(_interfaces, machines), strict=False):
        if any(other != first for other in others):
            break
        common.append(first)
    return common


def _interfaces(machine: Hardware) -> list[dict[str, Any]]:
    # A type with several EFAs, but not one for each card, keeps its first card for IP traffic.
    first = 1 if 1 < machine.efas < len(machine.cards) else 0
    interfaces = []
    for card, room in enumerate(machine.cards[: first + machine.efas]):
        carries_ip = room > 1 or machine.cards[0] == 1  # A lesser card beside a full one has no ENA.
        kind = "interface" if card < first else "efa" if carries_ip else "efa-only"
        index = 1 if card and room > 1 else 0
        interfaces.append({"interface_type": kind, "network_card_index": card, "device_index": index})
    return interfaces


def efa_only(layout: Sequence[dict[str, Any]], ip_cards: Sequence[int]) -> list[dict[str, Any]]:
    """`layout`, with IP traffic only on the first card and on `ip_cards`."""
    return [
        each if each["network_card_index"] in (0, *ip_cards) else each | {"interface_type": "efa-only"}
        for each in layout
    ]


def pods_in_memory(memory_mib: int) -> int:
    """How many pods kubelet can reserve memory for."""
    return (int(memory_mib * _USABLE_MEMORY) - _MIB_LEFT - _MIB_PER_NODE) // _MIB_PER_POD
