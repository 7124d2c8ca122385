"""Every text setting of the spec, a spec around each, and a search for a secret in what Pulumi shows."""

import base64
import json
import re
from contextlib import suppress
from typing import Any, get_origin

from eks_components.spec import ClusterSpec
from eks_components.spec.base import is_section
from eks_components.spec.scalars import leaf_types
from eks_components.spec.secret_settings import Place, setting_at
from tests.support.features import ARGO_CD
from tests.support.specs import NETWORK, role

SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
BASE = {"name_prefix": "demo", "version": "1.34", "network": NETWORK}
_KEYS = {"addons": "coredns", "volumes": "/dev/xvdc", "overrides": "eks.Cluster"}


def text_settings(model=ClusterSpec, path=()):
    """The path to one text in each field that takes any, choices included."""
    for name, field in model.model_fields.items():
        leaves = list(leaf_types(field.annotation))
        kinds = {get_origin(kind) for kind in leaf_types(field.annotation, deep=False)}
        step = (_KEYS.get(name, "k"),) if dict in kinds else (0,) if list in kinds else ()
        if section := next(filter(is_section, leaves), None):
            yield from text_settings(section, (*path, name, *step))
        elif name != "node_group_defaults" and any(k in (str, Any) or isinstance(k, str) for k in leaves):
            inside = {"overrides": ("tags", "k"), "inline_policies": ("Id",), "keep": (0,)}.get(name, ())
            yield (*path, name, *step, *inside)


def put(data, path, value):
    """A copy of `data` with `value` at `path`."""
    if not path:
        return value
    if isinstance(path[0], int):
        items = list(data or [None])
        return [put(items[0], path[1:], value), *items[1:]]
    data = data if isinstance(data, dict) else {}
    return {**data, path[0]: put(data.get(path[0]), path[1:], value)}


