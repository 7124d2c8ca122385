"""Who uses each node role, so that the removal of one user does not lock out the nodes of another."""

from collections.abc import Mapping
from typing import Any

from pulumi import ResourceOptions

from eks_components.components.core.locks import Judged, Lock
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole
from eks_components.render import access, names
from eks_components.spec import ClusterSpec

Roles = Mapping[str, NodeRole]


def _user(role: NodeRole, managed: bool) -> dict[str, Any]:
    return {
        "role": role.key if role.resource or role.key.startswith("arn:") else role.arn,
        "managed": managed,
    }


def guard_platform(
    name: str,
    spec: ClusterSpec,
    ref: ClusterRef,
    *,
    groups: Roles,
    profiles: Roles,
    karpenter: NodeRole | None,
    opts: ResourceOptions,
) -> None:
    """One guard for all, since a `Platform` knows every user before it declares any."""
    users = {f"{name}-{key}": _user(role, True) for key, role in profiles.items()}
    users |= {f"{name}-{k}": _user(role, spec.node_groups[k].kind == "managed") for k, role in groups.items()}
    if karpenter:
        users[f"{name}-karpenter"] = _user(karpenter, False)
    for key, role in groups.items():
        if f"eks.AccessEntry/{role.logical_name.removeprefix(f'{name}-')}" in spec.imports:
            users[f"{name}-{key}"]["imports_entry"] = True
    wiring_of(ref).role_users |= users
    if ref.auth_mode == "CONFIG_MAP":
        for index, row in enumerate(spec.aws_auth.node_roles):
            users[f"aws_auth.node_roles[{index}]"] = {"role": row.arn, "managed": False}
    wiring_of(ref).add(Stage.GROUNDWORK, _lock(f"{name}-role-users", ref, users, opts))


def guard_one(name: str, cluster: ClusterRef, role: NodeRole, managed: bool) -> Lock | None:
    """For compute that is composed by hand. The first user that could lose its access has the guard."""
    wiring, this = wiring_of(cluster), _user(role, managed)
    if name in wiring.role_users:
        return None
    sharing = {
        n: u for n, u in wiring.role_users.items() if isinstance(u["role"], str) and u["role"] == role.key
    }
    wiring.role_users[name] = this
    at_risk = managed == (cluster.auth_mode != "CONFIG_MAP")
    other_kind = [other for other, u in sharing.items() if u["managed"] != managed]
    if other_kind and not at_risk:
        refuse(
            name,
            f"it shares a role with {other_kind[0]}, whose nodes would lose their access if this were "
            f"removed. Declare it before {other_kind[0]}, which is then guarded, or give it another role.",
        )
    if not at_risk or len(other_kind) < len(sharing):
        return None
    opts = ResourceOptions(parent=wiring.owner)
    return _lock(f"{wiring.name}-{names.arn_key(role.key)}-users", cluster, sharing | {name: this}, opts)


def _lock(name: str, cluster: ClusterRef, users: Mapping[str, Any], opts: ResourceOptions) -> Lock:
    facts = {
        "generation": cluster.generation,
        "has_entries": cluster.auth_mode != "CONFIG_MAP",
        "users": users,
    }
    return Lock(name, Judged(access.nodes_keep_access, facts), opts=opts)
