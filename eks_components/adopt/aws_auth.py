"""The aws-auth ConfigMap, read as aws-iam-authenticator reads it.

The keys of `data` are matched exactly, those of a row in any letter case, and of two rows for
one ARN the last one counts.
"""

import difflib
import re
from dataclasses import dataclass
from typing import get_args

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.fields import Fields, Report
from eks_components.adopt.source import parse_yaml
from eks_components.errors import InputError, KeyPath
from eks_components.render.aws_auth import node_row
from eks_components.render.names import without_path
from eks_components.spec.access import NodeKind

_SECTIONS = ("mapRoles", "mapUsers", "mapAccounts")


@dataclass(frozen=True)
class Row:
    arn: str
    username: str | None
    groups: tuple[str, ...]
    path: KeyPath

    @property
    def node_kind(self) -> str | None:
        """The kind of node that this row admits, if it is exactly a node's row."""
        kinds: tuple[NodeKind, ...] = get_args(NodeKind)
        for kind in kinds:
            row = node_row(self.arn, kind)
            if (self.username, set(self.groups)) == (row["username"], set(row["groups"])):
                return kind
        return None

    def settings(self) -> Tree:
        return compact(arn=self.arn, username=self.username, groups=list(self.groups))


@dataclass(frozen=True)
class Mappings:
    roles: list[Row]
    users: list[Row]
    accounts: list[str]

    def settings(self) -> Tree:
        return compact(
            roles=[row.settings() for row in self.roles],
            users=[row.settings() for row in self.users],
            accounts=list(dict.fromkeys(self.accounts)),
        )


def read_mappings(data: Fields) -> Mappings:
    """The rows of a ConfigMap's `data`."""
    _check_keys(data)
    parsed = Fields({key: _parse_section(data, key) for key in _SECTIONS}, data.path, data.report)
    return Mappings(
        roles=_rows(parsed, "mapRoles", "rolearn"),
        users=_rows(parsed, "mapUsers", "userarn"),
        accounts=parsed.texts("mapAccounts"),
    )


def last_of_each(rows: list[Row], report: Report) -> list[Row]:
    kept: dict[str, Row] = {}
    for row in rows:
        if earlier := kept.pop(row.arn.lower(), None):
            report.no_effect(earlier.path, f"a later row maps {row.arn} too, and only the last counts.")
        kept[row.arn.lower()] = row
    return list(kept.values())


def _check_keys(data: Fields) -> None:
    spellings = {section.lower(): section for section in _SECTIONS}
    for key in data:
        if key in _SECTIONS:
            continue
        if near := difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0.8):
            right = spellings[near[0]]
            data.refuse(
                key,
                f"the authenticator reads only `{right}`, in that spelling and letter case, "
                f"so these rows give nobody access. Rename the key to `{right}`, or delete it.",
            )
        else:
            data.no_effect(key, "the authenticator ignores this key.")


def _parse_section(data: Fields, key: str) -> object:
    text = data.raw(key)
    if text is not None and not isinstance(text, str):
        data.refuse(key, f"must be one string, or Kubernetes rejects the ConfigMap. Add the bar: `{key}: |`.")
    if not isinstance(text, str) or text.strip() in ("", "``", '""'):
        return None
    try:
        return parse_yaml(text, key).value
    except InputError as error:
        data.refuse(key, f"the authenticator cannot read this YAML. Counting from its first line: {error}")
        return None


def _rows(parsed: Fields, section: str, arn_key: str) -> list[Row]:
    rows = [_row(fields, arn_key) for fields in parsed.sections(section)]
    return last_of_each([row for row in rows if row], parsed.report)


def _row(fields: Fields, arn_key: str) -> Row | None:
    spelt = {key.lower(): key for key in fields}
    arn = fields.text(spelt.get(arn_key, arn_key))
    username = fields.text(spelt.get("username", "username"))
    groups = fields.texts(spelt.get("groups", "groups"))
    if not arn:
        has = ", ".join(f"`{key}`" for key in fields) or "nothing"
        fields.report.mistake(fields.path, f"has {has} but no `{arn_key}`, so it maps nobody. Add that key.")
        return None
    for _, key in fields.unread():
        if key.lower() in (arn_key, "username", "groups"):
            fields.refuse(key, f"is also given as `{spelt[key.lower()]}`, and only one counts. Delete one.")
        else:
            fields.no_effect(key, "the authenticator ignores this key.")
    for group in groups:
        if re.search(r"\s-\s", group):
            fields.refuse(
                spelt["groups"],
                f"the authenticator reads the single group {group!r}, because one item is indented by a "
                "space too many. Line the dashes up.",
            )
    if arn != without_path(arn):  # A spec would remove the path, and so give access that nobody has.
        fields.report.no_effect(
            fields.path,
            f"{arn} has a path, so this row matches nobody. To give that access, write {without_path(arn)}.",
        )
        return None
    return Row(arn, username, tuple(groups), fields.path)
