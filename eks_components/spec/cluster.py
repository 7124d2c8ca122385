"""Settings of a control plane, and of a whole cluster."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from eks_components.errors import Problem
from eks_components.spec import values as v
from eks_components.spec.access import AccessEntrySpec, AuthMode, AwsAuthSpec, KubeconfigSpec, OidcLoginSpec
from eks_components.spec.addons import AddonSpec
from eks_components.spec.base import (
    ENABLED_OR_NOT,
    MISSING,
    Settings,
    given,
    mistakes_in,
)
from eks_components.spec.capabilities import CapabilitiesSpec
from eks_components.spec.changes import Replaces, ReplacesCluster, Rolls, Updates
from eks_components.spec.compute import AutoModeSpec, FargateProfileSpec, HybridNodesSpec, KarpenterSpec
from eks_components.spec.controllers import (
    CertManagerSpec,
    ChartSpec,
    ClusterAutoscalerSpec,
    ExternalDnsSpec,
    LoadBalancerControllerSpec,
    MetricsServerSpec,
    StorageSpec,
)
from eks_components.spec.defaults import (
    DEFAULTS,
    all_with_defaults,
    spent,
    trace_to_defaults,
    without_unsuitable,
)
from eks_components.spec.derived import unchecked_new
from eks_components.spec.drafts import accepted, under
from eks_components.spec.iam import RoleSpec, WorkloadIdentitySpec
from eks_components.spec.network import EndpointSpec, IpFamily, NetworkSpec, SecurityGroupSpec
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.node_pool import NodePoolSpec
from eks_components.spec.team import TeamSpec
from eks_components.spec.timeouts import TimeoutsSpec

LogType = Literal["api", "audit", "authenticator", "controllerManager", "scheduler"]
ScalingTier = Annotated[
    str, v.shape(r"standard|tier-\d*xl", "a tier", "Use standard, tier-xl, tier-2xl and so on.")
]
KeyAlias = Annotated[
    str, v.shape(r"alias/(?!aws/)[\w/-]{1,250}", "an alias of yours", "Give one like alias/eks/shop.")
]
RETENTION_DAYS = (
    0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400,
    545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
)  # fmt: skip


def _retention(days: int) -> str | None:
    if days in RETENTION_DAYS:
        return None
    lower, higher = sorted(sorted(RETENTION_DAYS[1:], key=lambda period: abs(period - days))[:2])
    return f"is not one of CloudWatch's periods. The nearest are {lower} and {higher}; 0 keeps logs for ever."


class LogsSpec(Settings):
    """Control plane logs."""

    types: Updates[v.Unique[LogType]] = ["api", "audit", "authenticator"]
    """Which logs. `[]` for none."""
    retention_days: Updates[Annotated[int, v.rule(_retention)]] = 90
    """One of CloudWatch's periods; 0 for ever. The default never shortens a longer one."""
    kms_key_arn: Updates[v.KeyArn | None] = None
    """A key for the log group."""
    keep: Updates[bool] = False
    """Keep the log group when the cluster is deleted."""
    manage_group: Updates[bool] = True
    """False leaves the log group to EKS or to you, with what it holds."""


class EncryptionSpec(Settings):
    """Encryption of secrets with a KMS key. It can be turned on later, but never off or to another key."""

    switch = ENABLED_OR_NOT

    enabled: ReplacesCluster[bool] = True
    """`encryption: false` is short for turning this off."""
    key_arn: ReplacesCluster[v.KeyArn | None] = None
    """A key of your own. By default one is made."""
    deletion_window_days: Updates[Annotated[int, Field(ge=7, le=30)]] = 30
    """How long a deleted key of ours can be restored, 7 to 30."""
    aliases: Updates[v.Unique[KeyAlias]] = []
    """Aliases of a key of ours, such as `alias/eks/shop`."""


class ImportSpec(Settings):
    """An existing resource to take over. A plain string is short for its `id`."""

    short_field = "id"

    id: Updates[v.Text]
    """The provider's import id."""
    ignore: Updates[list[v.Text]] = []
    """Provider arguments that keep their live value while this entry stands."""


