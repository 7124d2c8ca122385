"""Settings of IAM roles, and of the identities that pods use."""

from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Replaces, Updates

RolePath = Annotated[str, v.name(512, r"/([!-~]+/)?", "a path that starts and ends with /, such as /eks/")]
RoleDescription = Annotated[str, v.name(1000, r"[\t\n\r -~\xa1-\xff]*", "Latin-1 characters only")]
ManagedPolicy = Annotated[
    v.Id,
    v.shape(
        r"(arn:aws[a-z-]*:iam::(\d{12}|aws):policy/)?([\w+=,.@-]+/)*[\w+=,.@-]+",
        "an IAM policy",
        "Give its ARN, or the name of an AWS managed policy.",
    ),
]


class ManagedPolicySpec(Settings):
    """A customer-managed policy that is made for one role, and attached to it."""

    document: Updates[v.Data]
    """The policy."""
    name: Replaces[Annotated[str, v.name(128, *v.IAM_NAME)] | None] = None
    """Exact name. By default it is generated."""
    name_prefix: Replaces[Annotated[str, v.name(v.PREFIX_LIMIT, *v.IAM_NAME)] | None] = None
    """Start of the generated name."""
    path: Replaces[RolePath] = "/"
    """IAM path."""
    description: Replaces[RoleDescription | None] = None
    """Description."""


class RoleSpec(Settings):
    """A role that the library makes."""

    name: Replaces[Annotated[str, v.name(64, *v.IAM_NAME)] | None] = None
    """Exact name. By default it is generated."""
    name_prefix: Replaces[Annotated[str, v.name(v.PREFIX_LIMIT, *v.IAM_NAME)] | None] = None
    """Start of the generated name."""
    path: Replaces[RolePath] = "/"
    """IAM path."""
    description: Updates[RoleDescription | None] = None
    """Description."""
    permissions_boundary: Updates[v.PolicyArn | None] = None
    """ARN of a boundary policy. Default: the cluster's."""
    default_policies: Updates[bool] = True
    """Attach the AWS policies that this kind of role needs."""
    policies: Updates[dict[v.Key, ManagedPolicy]] = {}
    """More managed policies, by a key of yours: an ARN, or the name of an AWS managed policy."""
    inline_policies: Updates[dict[Annotated[str, v.name(128, *v.IAM_NAME)], v.Data]] = {}
    """Policy documents, by name."""
    managed_policies: dict[v.Key, ManagedPolicySpec] = {}
    """Policies to make and attach, by a key of yours. They go with the role, and take its tags."""
    tags: Updates[v.Tags] = {}
    """More tags for the role."""


class RoleChoice(Settings):
    """Settings of something that needs a role: ours, or one that you supply."""

    role_arn: Replaces[v.RoleArn | None] = None
    """A role of your own. By default one is made."""
    role: RoleSpec = Field(default_factory=RoleSpec)
    """The role that is made when there is no `role_arn`."""


class AddonIdentitySpec(RoleChoice):
    """AWS permissions for the service account of an add-on."""

    service_account: Replaces[v.ServiceAccount]
    """Name of the service account."""
    namespace: Replaces[v.Namespace] = "kube-system"
    """Its namespace."""
    mode: Updates[Literal["pod_identity", "irsa"]] = "pod_identity"
    """`irsa` needs `irsa: true`."""


class WorkloadIdentitySpec(AddonIdentitySpec):
    """AWS permissions for a Kubernetes service account."""

    namespace: Replaces[v.Namespace]
    """Its namespace."""
    role_of: Replaces[v.Key | None] = None
    """Pod Identity only: the key of another of `workload_identities`, whose role this one shares."""
    target_role_arn: Updates[v.RoleArn | None] = None
    """Pod Identity only: a role, in any account, to chain to. It can change, but not be removed."""
    session_tags: Updates[bool] = True
    """Pod Identity only: tag each session with its cluster, namespace and pod."""
    session_policy: Updates[v.Data] = {}
    """Pod Identity only: a policy that narrows the role for these pods. Needs `session_tags: false`."""
