"""Instance requirements, as the provider takes them."""

from fnmatch import fnmatchcase
from typing import Any

from eks_components.render.hardware import PodNetwork
from eks_components.render.merge import present
from eks_components.spec import RequirementsSpec
from eks_components.spec.base import Settings
from eks_components.spec.instances import XEN_FAMILIES

ARGUMENTS = {
    "vcpus": "vcpu_count",
    "memory_mib": "memory_mib",
    "memory_gib_per_vcpu": "memory_gib_per_vcpu",
    "allowed_types": "allowed_instance_types",
    "excluded_types": "excluded_instance_types",
    "generations": "instance_generations",
    "cpu_manufacturers": "cpu_manufacturers",
    "burstable": "burstable_performance",
    "bare_metal": "bare_metal",
    "hibernation": "require_hibernate_support",
    "local_storage": "local_storage",
    "local_storage_types": "local_storage_types",
    "local_storage_gb": "total_local_storage_gb",
    "network_interfaces": "network_interface_count",
    "network_gbps": "network_bandwidth_gbps",
    "ebs_mbps": "baseline_ebs_bandwidth_mbps",
    "accelerators": "accelerator_count",
    "accelerator_types": "accelerator_types",
    "accelerator_manufacturers": "accelerator_manufacturers",
    "accelerator_names": "accelerator_names",
    "accelerator_memory_mib": "accelerator_total_memory_mib",
    "on_demand_percent_over_lowest": "on_demand_max_price_percentage_over_lowest_price",
    "spot_percent_over_lowest": "spot_max_price_percentage_over_lowest_price",
    "spot_percent_of_on_demand": "max_spot_price_as_percentage_of_optimal_on_demand_price",
}
"""The provider's name for each setting."""


def arguments(wanted: RequirementsSpec, network: PodNetwork) -> dict[str, Any]:
    found = {ARGUMENTS[name]: _plain(value) for name, value in wanted if wanted.differs(name)}
    for name in ("vcpu_count", "memory_mib"):
        found[name].setdefault("min", 0)  # Auto Scaling demands it.
    if (network.ipv6 or network.prefixes) and not wanted.allowed_types:  # Prefixes need Nitro.
        found["excluded_instance_types"] = sorted({*wanted.excluded_types, *(f"{f}.*" for f in XEN_FAMILIES)})
    return found


def allowed_xen_family(wanted: RequirementsSpec) -> str | None:
    """A family without Nitro that `allowed_types` lets in."""
    families = [pattern.partition(".")[0] for pattern in wanted.allowed_types]
    return next((xen for xen in XEN_FAMILIES if any(fnmatchcase(xen, each) for each in families)), None)


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return present(dict(value))
    return sorted(value) if isinstance(value, list) else value  # A new order must replace no node.
