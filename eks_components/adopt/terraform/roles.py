"""IAM roles, with their attachments and inline policies."""

import json

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.adopt.terraform.takeover import Claim, Takeover, naming
from eks_components.components.iam.role import policy_key
from eks_components.render.names import arn_key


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
        policies=_attachments(takeover, role, prefix),
        inline_policies=_inline_policies(takeover, role, prefix),
        tags=takeover.own_tags(role.tags),
    )
    return {"role": settings}


def node_role(takeover: Takeover, arn: str, key: str, kind: str, *, shared: bool) -> tuple[Tree, str]:
    """The role settings of a group or profile, and the key under which `Platform` makes that role."""
    role = takeover.find_own("aws_iam_role", arn)
    # Groups share a role by giving the same exact name.
    exact = role is not None and (shared or "name" in naming(role))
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
    for arn, attachment in found:
        if arn in policies.values() and attachment:
            takeover.rewritten.append(attachment)  # Destroying the duplicate would detach the policy.
            continue
        policies[free_key(arn.rpartition("/")[2], policies)] = arn
        address = f"iam.RolePolicyAttachment/{prefix}{policy_key(arn)}"
        takeover.claims[address] = Claim(f"{role.required('name')}/{arn}", attachment)
    return policies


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
