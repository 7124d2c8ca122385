"""Settings of a node group."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from eks_components.errors import Problem
from eks_components.spec import values as v
from eks_components.spec.base import Settings, setting
from eks_components.spec.iam import RoleChoice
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


Count = Annotated[int, Field(ge=0)]
DiskSize = Annotated[int, Field(ge=1, le=65536)]
AwsName = Annotated[v.Id, v.name(255, r"[ -~]+", "ASCII characters")]
SshSource = Annotated[v.Id, v.rule(_ssh_source)]
Device = Annotated[
    str, v.shape(r"(/dev/)?(sd|xvd|hd)[a-z]{1,2}\d{0,2}", "a device name", "Give one like /dev/xvdf.")
]
Price = Annotated[str, v.shape(r"\d*\.?\d+", "a price", 'Give dollars an hour, like "0.25".')]
Flag = Annotated[
    v.Script,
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
    key: str = setting(..., "Key.")
    value: str | None = setting(None, "Value.")
    effect: Annotated[TaintEffect, BeforeValidator(_effect)] = setting(
        ..., "Also as EKS spells it: `NO_SCHEDULE`."
    )


class VolumeSpec(Settings):
    """An EBS volume of each node."""

    size_gb: DiskSize | None = setting(None, "Size. Needed for an extra volume.", "roll")
    type: Literal["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard"] = setting("gp3", "Type.", "roll")
    iops: Annotated[int, Field(ge=100)] | None = setting(None, "For `gp3`, `io1` and `io2`.", "roll")
    throughput: Annotated[int, Field(ge=125)] | None = setting(
        None, "MiB/s, for `gp3`. Once set, it cannot be removed: set 125, the default.", "roll"
    )
    encrypted: bool = setting(True, "Encrypt it.", "roll")
    kms_key_arn: v.KeyArn | None = setting(None, "Its key. Default: the account's key for EBS.", "roll")


class LaunchTemplateSpec(Settings):
    """A launch template of your own, used as it is."""

    id: v.LaunchTemplateId = setting(..., "Its id.", "replace")
    version: Annotated[v.Number, BeforeValidator(_no_alias)] = setting(
        ..., "A version number. `$Latest` would differ on every run.", "roll"
    )
    has_image: bool = setting(
        False, "It names an AMI, so EKS neither chooses one nor adds user data.", "replace"
    )
    has_instance_type: bool = setting(
        False,
        "It names the instance type, so the group must not. A managed group needs a new key to turn it on.",
        "replace",
    )


class KubeletSpec(Settings):
    args: list[Flag] = setting(list, "More flags, such as `--v=2`. Not on Bottlerocket.", "roll")
    config: v.PlainData = setting(dict, "KubeletConfiguration fields. AL2023 only.", "roll")


class MetadataSpec(Settings):
    """The instance metadata service."""

    require_tokens: bool = setting(True, "IMDSv2 only.", "roll")
    hop_limit: Annotated[int, Field(ge=1, le=64)] = setting(
        1, "2 lets pods reach it, and so use the node's role.", "roll"
    )


class PlacementSpec(Settings):
    strategy: Literal["cluster", "spread", "partition"] | None = setting(
        None, "Make a placement group of this kind. `cluster` needs a single zone.", "roll"
    )
    group_name: AwsName | None = setting(None, "Or use a placement group of your own.", "roll")
    tenancy: Literal["default", "dedicated", "host"] | None = setting(None, "Tenancy.", "roll")


class ReservationSpec(Settings):
    """A capacity reservation. It has exactly one of these."""

    id: v.ReservationId | None = setting(
        None, "One reservation or Capacity Block. The group must be in its zone.", "roll"
    )
    group_arn: v.ResourceGroupArn | None = setting(None, "A resource group of reservations.", "roll")
    preference: Literal["open", "none", "capacity-reservations-only"] | None = setting(
        None, "Whether to use open reservations.", "roll"
    )


class SpotSpec(Settings):
    """How a self-managed group with `capacity: spot` mixes in on-demand nodes."""

    on_demand_base: Count = setting(0, "The first so many nodes are on-demand.", "roll")
    on_demand_percent: Annotated[int, Field(ge=0, le=100)] = setting(
        0, "Share of on-demand nodes above the base.", "roll"
    )
    strategy: Literal[
        "price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"
    ] = setting("price-capacity-optimized", "How spot pools are chosen.", "roll")
    max_price: Price | None = setting(None, "US dollars an hour. Default: the on-demand price.", "roll")


class NodeGroupSpec(RoleChoice):
    """A group of nodes. Managed and self-managed groups share these settings.

    What replaces a managed group (instance types, capacity, OS, subnets, role) rolls a self-managed one.
    """

    kind: Literal["managed", "self_managed"] = setting(
        "managed", "Who runs the group: EKS or you.", "replace"
    )
    name: str | None = setting(
        None, "Exact name. It has to change whenever the group is replaced.", "replace"
    )
    name_prefix: Annotated[str, v.name(v.PREFIX_LIMIT, *v.EKS_NAME)] | None = setting(
        None, "Start of the generated name. Default: from the key.", "replace"
    )
    after: v.Unique[str] = setting(list, "Keys of groups that are created and upgraded before this one.")

    os: Os = setting("al2023", "Operating system. Must be stated with `ami_id`.", "replace")
    os_variant: Annotated[str, AfterValidator(lambda text: text.lower())] | None = setting(
        None,
        "Windows: `core-2022` (default), `full-2022`, `core-2019` and so on. Bottlerocket: `fips`.",
        "replace",
    )
    version: v.Version | None = setting(
        None, "Kubernetes version. Default: the cluster's. With `ami_id`, the image's own version.", "roll"
    )
    release_version: Release | None = setting(
        None,
        "`latest` takes each new AMI release; a managed group can also name one. "
        "By default the release stays until `version` changes.",
        "roll",
    )
    ami_id: v.AmiId | None = setting(
        None, "An image of your own. Adding or removing it replaces the group.", "roll"
    )
    instance_types: Annotated[v.Unique[InstanceType], Field(min_length=1, max_length=40)] = setting(
        lambda: ["m6i.large"], "Instance types, of one architecture.", "replace"
    )
    architecture: Architecture | None = setting(None, "Default: that of the instance types.", "replace")
    accelerator: Accelerator | None = setting(
        None, "Chooses the AMI. Default: the instance types'.", "replace"
    )
    capacity: Literal["on_demand", "spot", "capacity_block"] = setting("on_demand", "How you pay.", "replace")
    spot: SpotSpec = setting(SpotSpec, "Self-managed only.", None)

    min_size: Count = setting(1, "Fewest nodes. Default: 1, or 0 if another size is 0.")
    desired_size: Count = setting(
        2,
        "Nodes at creation, and when you edit it; otherwise the live size stays. Default: 2, within bounds.",
    )
    max_size: Count = setting(3, "Most nodes. Default: 3, or `min_size` or `desired_size` if larger.")
    max_unavailable: Annotated[int, Field(ge=1, le=100)] | None = setting(
        None, "Managed only: nodes that an update takes at once."
    )
    max_unavailable_percent: Annotated[int, Field(ge=1, le=100)] | None = setting(
        None,
        "The same as a share, for both kinds. "
        "Default: 33 if managed; a self-managed group launches before it terminates.",
    )
    force_update: bool = setting(False, "Managed only: update even if a disruption budget blocks the drain.")
    node_repair: bool = setting(False, "Managed only: EKS replaces unhealthy nodes.")
    instance_refresh: bool = setting(True, "Self-managed only: roll the nodes when their template changes.")
    autoscaler_tags: bool | None = setting(
        None,
        "Tags that let Cluster Autoscaler find the group and scale it from 0. Default: if `min_size` is 0.",
    )

    labels: dict[str, str] = setting(
        dict, "Node labels. A managed group with no `ami_id` updates in place.", "roll"
    )
    taints: list[TaintSpec] = setting(list, "Node taints. They change as labels do.", "roll")
    max_pods: Annotated[int, Field(ge=1)] | None = setting(
        None,
        "Pods on a node. Reserved memory follows it. Default: what the network and the type allow.",
        "roll",
    )
    kubelet: KubeletSpec = setting(KubeletSpec, "Kubelet settings.", None)
    pre_script: v.Script | None = setting(
        None,
        "Runs before the node joins. Also cloud-init, MIME or a NodeConfig. Not on Bottlerocket.",
        "roll",
    )
    post_script: v.Script | None = setting(
        None, "Runs after our bootstrap call. AL2 and Windows only.", "roll"
    )
    bottlerocket_settings: v.PlainData = setting(dict, "Bottlerocket's `settings` table.", "roll")
    user_data_template: Annotated[v.Script, v.NOT_BLANK] | None = setting(
        None,
        "All of the user data, for an `ami_id` that is not EKS-optimised. `{{cluster_name}}`, "
        "`{{endpoint}}`, `{{certificate_authority}}`, `{{service_cidr}}`, `{{dns_ip}}` and `{{ip_family}}` "
        "are filled in.",
        "roll",
    )

    launch_template: LaunchTemplateSpec | None = setting(None, "In place of the one that is made.", None)
    instance_profile_arn: v.ProfileArn | None = setting(
        None, "Self-managed only: the profile of `role_arn`.", "roll"
    )
    disk_gb: DiskSize | None = setting(
        None, "Size of the disk that holds containers. Default: 20; Windows 50.", "roll"
    )
    disk: VolumeSpec = setting(VolumeSpec, "That disk's other settings.", None)
    volumes: dict[Device, VolumeSpec] = setting(dict, "More disks, by device name.", "roll")
    ssh_key: AwsName | None = setting(
        None, "Name of an EC2 key pair. It opens no port: see `ssh_from`.", "roll"
    )
    ssh_from: v.Unique[SshSource] = setting(
        list, "Ranges and security group ids that may reach SSH (Windows: RDP).", "roll"
    )
    metadata: MetadataSpec = setting(MetadataSpec, "Instance metadata.", None)
    detailed_monitoring: bool = setting(False, "CloudWatch metrics each minute.", "roll")
    efa: bool = setting(
        False, "An Elastic Fabric Adapter on each network card that takes one. Needs a single zone.", "roll"
    )
    placement: PlacementSpec = setting(PlacementSpec, "Placement.", None)
    capacity_reservation: ReservationSpec | None = setting(None, "Reserved capacity.", None)

    subnet_ids: v.SubnetIds | None = setting(None, "Subnets. Default: the cluster's private ones.", "replace")
    public: bool = setting(False, "Use the public subnets of a VPC that the library made.", "replace")
    zones: v.Unique[v.Zone] = setting(list, "Use only the default subnets in these zones.", "replace")
    security_group_ids: v.Unique[v.SecurityGroupId] = setting(list, "More security groups.", "roll")
    cluster_security_group: bool = setting(
        True,
        "Attach the group that the cluster's nodes share. If false, `security_group_ids` must do its job.",
        "roll",
    )
    security_group_rules: dict[v.Key, RuleSpec] = setting(
        dict, "Rules for these nodes alone, by name. The first rule adds a group, which rolls them."
    )

    tags: v.Tags = setting(dict, "Tags for everything of the group, instances and volumes included.", "roll")
    resource_tags: v.Tags = setting(dict, "Tags for everything but instances, volumes and interfaces.")
    timeouts: TimeoutsSpec = setting(TimeoutsSpec, "Timeouts of the group.", None)

    def _settle(self, data: Mapping[Any, Any]) -> Iterable[Problem]:
        """A size that is not stated gives way to those that are."""
        names = ("min_size", "desired_size", "max_size")
        if any(name not in vars(self) for name in names):  # One was refused, so the others mean nothing.
            for name in set(names) - self.model_fields_set:
                del vars(self)[name]
            return ()
        stated = {name: getattr(self, name) for name in names if name in self.model_fields_set}
        low = stated.get("min_size", min([self.min_size, *stated.values()]))
        high = stated.get("max_size", max([self.max_size, *stated.values()]))
        desired = stated.get("desired_size", max(low, min(self.desired_size, high)))
        vars(self).update(min_size=low, desired_size=desired, max_size=high)
        return ()
