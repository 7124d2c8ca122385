"""`ClusterRef`: all that compute, add-ons and identities know of a cluster. It is never looked up."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from pulumi import Input, Output

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import after, refuse, wait
from eks_components.components.core.secrecy import note_export
from eks_components.components.core.staying import say_it_stays
from eks_components.components.core.their_cluster import ref_arguments
from eks_components.components.core.wiring import Stage, Wiring
from eks_components.render import names
from eks_components.spec.access import AuthMode, KubeconfigSpec
from eks_components.spec.base import given
from eks_components.spec.network import IpFamily

if TYPE_CHECKING:
    import pulumi_eks

EXPORT_FORMAT = 1

Login = KubeconfigSpec | Mapping[str, Any]


@dataclass(frozen=True)
class Defaults:
    """Settings of the cluster that its parts inherit."""

    tags: Mapping[str, Input[str]] = field(default_factory=dict)
    resource_tags: Mapping[str, Input[str]] = field(default_factory=dict)
    permissions_boundary: Input[str] | None = None
    prefix_delegation: bool = False
    custom_networking: bool = False
    discoverable: bool = False  # Subnets and security group already carry Karpenter's tag.

    def all_tags(self, *own: Mapping[str, Input[str]]) -> dict[str, Input[str]]:
        return {key: value for tags in (self.tags, self.resource_tags, *own) for key, value in tags.items()}


@dataclass(frozen=True, eq=False)
class ClusterRef:
    """From `Cluster.ref`, `ClusterRef.from_export` or `ClusterRef.from_pulumi_eks`."""

    name: Output[str]
    version: Output[str]
    endpoint: Output[str]
    certificate_authority: Output[str]
    service_cidr: Output[str]
    security_group_id: Output[str]  # The one that nodes carry.
    control_plane_security_group_id: Output[str]
    vpc_id: Output[str]
    subnet_ids: Any  # Private, for nodes: a list of ids, or an Output of one.
    # These two decide which resources exist, so they are plain.
    ip_family: IpFamily
    auth_mode: AuthMode
    generation: int = 1
    public_subnet_ids: Any = None
    pod_subnet_ids: Any = None  # With custom networking.
    zones: Any = None  # Of each list of subnets, in order. None: look them up.
    oidc_provider_arn: Output[str] | None = None
    node_role_arns: Any = None  # Roles that aws-auth lists, for nodes in another stack.
    admitted_cidrs: Any = None  # Where nodes must come from, if the endpoint is public only and limited.
    vpc_endpoints: list[str] | None = None  # Those of a VPC that is known to have no other way out.
    fargate_security_group_id: Output[str] | None = None  # Fargate pods' group, if nodes do not admit it yet.
    auto_mode_pools: list[str] | None = None  # None without Auto Mode.
    defaults: Defaults = field(default_factory=Defaults)
    _wiring: Wiring = field(default_factory=Wiring, repr=False)

    def per_generation(self, name: str) -> str:
        """A logical name for what must stay with the old cluster when a new one replaces it.

        The engine would update such a resource in place, or delete it first, under the old cluster.
        """
        return names.per_generation(name, self.generation)

    def zones_of(self, subnet_ids: Any, lookups: Lookups) -> Output[list[str]]:
        """The zone of each subnet in one of this reference's lists."""
        if self.zones is not None:
            return Output.from_input(self.zones)
        return lookups.subnets(subnet_ids).apply(lambda subnets: [s.availability_zone for s in subnets])

    def export(self) -> Output[dict[str, Any]]:
        """A value for `pulumi.export`, from which another stack makes the same reference."""
        values = {
            f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("defaults", "_wiring")
        }
        defaults = {f.name: getattr(self.defaults, f.name) for f in fields(self.defaults)}
        extra = {"defaults": defaults, "logical_name": self._wiring.name, "format": EXPORT_FORMAT}
        if login := {key: value for key, value in given(self._wiring.login).items() if value is not None}:
            extra["kubeconfig"] = login
        if rows := self._wiring.node_rows:
            values["node_role_arns"] = rows.arns
        return after({**values, **extra}, self._wiring.before(Stage.COMPUTE))

    @classmethod
    def from_export(
        cls, exported: Input[Mapping[str, Any]], *, kubeconfig: Login | None = None
    ) -> "ClusterRef":
        """The reference that another stack exported: pass `StackReference.get_output(...)`.

        `kubeconfig` says how this stack logs in to the cluster. By default it does as that one does.
        """
        values: Any = wait(exported)
        note_export(exported, values)
        if not isinstance(values, Mapping) or "format" not in values:
            refuse(
                "cluster",
                f"{values!r} is not an exported ClusterRef. "
                "Export `platform.ref.export()` from the cluster's stack, and deploy that stack first.",
            )
        if values["format"] > EXPORT_FORMAT:
            refuse("cluster", "a newer eks-components exported this ClusterRef. Upgrade it in this program.")
        stated = {f.name: values[f.name] for f in fields(cls) if values.get(f.name) is not None}
        defaults = Defaults(**{k: v for k, v in stated.pop("defaults").items() if k in asdict(Defaults())})
        for key, value in stated.items():
            if isinstance(value, str) and key not in ("ip_family", "auth_mode"):
                stated[key] = Output.from_input(value)
        stated["generation"] = int(stated["generation"])  # The engine has only floats.
        say_it_stays(values["logical_name"], stated["endpoint"], values["endpoint"])
        login = _login(values.get("kubeconfig") if kubeconfig is None else kubeconfig)
        return cls(**stated, defaults=defaults, _wiring=Wiring(name=values["logical_name"], login=login))

    @classmethod
    def from_pulumi_eks(
        cls,
        cluster: "pulumi_eks.Cluster",
        *,
        auth_mode: AuthMode,
        ip_family: IpFamily = "ipv4",
        irsa: bool = False,
        kubeconfig: Login | None = None,
    ) -> "ClusterRef":
        """A reference to a pulumi-eks cluster. The keywords repeat its settings, and are checked.

        `kubeconfig` says how this stack logs in to the cluster. By default it does as the AWS provider does.
        """
        ref = cls(**ref_arguments(cluster, auth_mode, ip_family, irsa))
        say_it_stays(cluster.pulumi_resource_name, ref.endpoint, cluster)
        ref._wiring.login = _login(kubeconfig)
        return ref


def _login(settings: Login | None) -> KubeconfigSpec:
    return KubeconfigSpec.model_validate(settings or {})


def wiring_of(ref: ClusterRef) -> Wiring:
    """For the library's own components."""
    return ref._wiring
