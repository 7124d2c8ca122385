"""The content of the aws-auth ConfigMap: our rows, merged with those that others wrote.

`mapRoles` is one string, so Kubernetes cannot track who owns a row. An annotation lists ours. It is
written in the same call as the rows, so the two agree however an update ends.
"""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from eks_components.errors import InputError
from eks_components.render.names import without_path
from eks_components.spec.access import NodeKind

OWNED_ANNOTATION = "eks-components/rows"

Row = dict[str, Any]

_NODE_GROUPS = ["system:bootstrappers", "system:nodes"]
_NODE_ROWS: dict[NodeKind, tuple[str, list[str]]] = {
    "linux": ("system:node:{{EC2PrivateDNSName}}", _NODE_GROUPS),
    "windows": ("system:node:{{EC2PrivateDNSName}}", [*_NODE_GROUPS, "eks:kube-proxy-windows"]),
    "fargate": ("system:node:{{SessionName}}", [*_NODE_GROUPS, "system:node-proxier"]),
    "hybrid": ("system:node:{{SessionName}}", _NODE_GROUPS),
}


@dataclass(frozen=True)
class Rows:
    nodes: Sequence[Row] = ()
    roles: Sequence[Row] = ()
    users: Sequence[Row] = ()
    accounts: Sequence[str] = ()
    made: Sequence[str] = ()  # ARNs of the node roles that are deleted after their groups.
    lent: Sequence[str] = ()  # And of the user's own roles that the program's groups have.


@dataclass(frozen=True)
class Content:
    data: dict[str, str]
    annotations: dict[str, str]


def role_row(arn: str, username: str | None, groups: Sequence[str]) -> Row:
    return _row("rolearn", without_path(arn), username, groups)


def user_row(arn: str, username: str | None, groups: Sequence[str]) -> Row:
    return _row("userarn", arn, username, groups)


def node_row(arn: str, kind: NodeKind) -> Row:
    return role_row(arn, *_NODE_ROWS[kind])


def _row(key: str, arn: str, username: str | None, groups: Sequence[str]) -> Row:
    return {key: arn, **({"username": username} if username else {}), "groups": list(groups)}


def roles_on_their_way_out(ours: Rows, live: Content, origin: str = "made") -> list[str]:
    """Names of the node roles that were `made` or `lent`, and that we no longer want a row for."""
    gone = set(_read_owned(live.annotations).get(origin, [])) - {_principal(row) for row in ours.nodes}
    return sorted(map(_role_name, gone))


def _role_name(arn: str) -> str:
    return arn.rpartition("/")[2].lower()


def merge(ours: Rows, live: Content, needed_roles: Sequence[str] = ()) -> Content:
    """What to write. A row of others is kept; one of ours that is no longer wanted is dropped.

    A node row is dropped one update late: the engine updates this ConfigMap before it deletes the
    group, whose nodes need their access until they have drained. If its role is among `needed_roles`, the
    deletion has not finished, and the row stays longer.
    """
    nodes = sorted({_principal(row): row for row in ours.nodes}.values(), key=_principal)
    if twice := _repeated([*nodes, *ours.roles, *ours.users]):
        raise InputError(f"aws_auth: {twice} has two rows, and only one would count. Remove the other.")
    was = _read_owned(live.annotations)
    sections: dict[str, list[Any]] = {
        "mapRoles": [*nodes, *ours.roles],
        "mapUsers": list(ours.users),
        "mapAccounts": list(ours.accounts),
    }
    wanted = {_principal(row) for rows in sections.values() for row in rows}
    needed = set(map(_role_name, needed_roles))
    undeleted, in_use = (
        {arn for arn in was.get(origin, []) if _role_name(arn) in needed} - wanted
        for origin in ("made", "lent")
    )
    retiring = (set(was.get("nodes", [])) - wanted) | undeleted | in_use
    not_kept = wanted | (set(was.get("others", [])) - retiring)
    for key, rows in sections.items():
        rows += [row for row in _read_rows(live.data, key) if _principal(row) not in not_kept]

    node_arns = {_principal(row) for row in nodes}
    owned = {
        "nodes": sorted(node_arns),
        "made": sorted({without_path(arn).lower() for arn in ours.made} | undeleted),
        "others": sorted((wanted - node_arns) | retiring),
    }
    if lent := {without_path(arn).lower() for arn in ours.lent} | in_use:
        owned["lent"] = sorted(lent)
    # An emptied section is written as `[]`: left out, it would stay as its other owners have it.
    data = {
        key: _dump(rows) for key, rows in sections.items() if rows or key in live.data or key == "mapRoles"
    }
    return Content(data, {OWNED_ANNOTATION: json.dumps(owned)})