class ControlPlaneSpec(Settings):
    """What `Cluster` builds: the control plane, its network and who may use it."""

    name: ReplacesCluster[Annotated[str, v.name(100, *v.EKS_NAME)] | None] = None
    """Exact name of the cluster."""
    name_prefix: ReplacesCluster[Annotated[str, v.name(v.PREFIX_LIMIT, *v.EKS_NAME)] | None] = None
    """Or the start of a generated name."""
    version: Rolls[v.Version]
    """Kubernetes version, such as `1.34`. It moves one minor at a time."""
    generation: Replaces[Annotated[int, Field(ge=0)]] = 1
    """Raise it to replace the cluster on purpose. It cannot go back."""
    allow_rollback: Updates[bool] = False
    """Let `version` go back one minor, within 7 days of an upgrade."""
    force_upgrade: Updates[bool] = False
    """Change `version` in spite of EKS's readiness findings."""
    protect: Updates[bool] = False
    """Pulumi refuses a destroy, and to replace the cluster or its key."""
    deletion_protection: Updates[bool] = False
    """EKS refuses to delete the cluster. Lift it before a destroy."""
    tags: Rolls[v.Tags] = {}
    """Tags for everything, instances and volumes included."""
    resource_tags: Updates[v.Tags] = {}
    """Tags for everything but instances, volumes and interfaces."""

    network: NetworkSpec = Field(default_factory=NetworkSpec)
    """The VPC."""
    ip_family: ReplacesCluster[IpFamily] = "ipv4"
    """Addresses of pods and services."""
    service_cidr: ReplacesCluster[Annotated[str, v.ipv4_range(12, 24)] | None] = None
    """IPv4 range of services. By default EKS chooses."""
    endpoint: EndpointSpec = Field(default_factory=EndpointSpec)
    """The API endpoint."""
    security_group: SecurityGroupSpec | None = Field(default_factory=SecurityGroupSpec)
    """The group of the control plane alone. `false` makes none."""
    security_group_ids: Updates[v.Unique[v.SecurityGroupId]] = []
    """More groups for the control plane."""
    node_security_group: SecurityGroupSpec | None = None
    """A group for nodes, in place of the one that EKS shares with the control plane. Rolls them."""

    role_arn: ReplacesCluster[v.RoleArn | None] = None
    """A cluster role of your own. By default one is made."""
    role: RoleSpec = Field(default_factory=RoleSpec)
    """The cluster role. A new name or path needs a new `generation`."""
    permissions_boundary: Updates[v.PolicyArn | None] = None
    """ARN of a boundary policy for every role that is made."""
    logs: LogsSpec = Field(default_factory=LogsSpec)
    """Logs."""
    encryption: EncryptionSpec = Field(default_factory=EncryptionSpec)
    """Encryption."""
    irsa: Updates[bool] = False
    """Make the OIDC provider for IAM roles for service accounts."""

    auth_mode: Updates[AuthMode] = "API"
    """It moves one step at a time, and only towards `API`."""
    admins: Updates[v.Unique[v.PrincipalArn] | None] = None
    """Principals with admin entries. Default: the first deployer."""
    hand_over: Updates[bool] = False
    """Let an update take away the access of whoever runs it."""
    creator_admin: ReplacesCluster[bool | None] = None
    """EKS itself makes the first deployer an admin. Default: only if the cluster began in `CONFIG_MAP`."""
    access_entries: dict[str, AccessEntrySpec] = {}
    """Access entries, by a key of yours."""
    oidc_login: dict[str, OidcLoginSpec] = {}
    """An external login provider, by name. At most one."""
    kubeconfig: KubeconfigSpec = Field(default_factory=KubeconfigSpec)
    """The kubeconfig output."""

    cni: Updates[Literal["vpc-cni", "other"]] = "vpc-cni"
    """`other`: you install the CNI yourself."""
    prefix_delegation: Rolls[bool] = False
    """Give nodes address prefixes, and so 110 pods each."""
    auto_mode: AutoModeSpec | None = None
    """EKS Auto Mode."""
    hybrid_nodes: HybridNodesSpec | None = None
    """Hybrid nodes."""
    support: Updates[Literal["standard", "extended"] | None] = None
    """`standard` has EKS upgrade the cluster when standard support ends. EKS's default is `extended`."""
    zonal_shift: Updates[bool] = False
    """Let Application Recovery Controller move traffic out of a zone."""
    scaling_tier: Updates[ScalingTier | None] = None
    """Control plane tier: `standard`, `tier-xl`, `tier-2xl` and so on."""
    timeouts: TimeoutsSpec = Field(default_factory=TimeoutsSpec)
    """Timeouts of the cluster."""


