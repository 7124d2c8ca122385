"""EKS Capabilities, with their roles and the access that EKS gave those."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.access import claim_access_policies
from eks_components.adopt.terraform.roles import plain_role
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.adopt.terraform.takeover import Claim, Takeover
from eks_components.render.iam import access_policy_arn, access_policy_name
from eks_components.spec.capabilities import ARGO_CD_ROLES, POLICIES_FROM_EKS


def capabilities(takeover: Takeover) -> Tree:
    found, every = {}, takeover.children("aws_eks_capability")
    for capability in every:
        key, name = capability.required("type").lower(), capability.required("capability_name")
        if why := takeover.declined.get(("capabilities", key)):
            takeover.reasons[capability] = f"no spec can describe it: {why}"
        elif key in POLICIES_FROM_EKS:
            takeover.claim(f"eks.Capability/capability-{key}", capability, f"{takeover.name},{name}")
            arn = capability.required("role_arn")
            is_shared = sum(each.text("role_arn") == arn for each in every) > 1
            role = {"role_arn": arn} if is_shared else plain_role(takeover, arn, f"capability-{key}")
            found[key] = compact(
                name=unless(name, key),
                **_argo_cd(takeover, capability.block("configuration").block("argo_cd")),
                **role,
                access=_access(takeover, capability, key) if "role" in role else None,
                tags=takeover.own_tags(capability.tags),
            )
    return found


def _access(takeover: Takeover, capability: Resource, key: str) -> list[Tree]:
    """The stack owns the entry of a role that it owns. EKS made that entry, so Terraform may not know it."""
    arn, stem = capability.required("role_arn"), f"capability-{key}"
    entries = (e for e in takeover.children("aws_eks_access_entry") if e.text("principal_arn") == arn)
    takeover.claims[f"eks.AccessEntry/{stem}"] = Claim(f"{takeover.name}:{arn}", next(entries, None))
    given = [access_policy_name(name) for name in POLICIES_FROM_EKS[key]]
    for name in given:
        id_ = f"{takeover.name}#{arn}#{access_policy_arn(name, arn.split(':')[1])}"
        takeover.claims[f"eks.AccessPolicyAssociation/{stem}-{name}"] = Claim(id_, None)
    return [policy for policy in claim_access_policies(takeover, arn, stem) if policy["name"] not in given]


def _argo_cd(takeover: Takeover, argo: Values) -> Tree:
    members: Tree = {}
    for mapping in argo.blocks("rbac_role_mapping"):
        for identity in mapping.blocks("identity"):
            kind = "users" if identity.text("type") == "SSO_USER" else "groups"
            if role := ARGO_CD_ROLES.get(mapping.required("role")):
                members.setdefault(role, {}).setdefault(kind, []).append(identity.required("id"))
    return compact(
        identity_center_arn=argo.block("aws_idc").text("idc_instance_arn"),
        identity_center_region=unless(argo.block("aws_idc").text("idc_region"), takeover.region),
        namespace=unless(argo.text("namespace"), "argocd"),
        **members,
        vpc_endpoint_ids=argo.block("network_access").texts("vpce_ids"),
    )
