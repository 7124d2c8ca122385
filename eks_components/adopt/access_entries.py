"""The access entries that give the same access as rows of aws-auth."""

import re
from collections.abc import Container

from eks_components.adopt.aws_auth import Mappings, Row
from eks_components.adopt.draft import Tree, compact, free_key
from eks_components.adopt.fields import Report
from eks_components.spec.access import ENTRY_TYPES, RESERVED_USERS

_ADMINS = "system:masters"
_OR_KEEP = "or keep aws-auth: no `--access-entries`, and an auth mode other than `API`."


def entries_for(mappings: Mappings, report: Report, taken: Container[str] = ()) -> Tree:
    """The `access_entries` section, with keys that are not `taken`."""
    entries: Tree = {}
    for row in (*mappings.roles, *mappings.users):
        if entry := _entry(row, report):
            key = free_key(row.arn.rpartition("/")[2], entries)
            while key in taken:
                key = free_key(f"{key}-mapped", entries)
            entries[key] = entry
    for account in mappings.accounts:
        report.mistake(
            getattr(account, "path", ()),
            f"no access entry admits a whole account ({account}). "
            f"Map each of its principals instead, {_OR_KEEP}",
        )
    return entries


def _entry(row: Row, report: Report) -> Tree | None:
    name = row.arn.rpartition("/")[2]
    if name.startswith("AWSServiceRoleFor"):
        report.mistake(
            row.path,
            f"{name} is a service-linked role, which cannot have an access entry. Delete the row, {_OR_KEEP}",
        )
        return None
    if row.node_kind:
        report.note(
            row.path,
            f"{name} is a role of nodes. Delete its entry if the role is that of a group or profile "
            "of the spec, or of a managed group: those get their entries without you.",
        )
        return {"principal": row.arn, "type": ENTRY_TYPES[row.node_kind]}
    return compact(
        principal=row.arn,
        username=_username(row, report),
        groups=_groups(row, report),
        policies=[{"name": "ClusterAdmin"}] if _ADMINS in row.groups else None,
    )


def _groups(row: Row, report: Report) -> list[str]:
    for group in row.groups:
        if group.startswith(RESERVED_USERS) and group != _ADMINS:
            report.mistake(
                (*row.path, "groups"),
                f"an access entry cannot name the group {group!r}. "
                f"Bind its rights to a group of your own and name that, {_OR_KEEP}",
            )
    return [group for group in row.groups if not group.startswith(RESERVED_USERS)]


def _username(row: Row, report: Report) -> str | None:
    name = row.username or ""
    if name.startswith(RESERVED_USERS):
        fault = f"cannot start with `{name.partition(':')[0]}:`"
    elif set(re.findall(r"\{\{(\w+)\}\}", name)) - {"SessionName", "SessionNameRaw"}:
        fault = "takes no placeholder but {{SessionName}} and {{SessionNameRaw}}"
    elif "{{" in name and ":" not in name.partition("{{")[0]:
        fault = "needs a colon before its placeholder"
    else:
        return row.username
    report.mistake(
        (*row.path, "username"),
        f"the user name of an access entry {fault}, unlike {name!r}. "
        f"Change it here and in your role bindings, {_OR_KEEP}",
    )
    return None
