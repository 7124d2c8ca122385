"""Bottlerocket: settings in TOML, never wrapped in MIME."""

import re
from collections.abc import Iterator
from typing import Any

import tomli_w

from eks_components.errors import Problem
from eks_components.render.merge import merged
from eks_components.render.user_data.node import Node, in_key_order
from eks_components.spec.error import SpecError
from eks_components.spec.scope import waits_for_service
from eks_components.spec.user_data import leaves


def render(node: Node) -> str | None:
    settings = dict(node.group.bottlerocket_settings)
    if node.cluster is None and (problems := list(_rejected_by_eks(settings))):
        raise SpecError(problems)
    if ours := _kubernetes(node):
        settings["kubernetes"] = merged(ours, settings.get("kubernetes", {}))  # The user wins, as in EKS.
    if waits_for_service(node.group):
        settings["autoscaling"] = {**settings.get("autoscaling", {}), "should-wait": True}
    return tomli_w.dumps({"settings": in_key_order(settings)}) if settings else None


def _kubernetes(node: Node) -> dict[str, Any]:
    # Bottlerocket makes its reserved memory follow this limit by itself.
    settings: dict[str, Any] = {"max-pods": node.max_pods} if node.max_pods else {}
    if node.cluster is None:
        return settings
    settings |= {
        "cluster-name": node.cluster.name,
        "api-server": node.cluster.endpoint,
        "cluster-certificate": node.cluster.certificate_authority,
        "cluster-dns-ip": node.cluster.dns_ip,
    }
    if node.group.labels:
        settings["node-labels"] = node.labels
    for taint in sorted(node.group.taints, key=lambda taint: taint.effect):
        effects = settings.setdefault("node-taints", {}).setdefault(taint.key, [])
        effects.append(f"{taint.value or ''}:{taint.effect}")
    return settings


def _rejected_by_eks(settings: dict[str, Any]) -> Iterator[Problem]:
    """Valid TOML that EKS's merge cannot read."""
    for path, value in leaves(settings, ("bottlerocket_settings",)):
        key, items = str(path[-1]), value if isinstance(value, list) else [value]
        if '"' in key or (isinstance(value, str) and '"' in value):
            what = "a double quote"
        elif len({type(item) for item in items}) > 1:
            what = "a list of mixed types"
        elif any(isinstance(item, dict) for item in items) and not re.fullmatch(r"[A-Za-z0-9_-]+", key):
            what = "a table whose name needs quotes"
        else:
            continue
        fix = "Remove it, or set `ami_id` or `kind: self_managed`, where EKS merges nothing."
        yield Problem(path, f"has {what}, which EKS cannot merge into its own TOML. {fix}")
