"""Settings of EKS Capabilities: controllers that AWS runs for a cluster, outside it."""

from typing import Annotated

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.access import AccessPolicySpec
from eks_components.spec.base import ON_OR_ABSENT, Settings
from eks_components.spec.changes import Replaces, Updates
from eks_components.spec.iam import RoleChoice

# By capability: the policies that EKS gives to the entry that it makes.
POLICIES_FROM_EKS = {"ack": ("ACK",), "argocd": ("ArgoCDCluster", "ArgoCD"), "kro": ("KRO",)}
# By role of Argo CD: the setting that lists its members.
ARGO_CD_ROLES = {"ADMIN": "admins", "EDITOR": "editors", "VIEWER": "viewers"}

InstanceArn = Annotated[
    v.Id,
    v.shape(
        r"arn:aws[a-z-]*:sso:::instance/(sso)?ins-[A-Za-z0-9.-]{16}",
        "the ARN of an IAM Identity Center instance",
        "Give the one that `aws sso-admin list-instances` prints.",
    ),
]
IdentityId = Annotated[
    v.Id,
    v.shape(
        r"([0-9a-f]{10}-)?[A-Fa-f0-9]{8}(-[A-Fa-f0-9]{4}){3}-[A-Fa-f0-9]{12}",
        "the id of a user or group in IAM Identity Center",
        "Give the id that `aws identitystore list-users` or `list-groups` prints, not the name.",
    ),
]
RegionName = Annotated[str, v.shape(r"[a-z]{2,4}(-[a-z]+)+-\d+", "a region", "Give one like eu-west-1.")]
EndpointId = Annotated[v.Id, v.shape(r"vpce-[0-9a-f]+", "the id of a VPC endpoint", "It starts with vpce-.")]


class CapabilitySpec(RoleChoice):
    """A capability. `true` takes these defaults, and so gives its role no permission in AWS."""

    switch = ON_OR_ABSENT

    name: Replaces[Annotated[str, v.name(100, *v.EKS_NAME)] | None] = None
    """Its name in EKS. Default: its key. The old one is deleted first."""
    access: Updates[list[AccessPolicySpec]] = []
    """What it may do in the cluster, beyond managing its own objects."""
    tags: Updates[v.Tags] = {}
    """More tags."""


class MembersSpec(Settings):
    """People in IAM Identity Center."""

    users: Updates[v.Unique[IdentityId]] = []
    """Ids of users."""
    groups: Updates[v.Unique[IdentityId]] = []
    """Ids of groups."""


class ArgoCdSpec(CapabilitySpec):
    """Argo CD. People sign in to it through IAM Identity Center."""

    identity_center_arn: Replaces[InstanceArn]
    """ARN of the IAM Identity Center instance."""
    identity_center_region: Replaces[RegionName | None] = None
    """Its region. Default: the cluster's."""
    namespace: Replaces[v.Namespace] = "argocd"
    """Namespace of its Applications and settings."""
    admins: MembersSpec = Field(default_factory=MembersSpec)
    """Who may do anything in Argo CD."""
    editors: MembersSpec = Field(default_factory=MembersSpec)
    """Who may change Applications."""
    viewers: MembersSpec = Field(default_factory=MembersSpec)
    """Who may look."""
    vpc_endpoint_ids: Updates[v.Unique[EndpointId]] = []
    """Its server then answers only through these. The last cannot be removed. Default: on the internet."""


class CapabilitiesSpec(Settings):
    """EKS Capabilities. Removing one leaves what it has made, in the cluster and in AWS."""

    ack: CapabilitySpec | None = None
    """AWS Controllers for Kubernetes. It makes in AWS whatever its role allows."""
    argocd: ArgoCdSpec | None = None
    """Argo CD."""
    kro: CapabilitySpec | None = None
    """Kube Resource Orchestrator."""

    def chosen(self) -> dict[str, CapabilitySpec]:
        """Those that are on, by key."""
        return {key: own for key in type(self).model_fields if (own := getattr(self, key))}
