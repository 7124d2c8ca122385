"""Settings of node groups, Fargate, Auto Mode, Karpenter and hybrid nodes."""

from typing import Any, Literal

from eks_components.spec.base import Id, Ids, Settings, Tags, setting
from eks_components.spec.iam import RoleChoice, RoleSpec
from eks_components.spec.network import RuleSpec

Os = Literal["al2023", "al2", "bottlerocket", "windows"]
Architecture = Literal["x86_64", "arm64"]
Accelerator = Literal["none", "nvidia", "neuron"]
TaintEffect = Literal["NoSchedule", "NoExecute", "PreferNoSchedule"]


class TaintSpec(Settings):
    key: str = setting(..., "Key.")
    value: str | None = setting(None, "Value.")
    effect: TaintEffect = setting(..., "Also as EKS spells it: `NO_SCHEDULE`.")


class VolumeSpec(Settings):
    """An EBS volume of each node."""

    size_gb: int | None = setting(None, "Size. Needed for an extra volume.", "roll")
    type: Literal["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard"] = setting("gp3", "Type.", "roll")
    iops: int | None = setting(None, "For `gp3`, `io1` and `io2`.", "roll")
    throughput: int | None = setting(None, "MiB/s, for `gp3`.", "roll")
    encrypted: bool = setting(True, "Encrypt it.", "roll")
    kms_key_arn: Id | None = setting(None, "Its key. Default: the account's key for EBS.", "roll")


class LaunchTemplateSpec(Settings):
    """A launch template of your own, used as it is."""

    id: Id = setting(..., "Its id.", "replace")
    version: int | Id = setting(..., "A version number. `$Latest` would differ on every run.", "roll")
    has_image: bool = setting(
        False, "It names an AMI, so EKS neither chooses one nor adds user data.", "replace"
    )
    has_instance_type: bool = setting(False, "It names the instance type, so the group must not.", "replace")


class KubeletSpec(Settings):
    args: list[str] = setting(list, "More flags, such as `--v=2`. Not on Bottlerocket.", "roll")
    config: dict[str, Any] = setting(dict, "KubeletConfiguration fields. AL2023 only.", "roll")


class MetadataSpec(Settings):
    """The instance metadata service."""

    require_tokens: bool = setting(True, "IMDSv2 only.", "roll")
    hop_limit: int = setting(1, "2 lets pods reach it, and so use the node's role.", "roll")


class PlacementSpec(Settings):
    strategy: Literal["cluster", "spread", "partition"] | None = setting(
        None, "Make a placement group of this kind. `cluster` needs a single zone.", "roll"
    )
    group_name: Id | None = setting(None, "Or use a placement group of your own.", "roll")
    tenancy: Literal["default", "dedicated", "host"] | None = setting(None, "Tenancy.", "roll")


class ReservationSpec(Settings):
    """A capacity reservation. It has exactly one of these."""

    id: Id | None = setting(None, "One reservation or Capacity Block.", "roll")
    group_arn: Id | None = setting(None, "A resource group of reservations.", "roll")
    preference: Literal["open", "none", "capacity-reservations-only"] | None = setting(
        None, "Whether to use open reservations.", "roll"
    )


class SpotSpec(Settings):
    """How a self-managed group with `capacity: spot` mixes in on-demand nodes."""

    on_demand_base: int = setting(0, "The first so many nodes are on-demand.", "roll")
    on_demand_percent: int = setting(0, "Share of on-demand nodes above the base.", "roll")
    strategy: Literal[
        "price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"
    ] = setting("price-capacity-optimized", "How spot pools are chosen.", "roll")
    max_price: str | None = setting(None, "US dollars an hour. Default: the on-demand price.", "roll")


