"""Which instance types have a set of attributes. Prices are not known here, so their limits exclude none."""

from fnmatch import fnmatchcase

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json

_MAKERS = {"aws": "amazon-web-services"}
_DEFAULTS = {"BareMetal": "excluded", "BurstablePerformance": "excluded", "LocalStorage": "included"}
_RIVALS = (
    {"AllowedInstanceTypes", "ExcludedInstanceTypes"},
    {"SpotMaxPricePercentageOverLowestPrice", "MaxSpotPriceAsPercentageOfOptimalOnDemandPrice"},
)


def matching(wanted: Json, architecture: str) -> list[str]:
    """The smallest first, which stands for the cheapest."""
    if any("Min" not in wanted.get(name, {}) for name in ("VCpuCount", "MemoryMiB")):
        raise AwsError("ValidationError", "Instance requirements need a minimum VCpuCount and MemoryMiB")
    for pair in _RIVALS:
        if all(map(wanted.get, pair)):
            raise AwsError("ValidationError", f"Specify only one of {' and '.join(sorted(pair))}")
    found = [
        facts
        for facts in map(backends.instance_type, backends.instance_types())
        if architecture in facts["ProcessorInfo"]["SupportedArchitectures"] and _fits(facts, wanted)
    ]
    return [facts["InstanceType"] for facts in sorted(found, key=_cost)]


def _cost(facts: Json) -> tuple[int, bool, int, int, str]:
    size = facts["VCpuInfo"]["DefaultVCpus"], facts["MemoryInfo"]["SizeInMiB"]
    return len(_accelerators(facts)), _is_old(facts), *size, facts["InstanceType"]


def _is_old(facts: Json) -> bool:
    return facts.get("Hypervisor") == "xen"


def _fits(facts: Json, wanted: Json) -> bool:
    name = facts["InstanceType"]
    has = {
        "BareMetal": facts["BareMetal"],
        "BurstablePerformance": facts["BurstablePerformanceSupported"],
        "LocalStorage": facts["InstanceStorageSupported"],
    }
    return (
        any(fnmatchcase(name, each) for each in wanted.get("AllowedInstanceTypes") or ["*"])
        and not any(fnmatchcase(name, each) for each in wanted.get("ExcludedInstanceTypes", ()))
        and all(wanted.get(k, _DEFAULTS[k]) != ("excluded" if has[k] else "required") for k in has)
        and (facts["HibernationSupported"] or not wanted.get("RequireHibernateSupport"))
        and all(
            wanted[key].get("Min", 0) <= amount <= wanted[key].get("Max", amount)
            for key, amount in _amounts(facts).items()
            if key in wanted
        )
        and all(kinds & set(wanted[key]) for key, kinds in _kinds(facts).items() if wanted.get(key))
    )


def _accelerators(facts: Json) -> list[tuple[str, Json]]:
    lists = {
        "gpu": facts.get("GpuInfo", {}).get("Gpus", ()),
        "fpga": facts.get("FpgaInfo", {}).get("Fpgas", ()),
        "inference": facts.get("NeuronInfo", {}).get("NeuronDevices", ()),
    }
    return [(kind, each) for kind, devices in lists.items() for each in devices]


def _amounts(facts: Json) -> dict[str, float]:
    vcpus, memory = facts["VCpuInfo"]["DefaultVCpus"], facts["MemoryInfo"]["SizeInMiB"]
    network, devices = facts["NetworkInfo"], [device for _, device in _accelerators(facts)]
    ebs = facts["EbsInfo"].get("EbsOptimizedInfo", {})
    return {
        "VCpuCount": vcpus,
        "MemoryMiB": memory,
        "MemoryGiBPerVCpu": memory / 1024 / vcpus,
        "NetworkInterfaceCount": network["MaximumNetworkInterfaces"],
        "NetworkBandwidthGbps": sum(
            card.get("BaselineBandwidthInGbps", 0) for card in network["NetworkCards"]
        ),
        "TotalLocalStorageGB": facts.get("InstanceStorageInfo", {}).get("TotalSizeInGB", 0),
        "BaselineEbsBandwidthMbps": ebs.get("BaselineBandwidthInMbps", 0),
        "AcceleratorCount": sum(each.get("Count", 0) for each in devices),
        "AcceleratorTotalMemoryMiB": sum(
            each.get("Count", 0) * each.get("MemoryInfo", {}).get("SizeInMiB", 0) for each in devices
        ),
    }


def _kinds(facts: Json) -> dict[str, set[str]]:
    devices = _accelerators(facts)
    return {
        "CpuManufacturers": {_maker(facts["ProcessorInfo"])},
        "InstanceGenerations": {"previous" if _is_old(facts) else "current"},
        "LocalStorageTypes": {disk["Type"] for disk in facts.get("InstanceStorageInfo", {}).get("Disks", ())},
        "AcceleratorTypes": {kind for kind, _ in devices},
        "AcceleratorManufacturers": {_maker(device) for _, device in devices},
        "AcceleratorNames": {device["Name"].lower().replace(" ", "-") for _, device in devices},
    }


def _maker(part: Json) -> str:
    name = str(part.get("Manufacturer", "AWS")).lower()
    return _MAKERS.get(name, name)
