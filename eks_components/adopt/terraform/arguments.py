"""Terraform's attributes as Pulumi's arguments, and what the provider makes of one that is left out."""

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
_MAPS = frozenset({"labels", "required_claims", "tags"})

# Left out, these keep whatever value AWS has. `*` holds for every class.
LEFT_TO_AWS = {
    "*": "region name",
    "eks.Cluster": "compute_config storage_config upgrade_policy control_plane_scaling_config "
    "kubernetes_network_config.elastic_load_balancing kubernetes_network_config.service_ipv4_cidr "
    "kubernetes_network_config.service_ipv6_cidr vpc_config.cluster_security_group_id vpc_config.vpc_id "
    "vpc_config.public_access_cidrs vpc_config.control_plane_egress_mode",
    "eks.NodeGroup": "node_group_name release_version version disk_size instance_types launch_template.name",
    "eks.Addon": "namespace_config",
    "eks.AccessEntry": "user_name kubernetes_groups",
    "iam.Role": "managed_policy_arns",
    "kms.Key": "policy rotation_period_in_days",
    "cloudwatch.LogGroup": "log_group_class",
    "ec2.SecurityGroup": "ingress egress",
    "ec2.LaunchTemplate": "default_version metadata_options metadata_options.http_protocol_ipv6 "
    "metadata_options.instance_metadata_tags",
    "autoscaling.Group": "availability_zones availability_zone_distribution default_cooldown "
    "capacity_reservation_specification health_check_type instance_lifecycle_policy "
    "service_linked_role_arn launch_template.name "
    "mixed_instances_policy.launch_template.launch_template_specification.launch_template_name "
    "mixed_instances_policy.instances_distribution.on_demand_allocation_strategy "
    "mixed_instances_policy.instances_distribution.spot_allocation_strategy "
    "mixed_instances_policy.instances_distribution.spot_instance_pools",
}
# Left out, these get the provider's default.
DEFAULTS: dict[str, Tree] = {
    "iam.Role": {"max_session_duration": 3600},
    "iam.InstanceProfile": {"path": "/"},
    "kms.Key": {
        "customer_master_key_spec": "SYMMETRIC_DEFAULT",
        "key_usage": "ENCRYPT_DECRYPT",
        "is_enabled": True,
    },
    "autoscaling.Group": {"health_check_grace_period": 300, "metrics_granularity": "1Minute"},
}


def argument_names(kind: str) -> list[str]:
    """The arguments of a class such as `eks.NodeGroup`."""
    module, name = kind.split(".")
    return list(inspect.signature(getattr(getattr(aws, module), f"{name}Args")).parameters)


def from_terraform(values: Mapping[str, Any]) -> Tree:
    arguments = {}
    for attribute, value in values.items():
        name = _PLURALS.get(attribute, attribute)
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
    return {key: item if key in _MAPS else from_plan(item) for key, item in spelt.items()}


def is_map(name: str) -> bool:
    """Whether the keys under `name` are the user's, and not arguments."""
    return name in _MAPS
