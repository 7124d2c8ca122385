"""An instance type, guessed from its name. It never holds fewer pods than the real one would."""

import re
from typing import Any

from eks_components.spec.instances import is_burstable, is_nitro

# For machines of up to so many CPUs: interfaces, and the addresses of each.
_USUAL = {2: (3, 10), 8: (4, 15), 48: (8, 30), 10_000: (15, 50)}
_AT_MOST = {2: (4, 20), 4: (4, 30), 8: (4, 64), 32: (10, 64), 10_000: (24, 64)}
_BURSTABLE = {"nano": (2, 2, 512), "micro": (2, 2, 1024), "small": (3, 4, 2048), "medium": (3, 6, 4096)}
_BURSTABLE |= {"large": (3, 12, 8192)}
# Network cards, the interfaces of each, and EFAs, of the types that are bought for them.
_FABRICS = {
    "p4d.24xlarge": (4, 15, 4),
    "p4de.24xlarge": (4, 15, 4),
    "p5.48xlarge": (32, 2, 32),
    "p5e.48xlarge": (32, 2, 32),
    "p5en.48xlarge": (16, 4, 16),
    "p6-b200.48xlarge": (8, 4, 8),
    "p6-b300.48xlarge": (17, 4, 16),
    "trn1.32xlarge": (8, 5, 8),
    "trn1n.32xlarge": (16, 5, 16),
    "trn2.48xlarge": (16, 2, 16),
}


def instance_type(name: str) -> dict[str, Any]:
    """`m7g.2xlarge` is ARM with 8 CPUs."""
    family, _dot, size = name.partition(".")
    multiple = re.match(r"(\d*)xlarge", size)
    cpus = 4 * int(multiple[1] or 1) if multiple else 96 if size.startswith("metal") else 2
    table = _USUAL if re.fullmatch(r"[cmrt][4-7](?!zn)\D*|[pg]4\D*", family) or name in _FABRICS else _AT_MOST
    interfaces, addresses = next((room for most, room in table.items() if cpus <= most), (24, 64))
    memory = cpus * 1024 * {"c": 2, "r": 8}.get(family[:1], 4)
    if re.match(r"t\d", family) and size in _BURSTABLE:
        interfaces, addresses, memory = _BURSTABLE[size]
    has_efa = cpus >= 32 or bool(re.match(r"hpc|p[5-9]|trn[2-9]", family))
    cards, interfaces, efas = _FABRICS.get(name, (1, interfaces, int(has_efa)))
    is_arm = family == "a1" or bool(re.match(r"[a-z]+\d+g", family))
    gpus = [{"count": 1, "manufacturer": "NVIDIA", "name": "A10G"}] if re.match(r"(p|gr?)\d", family) else []
    threads = 1 if is_arm or re.match(r"[cmr][78]a|hpc|t2", family) else 2
    is_metal = size.startswith("metal")
    features = {"amd-sev-snp": r"[cmr][6-9]a", "nested-virtualization": r"[a-z]+[7-9]i"}
    return {
        "supportedArchitectures": ["arm64" if is_arm else "x86_64"],
        "defaultVcpus": cpus,
        "defaultCores": cpus // threads,
        "defaultThreadsPerCore": threads,
        "validCores": [] if is_metal else list(range(1, cpus // threads + 1)),
        "validThreadsPerCores": [] if is_metal else list(range(1, threads + 1)),
        "supportedCpuFeatures": [feature for feature, has in features.items() if re.match(has, family)],
        "nitroEnclavesSupport": "unsupported"
        if is_burstable(name) or (cpus < 4 and not is_arm)
        else "supported",
        "hibernationSupported": not (is_metal or gpus),
        "memorySize": memory,
        "maximumNetworkInterfaces": cards * interfaces,
        "maximumIpv4AddressesPerInterface": addresses,
        "maximumIpv6AddressesPerInterface": addresses,
        "maximumNetworkCards": cards,
        "networkCards": [{"index": index, "maximumInterfaces": interfaces} for index in range(cards)],
        "hypervisor": "nitro" if is_nitro(name) else "xen",
        "efaSupported": efas > 0,
        "efaMaximumInterfaces": efas,
        "gpuses": gpus,
    }
