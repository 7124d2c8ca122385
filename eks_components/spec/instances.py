"""What the name of an instance type says about the machine. Rules, not lists, so new families work."""

import re
from typing import NamedTuple

from eks_components.spec.node_group import Accelerator, Architecture, NodeGroupSpec

_FAMILY = re.compile(r"(?P<series>[a-z]+)(?P<generation>[0-9]+)(?P<options>[a-z]*)")
# AWS makes no more families on Xen, so this one list is complete.
XEN_FAMILIES = (
    "c1", "c3", "c4", "cc2", "cr1", "d2", "f1", "g2", "g3", "g3s", "h1", "hs1", "i2", "i3", "m1", "m2", "m3",
    "m4", "p2", "p3", "r3", "r4", "t1", "t2", "x1", "x1e",
)  # fmt: skip
_XEN = re.compile(rf"({'|'.join(XEN_FAMILIES)})\.(?!metal)")
_DRIVERS: dict[tuple[str, ...], Accelerator] = {("nvidia",): "nvidia", ("amazon-web-services",): "neuron"}


class Machine(NamedTuple):
    architecture: Architecture
    accelerator: Accelerator


def machine_of_type(instance_type: str) -> Machine | None:
    """None for a name that does not follow AWS's scheme of series, generation and options."""
    if instance_type.startswith("u-"):  # The first high-memory families have no generation.
        return Machine("x86_64", "none")
    match = _FAMILY.match(instance_type)
    if not match:
        return None
    series, options = match["series"], match["options"]
    # A `g` after the generation is Graviton; `-gb200` is NVIDIA's Grace. `a1` came before the rule.
    arm = options.startswith("g") or match[0] == "a1" or "-gb" in instance_type
    accelerator: Accelerator = "none"
    if series in ("inf", "trn"):
        accelerator = "neuron"
    elif series in ("p", "g", "gr") and not options.startswith("a"):  # `g4ad` has AMD's GPUs.
        accelerator = "nvidia"
    return Machine("arm64" if arm else "x86_64", accelerator)


def listed_types(group: NodeGroupSpec) -> list[str]:
    """None where requirements take the place of the list."""
    return [] if group.instance_requirements else group.instance_types


def accelerator_of(group: NodeGroupSpec) -> Accelerator:
    """That of the group's instance types or requirements, whatever it states."""
    if wanted := group.instance_requirements:
        return _DRIVERS.get(tuple(wanted.accelerator_manufacturers), "none")
    machines = filter(None, map(machine_of_type, group.instance_types))
    return next((machine.accelerator for machine in machines if machine.accelerator != "none"), "none")


def machine_of(group: NodeGroupSpec) -> Machine:
    """What the group's image has to suit: as stated, or else as its instance types say."""
    machines = [machine for name in listed_types(group) if (machine := machine_of_type(name))]
    if group.instance_requirements and group.instance_requirements.cpu_manufacturers == [
        "amazon-web-services"
    ]:
        machines = [Machine("arm64", "none")]
    return Machine(
        group.architecture or (machines[0].architecture if machines else "x86_64"),
        group.accelerator or accelerator_of(group),
    )


def is_nitro(instance_type: str) -> bool:
    """Only Nitro machines, bare metal included, can be given address prefixes."""
    return not _XEN.match(instance_type)


def is_burstable(instance_type: str) -> bool:
    return bool(re.match(r"t\d", instance_type))


def reserved_in_one_zone(group: NodeGroupSpec) -> str | None:
    """The setting that ties the group to the zone of a reservation, if one does."""
    reservation = group.capacity_reservation
    if group.launch_template is not None:
        return "capacity" if group.capacity == "capacity_block" and group.kind == "managed" else None
    if reservation is None or reservation.id is None or group.capacity == "spot":
        return None
    return "capacity" if group.capacity == "capacity_block" else "capacity_reservation"
