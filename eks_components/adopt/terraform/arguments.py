"""Terraform's attributes as Pulumi's arguments."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws

from eks_components.adopt.draft import Tree

_PLURALS = {
    "client_id_list": "client_id_lists",
    "identity": "identities",
    "initial_lifecycle_hook": "initial_lifecycle_hooks",
    "inline_policy": "inline_policies",
    "override": "overrides",
    "pod_identity_association": "pod_identity_associations",
    "rbac_role_mapping": "rbac_role_mappings",
    "selector": "selectors",
    "taint": "taints",
    "thumbprint_list": "thumbprint_lists",
    "traffic_source": "traffic_sources",
    "vpc_zone_identifier": "vpc_zone_identifiers",
    "license_specification": "license_specifications",
}
# Any other block can be given only once, and Pulumi takes it with no list around it.
_REPEATED = frozenset(
    {
        *_PLURALS.values(),
        "block_device_mappings",
        "network_interfaces",
        "node_repair_config_overrides",
        "secondary_interfaces",
        "tag_specifications",
    }
)
# The keys under these are the user's, and not arguments.
MAPS = frozenset({"labels", "required_claims", "tags"})


def argument_names(kind: str) -> list[str]:
    """The arguments of a class such as `eks.NodeGroup`."""
    return list(inspect.signature(_class(f"{kind}Args")).parameters)


def is_output(kind: str, name: str) -> bool:
    """Whether the class reports it, as one value or as a list of them."""
    plurals = (name, f"{name}s", f"{name.removesuffix('y')}ies")
    return any(isinstance(getattr(_class(kind), each, None), property) for each in plurals)


def _class(kind: str) -> Any:
    module, name = kind.split(".")
    return getattr(getattr(aws, module), name)


def argument_name(attribute: str) -> str:
    return _PLURALS.get(attribute, attribute)


def from_terraform(values: Mapping[str, Any]) -> Tree:
    arguments = {}
    for attribute, value in values.items():
        name = argument_name(attribute)
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            blocks = [from_terraform(item) for item in value]
            arguments[name] = blocks if name in _REPEATED else blocks[0]
        else:
            arguments[name] = value
    return arguments


def from_plan(inputs: Any) -> Any:
    """A planned resource's inputs, spelt as Python's arguments are."""
    if isinstance(inputs, list):
        return [from_plan(item) for item in inputs]
    if not isinstance(inputs, dict):
        return inputs
    spelt = {
        re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", key): item for key, item in inputs.items()
    }
    return {
        key: item if key in MAPS and isinstance(item, dict) else from_plan(item)
        for key, item in spelt.items()
    }
