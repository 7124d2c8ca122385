"""Parts of a launch template that stay as they were found until their own settings are edited.

Any change to a template rolls its nodes. So a group that release 0.1.0 deployed, or that was adopted,
keeps that release's rendering of each part until an edit changes the part anyway.
"""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from eks_components.errors import Problem
from eks_components.render.hardware import USUAL_PODS, Hardware, PodNetwork
from eks_components.spec import NodeGroupSpec
from eks_components.spec.scope import bootstraps_itself, waits_for_service

METADATA, USER_DATA, INTERFACES = "metadata", "user data", "interfaces"


def marks(group: NodeGroupSpec, network: PodNetwork) -> dict[str, str]:
    """For each part, a mark of the settings whose edit replaces the nodes. Too short to give one away."""
    own = {
        "os",
        "instance_types",
        "max_pods",
        "kubelet",
        "pre_script",
        "post_script",
        "bottlerocket_settings",
    }
    user_data = group.model_dump(include=own | ({"labels"} if bootstraps_itself(group) else set()))
    user_data["instance_types"].sort()
    user_data["warm_pool"] = waits_for_service(group)
    parts = {
        METADATA: [group.metadata.require_tokens, group.metadata.hop_limit],
        USER_DATA: [_stated(user_data), network.prefixes, network.custom],
        INTERFACES: [group.efa, sorted(group.instance_types)],
    }
    return {
        part: sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:4]
        for part, value in parts.items()
    }


def _stated(settings: dict[str, Any]) -> dict[str, Any]:
    """Without what is empty, so that a setting which a later release adds changes no mark."""
    settings = settings | {"kubelet": {key: value for key, value in settings["kubelet"].items() if value}}
    return {key: value for key, value in settings.items() if value}


def rule(before: Any, now: Any) -> tuple[Any, list[Problem]]:
    """Keeps the marks that an old or adopted template was found with. A new group has none."""
    is_new = before is None and not now["adopted"]
    found = {} if is_new else (before or {}).get("found", now["marks"])
    return {"found": found, "stay": sorted(p for p, mark in found.items() if now["marks"].get(p) == mark)}, []


def is_renewed(part: str, kept: Any) -> bool:
    """`kept` is None where a run with `--target` has left out a lock of release 0.1.0."""
    return kept is not None and part not in kept.get("stay", ())


def pod_limit(machines: Sequence[Hardware], network: PodNetwork) -> int:
    if network.ipv6 or network.prefixes:
        return USUAL_PODS
    return min([USUAL_PODS, *((sum(m.cards) - 1) * (m.addresses - 1) + 2 for m in machines)])


def efa_layout(machines: Sequence[Hardware]) -> list[dict[str, Any]]:
    return [
        {"interface_type": "efa", "network_card_index": card, "device_index": min(card, 1)}
        for card in range(min(len(machine.cards) for machine in machines))
    ]
