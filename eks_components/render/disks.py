"""A node's disks, as a launch template takes them.

The provider keeps the old size, IOPS and throughput of each place in the list when one is left out, even if
another disk has taken that place. For the first two it reads 0 as unset. Throughput has no such value.
"""

from typing import Any

from eks_components.spec import NodeGroupSpec, VolumeSpec
from eks_components.spec.images import CONTAINER_DISKS

_GP3_THROUGHPUT = 125


def _volumes(group: NodeGroupSpec) -> list[tuple[str, VolumeSpec]]:
    size = group.disk_gb or group.disk.size_gb or (50 if group.os == "windows" else 20)
    volumes = {CONTAINER_DISKS[group.os]: group.disk.model_copy(update={"size_gb": size})}
    if group.os == "bottlerocket":  # Its system disk keeps the image's size, but is encrypted too.
        volumes["/dev/xvda"] = VolumeSpec(encrypted=group.disk.encrypted, kms_key_arn=group.disk.kms_key_arn)
    return sorted((device, _typed(group, volume)) for device, volume in (volumes | group.volumes).items())


def _typed(group: NodeGroupSpec, volume: VolumeSpec) -> VolumeSpec:
    """Every Local Zone and Outpost has gp2."""
    is_chosen = "type" in volume.model_fields_set or volume.iops or volume.throughput
    return volume.model_copy(update={"type": "gp2"}) if group.edge_subnets and not is_chosen else volume


def mappings(group: NodeGroupSpec) -> list[Any]:
    return [
        {
            "device_name": device,
            "ebs": {
                "volume_size": volume.size_gb or 0,
                "volume_type": volume.type,
                "iops": volume.iops or 0,
                "throughput": volume.throughput,
                "encrypted": str(volume.encrypted).lower(),
                "kms_key_id": volume.kms_key_arn,
                "delete_on_termination": "true",
            },
        }
        for device, volume in _volumes(group)
    ]


def throughput_refusals(group: NodeGroupSpec, name: str) -> dict[str, str]:
    """For each place in the list, what to say if it has had a throughput. Empty where it has one now."""
    return {
        f"throughput {place}": "" if volume.throughput else _inherits_throughput(name, device, volume)
        for place, (device, volume) in enumerate(_volumes(group))
    }


def _inherits_throughput(name: str, device: str, volume: VolumeSpec) -> str:
    if volume.type == "gp3":
        fix = f"Give that disk a `throughput`; {_GP3_THROUGHPUT} is the default."
    else:
        fix = f"Only gp3 takes one, so for {volume.type} give the group a new key, which replaces it."
    return f"{name}: the provider cannot unset a throughput, and would give {device} the earlier one. {fix}"
