"""Settings of a node group."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Replaces, Rolls, Updates
from eks_components.spec.drafts import Refused, accepted
from eks_components.spec.iam import RoleChoice
from eks_components.spec.lifecycle import MAX_HOOKS, HookName, LifecycleHookSpec, RepairSpec, WarmPoolSpec
from eks_components.spec.machines import CpuSpec, RequirementsSpec
from eks_components.spec.network import RuleSpec
from eks_components.spec.timeouts import TimeoutsSpec

Os = Literal["al2023", "al2", "bottlerocket", "windows"]
Architecture = Literal["x86_64", "arm64"]
Accelerator = Literal["none", "nvidia", "neuron"]
TaintEffect = Literal["NoSchedule", "NoExecute", "PreferNoSchedule"]

EKS_EFFECTS = {
    "NoSchedule": "NO_SCHEDULE",
    "NoExecute": "NO_EXECUTE",
    "PreferNoSchedule": "PREFER_NO_SCHEDULE",
}


def _effect(value: Any) -> Any:
    return next((ours for ours, eks in EKS_EFFECTS.items() if value in (eks, eks.lower())), value)


def _no_alias(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("$"):
        raise ValueError("is read back as a number, so every run would differ. Give the version's number.")
    return value


def _ssh_source(text: str) -> str | None:
    if text.startswith("sg-"):
        return None
    return (
        v.cidr_complaint(text)
        if text[:1].isdigit() or ":" in text
        else "is neither a range nor a security group. Give one like 10.0.0.0/8 or sg-0a1b2c3d."
    )


def _some_time(text: str) -> str | None:
    return None if re.search("[1-9]", text) else "leaves no time. Give one like 15m, or set `drain: false`."


Count = Annotated[int, Field(ge=0)]
DiskSize = Annotated[int, Field(ge=1, le=65536)]
AwsName = Annotated[v.Id, v.name(255, r"[ -~]+", "ASCII characters")]
SshSource = Annotated[v.Id, v.rule(_ssh_source)]
Device = Annotated[
    str, v.shape(r"(/dev/)?(sd|xvd|hd)[a-z]{1,2}\d{0,2}", "a device name", "Give one like /dev/xvdf.")
]
Price = Annotated[str, v.shape(r"\d*\.?\d+", "a price", 'Give dollars an hour, like "0.25".')]
Flag = Annotated[
    str,
    v.NO_NUL,
    v.shape(
        r"(?s)--?[a-zA-Z][\w.-]*(=.*)?", "one flag", "Write each as --name=value, as an item of its own."
    ),
]
Release = Annotated[
    str, v.shape(r"latest|\d+\.\d+[\w.-]+", "an AMI release", "Give one like 1.34.1-20251120, or latest.")
]
InstanceType = Annotated[
    str,
    AfterValidator(lambda text: text.lower()),
    v.shape(r"[a-z][a-z0-9-]*\.[a-z0-9-]+", "an instance type", "Give family and size, like m6i.large."),
]


class TaintSpec(Settings):
    key: Updates[str]
    """Key."""
    value: Updates[str | None] = None
    """Value."""
    effect: Updates[Annotated[TaintEffect, BeforeValidator(_effect)]]
    """Also as EKS spells it: `NO_SCHEDULE`."""


class VolumeSpec(Settings):
    """An EBS volume of each node."""

    size_gb: Rolls[DiskSize | None] = None
    """Size. Needed for an extra volume."""
    type: Rolls[Literal["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard"]] = "gp3"
    """Type. In `edge_subnets` the default is `gp2`, unless `iops` or `throughput` is set."""
    iops: Rolls[Annotated[int, Field(ge=100)] | None] = None
    """For `gp3`, `io1` and `io2`."""
    throughput: Rolls[Annotated[int, Field(ge=125)] | None] = None
    """MiB/s, for `gp3`. Once set, it cannot be removed: set 125, the default."""
    encrypted: Rolls[bool] = True
    """Encrypt it."""
    kms_key_arn: Rolls[v.KeyArn | None] = None
    """Its key. Default: the account's key for EBS."""


