"""Terraform's attributes as Pulumi's arguments."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws

from eks_components.adopt.draft import Tree

_PLURALS = {
    "client_id_list": "client_id_lists",
    "override": "overrides",
    "pod_identity_association": "pod_identity_associations",
    "selector": "selectors",
    "taint": "taints",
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
    module, name = kind.split(".")
    return list(inspect.signature(getattr(getattr(aws, module), f"{name}Args")).parameters)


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
    return {key: item if key in MAPS else from_plan(item) for key, item in spelt.items()}