def mapped(content: Content, ours: Rows, but: Sequence[str]) -> dict[str, str]:
    """Whom `content` lets in, as `nodes`, `account` or `person`, less the roles `but` and retiring rows."""
    wanted = set(map(_principal, (*ours.nodes, *ours.roles, *ours.users)))
    retiring = set(_read_owned(content.annotations).get("others", [])) - wanted
    left_out = {without_path(arn).lower() for arn in but} | retiring
    found = {str(account): "account" for account in _read_rows(content.data, "mapAccounts")}
    for row in (*_read_rows(content.data, "mapRoles"), *_read_rows(content.data, "mapUsers")):
        fields = {key.lower(): value for key, value in row.items()} if isinstance(row, Mapping) else {}
        arn = str(fields.get("rolearn") or fields.get("userarn") or "")
        if arn and arn == without_path(arn) and arn.lower() not in left_out:  # With a path, it is nobody's.
            found[arn] = "nodes" if "system:nodes" in fields.get("groups", ()) else "person"
    return found


def _principal(row: Any) -> str:
    """What a row maps. The authenticator ignores the case of keys and of ARNs."""
    if not isinstance(row, Mapping):
        return str(row)
    arns = [str(value) for key, value in row.items() if key.lower() in ("rolearn", "userarn")]
    return arns[0].lower() if arns else json.dumps(row, sort_keys=True)


def _repeated(rows: list[Row]) -> str | None:
    seen: set[str] = set()
    for principal in map(_principal, rows):
        if principal in seen:
            return principal
        seen.add(principal)
    return None


def _read_owned(annotations: Mapping[str, str]) -> dict[str, list[str]]:
    try:
        owned = json.loads(annotations.get(OWNED_ANNOTATION, "{}"))
    except ValueError:
        return {}  # Every row then counts as another's, and none is lost.
    return owned if isinstance(owned, dict) else {}


def _read_rows(data: Mapping[str, str], key: str) -> list[Any]:
    try:
        rows = YAML(typ="base", pure=True).load(data.get(key, ""))  # `base` keeps 000000000000 as text.
    except YAMLError as error:
        raise _unreadable(key, str(error)) from None
    if rows in (None, "", "null", "~"):
        return []
    if not isinstance(rows, list):
        raise _unreadable(key, f"it is not a list: {data[key]!r}")
    # `base` reads an empty `groups:` as text, which the authenticator would refuse when written back.
    return [
        {k: v for k, v in row.items() if v not in ("", "null", "~")} if isinstance(row, dict) else row
        for row in rows
    ]


def _unreadable(key: str, reason: str) -> InputError:
    return InputError(
        f"aws-auth: the cluster's {key} cannot be read, so rows in it could be lost. "
        f"Mend it with `kubectl -n kube-system edit configmap aws-auth`. Cause: {reason}"
    )


def _quoted(value: Any) -> Any:
    """The authenticator reads YAML 1.1, where a bare `no` is false and `000000000000` is 0."""
    if isinstance(value, Mapping):
        return {key: _quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_quoted(item) for item in value]
    return DoubleQuotedScalarString(value)


def _dump(rows: list[Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.dump(_quoted(rows), text)
    return text.getvalue()