class LaunchTemplateSpec(Settings):
    """A launch template of your own, used as it is."""

    id: Replaces[v.LaunchTemplateId]
    """Its id."""
    version: Rolls[Annotated[v.Number, BeforeValidator(_no_alias)]]
    """A version number. `$Latest` would differ on every run."""
    has_image: Replaces[bool] = False
    """It names an AMI, so EKS neither chooses one nor adds user data."""
    has_instance_type: Replaces[bool] = False
    """It names the instance type, so the group must not. A managed group needs a new key to turn it on."""


class KubeletSpec(Settings):
    args: Rolls[list[Flag]] = []
    """More flags, such as `--v=2`. Not on Bottlerocket."""
    config: Rolls[v.PlainData] = {}
    """KubeletConfiguration fields. AL2023 only."""


class MetadataSpec(Settings):
    """The instance metadata service."""

    require_tokens: Rolls[bool] = True
    """IMDSv2 only."""
    hop_limit: Rolls[Annotated[int, Field(ge=1, le=64)]] = 1
    """2 lets pods reach it, and so use the node's role."""


class PlacementSpec(Settings):
    strategy: Rolls[Literal["cluster", "spread", "partition"] | None] = None
    """Make a placement group of this kind. `cluster` needs a single zone."""
    group_name: Rolls[AwsName | None] = None
    """Or use a placement group of your own."""
    tenancy: Rolls[Literal["default", "dedicated", "host"] | None] = None
    """Tenancy."""


class ReservationSpec(Settings):
    """A capacity reservation. It has exactly one of these."""

    id: Rolls[v.ReservationId | None] = None
    """One reservation or Capacity Block. The group must be in its zone."""
    group_arn: Rolls[v.ResourceGroupArn | None] = None
    """A resource group of reservations."""
    preference: Rolls[Literal["open", "none", "capacity-reservations-only"] | None] = None
    """Whether to use open reservations."""


class SpotSpec(Settings):
    """How a self-managed group with `capacity: spot` mixes in on-demand nodes."""

    on_demand_base: Rolls[Count] = 0
    """The first so many nodes are on-demand."""
    on_demand_percent: Rolls[Annotated[int, Field(ge=0, le=100)]] = 0
    """Share of on-demand nodes above the base."""
    strategy: Rolls[
        Literal[
            "price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"
        ]
    ] = "price-capacity-optimized"
    """How spot pools are chosen."""
    max_price: Rolls[Price | None] = None
    """US dollars an hour. Default: the on-demand price."""


