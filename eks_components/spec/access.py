"""Settings of who may call the cluster: aws-auth, access entries, OIDC login and the kubeconfig."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from eks_components.facts.steps import AuthMode as AuthMode
from eks_components.spec import values as v
from eks_components.spec.base import ENABLED_OR_NOT, Settings
from eks_components.spec.changes import Replaces, Updates
from eks_components.spec.messages import nearest
from eks_components.spec.narrowing import Narrowed, Narrowing

EntryType = Literal[
    "STANDARD", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "EC2", "HYBRID_LINUX", "HYPERPOD_LINUX"
]
NodeKind = Literal["linux", "windows", "fargate", "hybrid"]
ENTRY_TYPES: dict[str, EntryType] = {  # By kind of node.
    "linux": "EC2_LINUX",
    "windows": "EC2_WINDOWS",
    "fargate": "FARGATE_LINUX",
    "hybrid": "HYBRID_LINUX",
}
RESERVED_USERS = ("system:", "eks:", "aws:", "amazon:", "iam:")  # Prefixes that an entry may not use.

_COMMON_POLICIES = ("ClusterAdmin", "Admin", "AdminView", "Edit", "View")


def short_policy_name(name: str) -> str:
    return re.sub(r"^AmazonEKS|Policy$", "", name.rpartition("/")[2])


def _policy(name: str) -> str:
    """EKS has more policies than the common ones, so only a near miss of those is refused."""
    short = short_policy_name(name)
    if name == short and (spelt := nearest(name, _COMMON_POLICIES, cutoff=1)):
        return spelt
    if short not in _COMMON_POLICIES and (meant := nearest(short, _COMMON_POLICIES, cutoff=0.85)):
        raise ValueError(f"is not an EKS access policy. Did you mean `{meant}`?")
    return name


MappedArn = Annotated[
    v.Id,
    v.shape(
        r"arn:aws[a-z-]*:(iam::\d{12}:(root|(role|user)/[!-~]+)|sts::\d{12}:federated-user/[!-~]+)",
        "the ARN of an IAM role or user",
        "Give one like arn:aws:iam::111122223333:role/name.",
    ),
]
PolicyName = Annotated[
    str,
    AfterValidator(_policy),
    v.shape(
        r"(arn:aws[a-z-]*:eks::aws:cluster-access-policy/)?[A-Za-z0-9]+",
        "an EKS access policy",
        "Give a name such as ClusterAdmin or View; IAM policies do not work here.",
    ),
]
NamespacePattern = Annotated[str, v.name(63, r"[a-z0-9*?-]+", "lower-case letters, digits, - and wildcards")]
IssuerUrl = Annotated[
    str, v.shape(r"https://[^\s?#/]+[^\s?#]*", "an issuer's URL", "Give an https URL with no query.")
]
ProxyUrl = Annotated[
    str, v.shape(r"(https?|socks5)://\S+", "a proxy's URL", "Start it with http://, https:// or socks5://.")
]


class MappingSpec(Settings):
    """One row of aws-auth."""

    arn: Updates[MappedArn]
    """ARN of the role or user. A role's path is removed, as EKS requires."""
    username: Updates[v.Text | None] = None
    """Kubernetes user name."""
    groups: Updates[v.Unique[v.Text]] = []
    """Kubernetes groups."""


class NodeMappingSpec(Settings):
    """The aws-auth row of nodes that are made elsewhere, such as in another stack."""

    arn: Updates[v.RoleArn]
    """ARN of the node role."""
    kind: Updates[NodeKind] = "linux"
    """Decides the user name and groups."""


class AwsAuthSpec(Settings):
    """Rows of the aws-auth ConfigMap. Those of this spec's nodes are added for you."""

    switch = ENABLED_OR_NOT

    enabled: Updates[bool] = True
    """False never reads or writes the ConfigMap, so a deploy needs no route to the endpoint. EKS admits
    managed groups and Fargate itself. In `CONFIG_MAP` mode, the rows of other nodes are yours to write.
    """
    node_rows: Updates[bool] = True
    """False adds no row for this spec's nodes, which have access entries. Not in `CONFIG_MAP` mode."""
    roles: Updates[list[MappingSpec]] = []
    """`mapRoles`."""
    users: Updates[list[MappingSpec]] = []
    """`mapUsers`."""
    accounts: Updates[v.Unique[v.AccountId]] = []
    """`mapAccounts`: account ids of 12 digits."""
    node_roles: Updates[list[NodeMappingSpec]] = []
    """Roles of nodes that are not in this spec."""


class AccessPolicySpec(Narrowed):
    """An EKS access policy, for the cluster or some namespaces. A plain string is short for its `name`."""

    short_field = "name"
    narrowed_by = "namespaces"

    name: Replaces[PolicyName]
    """`ClusterAdmin`, `View` and so on; or the policy's full name or ARN."""
    namespaces: Replaces[Narrowing[v.Unique[NamespacePattern]]] = []
    """Namespaces it applies to. Default: the whole cluster. Refused if written but empty."""


class AccessEntrySpec(Settings):
    """An EKS access entry."""

    principal: Replaces[v.PrincipalArn]
    """ARN of a role or user."""
    type: Replaces[EntryType] = "STANDARD"
    """Only `STANDARD` takes a user name and groups."""
    username: Updates[v.Text | None] = None
    """Kubernetes user name. By default EKS chooses it."""
    groups: Updates[v.Unique[v.Text]] = []
    """Kubernetes groups."""
    policies: Updates[list[AccessPolicySpec]] = []
    """Access policies."""


class OidcLoginSpec(Narrowed):
    """An external OpenID Connect provider that people log in with."""

    narrowed_by = "required_claims"

    issuer_url: Replaces[IssuerUrl]
    """The provider's https URL."""
    client_id: Replaces[v.Text]
    """The audience."""
    username_claim: Replaces[str | None] = None
    """Claim that holds the user name."""
    username_prefix: Replaces[str | None] = None
    """Put before user names."""
    groups_claim: Replaces[str | None] = None
    """Claim that holds the groups."""
    groups_prefix: Replaces[str | None] = None
    """Put before group names."""
    required_claims: Replaces[Narrowing[dict[str, str]]] = {}
    """Claims that a token must have. Refused if written but empty."""


class KubeconfigSpec(Settings):
    """How the kubeconfig gets its token. By default it acts as the AWS provider does."""

    role_arn: Updates[v.RoleArn | None] = None
    """A role to assume. Default: the provider's."""
    profile: Updates[v.Text | None] = None
    """An AWS profile. Default: the provider's."""
    proxy_url: Updates[ProxyUrl | None] = None
    """A proxy on the way to the endpoint."""
