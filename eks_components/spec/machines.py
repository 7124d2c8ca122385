"""Settings that describe a group's machines beyond the name of a type."""

from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Rolls

Inclusion = Literal["included", "excluded", "required"]
Whole = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Percent = Annotated[int, Field(ge=1)]
TypePatterns = Annotated[
    v.Unique[
        Annotated[
            str, v.shape(r"[a-z0-9.*-]{1,30}", "a pattern of instance types", "Give one like m6i.* or c*.")
        ]
    ],
    Field(max_length=400),
]


class CpuSpec(Settings):
    """The processor of each node. Every instance type of the group must offer what is set here."""

    cores: Rolls[Annotated[int, Field(ge=1)] | None] = None
    """Cores to turn on. Default: all."""
    threads_per_core: Rolls[Annotated[int, Field(ge=1, le=2)] | None] = None
    """1 turns simultaneous multithreading off. Default: the type's."""
    amd_sev_snp: Rolls[bool] = False
    """Encrypt memory with AMD SEV-SNP."""
    nested_virtualization: Rolls[bool] = False
    """Let the node run virtual machines."""


class RangeSpec(Settings):
    """A range of whole numbers, with its ends."""

    min: Rolls[Whole | None] = None
    """Default: no least."""
    max: Rolls[Whole | None] = None
    """Default: no most."""


class DecimalRangeSpec(Settings):
    """A range whose ends may have fractions."""

    min: Rolls[Amount | None] = None
    """Default: no least."""
    max: Rolls[Amount | None] = None
    """Default: no most."""


class RequirementsSpec(Settings):
    """What a machine must have. Auto Scaling chooses among the types that have it and suit the image."""

    vcpus: RangeSpec
    """Such as `{min: 2, max: 8}`."""
    memory_mib: RangeSpec
    """Such as `{min: 8192}`."""
    memory_gib_per_vcpu: DecimalRangeSpec | None = None
    """Memory for each vCPU."""
    allowed_types: Rolls[TypePatterns] = []
    """Only these, where `*` is a wildcard: `m6i.*`."""
    excluded_types: Rolls[TypePatterns] = []
    """Or all but these."""
    generations: Rolls[v.Unique[Literal["current", "previous"]]] = []
    """Default: both."""
    cpu_manufacturers: Rolls[v.Unique[Literal["intel", "amd", "amazon-web-services"]]] = []
    """Default: any. `amazon-web-services` alone chooses the ARM image."""
    burstable: Rolls[Inclusion] = "excluded"
    """The `t` families."""
    bare_metal: Rolls[Inclusion] = "excluded"
    """Bare metal."""
    hibernation: Rolls[bool] = False
    """Only types that can hibernate."""
    local_storage: Rolls[Inclusion] = "included"
    """Types with an instance store."""
    local_storage_types: Rolls[v.Unique[Literal["ssd", "hdd"]]] = []
    """Default: both."""
    local_storage_gb: DecimalRangeSpec | None = None
    """Size of the instance store."""
    network_interfaces: RangeSpec | None = None
    """How many interfaces it takes."""
    network_gbps: DecimalRangeSpec | None = None
    """Baseline network bandwidth."""
    ebs_mbps: RangeSpec | None = None
    """Baseline EBS bandwidth."""
    accelerators: RangeSpec | None = None
    """How many accelerators. `{max: 0}` leaves out the types that have one."""
    accelerator_types: Rolls[v.Unique[Literal["gpu", "fpga", "inference"]]] = []
    """Default: any."""
    accelerator_manufacturers: Rolls[v.Unique[Literal["nvidia", "amd", "amazon-web-services", "xilinx"]]] = []
    """Default: any. `nvidia` or `amazon-web-services` alone chooses the image with its driver."""
    accelerator_names: Rolls[
        v.Unique[Annotated[str, v.shape(r"[a-z0-9-]+", "the name of an accelerator", "Give one like t4.")]]
    ] = []
    """Such as `t4` or `a100`."""
    accelerator_memory_mib: RangeSpec | None = None
    """Memory of all its accelerators."""
    on_demand_percent_over_lowest: Rolls[Percent | None] = None
    """Leave out types whose on-demand price is more than this above the cheapest. Default: AWS's."""
    spot_percent_over_lowest: Rolls[Percent | None] = None
    """The same for Spot prices."""
    spot_percent_of_on_demand: Rolls[Percent | None] = None
    """Or leave out types whose Spot price is over this share of the cheapest on-demand price."""
