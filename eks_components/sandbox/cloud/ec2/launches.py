"""What a launch template may say and EC2 still refuses at launch, and the account's metadata defaults."""

import re
from collections.abc import Iterator

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region, Store
from eks_components.sandbox.cloud.ec2 import edge
from eks_components.sandbox.cloud.ec2.occupants import Instance
from eks_components.sandbox.cloud.ec2.tables import RESERVATIONS

ROUTES = Routes()
_METADATA_KEY = re.compile(r"[0-9a-zA-Z\-_+=,.@:]{1,255}")
_DEFAULTS = Store[Json]()


def failures(region: Region, instance: Instance, ip_family: str) -> Iterator[str]:
    """Why this instance would not start, or would be of no use in a cluster of that family."""
    data, facts = instance.data, backends.instance_type(instance.type)
    options = _defaults(region) | {k: v for k, v in data.get("MetadataOptions", {}).items() if v}
    if options.get("InstanceMetadataTags") == "enabled":
        # EKS tags the instances of a managed group so, whatever the template says.
        for key in (*instance.tags, "kubernetes.io/cluster/"):
            if not _METADATA_KEY.fullmatch(key):
                yield f"'{key}' is not a valid tag key while tags are in the instance's metadata"
    yield from _reservation_failures(region, instance)
    yield from _outpost_failures(instance)
    if facts:
        yield from _processor_failures(instance.type, data, facts)
        yield from _interface_failures(instance.type, data.get("NetworkInterfaces", []), facts["NetworkInfo"])
    if ip_family == "ipv6" and facts.get("Hypervisor") == "xen":
        yield f"{instance.type} is not a Nitro instance, so the CNI can give it no IPv6 prefix"


def _outpost_failures(instance: Instance) -> Iterator[str]:
    place = edge.place_of(instance.subnet)
    if place not in (edge.OUTPOST, edge.WAVELENGTH):
        return
    if instance.spot:
        yield f"{place} has no Spot Instances"
    for mapping in instance.data.get("BlockDeviceMappings", []):
        if (kind := mapping.get("Ebs", {}).get("VolumeType", "gp2")) != "gp2":
            yield f"{place} has no {kind} volumes"


def _processor_failures(name: str, data: Json, facts: Json) -> Iterator[str]:
    cpu, offered = data.get("CpuOptions", {}), facts["VCpuInfo"]
    if ("CoreCount" in cpu) != ("ThreadsPerCore" in cpu):
        yield "CoreCount and ThreadsPerCore must be given together"
    for key, valid in (("CoreCount", "ValidCores"), ("ThreadsPerCore", "ValidThreadsPerCore")):
        if key in cpu and cpu[key] not in offered.get(valid, ()):
            yield f"{cpu[key]} is not a valid {key} for {name}"
    for key, feature in (("AmdSevSnp", "amd-sev-snp"), ("NestedVirtualization", "nested-virtualization")):
        if cpu.get(key) == "enabled" and feature not in facts["ProcessorInfo"].get("SupportedFeatures", ()):
            yield f"{name} does not support {feature}"
    if data.get("EnclaveOptions", {}).get("Enabled"):
        if facts.get("NitroEnclavesSupport") != "supported":
            yield f"{name} does not support Nitro Enclaves"
        if data.get("HibernationOptions", {}).get("Configured"):
            yield "an instance cannot have both Nitro Enclaves and hibernation"


def _reservation_failures(region: Region, instance: Instance) -> Iterator[str]:
    data = instance.data
    in_a_block = data.get("InstanceMarketOptions", {}).get("MarketType") == "capacity-block"
    if in_a_block and data.get("Placement", {}).get("GroupName"):
        yield "a Capacity Block cannot be launched into a placement group"
    target = data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
    if id_ := target.get("CapacityReservationId"):
        # No spec says where a seeded reservation is, so it is wherever it is first used.
        zone = RESERVATIONS.get(region, id_).setdefault("AvailabilityZone", instance.zone)
        if zone != instance.zone:
            yield f"the capacity reservation {id_} is in {zone}, not in {instance.zone}"


def _interface_failures(name: str, interfaces: list[Json], network: Json) -> Iterator[str]:
    cards = {card["NetworkCardIndex"]: card for card in network["NetworkCards"]}
    kinds = [interface.get("InterfaceType") or "interface" for interface in interfaces]
    for interface, kind in zip(interfaces, kinds, strict=True):
        index = interface.get("NetworkCardIndex", 0)
        if kind == "efa-only" and index == interface.get("DeviceIndex", 0) == 0:
            yield "the primary interface cannot be EFA-only"
        if kind not in cards.get(index, {}).get("InterfaceTypes", ()):
            yield f"network card {index} of {name} takes no interface of type {kind}"
    most = network.get("EfaInfo", {}).get("MaximumEfaInterfaces", 0)
    if (count := len(kinds) - kinds.count("interface")) > most:
        yield f"{name} takes {most} EFA interfaces, not {count}"


def _defaults(region: Region) -> Json:
    return _DEFAULTS.of(region).setdefault("account", {})


@ROUTES.serves("ec2")
def modify_instance_metadata_defaults(call: Call) -> Json:
    defaults = _defaults(call.region)
    given = call.pick("HttpTokens", "HttpPutResponseHopLimit", "HttpEndpoint", "InstanceMetadataTags")
    defaults |= given
    for key in (key for key, value in given.items() if value in ("no-preference", -1)):
        del defaults[key]
    return {"Return": True}


@ROUTES.serves("ec2")
def get_instance_metadata_defaults(call: Call) -> Json:
    return {"AccountLevel": dict(_defaults(call.region))}