class ClusterSpec(ControlPlaneSpec):
    """What `Platform` builds: a control plane with its compute, add-ons and identities."""

    aws_auth: AwsAuthSpec = Field(default_factory=AwsAuthSpec)
    """aws-auth. Not in `API` mode. `false` leaves the ConfigMap alone."""
    node_group_defaults: dict[str, Any] = {}
    """Settings for every node group; a group's own win. Empty once merged."""
    node_groups: dict[str, NodeGroupSpec] = {}
    """Node groups, by a key that must not change."""
    fargate_profiles: dict[str, FargateProfileSpec] = {}
    """Fargate profiles, by key."""
    karpenter: KarpenterSpec | None = None
    """Karpenter."""
    node_pools: dict[str, NodePoolSpec] = {}
    """Node pools, by name: Karpenter's if it is installed, else Auto Mode's."""
    other_nodes: Updates[bool] = False
    """Says that Linux nodes which this spec does not start will join, as from another stack. Karpenter, Pod
    Identity and add-ons are then not refused for want of a place to run.
    """
    addons: dict[str, AddonSpec] = {}
    """Add-ons, by name. `vpc-cni`, `kube-proxy` and `coredns` are on by default."""
    workload_identities: dict[str, WorkloadIdentitySpec] = {}
    """Roles for pods, by key."""
    load_balancer_controller: LoadBalancerControllerSpec | None = None
    """The AWS Load Balancer Controller."""
    cluster_autoscaler: ClusterAutoscalerSpec | None = None
    """Cluster Autoscaler."""
    storage: StorageSpec | None = None
    """Volume drivers and storage classes."""
    external_dns: ExternalDnsSpec | None = None
    """external-dns."""
    cert_manager: CertManagerSpec | None = None
    """cert-manager."""
    metrics_server: MetricsServerSpec | None = None
    """metrics-server."""
    teams: dict[str, TeamSpec] = {}
    """Teams, by the name of their namespace."""
    capabilities: CapabilitiesSpec = Field(default_factory=CapabilitiesSpec)
    """ACK, Argo CD and kro, run by AWS."""
    charts: dict[str, ChartSpec] = {}
    """Other Helm charts, by the name of their release."""
    overrides: Updates[dict[str, v.Data]] = {}
    """Provider arguments that the spec does not model, by resource address."""
    keep: Updates[dict[str, list[v.Text]]] = {}
    """Provider arguments that keep the value they have, by resource address. An edit that would change one is
    refused until its entry is deleted.
    """
    omit: Updates[v.Unique[v.Text]] = []
    """Addresses of resources that are not made, as an adopted cluster never had them: single tags, hybrid
    nodes' rules, Karpenter's queue and rules, the template of a group that keeps `launch_template`, and the
    access entry of nodes that aws-auth admits.
    """
    imports: dict[str, ImportSpec] = {}
    """Existing resources to take over, by resource address."""

    def control_plane(self) -> ControlPlaneSpec:
        """The part that `Cluster` builds."""
        fields = ControlPlaneSpec.model_fields.keys()
        own = {name: getattr(self, name) for name in fields}
        return unchecked_new(ControlPlaneSpec, self.model_fields_set & fields, **own)

    @classmethod
    def _prepare(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        data = dict(data)
        if isinstance(names := data.get("addons"), list) and all(isinstance(name, str) for name in names):
            data["addons"] = dict.fromkeys(names)
        if isinstance(defaults := given(data.get(DEFAULTS)), dict):
            data[DEFAULTS] = defaults
            if isinstance(groups := data.get("node_groups"), Mapping):
                data["node_groups"] = all_with_defaults(groups, defaults)
        return data

    def _settled(self, data: Mapping[Any, Any]) -> Self:
        if not self.node_group_defaults:
            return self
        defaults = NodeGroupSpec.model_validate(self.node_group_defaults)
        groups = accepted(self).get("node_groups")
        # Empty, or reading a full dump would bring back what a group declined.
        values: dict[str, Any] = {DEFAULTS: spent(defaults, groups or {}, data)}
        if groups:
            values["node_groups"] = without_unsuitable(groups, given(data))
        # A group may supply what a section of the defaults lacks.
        mistakes = (problem for problem in mistakes_in(defaults) if not problem.message.startswith(MISSING))
        return self._with(values, mistakes=under((DEFAULTS,), mistakes))

    def _place(self, problems: list[Problem], data: Mapping[Any, Any]) -> list[Problem]:
        return list(trace_to_defaults(problems, given(data))) if problems else problems
