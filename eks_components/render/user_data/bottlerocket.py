"""Bottlerocket: settings in TOML, never wrapped in MIME."""

from typing import Any

import tomli_w

from eks_components.render.user_data.node import Node, in_key_order


def render(node: Node) -> str | None:
    settings = dict(node.group.bottlerocket_settings)
    if ours := _kubernetes(node):
        settings["kubernetes"] = _merge(ours, settings.get("kubernetes", {}))
    return tomli_w.dumps({"settings": in_key_order(settings)}) if settings else None


def _kubernetes(node: Node) -> dict[str, Any]:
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
        settings["node-labels"] = dict(node.group.labels)
    for taint in sorted(node.group.taints, key=lambda taint: taint.effect):
        effects = settings.setdefault("node-taints", {}).setdefault(taint.key, [])
        effects.append(f"{taint.value or ''}:{taint.effect}")
    return settings


def _merge(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """The user's settings win, as they do in EKS's merge."""
    tables = [key for key in ours if isinstance(ours[key], dict) and isinstance(theirs.get(key), dict)]
    return ours | theirs | {key: _merge(ours[key], theirs[key]) for key in tables}