class NodeGroupSpec(RoleChoice):
    """A group of nodes. Managed and self-managed groups share these settings.

    What replaces a managed group (instance types, capacity, OS, subnets, role) rolls a self-managed one.
    Whatever rolls a self-managed group gives it a successor, unless `drain` is off.
    """

    kind: Replaces[Literal["managed", "self_managed"]] = "managed"
    """Who runs the group: EKS or you."""
    name: Replaces[str | None] = None
    """Exact name. It has to change whenever the group is replaced."""
    name_prefix: Replaces[Annotated[str, v.name(v.PREFIX_LIMIT, *v.EKS_NAME)] | None] = None
    """Start of the generated name. Default: from the key."""
    after: Updates[v.Unique[str]] = []
    """Keys of groups that are created and upgraded before this one."""

    os: Replaces[Os] = "al2023"
    """Operating system. Must be stated with `ami_id`."""
    os_variant: Replaces[Annotated[str, AfterValidator(lambda text: text.lower())] | None] = None
    """Windows: `core-2022` (default), `full-2022`, `core-2019` and so on. Bottlerocket: `fips`."""
    version: Rolls[v.Version | None] = None
    """Kubernetes version. Default: the cluster's. With `ami_id`, the image's own version."""
    release_version: Rolls[Release | None] = None
    """`latest` takes each new AMI release; a managed group can also name one. By default the release stays
    until `version` changes.
    """
    ami_id: Rolls[v.AmiId | None] = None
    """An image of your own. Adding or removing it replaces the group."""
    instance_types: Replaces[Annotated[v.Unique[InstanceType], Field(min_length=1, max_length=40)]] = [
        "m6i.large"
    ]
    """Instance types, of one architecture."""
    instance_requirements: RequirementsSpec | None = None
    """Self-managed only: what a machine must have, in place of `instance_types`."""
    architecture: Replaces[Architecture | None] = None
    """Default: that of the instance types."""
    accelerator: Replaces[Accelerator | None] = None
    """Chooses the AMI. Default: the instance types'."""
    capacity: Replaces[Literal["on_demand", "spot", "capacity_block"]] = "on_demand"
    """How you pay."""
    spot: SpotSpec = Field(default_factory=SpotSpec)
    """Self-managed only."""

    min_size: Updates[Count] = 1
    """Fewest nodes. Default: 1, or 0 if another size is 0."""
    desired_size: Updates[Count] = 2
    """Nodes at creation, and when you edit it; otherwise the live size stays. Default: 2, within bounds."""
    max_size: Updates[Count] = 3
    """Most nodes. Default: 3, or `min_size` or `desired_size` if larger."""
    max_unavailable: Updates[Annotated[int, Field(ge=1, le=100)] | None] = None
    """Managed only: nodes that an update takes at once."""
    max_unavailable_percent: Updates[Annotated[int, Field(ge=1, le=100)] | None] = None
    """The same as a share, for both kinds. Default: 33 if managed. A self-managed group drains that share at
    a time, and by default all its nodes, once their successors are Ready.
    """
    drain: Updates[bool] = True
    """Before the group's nodes go, move their pods off within their disruption budgets. This needs the
    cluster's endpoint.
    """
    drain_timeout: Updates[Annotated[v.Duration, v.rule(_some_time)]] = "15m"
    """A drain that takes longer fails the update, and the nodes stay."""
    force_update: Updates[bool] = False
    """Managed only: update even if a disruption budget blocks the drain."""
    update_strategy: Updates[Literal["default", "minimal"] | None] = None
    """Managed only: `minimal` ends old nodes before it starts new ones, so the group runs short meanwhile."""
    node_repair: Updates[bool] = False
    """Managed only: EKS replaces unhealthy nodes."""
    repair: RepairSpec = Field(default_factory=RepairSpec)
    """Its limits and rules."""
    warm_pool: WarmPoolSpec | None = None
    """Machines that are kept ready. Adding or removing it rolls a self-managed group."""
    lifecycle_hooks: Replaces[Annotated[dict[HookName, LifecycleHookSpec], Field(max_length=MAX_HOOKS)]] = {}
    """Self-managed only: Auto Scaling's hooks, by name. They are there before the first machine."""
    instance_refresh: Updates[bool] = True
    """Self-managed only: replace the nodes when their template changes."""
    autoscaler_tags: Updates[bool | None] = None
    """Tags that let Cluster Autoscaler find the group and scale it from 0. Default: if `min_size` is 0."""

    labels: Rolls[dict[str, v.Id]] = {}
    """Node labels. A managed group with no `ami_id` updates in place."""
    taints: Rolls[list[TaintSpec]] = []
    """Node taints. They change as labels do."""
    max_pods: Rolls[Annotated[int, Field(ge=1)] | None] = None
    """Pods on a node. Reserved memory follows it. Default: what the network and the type allow."""
    kubelet: KubeletSpec = Field(default_factory=KubeletSpec)
    """Kubelet settings."""
    pre_script: Rolls[v.Script | None] = None
    """Runs before the node joins. Also cloud-init, MIME or a NodeConfig. Not on Bottlerocket."""
    post_script: Rolls[v.Script | None] = None
    """Runs after our bootstrap call. AL2 and Windows only."""
    bottlerocket_settings: Rolls[v.PlainData] = {}
    """Bottlerocket's `settings` table."""
    user_data_template: Rolls[Annotated[v.Script, v.NOT_BLANK] | None] = None
    """All of the user data, for an `ami_id` that is not EKS-optimised. `{{cluster_name}}`, `{{endpoint}}`,
    `{{certificate_authority}}`, `{{service_cidr}}`, `{{dns_ip}}` and `{{ip_family}}` are filled in.
    """

    launch_template: LaunchTemplateSpec | None = None
    """In place of the one that is made."""
    instance_profile_arn: Rolls[v.ProfileArn | None] = None
    """Self-managed only: the profile of `role_arn`."""
    disk_gb: Rolls[DiskSize | None] = None
    """Size of the disk that holds containers. Default: 20; Windows 50."""
    disk: VolumeSpec = Field(default_factory=VolumeSpec)
    """That disk's other settings."""
    volumes: Rolls[dict[Device, VolumeSpec]] = {}
    """More disks, by device name."""
    ssh_key: Rolls[AwsName | None] = None
    """Name of an EC2 key pair. It opens no port: see `ssh_from`."""
    ssh_from: Rolls[v.Unique[SshSource]] = []
    """Ranges and security group ids that may reach SSH (Windows: RDP)."""
    metadata: MetadataSpec = Field(default_factory=MetadataSpec)
    """Instance metadata."""
    detailed_monitoring: Rolls[bool] = False
    """CloudWatch metrics each minute."""
    efa: Rolls[bool] = False
    """An Elastic Fabric Adapter on each network card that takes one. Needs a single zone."""
    efa_only: Rolls[bool] = False
    """With `efa`: the cards after the first get EFA-only interfaces, which take no IP address."""
    efa_ip_cards: Rolls[v.Unique[Annotated[int, Field(ge=1)]]] = []
    """With `efa_only`: more cards that keep an IP address, by index. The first, 0, always does."""
    cpu: CpuSpec = Field(default_factory=CpuSpec)
    """CPU options."""
    enclaves: Rolls[bool] = False
    """Turn on Nitro Enclaves."""
    placement: PlacementSpec = Field(default_factory=PlacementSpec)
    """Placement."""
    capacity_reservation: ReservationSpec | None = None
    """Reserved capacity."""

    subnet_ids: Replaces[v.SubnetIds | None] = None
    """Subnets. Default: the cluster's private ones."""
    public: Replaces[bool] = False
    """Use the public subnets of a VPC that the library made."""
    zones: Replaces[v.Unique[v.Zone]] = []
    """Use only the default subnets in these zones."""
    edge_subnets: Replaces[v.Unique[v.Key]] = []
    """Use these of `network.edge_subnets`, by key. Only a self-managed group can run on an Outpost."""
    security_group_ids: Rolls[v.Unique[v.SecurityGroupId]] = []
    """More security groups."""
    cluster_security_group: Rolls[bool] = True
    """Attach the group that the cluster's nodes share. If false, `security_group_ids` must do its job."""
    security_group_rules: Updates[dict[v.Key, RuleSpec]] = {}
    """Rules for these nodes alone, by name. The first rule adds a group, which rolls them."""

    tags: Rolls[v.Tags] = {}
    """Tags for everything of the group, instances and volumes included."""
    resource_tags: Updates[v.Tags] = {}
    """Tags for everything but instances, volumes and interfaces."""
    timeouts: TimeoutsSpec = Field(default_factory=TimeoutsSpec)
    """Timeouts of the group."""

    def _settled(self, data: Mapping[Any, Any]) -> Self:
        """A size that is not stated gives way to those that are."""
        names = {"min_size", "desired_size", "max_size"}
        if not names & self.model_fields_set:
            return self
        if not names <= accepted(self).keys():  # One was refused, so the others' defaults mean nothing.
            return self._with(dict.fromkeys(names - self.model_fields_set, Refused()))
        stated = {name: getattr(self, name) for name in names & self.model_fields_set}
        low = stated.get("min_size", min([self.min_size, *stated.values()]))
        high = stated.get("max_size", max([self.max_size, *stated.values()]))
        desired = stated.get("desired_size", max(low, min(self.desired_size, high)))
        return self._with({"min_size": low, "desired_size": desired, "max_size": high})
