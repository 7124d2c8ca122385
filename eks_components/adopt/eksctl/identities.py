"""Roles for pods: service accounts and Pod Identity associations."""

from eks_components.adopt.draft import Tree, compact, free_key
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.eksctl.policies import attached_policies, role_policies
from eks_components.adopt.fields import Fields

_SERVICE_ACCOUNT_IS_YOURS = "the library makes the role alone. Create the ServiceAccount yourself"


def workload_identities(iam: Fields, context: Context) -> Tree:
    found = [(account, _service_account(account, context)) for account in iam.sections("serviceAccounts")]
    for association in iam.sections("podIdentityAssociations"):
        target = compact(target_role_arn=association.text("targetRoleARN"))
        found.append((association, pod_identity(association, context) | target))
    identities: Tree = {}
    for fields, identity in found:
        if identity:
            key = free_key(identity["service_account"], identities)
            iam.report.origins["workload_identities", key] = fields.path
            identities[key] = identity
    return identities


def _service_account(account: Fields, context: Context) -> Tree | None:
    if role_arn := account.text("attachRoleARN"):
        account.drop_all(
            f"its role exists, so AWS needs nothing. Annotate the ServiceAccount with {role_arn}."
        )
        return None
    metadata = account.section("metadata")
    for key in ("labels", "annotations"):
        metadata.drop(key, f"{_SERVICE_ACCOUNT_IS_YOURS}.")
    if account.flag("roleOnly"):
        account.note("roleOnly", "needs no setting: the library always makes the role alone.")
    else:
        account.note("metadata", f"{_SERVICE_ACCOUNT_IS_YOURS}, annotated with `eks.amazonaws.com/role-arn`.")
    return compact(
        namespace=metadata.text("namespace") or "default",
        service_account=metadata.required("name"),
        mode="irsa",
        role=compact(
            name=account.text("roleName"),
            permissions_boundary=account.text("permissionsBoundary"),
            **attached_policies(account, context),
            tags=account.labels("tags"),
        ),
    )


def pod_identity(association: Fields, context: Context) -> Tree:
    if association.flag("createServiceAccount"):
        association.drop("createServiceAccount", f"{_SERVICE_ACCOUNT_IS_YOURS}.")
    identity = {
        "namespace": association.text("namespace") or "kube-system",
        "service_account": association.required("serviceAccountName"),
    }
    if role_arn := association.text("roleARN"):
        return identity | {"role_arn": role_arn}
    arns, document = association.texts("permissionPolicyARNs"), association.document("permissionPolicy")
    role = compact(
        name=association.text("roleName"),
        permissions_boundary=association.text("permissionsBoundaryARN"),
        **role_policies(arns, document, association.section("wellKnownPolicies"), context),
        tags=association.labels("tags"),
    )
    return identity | compact(role=role)
