"""Checks of who may call the cluster, and of what each authentication mode allows."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.spec.access import (
    RESERVED_USERS,
    AccessEntrySpec,
    AwsAuthSpec,
    OidcLoginSpec,
    short_policy_name,
)
from eks_components.spec.checks.common import (
    Checks,
    Found,
    each,
    field_of_each,
    is_adopted,
    no_effect,
    principal,
    repeats,
    value_or,
    wrong,
)
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.drafts import Unreadable
from eks_components.spec.messages import listed, show

checks = Checks()


@checks.of(AwsAuthSpec)
def rows_are_in_the_right_list(auth: AwsAuthSpec) -> Found:
    for name, other, marker in (("roles", "users", ":user/"), ("users", "roles", ":role/")):
        for path, arn in field_of_each(auth, name, "arn"):
            if isinstance(arn, str) and marker in arn:
                yield Problem(
                    path, f"{show(arn)} is a {other[:-1]}, and would never match here. Move it to `{other}`."
                )


@checks.of(AwsAuthSpec)
def one_row_for_a_principal(auth: AwsAuthSpec) -> Found:
    rows = [row for name in ("node_roles", "roles", "users") for row in field_of_each(auth, name, "arn")]
    return repeats(rows, "Only one row of a principal counts. Merge them.", principal)


@checks.of(AccessEntrySpec)
def only_standard_entries_take_details(entry: AccessEntrySpec) -> Found:
    if entry.type != "STANDARD":
        names = "username groups" if entry.type == "EC2" else "username groups policies"
        yield from no_effect(entry, names, f"on an entry of type {entry.type}. Remove it, or use STANDARD.")
        if isinstance(entry.principal, str) and ":role/" not in entry.principal:
            yield wrong(entry, "principal", f"is not a role, as type {entry.type} needs. Give the node role.")


def service_linked(path: KeyPath, arn: object) -> Found:
    if isinstance(arn, str) and ":role/aws-service-role/" in arn:
        yield Problem(path, f"{show(arn)} is a service-linked role, which EKS gives no entry. Remove it.")


@checks.of(AccessEntrySpec)
def principal_is_not_service_linked(entry: AccessEntrySpec) -> Found:
    return service_linked(("principal",), entry.principal)


@checks.of(ControlPlaneSpec)
def admins_are_not_service_linked(spec: ControlPlaneSpec) -> Found:
    for path, arn in each(spec, "admins", lambda arn: arn):
        yield from service_linked(path, arn)


@checks.of(AccessEntrySpec)
def username_is_allowed(entry: AccessEntrySpec) -> Found:
    name = entry.username or ""
    if entry.type == "STANDARD" and name.startswith(RESERVED_USERS):
        yield wrong(
            entry, "username", f"has a prefix that EKS reserves ({listed(RESERVED_USERS)}). Choose another."
        )
    before, session, _ = name.partition("{{SessionName")
    if session and ":" not in before:
        yield wrong(
            entry, "username", "needs a colon before the session name. Write it like `sso:{{SessionName}}`."
        )


@checks.of(AccessEntrySpec)
def groups_are_allowed(entry: AccessEntrySpec) -> Found:
    for path, group in each(entry, "groups", str):
        if entry.type == "STANDARD" and group.startswith("system:"):
            fix = (
                "Use `policies: [ClusterAdmin]`."
                if group == "system:masters"
                else "Bind a group of your own."
            )
            yield Problem(path, f"{show(group)} starts with `system:`, which EKS refuses in an entry. {fix}")


@checks.of(AccessEntrySpec)
def each_access_policy_once(entry: AccessEntrySpec) -> Found:
    fix = "A second association would replace the first. List all the namespaces in one."
    return repeats(field_of_each(entry, "policies", "name"), fix, short_policy_name)


@checks.of(OidcLoginSpec)
def prefixes_are_not_reserved(login: OidcLoginSpec) -> Found:
    for name in ("username_prefix", "groups_prefix"):
        if "system:" in (value_or(login, name, None) or ""):
            yield wrong(login, name, "has `system:`, which Kubernetes reserves. Use one like `oidc:`.")


@checks.of(ControlPlaneSpec)
def one_login_provider(spec: ControlPlaneSpec) -> Found:
    if len(spec.oidc_login) > 1:
        yield Problem(
            ("oidc_login",), f"has {listed(spec.oidc_login)}, and EKS takes one provider. Keep one."
        )


@checks.of(ControlPlaneSpec)
def config_map_mode_has_no_entries(spec: ControlPlaneSpec) -> Found:
    if spec.auth_mode != "CONFIG_MAP":
        return
    for name in ("access_entries", "admins", "hand_over", "auto_mode", "hybrid_nodes"):
        if value_or(spec, name, None):
            fix = "Use API_AND_CONFIG_MAP or API, or remove it."
            yield wrong(spec, name, f"needs access entries, which `auth_mode: CONFIG_MAP` lacks. {fix}")
    if spec.creator_admin is False and not is_adopted(spec):
        yield wrong(
            spec, "creator_admin", "would leave nobody to write aws-auth in CONFIG_MAP mode. Remove it."
        )


@checks.of(ClusterSpec)
def api_mode_has_no_aws_auth(spec: ClusterSpec) -> Found:
    if spec.auth_mode == "API":
        fix = "Move the rows to `access_entries`, or set `auth_mode: API_AND_CONFIG_MAP`."
        yield from no_effect(spec, "aws_auth", f"in `auth_mode` API, where EKS ignores the ConfigMap. {fix}")


def node_roles(spec: ControlPlaneSpec) -> Iterator[tuple[KeyPath, Any, str]]:
    """Each role that the user supplies for compute, with the kind of entry or row that it gets."""
    kinds = each(spec, "node_groups", lambda g: (g.role_arn, "Windows" if g.os == "windows" else "Linux"))
    found = [((*path, "role_arn"), arn, f"{kind} nodes") for path, (arn, kind) in kinds]
    found += [
        (path, arn, "Fargate pods") for path, arn in field_of_each(spec, "fargate_profiles", "role_arn")
    ]
    for name, kind in {"auto_mode": "Auto Mode", "karpenter": "Linux", "hybrid_nodes": "hybrid"}.items():
        found.append(
            ((name, "role_arn"), value_or(value_or(spec, name, None), "role_arn", None), f"{kind} nodes")
        )
    return (role for role in found if role[1] is not None)


@checks.of(ControlPlaneSpec)
def a_role_serves_one_kind_of_node(spec: ControlPlaneSpec) -> Found:
    first: dict[Hashable, str] = {}
    for path, arn, kind in node_roles(spec):
        if (other := first.setdefault(principal(arn), kind)) != kind:
            yield Problem(
                path, f"{show(arn)} also serves {other}, and {kind} need other access. Give each a role."
            )


def _distinct_node_roles(spec: ControlPlaneSpec) -> list[tuple[KeyPath, Any]]:
    return list({principal(arn): (path, arn) for path, arn, _ in reversed(list(node_roles(spec)))}.values())


@checks.of(ControlPlaneSpec)
def one_entry_for_a_principal(spec: ControlPlaneSpec) -> Found:
    principals = [
        *_distinct_node_roles(spec),
        *each(spec, "admins", lambda arn: arn),
        *field_of_each(spec, "access_entries", "principal"),
    ]
    return repeats(principals, "EKS allows one access entry for a principal. Keep one.", principal)


@checks.of(ClusterSpec)
def node_rows_are_not_repeated(spec: ClusterSpec) -> Found:
    ours = {principal(arn): path for path, arn in _distinct_node_roles(spec)}
    with suppress(Unreadable):
        for path, arn in field_of_each(spec.aws_auth, "roles", "arn"):
            if place := ours.get(principal(arn)):
                fix = "Its row is added for you, so remove this one."
                message = f"{show(arn)} is also at {dotted_key(place)}. {fix}"
                yield Problem(("aws_auth", *path), message)
