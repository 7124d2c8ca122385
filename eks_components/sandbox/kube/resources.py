"""What a node offers to pods, as EKS's Amazon Linux images work it out, and what a pod asks for."""

from collections import defaultdict

from eks_components.sandbox.kube.kubelet import Kubelet
from eks_components.sandbox.kube.model import Json, Machine
from eks_components.sandbox.kube.quantities import GIB, MIB, quantity

# The hypervisor and the kernel take some memory before kubelet sees it. This is Karpenter's estimate.
_USABLE_MEMORY = 0.925
_RESERVED_MILLICORES = (60, 10, 5, 5)  # Of the first four CPUs.
_RESERVED_OF_FURTHER_CPUS = 2.5
_EVICTION_MEMORY = 100 * MIB
_EVICTION_DISK_SHARE = 0.1
_DISK = "ephemeral-storage"


def capacity(machine: Machine, max_pods: int) -> dict[str, str]:
    return _written(_totals(machine), machine, max_pods)


def allocatable(machine: Machine, max_pods: int, kubelet: Kubelet) -> dict[str, str]:
    totals = _totals(machine)
    further = max(machine.vcpus - len(_RESERVED_MILLICORES), 0) * _RESERVED_OF_FURTHER_CPUS
    millicores = sum(_RESERVED_MILLICORES[: machine.vcpus]) + int(further)
    reserved = {"cpu": f"{millicores}m", "memory": f"{255 + 11 * max_pods}Mi", _DISK: "1Gi"}
    reserved |= kubelet.kube_reserved
    margins = {"cpu": 0, "memory": _EVICTION_MEMORY, _DISK: totals[_DISK] * _EVICTION_DISK_SHARE}
    for name, margin in margins.items():
        taken = quantity(reserved[name]) + quantity(kubelet.system_reserved.get(name, 0)) + margin
        totals[name] = max(totals[name] - taken, 0)
    return _written(totals, machine, max_pods)


def requests_of(pod: Json) -> dict[str, float]:
    """Sidecars run beside the containers. The other init containers run before them, one at a time."""
    spec = pod["spec"]
    sidecars = [item for item in spec.get("initContainers", ()) if item.get("restartPolicy") == "Always"]
    total: dict[str, float] = defaultdict(float)
    for container in [*spec["containers"], *sidecars]:
        for name, amount in container.get("resources", {}).get("requests", {}).items():
            total[name] += quantity(amount)
    for container in spec.get("initContainers", ()):
        for name, amount in container.get("resources", {}).get("requests", {}).items():
            total[name] = max(total[name], quantity(amount))
    return dict(total)


def _totals(machine: Machine) -> dict[str, float]:
    memory = machine.memory_mib * _USABLE_MEMORY * MIB
    return {"cpu": machine.vcpus, "memory": memory, _DISK: machine.disk_gib * GIB}


def _written(amounts: dict[str, float], machine: Machine, max_pods: int) -> dict[str, str]:
    return {
        "cpu": f"{round(amounts['cpu'] * 1000)}m",
        "memory": f"{int(amounts['memory'] / MIB)}Mi",
        _DISK: f"{int(amounts[_DISK] / MIB)}Mi",
        "pods": str(max_pods),
        **{name: str(count) for name, count in machine.devices.items()},
    }