class TimeoutsSpec(Settings):
    """How long the provider waits, such as `45m` or `1h30m`."""

    create: str | None = setting(None, "For a create.")
    update: str | None = setting(None, "For an update.")
    delete: str | None = setting(None, "For a delete.")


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
    name_prefix: str | None = setting(None, "Start of the generated name. Default: from the key.", "replace")
    after: list[str] = setting(list, "Keys of groups that are created and upgraded before this one.")

    os: Os = setting("al2023", "Operating system. Must be stated with `ami_id`.", "replace")
    os_variant: str | None = setting(
        None,
        "Windows: `core-2022` (default), `full-2022`, `core-2019` and so on. Bottlerocket: `fips`.",
        "replace",
    )
    version: str | None = setting(
        None, "Kubernetes version. Default: the cluster's. With `ami_id`, the image's own version.", "roll"
    )
    release_version: str | None = setting(
        None,
        "`latest` takes each new AMI release; a managed group can also name one. "
        "By default the release stays until `version` changes.",
        "roll",
    )
    ami_id: Id | None = setting(
        None, "An image of your own. Adding or removing it replaces the group.", "roll"
    )
    instance_types: list[str] = setting(
        lambda: ["m6i.large"], "Instance types, of one architecture.", "replace"
    )
    architecture: Architecture | None = setting(None, "Default: that of the instance types.", "replace")
    accelerator: Accelerator | None = setting(
        None, "Chooses the AMI. Default: the instance types'.", "replace"
    )
    capacity: Literal["on_demand", "spot", "capacity_block"] = setting("on_demand", "How you pay.", "replace")
    spot: SpotSpec = setting(SpotSpec, "Self-managed only.", None)

    min_size: int = setting(1, "Fewest nodes.")
    desired_size: int = setting(
        2,
        "Nodes at creation, and when you edit it; otherwise the live size stays. Default: 2, within bounds.",
    )
    max_size: int = setting(3, "Most nodes. Default: 3, or `min_size` or `desired_size` if larger.")
    max_unavailable: int | None = setting(None, "Managed only: nodes that an update takes at once.")
    max_unavailable_percent: int | None = setting(None, "The same as a share. Default: 33.")
    force_update: bool = setting(False, "Managed only: update even if a disruption budget blocks the drain.")
    node_repair: bool = setting(False, "Managed only: EKS replaces unhealthy nodes.")
    instance_refresh: bool = setting(True, "Self-managed only: roll the nodes when their template changes.")
    autoscaler_tags: bool | None = setting(
        None,
        "Tags that let Cluster Autoscaler find the group and scale it from zero. Default: if `min_size` is 0.",
    )

    labels: dict[str, str] = setting(
        dict, "Node labels. A managed group with no `ami_id` updates in place.", "roll"
    )
    taints: list[TaintSpec] = setting(list, "Node taints. They change as labels do.", "roll")
    max_pods: int | None = setting(None, "Pods on a node. Default: what the network allows.", "roll")
    kubelet: KubeletSpec = setting(KubeletSpec, "Kubelet settings.", None)
    pre_script: str | None = setting(None, "Runs before the node joins. Not on Bottlerocket.", "roll")
    post_script: str | None = setting(None, "Runs after the bootstrap, where that is ours to call.", "roll")
    bottlerocket_settings: dict[str, Any] = setting(dict, "Bottlerocket's `settings` table.", "roll")
    user_data_template: str | None = setting(
        None,
        "All of the user data, for an `ami_id` that is not EKS-optimised. `{{cluster_name}}`, `{{endpoint}}`, "
        "`{{certificate_authority}}` and `{{service_cidr}}` are filled in.",
        "roll",
    )

    launch_template: LaunchTemplateSpec | None = setting(None, "In place of the one that is made.", None)
    instance_profile_arn: Id | None = setting(None, "Self-managed only: the profile of `role_arn`.", "roll")
    disk_gb: int | None = setting(
        None, "Size of the disk that holds containers. Default: 20; Windows 50.", "roll"
    )
    disk: VolumeSpec = setting(VolumeSpec, "That disk's other settings.", None)
    volumes: dict[str, VolumeSpec] = setting(dict, "More disks, by device name.", "roll")
    ssh_key: Id | None = setting(None, "Name of an EC2 key pair. It opens no port: see `ssh_from`.", "roll")
    ssh_from: list[Id] = setting(
        list, "Ranges and security group ids that may reach SSH (Windows: RDP).", "roll"
    )
    metadata: MetadataSpec = setting(MetadataSpec, "Instance metadata.", None)
    detailed_monitoring: bool = setting(False, "CloudWatch metrics each minute.", "roll")
    efa: bool = setting(False, "An Elastic Fabric Adapter on each network card. Needs a single zone.", "roll")
    placement: PlacementSpec = setting(PlacementSpec, "Placement.", None)
    capacity_reservation: ReservationSpec | None = setting(None, "Reserved capacity.", None)

    subnet_ids: Ids | None = setting(None, "Subnets. Default: the cluster's private ones.", "replace")
    public: bool = setting(False, "Use the public subnets of a VPC that the library made.", "replace")
    zones: list[str] = setting(list, "Use only the default subnets in these zones.", "replace")
    security_group_ids: list[Id] = setting(list, "More security groups.", "roll")
    cluster_security_group: bool = setting(
        True,
        "Attach the group that the cluster's nodes share. If false, `security_group_ids` must do its job.",
        "roll",
    )
    security_group_rules: dict[str, RuleSpec] = setting(
        dict, "Rules for these nodes alone, by name. The first rule adds a group, which rolls them."
    )

    tags: Tags = setting(dict, "Tags for everything of the group, instances and volumes included.", "roll")
    resource_tags: Tags = setting(dict, "Tags for everything but instances, volumes and interfaces.")
    timeouts: TimeoutsSpec = setting(TimeoutsSpec, "Timeouts of the group.", None)


