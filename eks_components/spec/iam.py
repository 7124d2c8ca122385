"""Settings of IAM roles, and of the identities that pods use."""

from typing import Any, Literal

from eks_components.spec.base import Id, Settings, Tags, setting


class RoleSpec(Settings):
    """A role that the library makes."""

    name: str | None = setting(None, "Exact name. By default it is generated.", "replace")
    name_prefix: str | None = setting(None, "Start of the generated name.", "replace")
    path: str = setting("/", "IAM path.", "replace")
    description: str | None = setting(None, "Description.")
    permissions_boundary: Id | None = setting(None, "ARN of a boundary policy. Default: the cluster's.")
    default_policies: bool = setting(True, "Attach the AWS policies that this kind of role needs.")
    policies: dict[str, Id] = setting(
        dict, "More managed policies, by a key of yours: an ARN, or the name of an AWS managed policy."
    )
    inline_policies: dict[str, dict[str, Any]] = setting(dict, "Policy documents, by name.")
    tags: Tags = setting(dict, "More tags for the role.")


class RoleChoice(Settings):
    """Settings of something that needs a role: ours, or one that you supply."""

    role_arn: Id | None = setting(None, "A role of your own. By default one is made.", "replace")
    role: RoleSpec = setting(RoleSpec, "The role that is made when there is no `role_arn`.", None)


class AddonIdentitySpec(RoleChoice):
    """AWS permissions for the service account of an add-on."""

    service_account: str = setting(..., "Name of the service account.", "replace")
    namespace: str = setting("kube-system", "Its namespace.", "replace")
    mode: Literal["pod_identity", "irsa"] = setting("pod_identity", "`irsa` needs `irsa: true`.")


class WorkloadIdentitySpec(AddonIdentitySpec):
    """AWS permissions for a Kubernetes service account."""

    namespace: str = setting(..., "Its namespace.", "replace")
    target_role_arn: Id | None = setting(None, "Pod Identity only: a role, in any account, to chain to.")
