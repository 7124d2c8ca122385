"""Settings of a control plane, and of a whole cluster."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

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
    setting,
    take_mistakes,
    unchecked_new,
    under,
)
from eks_components.spec.compute import AutoModeSpec, FargateProfileSpec, HybridNodesSpec, KarpenterSpec
from eks_components.spec.defaults import (
    DEFAULTS,
    all_with_defaults,
    drop_unsuitable,
    spent,
    trace_to_defaults,
)
from eks_components.spec.iam import RoleSpec, WorkloadIdentitySpec
from eks_components.spec.network import EndpointSpec, IpFamily, NetworkSpec, SecurityGroupSpec
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.timeouts import TimeoutsSpec

LogType = Literal["api", "audit", "authenticator", "controllerManager", "scheduler"]
ScalingTier = Annotated[
    str, v.shape(r"standard|tier-\d*xl", "a tier", "Use standard, tier-xl, tier-2xl and so on.")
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

    types: v.Unique[LogType] = setting(
        lambda: ["api", "audit", "authenticator"], "Which logs. `[]` for none."
    )
    retention_days: Annotated[int, v.rule(_retention)] = setting(
        90, "One of CloudWatch's periods; 0 for ever. The default never shortens a longer one."
    )
    kms_key_arn: v.KeyArn | None = setting(None, "A key for the log group.")
    keep: bool = setting(False, "Keep the log group when the cluster is deleted.")
    manage_group: bool = setting(True, "False leaves the log group to EKS or to you, with what it holds.")


class EncryptionSpec(Settings):
    """Encryption of secrets with a KMS key. It can be turned on later, but never off or to another key."""

    switch = ENABLED_OR_NOT

    enabled: bool = setting(True, "`encryption: false` is short for turning this off.", "generation")
    key_arn: v.KeyArn | None = setting(None, "A key of your own. By default one is made.", "generation")
    deletion_window_days: Annotated[int, Field(ge=7, le=30)] = setting(
        30, "How long a deleted key of ours can be restored, 7 to 30."
    )


class ImportSpec(Settings):
    """An existing resource to take over. A plain string is short for its `id`."""

    short_field = "id"

    id: v.Text = setting(..., "The provider's import id.")
    ignore: list[v.Text] = setting(
        list, "Provider arguments that keep their live value while this entry stands."
    )


class ControlPlaneSpec(Settings):
    """What `Cluster` builds: the control plane, its network and who may use it."""

    name: Annotated[str, v.name(100, *v.EKS_NAME)] | None = setting(
        None, "Exact name of the cluster.", "generation"
    )
    name_prefix: Annotated[str, v.name(v.PREFIX_LIMIT, *v.EKS_NAME)] | None = setting(
        None, "Or the start of a generated name.", "generation"
    )
    version: v.Version = setting(
        ..., "Kubernetes version, such as `1.34`. It moves one minor at a time.", "roll"
    )
    generation: Annotated[int, Field(ge=0)] = setting(
        1, "Raise it to replace the cluster on purpose. It cannot go back.", "replace"
    )
    allow_rollback: bool = setting(False, "Let `version` go back one minor, within 7 days of an upgrade.")
    force_upgrade: bool = setting(False, "Change `version` in spite of EKS's readiness findings.")
    protect: bool = setting(False, "Pulumi refuses a destroy, and to replace the cluster or its key.")
    deletion_protection: bool = setting(False, "EKS refuses to delete the cluster. Lift it before a destroy.")
    tags: v.Tags = setting(dict, "Tags for everything, instances and volumes included.", "roll")
    resource_tags: v.Tags = setting(dict, "Tags for everything but instances, volumes and interfaces.")

    network: NetworkSpec = setting(NetworkSpec, "The VPC.", None)
    ip_family: IpFamily = setting("ipv4", "Addresses of pods and services.", "generation")
    service_cidr: Annotated[str, v.ipv4_range(12, 24)] | None = setting(
        None, "IPv4 range of services. By default EKS chooses.", "generation"
    )
    endpoint: EndpointSpec = setting(EndpointSpec, "The API endpoint.", None)
    security_group: SecurityGroupSpec | None = setting(
        SecurityGroupSpec, "The group of the control plane alone. `false` makes none.", None
    )
    security_group_ids: v.Unique[v.SecurityGroupId] = setting(list, "More groups for the control plane.")
    node_security_group: SecurityGroupSpec | None = setting(
        None,
        "A group for nodes, in place of the one that EKS shares with the control plane. Rolls them.",
        None,
    )

    role_arn: v.RoleArn | None = setting(
        None, "A cluster role of your own. By default one is made.", "generation"
    )
    role: RoleSpec = setting(RoleSpec, "The cluster role. A new name or path needs a new `generation`.", None)
    permissions_boundary: v.PolicyArn | None = setting(
        None, "ARN of a boundary policy for every role that is made."
    )
    logs: LogsSpec = setting(LogsSpec, "Logs.", None)
    encryption: EncryptionSpec = setting(EncryptionSpec, "Encryption.", None)
    irsa: bool = setting(False, "Make the OIDC provider for IAM roles for service accounts.")

    auth_mode: AuthMode = setting("API", "It moves one step at a time, and only towards `API`.")
    admins: v.Unique[v.PrincipalArn] | None = setting(
        None, "Principals with admin entries. Default: the first deployer."
    )
    hand_over: bool = setting(False, "Let an update take away the access of whoever runs it.")
    creator_admin: bool | None = setting(
        None,
        "EKS itself makes the first deployer an admin. Default: only if the cluster began in `CONFIG_MAP`.",
        "generation",
    )
    access_entries: dict[str, AccessEntrySpec] = setting(dict, "Access entries, by a key of yours.", None)
    oidc_login: dict[str, OidcLoginSpec] = setting(
        dict, "An external login provider, by name. At most one.", None
    )
    kubeconfig: KubeconfigSpec = setting(KubeconfigSpec, "The kubeconfig output.", None)

    cni: Literal["vpc-cni", "other"] = setting("vpc-cni", "`other`: you install the CNI yourself.")
    prefix_delegation: bool = setting(False, "Give nodes address prefixes, and so 110 pods each.", "roll")
    auto_mode: AutoModeSpec | None = setting(None, "EKS Auto Mode.", None)
    hybrid_nodes: HybridNodesSpec | None = setting(None, "Hybrid nodes.", None)
    support: Literal["standard", "extended"] | None = setting(
        None,
        "`standard` has EKS upgrade the cluster when standard support ends. EKS's default is `extended`.",
    )
    zonal_shift: bool = setting(False, "Let Application Recovery Controller move traffic out of a zone.")
    scaling_tier: ScalingTier | None = setting(
        None, "Control plane tier: `standard`, `tier-xl`, `tier-2xl` and so on."
    )
    timeouts: TimeoutsSpec = setting(TimeoutsSpec, "Timeouts of the cluster.", None)


class ClusterSpec(ControlPlaneSpec):
    """What `Platform` builds: a control plane with its compute, add-ons and identities."""

    aws_auth: AwsAuthSpec = setting(AwsAuthSpec, "aws-auth. Not in `API` mode.", None)
    node_group_defaults: dict[str, Any] = setting(
        dict, "Settings for every node group; a group's own win. Empty once merged.", None
    )
    node_groups: dict[str, NodeGroupSpec] = setting(dict, "Node groups, by a key that must not change.", None)
    fargate_profiles: dict[str, FargateProfileSpec] = setting(dict, "Fargate profiles, by key.", None)
    karpenter: KarpenterSpec | None = setting(None, "Karpenter.", None)
    addons: dict[str, AddonSpec] = setting(
        dict, "Add-ons, by name. `vpc-cni`, `kube-proxy` and `coredns` are on by default.", None
    )
    workload_identities: dict[str, WorkloadIdentitySpec] = setting(dict, "Roles for pods, by key.", None)
    overrides: dict[str, v.Data] = setting(
        dict, "Provider arguments that the spec does not model, by resource address."
    )
    keep: dict[str, list[v.Text]] = setting(
        dict,
        "Provider arguments that keep the value they have, by resource address. "
        "An edit that would change one is refused until its entry is deleted.",
    )
    imports: dict[str, ImportSpec] = setting(
        dict, "Existing resources to take over, by resource address.", None
    )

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

    def _settle(self, data: Mapping[Any, Any]) -> Iterator[Problem]:
        if self.node_group_defaults:
            defaults = NodeGroupSpec.model_validate(self.node_group_defaults)
            # Empty, or reading a full dump would bring back what a group declined.
            vars(self)[DEFAULTS] = spent(defaults, vars(self).get("node_groups", {}), data)
            # A group may supply what a section of the defaults lacks.
            yield from under(
                (DEFAULTS,), (p for p in take_mistakes(defaults) if not p.message.startswith(MISSING))
            )
            drop_unsuitable(self.node_groups, given(data))

    def _place(self, problems: list[Problem], data: Mapping[Any, Any]) -> list[Problem]:
        return list(trace_to_defaults(problems, given(data))) if problems else problems