class SelectorSpec(Settings):
    namespace: str = setting(..., "Namespace; `*` and `?` are wildcards.", "replace")
    labels: dict[str, str] = setting(dict, "Labels that a pod must have.", "replace")


class FargateProfileSpec(RoleChoice):
    """Pods that run on Fargate."""

    selectors: list[SelectorSpec] = setting(..., "Which pods: one to five selectors.", "replace")
    name: str | None = setting(
        None, "Exact name. It has to change whenever the profile is replaced.", "replace"
    )
    subnet_ids: Ids | None = setting(None, "Private subnets. Default: the cluster's.", "replace")
    tags: Tags = setting(dict, "More tags.")


class AutoModeSpec(Settings):
    """EKS Auto Mode. `auto_mode: true` takes these defaults."""

    node_pools: list[Literal["general-purpose", "system"]] = setting(
        lambda: ["general-purpose", "system"], "Built-in node pools. With none, you define your own."
    )
    role_arn: Id | None = setting(None, "A node role of your own. By default one is made.", "generation")
    role: RoleSpec = setting(RoleSpec, "The node role that is made when there is no `role_arn`.", None)


class KarpenterSpec(RoleChoice):
    """What Karpenter needs in AWS; you install its chart. `karpenter: true` takes these defaults.

    `role` and `role_arn` are those of the nodes that it starts.
    """

    namespace: str = setting("kube-system", "Namespace of the controller.", "replace")
    service_account: str = setting("karpenter", "Its service account.", "replace")
    mode: Literal["pod_identity", "irsa"] = setting("pod_identity", "A controller on Fargate needs `irsa`.")
    controller_role: RoleSpec = setting(RoleSpec, "The controller's role.", None)


class HybridNodesSpec(RoleChoice):
    """Machines outside AWS that join the cluster."""

    node_cidrs: list[str] = setting(..., "Ranges of the machines.")
    pod_cidrs: list[str] = setting(list, "Ranges of their pods.")
    trust_anchor_arn: Id | None = setting(None, "Use IAM Roles Anywhere with this anchor. Default: SSM.")
