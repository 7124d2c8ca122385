"""Settings of who may call the cluster: aws-auth, access entries, OIDC login and the kubeconfig."""

from typing import Literal

from eks_components.spec.base import Id, Settings, setting

AuthMode = Literal["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"]  # In the only order that EKS allows.
EntryType = Literal[
    "STANDARD", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "EC2", "HYBRID_LINUX", "HYPERPOD_LINUX"
]
NodeKind = Literal["linux", "windows", "fargate", "hybrid"]


class MappingSpec(Settings):
    """One row of aws-auth."""

    arn: Id = setting(..., "ARN of the role or user. A role's path is removed, as EKS requires.")
    username: str | None = setting(None, "Kubernetes user name.")
    groups: list[str] = setting(list, "Kubernetes groups.")


class NodeMappingSpec(Settings):
    """The aws-auth row of nodes that are made elsewhere, such as in another stack."""

    arn: Id = setting(..., "ARN of the node role.")
    kind: NodeKind = setting("linux", "Decides the user name and groups.")


class AwsAuthSpec(Settings):
    """Rows of the aws-auth ConfigMap. Those of this spec's nodes are added for you."""

    roles: list[MappingSpec] = setting(list, "`mapRoles`.")
    users: list[MappingSpec] = setting(list, "`mapUsers`.")
    accounts: list[str] = setting(list, "`mapAccounts`: account ids of 12 digits.")
    node_roles: list[NodeMappingSpec] = setting(list, "Roles of nodes that are not in this spec.")


class AccessPolicySpec(Settings):
    """An EKS access policy, for the cluster or some namespaces."""

    name: str = setting(..., "`ClusterAdmin`, `View` and so on; or the policy's full name or ARN.", "replace")
    namespaces: list[str] = setting(list, "Namespaces it applies to. Default: the whole cluster.", "replace")


class AccessEntrySpec(Settings):
    """An EKS access entry."""

    principal: Id = setting(..., "ARN of a role or user.", "replace")
    type: EntryType = setting("STANDARD", "Only `STANDARD` takes a user name and groups.", "replace")
    username: str | None = setting(None, "Kubernetes user name. By default EKS chooses it.")
    groups: list[str] = setting(list, "Kubernetes groups.")
    policies: list[AccessPolicySpec] = setting(list, "Access policies.")


class OidcLoginSpec(Settings):
    """An external OpenID Connect provider that people log in with."""

    issuer_url: str = setting(..., "The provider's https URL.", "replace")
    client_id: str = setting(..., "The audience.", "replace")
    username_claim: str | None = setting(None, "Claim that holds the user name.", "replace")
    username_prefix: str | None = setting(None, "Put before user names.", "replace")
    groups_claim: str | None = setting(None, "Claim that holds the groups.", "replace")
    groups_prefix: str | None = setting(None, "Put before group names.", "replace")
    required_claims: dict[str, str] = setting(dict, "Claims that a token must have.", "replace")


class KubeconfigSpec(Settings):
    """How the kubeconfig gets its token. By default it acts as the AWS provider does."""

    role_arn: Id | None = setting(None, "A role to assume. Default: the provider's.")
    profile: str | None = setting(None, "An AWS profile. Default: the provider's.")
    proxy_url: str | None = setting(None, "A proxy on the way to the endpoint.")
