"""Add-on values: the types that EKS's schemas ask for, and the values that other settings depend on."""

import json
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from eks_components.errors import KeyPath, Problem
from eks_components.spec.outputs import is_output

# Paths of keys joined by spaces, in which a list's items are `-`. Kubernetes has only text in these.
_MAPS_OF_TEXT = ("nodeSelector", "podAnnotations", "podLabels")
_TEXT_ANYWHERE = (*(f"* {name} *" for name in _MAPS_OF_TEXT), "* tolerations - value", "* env - value")
_QUANTITIES = ("* resources limits *", "* resources requests *")
_TEXT = {
    "vpc-cni": (
        *_QUANTITIES,
        "* env *",
        " enableNetworkPolicy",
        " enableWindowsIpam",
        " enableWindowsPrefixDelegation",
        " nodeAgent enableCloudWatchLogs",
        " nodeAgent enablePolicyEventLogs",
        " nodeAgent *BindAddr",
    ),
    "coredns": _QUANTITIES,
    "kube-proxy": _QUANTITIES,
    "eks-pod-identity-agent": _QUANTITIES,
}
_NOT_TEXT = {
    "vpc-cni": (" eniConfig create", " nodeAgent enabled"),
    "coredns": (" replicaCount", " autoScaling *", " podDisruptionBudget enabled"),
    "aws-ebs-csi-driver": (" controller replicaCount",),
    "aws-efs-csi-driver": (" controller replicaCount",),
    "metrics-server": (" replicas",),
}


def typed(addon: str, value: Any, path: str = "") -> Any:
    """`value` with text where the add-on's schema wants text, and numbers and booleans where it does not."""
    if isinstance(value, Mapping):
        return {key: typed(addon, item, f"{path} {key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [typed(addon, item, f"{path} -") for item in value]
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # The engine has only floats.
    if isinstance(value, int | float) and _is_at(path, (*_TEXT_ANYWHERE, *_TEXT.get(addon, ()))):
        return json.dumps(value)
    if isinstance(value, str) and _is_at(path, _NOT_TEXT.get(addon, ())):
        return int(value) if value.isdecimal() else {"true": True, "false": False}.get(value, value)
    return value


def _is_at(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def cni_needs(
    *, prefixes: bool, custom_networking: bool, ipv6: bool, windows: bool = False
) -> dict[KeyPath, str]:
    """The values of vpc-cni that have to be true, each with the setting that needs it."""
    needs: list[tuple[bool, KeyPath, str]] = [
        (prefixes, ("env", "ENABLE_PREFIX_DELEGATION"), "`prefix_delegation`"),
        (ipv6, ("env", "ENABLE_PREFIX_DELEGATION"), "`ip_family: ipv6`"),
        (custom_networking, ("env", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"), "a network with subnets for pods"),
        (windows, ("enableWindowsIpam",), "a Windows group"),
        (windows and prefixes, ("enableWindowsPrefixDelegation",), "`prefix_delegation` on Windows"),
    ]
    return {path: cause for applies, path, cause in needs if applies}


def clashes(values: Any, needs: Mapping[KeyPath, str], wanted: str = "true") -> Iterator[Problem]:
    """The values that would undo what a setting needs. An Output is judged when it resolves."""
    for path, cause in needs.items():
        value, depth = values, 0
        while depth < len(path) and isinstance(value, Mapping) and path[depth] in value:
            value, depth = value[path[depth]], depth + 1
        left_alone = depth < len(path) and isinstance(value, Mapping)
        if not (left_alone or is_output(value) or str(value).lower() == wanted.lower()):
            yield Problem(
                ("values", *path[:depth]),
                f'{cause} needs {path[-1]} to be "{wanted}", and this would undo that. Remove one of them.',
            )
