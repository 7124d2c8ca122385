"""The roles of pods, by Pod Identity and by IRSA, for add-ons and for workloads."""

import json
import re

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.policies import service_accounts
from eks_components.adopt.terraform.roles import plain_role
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover, naming
from eks_components.spec.addons import POD_IDENTITY_AGENT, usual_namespace

ASSOCIATION = "aws_eks_pod_identity_association"


def irsa_roles(takeover: Takeover) -> list[Resource]:
    return [role for role in takeover.state.of("aws_iam_role") if service_accounts(takeover, role)]


def has_agent(takeover: Takeover) -> bool:
    addons = (addon.text("addon_name") for addon in takeover.children("aws_eks_addon"))
    return takeover.is_auto_mode or POD_IDENTITY_AGENT in addons


def role_users(takeover: Takeover, arn: str) -> list[Resource]:
    """The add-ons and associations that hand a role to pods."""
    return [
        user
        for user in (*takeover.children("aws_eks_addon"), *takeover.children(ASSOCIATION))
        if arn in (user.text("role_arn"), user.text("service_account_role_arn"))
        or any(block.text("role_arn") == arn for block in user.blocks("pod_identity_association"))
    ]


def irsa_account(takeover: Takeover, role: Resource) -> Tree:
    """One that may assume it. The role keeps its own trust policy, which may admit more."""
    account = (re.sub(r".*[*?].*", "any", part) for part in service_accounts(takeover, role)[0])
    return dict(zip(("namespace", "service_account"), account, strict=True)) | {"mode": "irsa"}


def addon_namespace(addon: Resource) -> str | None:
    """None for its usual one."""
    namespace = addon.block("namespace_config").text("namespace")
    return None if namespace == usual_namespace(addon.required("addon_name")) else namespace


def addon_identity(takeover: Takeover, addon: Resource) -> Tree | None:
    """None unless it has one role, all to itself. Its arguments are then pinned."""
    name, associations = addon.required("addon_name"), addon.blocks("pod_identity_association")
    by_irsa = addon.text("service_account_role_arn")
    arns = [*filter(None, [by_irsa]), *(each.required("role_arn") for each in associations)]
    role = takeover.find_own("aws_iam_role", arns[0]) if len(arns) == 1 else None
    if role is None or takeover.is_claimed(role) or role_users(takeover, arns[0]) != [addon]:
        return None
    if why := takeover.declined.get(("addons", name, "identity")):
        takeover.reasons[role] = f"the add-on {name} has it, but no spec can say so: {why}"
        return None
    if by_irsa and service_accounts(takeover, role):
        account = irsa_account(takeover, role)
    elif associations and has_agent(takeover):
        namespace = addon_namespace(addon) or usual_namespace(name) or "kube-system"
        account = {"namespace": namespace, "service_account": associations[0].required("service_account")}
    else:
        return None
    account["namespace"] = unless(account["namespace"], "kube-system")
    return compact(**account, **plain_role(takeover, arns[0], name))


def workload_identities(takeover: Takeover) -> Tree:
    """Of the associations and IRSA roles that nothing has claimed."""
    taken = {address.partition("/")[2] for address in takeover.claims}  # Or their resources would collide.
    identities: Tree = {}

    def new_key(wish: str, resource: Resource) -> str | None:
        taken.add(key := free_key(wish, taken))
        if why := takeover.declined.get(("workload_identities", key)):
            takeover.reasons[resource] = f"no spec can describe it: {why}"
        return None if why else key

    owners: dict[str, str] = {}
    for association in takeover.children(ASSOCIATION):
        if takeover.is_claimed(association):
            continue
        if not has_agent(takeover):
            takeover.reasons[association] = f"the state has no {POD_IDENTITY_AGENT} add-on"
        elif key := new_key(association.required("service_account"), association):
            identities[key] = _pod_identity(takeover, association, key, owners)
    for role in irsa_roles(takeover):
        arn = role.required("arn")
        if role in takeover.shared or takeover.is_claimed(role) or role_users(takeover, arn):
            continue
        account = irsa_account(takeover, role)
        wish = unless(account["service_account"], "any") or next(iter(naming(role).values()))
        if key := new_key(wish, role):
            identities[key] = account | plain_role(takeover, arn, key)
            if service_accounts(takeover, role) != [(account["namespace"], account["service_account"])]:
                text = "Its trust policy, in `overrides`, admits more service accounts than this one."
                takeover.comment("workload_identities", key, text=text)
    return identities


def _pod_identity(takeover: Takeover, association: Resource, key: str, owners: dict[str, str]) -> Tree:
    """`owners` has the key under which each role is made."""
    arn, target = association.required("role_arn"), association.text("target_role_arn")
    id_ = f"{takeover.name},{association.required('association_id')}"
    takeover.claim(f"eks.PodIdentityAssociation/{key}", association, id_)
    if arn in owners:
        role = {"role_of": owners[arn]}
    elif any(user.type != ASSOCIATION for user in role_users(takeover, arn)):
        role = {"role_arn": arn}  # It must not go from under an add-on.
    else:
        role = plain_role(takeover, arn, key, chains=bool(target))
        owners |= {arn: key} if "role" in role else {}
    return compact(
        namespace=association.text("namespace"),
        service_account=association.text("service_account"),
        target_role_arn=target,
        session_tags=False if association.flag("disable_session_tags") else None,
        session_policy=json.loads(association.text("policy") or "{}"),
        **role,
    )
