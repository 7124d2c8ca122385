"""EKS Capabilities."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.eksctl.access import access_policy
from eks_components.adopt.eksctl.policies import by_key
from eks_components.adopt.fields import Fields
from eks_components.spec import CapabilitiesSpec
from eks_components.spec.capabilities import ARGO_CD_ROLES

_KINDS = {"SSO_USER": "users", "SSO_GROUP": "groups"}


def capability_settings(config: Fields) -> Tree:
    found: Tree = {}
    for fields in config.sections("capabilities"):
        key = fields.required("type").lower()
        if key in found or key not in CapabilitiesSpec.model_fields:
            fields.refuse_all("EKS allows one capability of each of the types ACK, ARGOCD and KRO.")
            continue
        config.report.origins["capabilities", key] = fields.path
        if fields.text("deletePropagationPolicy") not in (None, "RETAIN"):
            fields.refuse("deletePropagationPolicy", "must be RETAIN, as EKS has no other. Delete it.")
        settings = compact(
            name=unless(fields.required("name"), key),
            **_role(fields),
            access=[access_policy(policy) for policy in fields.sections("accessPolicies")],
            tags=fields.labels("tags"),
        )
        own = _argo_cd(fields.section("configuration").section("argocd")) if key == "argocd" else {}
        found[key] = settings | own or True
    return found


def _role(fields: Fields) -> Tree:
    if role_arn := fields.text("roleArn"):
        fields.spare("attachPolicy attachPolicyARNs permissionsBoundary", "the role is your own.")
        return {"role_arn": role_arn}
    policies = by_key(fields.texts("attachPolicyARNs"))
    role = compact(
        permissions_boundary=fields.text("permissionsBoundary"),
        policies=policies,
        inline_policies=compact(attached=fields.document("attachPolicy")),
    )
    return {"role": role}


def _argo_cd(fields: Fields) -> Tree:
    center = fields.section("awsIdc")
    settings = compact(
        identity_center_arn=center.required("idcInstanceArn"),
        identity_center_region=center.text("idcRegion"),
        namespace=unless(fields.text("namespace"), "argocd"),
        vpc_endpoint_ids=fields.section("networkAccess").texts("vpceIds"),
    )
    for mapping in fields.sections("rbacRoleMappings"):
        role = ARGO_CD_ROLES.get(mapping.required("role"))
        for identity in mapping.sections("identities"):
            id_, kind = identity.required("id"), _KINDS.get(identity.required("type"))
            if role and kind:
                settings.setdefault(role, {}).setdefault(kind, []).append(id_)
            elif not kind:
                identity.refuse("type", f"must be one of {', '.join(_KINDS)}.")
        if not role:
            mapping.refuse("role", f"must be one of {', '.join(ARGO_CD_ROLES)}.")
    return settings
