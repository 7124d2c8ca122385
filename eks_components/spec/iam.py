"""Settings of IAM roles, and of the identities that pods use."""

from typing import Annotated, Literal

from eks_components.spec import values as v
from eks_components.spec.base import Settings, setting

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


class RoleSpec(Settings):
    """A role that the library makes."""

    name: Annotated[str, v.name(64, *v.IAM_NAME)] | None = setting(
        None, "Exact name. By default it is generated.", "replace"
    )
    name_prefix: Annotated[str, v.name(v.PREFIX_LIMIT, *v.IAM_NAME)] | None = setting(
        None, "Start of the generated name.", "replace"
    )
    path: RolePath = setting("/", "IAM path.", "replace")
    description: RoleDescription | None = setting(None, "Description.")
    permissions_boundary: v.PolicyArn | None = setting(
        None, "ARN of a boundary policy. Default: the cluster's."
    )
    default_policies: bool = setting(True, "Attach the AWS policies that this kind of role needs.")
    policies: dict[v.Key, ManagedPolicy] = setting(
        dict, "More managed policies, by a key of yours: an ARN, or the name of an AWS managed policy."
    )
    inline_policies: dict[Annotated[str, v.name(128, *v.IAM_NAME)], v.Data] = setting(
        dict, "Policy documents, by name."
    )
    tags: v.Tags = setting(dict, "More tags for the role.")


class RoleChoice(Settings):
    """Settings of something that needs a role: ours, or one that you supply."""

    role_arn: v.RoleArn | None = setting(None, "A role of your own. By default one is made.", "replace")
    role: RoleSpec = setting(RoleSpec, "The role that is made when there is no `role_arn`.", None)


class AddonIdentitySpec(RoleChoice):
    """AWS permissions for the service account of an add-on."""

    service_account: v.ServiceAccount = setting(..., "Name of the service account.", "replace")
    namespace: v.Namespace = setting("kube-system", "Its namespace.", "replace")
    mode: Literal["pod_identity", "irsa"] = setting("pod_identity", "`irsa` needs `irsa: true`.")


class WorkloadIdentitySpec(AddonIdentitySpec):
    """AWS permissions for a Kubernetes service account."""

    namespace: v.Namespace = setting(..., "Its namespace.", "replace")
    target_role_arn: v.RoleArn | None = setting(
        None, "Pod Identity only: a role, in any account, to chain to."
    )