_RULE = {"port": 8443}
_SELF_MANAGED = {"kind": "self_managed"}
_POLICY = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]}
_AMI = "ami-0123456789abcdef0"
# What a setting needs beside it, by the end of its path: settings of its own section, and of the cluster.
_NEEDS = {
    r"aws_auth\..*": ({}, {"auth_mode": "API_AND_CONFIG_MAP", "endpoint": {"public": True}}),
    r"aws_auth\.roles\.0\.\w+": ({"arn": role("dev"), "username": "dev"}, {}),
    r"aws_auth\.users\.0\.\w+": ({"arn": "arn:aws:iam::123456789012:user/kim", "username": "kim"}, {}),
    r"access_entries\.k\..*": ({}, {"access_entries": {"k": {"principal": role("dev")}}}),
    r"policies\.0\.namespaces": ({"name": "View"}, {}),
    r"oidc_login\.k\.\w+": ({"issuer_url": "https://login.example.com", "client_id": "kubernetes"}, {}),
    r"public_cidrs": ({"public": True}, {}),
    r"network\.\w+_subnet_tags": ({}, {"network": {"zones": 2}}),
    r"rules\.k\.description": ({**_RULE, "cidr": "10.8.0.0/16"}, {}),
    r"rules\.k\.\w+": (_RULE, {}),
    r"hybrid_nodes\..*": ({}, {"hybrid_nodes": {"node_cidrs": ["172.20.0.0/24"]}}),
    r"taints\.0\.value": ({"key": "only", "effect": "PreferNoSchedule"}, {}),
    r"ami_id": ({"os": "al2023"}, {}),
    r"user_data_template": ({"os": "al2023", "ami_id": _AMI}, {}),
    r"post_script": ({**_SELF_MANAGED, "os": "windows"}, {"node_groups": {"linux": {}}}),
    r"bottlerocket_settings": ({"os": "bottlerocket"}, {}),
    r"instance_profile_arn": ({**_SELF_MANAGED, "role_arn": role("nodes")}, {}),
    r"spot\.max_price": ({}, {"node_groups": {"k": {**_SELF_MANAGED, "capacity": "spot"}}}),
    r"capacity_reservation\.id": ({}, {"node_groups": {"k": {"subnet_ids": NETWORK["subnet_ids"][:1]}}}),
    r"volumes\.[^.]+\.\w+": ({"size_gb": 50}, {}),
    r"fargate_profiles\..*": (
        {},
        {"fargate_profiles": {"k": {"name": "k", "selectors": [{"namespace": "a"}]}}},
    ),
    r"addons\..*": ({}, {"node_groups": {"web": {}}}),
    r"identity\..*": ({}, {"addons": {"coredns": {"identity": {"service_account": "coredns"}}}}),
    r"workload_identities\..*": (
        {},
        {
            "workload_identities": {"k": {"namespace": "a", "service_account": "a"}},
            "node_groups": {"web": {}},
        },
    ),
    r"karpenter\..*": ({}, {"node_groups": {"web": {}}}),
    r"karpenter\.values": ({"install": True}, {}),
    r"^node_pools\..*": ({}, {"node_groups": {"web": {}}, "karpenter": {"install": True}}),
    r"^(load_balancer_controller|cluster_autoscaler|metrics_server)\..*": ({}, {"node_groups": {"web": {}}}),
    r"^external_dns\..*": ({}, {"node_groups": {"web": {}}, "external_dns": {"zones": ["Z1"]}}),
    r"^cert_manager\..*": ({}, {"node_groups": {"web": {}}, "cert_manager": {"zones": ["Z1"]}}),
    r"^charts\..*": ({}, {"node_groups": {"web": {}}, "charts": {"k": {"chart": "./k", "namespace": "k"}}}),
    r"^(resource_)?tags": ({}, {"karpenter": True, "node_groups": {"web": {}, "own": _SELF_MANAGED}}),
    r"^capabilities\.argocd\..*": ({}, {"capabilities": {"argocd": ARGO_CD}}),
    r"access\.0\.namespaces": ({"name": "View"}, {}),
    r"session_policy": ({"session_tags": False, "session_policy": _POLICY}, {}),
    r"inline_policies": ({"inline_policies": {"k": _POLICY}}, {}),
    r"managed_policies\.k\.\w+": ({"document": _POLICY}, {}),
    r"groups\.k\.labels": ({"autoscaler_tags": True}, {}),
}


def spec_around(path):
    """A spec in which the setting at `path` is accepted, if it keeps secrets, but is not yet set."""
    section = path[: len(path) - len(setting_at(ClusterSpec, path).inside) - 1]
    name, data, own = ".".join(map(str, path[: len(section) + 1])), dict(BASE), {}
    for pattern, (beside, cluster) in _NEEDS.items():
        if re.search(rf"(^|[._]){pattern}$", name):
            data, own = data | cluster, own | beside
    for key, value in own.items():
        data = put(data, (*section, key), value)
    return data


def canary(path, seed=11):
    """A value that suits the setting and occurs nowhere else, and the part of it to search for."""
    value = setting_at(ClusterSpec, path).placeholder(f"{seed} {path}", Place(), path)
    return value, max(re.findall(r"[0-9a-f]{12,}|\d+\.\d+\.\d+\.\d+", value), key=len)


def in_the_clear(value):
    """All text in JSON data that is not marked as secret, and what any of it decodes to."""
    if isinstance(value, dict):
        if SECRET_SIGNATURE in map(str, value.values()):
            return ""
        return "\n".join(f"{key}\n{in_the_clear(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(in_the_clear, value))
    return decoded(value if isinstance(value, str) else json.dumps(value))


def decoded(text):
    """Text, with what its base64 decodes to, at any depth."""
    found = [text]
    for run in re.findall(r"[A-Za-z0-9+/]{16,}(?:\r?\n[A-Za-z0-9+/]+)*=*", text):
        with suppress(ValueError):
            found.append(decoded(base64.b64decode(run).decode()))
    return "\n".join(found)
