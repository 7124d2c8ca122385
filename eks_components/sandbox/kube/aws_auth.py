"""Read and write the aws-auth ConfigMap, as the authenticator and EKS do."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.sandbox.kube.api import Api, ApiError
from eks_components.sandbox.kube.model import BY_DNS_NAME, BY_SESSION_NAME, Json, Principal

PATH = "/api/v1/namespaces/kube-system/configmaps/aws-auth"
FIELD_MANAGER = "vpcLambda"

_NODE_GROUPS = ("system:bootstrappers", "system:nodes")
_NODE_ROWS = {
    "linux": (BY_DNS_NAME, _NODE_GROUPS),
    "windows": (BY_DNS_NAME, ("eks:kube-proxy-windows", *_NODE_GROUPS)),
    "fargate": (BY_SESSION_NAME, (*_NODE_GROUPS, "system:node-proxier")),
}


class MalformedAwsAuth(Exception):
    """EKS cannot edit an aws-auth that it cannot read."""


@dataclass(frozen=True)
class Mapping:
    arn: str
    username: str
    groups: tuple[str, ...]


@dataclass(frozen=True)
class AwsAuth:
    """A key that cannot be read maps nobody, and is named in `errors`."""

    roles: tuple[Mapping, ...] = ()
    users: tuple[Mapping, ...] = ()
    accounts: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


def parse(data: dict[str, str]) -> AwsAuth:
    errors = []

    def read(key: str, read_item: Callable[[Any], Any]) -> tuple[Any, ...]:
        try:
            # The base loader keeps every scalar as text, so an account id keeps its zeros.
            items = YAML(typ="base").load(data.get(key, "")) or []
            if not isinstance(items, list):
                raise ValueError("it is not a list")
            return tuple(map(read_item, items))
        except (YAMLError, ValueError) as error:
            errors.append(f"{key} cannot be read: {error}")
            return ()

    roles = read("mapRoles", lambda row: _mapping(row, "rolearn"))
    users = read("mapUsers", lambda row: _mapping(row, "userarn"))
    return AwsAuth(roles, users, read("mapAccounts", _text), tuple(errors))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not text")
    return value


def _mapping(row: Any, arn_key: str) -> Mapping:
    if not isinstance(row, dict):
        raise ValueError(f"{row!r} is not a mapping")
    fields = {str(key).lower(): value for key, value in row.items()}
    groups = fields.get("groups", "")
    if groups in ("", "null", "~"):
        groups = []
    if not isinstance(groups, list):
        raise ValueError(f"groups {groups!r} is not a list")
    arn, username = _text(fields.get(arn_key, "")), _text(fields.get("username", ""))
    return Mapping(arn, username, tuple(map(_text, groups)))


def read(api: Api) -> AwsAuth | None:
    config_map = api.get(PATH)
    return parse(config_map.get("data", {})) if config_map else None


def add_node_role(api: Api, role_arn: str, kind: str) -> None:
    username, groups = _NODE_ROWS[kind]
    new = Mapping(Principal(role_arn).canonical_arn, username, groups)

    def add(rows: list[Mapping]) -> list[Mapping]:
        if any(row.arn == new.arn and set(groups) <= set(row.groups) for row in rows):
            return rows
        return [*(row for row in rows if row.arn != new.arn), new]

    _edit_roles(api, add)


def remove_node_role(api: Api, role_arn: str) -> None:
    arn = Principal(role_arn).canonical_arn
    _edit_roles(api, lambda rows: [row for row in rows if row.arn != arn])


def _edit_roles(api: Api, edit: Callable[[list[Mapping]], list[Mapping]]) -> None:
    while True:
        config_map = api.get(PATH)
        data = config_map.get("data", {}) if config_map else {}
        current = parse(data)
        if current.errors:
            raise MalformedAwsAuth(f"The aws-auth ConfigMap in your cluster is invalid: {current.errors[0]}")
        rows = edit(list(current.roles))
        if rows == list(current.roles):
            return
        try:
            _write(api, config_map, data | {"mapRoles": _dump(rows)})
            return
        except ApiError as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):  # Another writer came first.
                raise


def _write(api: Api, config_map: Json | None, data: dict[str, str]) -> None:
    if config_map:
        api.request("PUT", f"{PATH}?fieldManager={FIELD_MANAGER}", config_map | {"data": data})
    else:
        metadata = {"name": "aws-auth", "namespace": "kube-system"}
        new = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        api.create(new, FIELD_MANAGER)


def _dump(rows: list[Mapping]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.dump([{"groups": list(r.groups), "rolearn": r.arn, "username": r.username} for r in rows], text)
    return text.getvalue()
