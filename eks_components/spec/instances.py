"""What the name of an instance type says about the machine. Rules, not lists, so new families work."""

import re
from typing import NamedTuple

from eks_components.spec.node_group import Accelerator, Architecture, NodeGroupSpec

_FAMILY = re.compile(r"(?P<series>[a-z]+)(?P<generation>[0-9]+)(?P<options>[a-z]*)")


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


def machine_of(group: NodeGroupSpec) -> Machine:
    """What the group's image has to suit: as stated, or else as its instance types say."""
    machines = [machine for name in group.instance_types if (machine := machine_of_type(name))]
    accelerator: Accelerator = next((m.accelerator for m in machines if m.accelerator != "none"), "none")
    return Machine(
        group.architecture or (machines[0].architecture if machines else "x86_64"),
        group.accelerator or accelerator,
    )
