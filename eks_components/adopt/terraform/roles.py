"""IAM roles, with their attachments and inline policies."""

import json

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.adopt.terraform.takeover import Claim, Takeover, naming
from eks_components.components.iam.role import policy_key
from eks_components.render.names import arn_key

_OF_THE_ACCOUNT = "AmazonEKS_CNI_IPv6_Policy"


def role_settings(takeover: Takeover, arn: str, stem: str, *, exact_name: bool = False) -> Tree:
    """`role` for a role of the state, which is claimed; else `role_arn`. `stem` is the end of its address."""
    role = takeover.find_own("aws_iam_role", arn)
    address = f"iam.Role/{stem}".rstrip("/")
    if role is None or (takeover.is_claimed(role) and address not in takeover.claims):
        return {"role_arn": arn}
    takeover.claim(address, role, role.required("name"))
    prefix = f"{stem}-" if stem else ""
    settings = compact(
        **({"name": role.required("name")} if exact_name else naming(role)),
        path=unless(role.text("path"), "/"),
        description=role.text("description"),
        permissions_boundary=role.text("permissions_boundary"),
        default_policies=False,
        **_attachments(takeover, role, prefix),
        inline_policies=_inline_policies(takeover, role, prefix),
        tags=takeover.own_tags(role.tags),
    )
    return {"role": settings}


def plain_role(takeover: Takeover, arn: str, stem: str, *, chains: bool = False) -> Tree:
    """For pods or a capability. Only a role that chains to another has a default policy to decline."""
    settings = role_settings(takeover, arn, stem)
    if not chains:
        settings.get("role", {}).pop("default_policies", None)
    return settings


def node_role(takeover: Takeover, arn: str, key: str, kind: str, *, exact: bool) -> tuple[Tree, str]:
    """The role settings of a group or profile, and the key under which `Platform` makes that role."""
    role = takeover.find_own("aws_iam_role", arn)
    # Groups share a role by giving the same exact name.
    exact = role is not None and (exact or "name" in naming(role))
    stem = f"role-{arn.rpartition('/')[2]}" if exact else f"{key}-{kind}"
    settings = role_settings(takeover, arn, stem, exact_name=exact)
    return settings, stem if "role" in settings else arn_key(arn)


def _of_role(takeover: Takeover, role: Resource, type_: str) -> list[Resource]:
    return [r for r in takeover.state.of(type_) if r.text("role") == role.required("name")]


def _attachments(takeover: Takeover, role: Resource, prefix: str) -> Tree:
    found: list[tuple[str, Resource | None]] = [
        (attachment.required("policy_arn"), attachment)
        for attachment in _of_role(takeover, role, "aws_iam_role_policy_attachment")
    ]
    # The role's own list also shows what others attached, so it counts only if it is all there is.
    found = found or [(arn, None) for arn in role.texts("managed_policy_arns")]
    policies: Tree = {}
    made: Tree = {}
    seen, taken = set(), {policy_key(arn) for arn, _ in found}
    for arn, attachment in found:
        if arn in seen and attachment:
            takeover.rewritten.append(attachment)  # Destroying the duplicate would detach the policy.
            continue
        seen.add(arn)
        if policy := _own_policy(takeover, role, arn):
            key = free_key(next(iter(naming(policy).values())), taken | made.keys())
            made[key] = _policy_settings(policy)
            takeover.claim(f"iam.Policy/{prefix}{key}", policy, arn)
        else:
            key = policy_key(arn)
            policies[free_key(arn.rpartition("/")[2], policies)] = arn
        address = f"iam.RolePolicyAttachment/{prefix}{key}"
        takeover.claims[address] = Claim(f"{role.required('name')}/{arn}", attachment)
    return {"policies": policies, "managed_policies": made}


def _own_policy(takeover: Takeover, role: Resource, arn: str) -> Resource | None:
    """The policy with that ARN, if it can go with the role."""
    policy = takeover.state.find("aws_iam_policy", arn=arn)
    if policy is None:
        return None
    own = [role, *_of_role(takeover, role, "aws_iam_role_policy_attachment")]
    if others := [each for each in takeover.naming_it(policy) if each not in own]:
        why = f"{others[0].address} uses it too, and it must not go with one role"
    elif policy.number("attachment_count") > 1 or role.text("permissions_boundary") == arn:
        why = "it is attached in more than one place, and must not go with one role"
    elif policy.text("name") == _OF_THE_ACCOUNT:
        why = "every IPv6 cluster of the account finds it by this name"
    elif not policy.text("policy") or "description" in policy.hidden:
        why = "its text may hold a secret. It stays on its role"
    else:
        return policy
    takeover.reasons.setdefault(policy, why)
    return None


def _policy_settings(policy: Resource) -> Tree:
    return compact(
        **naming(policy),
        path=unless(policy.text("path"), "/"),
        description=policy.text("description"),
        document=json.loads(policy.required("policy")),
    )


def _inline_policies(takeover: Takeover, role: Resource, prefix: str) -> Tree:
    own = _of_role(takeover, role, "aws_iam_role_policy")
    policies: list[Values] = [*own] or [block for block in role.blocks("inline_policy") if block.text("name")]
    documents: Tree = {}
    for policy in policies:
        name, resource = policy.required("name"), policy if isinstance(policy, Resource) else None
        try:
            documents[name] = json.loads(policy.text("policy") or "")
        except ValueError:
            if resource:
                takeover.reasons[resource] = "its document may hold a secret. It stays on its role"
            else:
                takeover.uncopied.append(f"inline_policy {name} of {role.address}")
            continue
        takeover.claims[f"iam.RolePolicy/{prefix}{name}"] = Claim(f"{role.required('name')}:{name}", resource)
    return documents
