"""Checks of a node's disks. EC2 accepts a bad one in a launch template, and fails only at launch."""

from eks_components.errors import Problem
from eks_components.spec.checks.common import Checks, Found, each, no_effect, repeats, wrong
from eks_components.spec.drafts import under
from eks_components.spec.images import CONTAINER_DISKS, has_own_image
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec, VolumeSpec

checks = Checks()

_GP3_BASE_IOPS = 3000
_IMAGE_GB = {"al2023": 20, "al2": 20, "windows": 50}
_SMALLEST_HDD_GB = 125


@checks.of(VolumeSpec)
def performance_suits_the_type(volume: VolumeSpec) -> Found:
    if volume.type != "gp3":
        yield from no_effect(volume, "throughput", f"on a {volume.type} volume. Remove it, or use gp3.")
    if volume.type not in ("gp3", "io1", "io2"):
        yield from no_effect(volume, "iops", f"on a {volume.type} volume. Remove it, or use gp3.")
    elif volume.type != "gp3" and volume.iops is None:
        yield wrong(volume, "type", "needs `iops`. Add it, or use gp3.")
    elif volume.type == "gp3" and (volume.throughput or 0) * 4 > (iops := volume.iops or _GP3_BASE_IOPS):
        yield wrong(volume, "throughput", f"is over a quarter of `iops` ({iops}). Lower it, or raise `iops`.")


@checks.of(VolumeSpec)
def hard_disks_are_large(volume: VolumeSpec) -> Found:
    if volume.type in ("st1", "sc1") and volume.size_gb and volume.size_gb < _SMALLEST_HDD_GB:
        yield wrong(volume, "size_gb", f"is too small for {volume.type}. Use {_SMALLEST_HDD_GB} or more.")


@checks.of(VolumeSpec)
def key_needs_encryption(volume: VolumeSpec) -> Found:
    if not volume.encrypted:
        yield from no_effect(volume, "kms_key_arn", "with `encrypted: false`. Remove one of them.")


@checks.of(NodeGroupSpec)
def disk_has_one_size(group: NodeGroupSpec) -> Found:
    if group.disk_gb and group.disk.size_gb:
        yield from under(
            ("disk",), [wrong(group.disk, "size_gb", "cannot go with `disk_gb`. Keep one of them.")]
        )


@checks.of(NodeGroupSpec)
def disk_holds_the_image(group: NodeGroupSpec) -> Found:
    if group.launch_template is not None or group.os == "bottlerocket":
        return
    if group.disk.type in ("st1", "sc1"):
        yield from under(("disk",), [wrong(group.disk, "type", "cannot be a boot disk. Use gp3.")])
    size, needed = group.disk_gb or group.disk.size_gb, _IMAGE_GB[group.os]
    if size and size < needed and not has_own_image(group):
        path = ("disk_gb",) if group.disk_gb else ("disk", "size_gb")
        yield Problem(path, f"{size} is smaller than the {group.os} image. Use {needed} or more.")


@checks.of(NodeGroupSpec)
def extra_volumes_are_complete(group: NodeGroupSpec) -> Found:
    for path, size in each(group, "volumes", lambda volume: volume.size_gb):
        device = str(path[-1])
        if _device(device) == _device(CONTAINER_DISKS[group.os]):
            yield Problem(
                path, f"{show(device)} is the disk that holds containers. Use `disk_gb` and `disk` for it."
            )
        elif size is None and _device(device) != "xvda":  # The image gives Bottlerocket's root disk a size.
            yield Problem((*path, "size_gb"), "is missing. Add the size of this volume.")
    yield from repeats(((("volumes", name), name) for name in group.volumes), "Keep one.", _device)


def _device(name: str) -> str:
    return name.removeprefix("/dev/")
