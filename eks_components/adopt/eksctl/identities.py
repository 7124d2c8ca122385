"""Roles for pods: service accounts and Pod Identity associations."""

from eks_components.adopt.draft import Tree, compact, free_key
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.eksctl.controllers import add_controller, installed_by, other_way
from eks_components.adopt.eksctl.policies import (
    attached_policies,
    embedded,
    refuse_short_names,
    role_policies,
)
from eks_components.adopt.fields import Fields

_SERVICE_ACCOUNT_IS_YOURS = "the library makes no ServiceAccount, so create it with your workload"


def workload_identities(iam: Fields, context: Context) -> Tree:
    found = [(account, _service_account(account, context)) for account in iam.sections("serviceAccounts")]
    for association in iam.sections("podIdentityAssociations"):
        has_own_role = association.flag("createServiceAccount") and "roleARN" not in association
        if has_own_role and (key := installed_by(association, context)):
            association.refuse_if_on("disableSessionTags", f"has no setting on `{key}`. Delete it.")
            add_controller(key, association, _association(association, context), context)
            continue
        found.append((association, pod_identity(association, context) | _session(association)))
    identities: Tree = {}
    for fields, identity in found:
        if identity:
            key = free_key(identity["service_account"], identities)
            iam.report.origins["workload_identities", key] = fields.path
            identities[key] = identity
    return identities


def _session(association: Fields) -> Tree:
    return compact(
        target_role_arn=association.text("targetRoleARN"),
        session_tags=False if association.flag("disableSessionTags") else None,
        session_policy=embedded(association, "policy"),
    )


def _service_account(account: Fields, context: Context) -> Tree | None:
    if role_arn := account.text("attachRoleARN"):
        account.refuse_all(f"{_SERVICE_ACCOUNT_IS_YOURS}, annotated with {role_arn}. Delete this item.")
        return None
    metadata = account.section("metadata")
    key = None if account.flag("roleOnly") else installed_by(account, context)
    if not (key or account.flag("roleOnly")):
        account.refuse(
            "roleOnly",
            f"{_SERVICE_ACCOUNT_IS_YOURS}, annotated with `eks.amazonaws.com/role-arn`. "
            "Add `roleOnly: true` to this item to convert its role." + other_way(account),
        )
    if key:
        for name in ("labels", "annotations"):
            metadata.unsupported(name, f"the chart makes this account. Delete this, and use `{key}.values`.")
    else:
        metadata.spare("labels annotations", "with `roleOnly` there is no ServiceAccount.")
    account.no_effect("status", "eksctl writes it, and never reads it.")
    identity = compact(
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
    if key:
        add_controller(key, account, identity, context)
    return None if key else identity


def pod_identity(association: Fields, context: Context) -> Tree:
    advice = f"{_SERVICE_ACCOUNT_IS_YOURS}. Delete this.{other_way(association)}"
    association.refuse_if_on("createServiceAccount", advice)
    return _association(association, context)


def _association(association: Fields, context: Context) -> Tree:
    identity = {
        "namespace": association.text("namespace") or "kube-system",
        "service_account": association.required("serviceAccountName"),
    }
    if role_arn := association.text("roleARN"):
        refuse_short_names(association.section("wellKnownPolicies"), "roleARN")
        return identity | {"role_arn": role_arn}
    arns, document = association.texts("permissionPolicyARNs"), association.document("permissionPolicy")
    role = compact(
        name=association.text("roleName"),
        permissions_boundary=association.text("permissionsBoundaryARN"),
        **role_policies(arns, document, association.section("wellKnownPolicies"), context),
        tags=association.labels("tags"),
    )
    if (name := association.text("permissionPolicyName")) and document:
        role["inline_policies"][name] = role["inline_policies"].pop("attached")
    elif name:
        association.no_effect("permissionPolicyName", "there is no `permissionPolicy`.")
    return identity | compact(role=role)
