"""Whether the provider would take a planned argument and a live one as equal, and what makes them so."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from eks_components.adopt.draft import Tree
from eks_components.adopt.terraform.arguments import MAPS

SAME = object()

# Left out, these keep whatever value AWS has. `*` holds for every class.
_LEFT_TO_AWS = {
    "*": "region name",
    "eks.Cluster": "compute_config storage_config upgrade_policy control_plane_scaling_config "
    "kubernetes_network_config.elastic_load_balancing kubernetes_network_config.service_ipv4_cidr "
    "kubernetes_network_config.service_ipv6_cidr vpc_config.cluster_security_group_id vpc_config.vpc_id "
    "vpc_config.public_access_cidrs vpc_config.control_plane_egress_mode",
    "eks.NodeGroup": "node_group_name release_version version disk_size instance_types launch_template.name",
    "eks.Addon": "namespace_config",
    "eks.Capability": "configuration.argo_cd.server_url "
    "configuration.argo_cd.aws_idc.idc_managed_application_arn",
    "eks.AccessEntry": "user_name kubernetes_groups",
    "iam.Role": "managed_policy_arns inline_policies",
    "iam.OpenIdConnectProvider": "thumbprint_lists",
    "ec2.PlacementGroup": "partition_count spread_level",
    "kms.Key": "policy rotation_period_in_days",
    "cloudwatch.LogGroup": "log_group_class",
    "cloudwatch.EventRule": "is_enabled",
    "sqs.Queue": "policy redrive_policy redrive_allow_policy kms_data_key_reuse_period_seconds",
    "ec2.SecurityGroup": "ingress egress",
    "ec2.LaunchTemplate": "default_version metadata_options metadata_options.http_protocol_ipv6 "
    "metadata_options.instance_metadata_tags",
    "autoscaling.Group": "availability_zones availability_zone_distribution default_cooldown "
    "capacity_reservation_specification health_check_type instance_lifecycle_policy "
    "service_linked_role_arn traffic_sources launch_template.name "
    "mixed_instances_policy.launch_template.launch_template_specification.launch_template_name "
    "mixed_instances_policy.instances_distribution.on_demand_allocation_strategy "
    "mixed_instances_policy.instances_distribution.spot_allocation_strategy "
    "mixed_instances_policy.instances_distribution.spot_instance_pools",
}
# Those of them that a user may have chosen, with the values that AWS gives by itself.
_USUAL: dict[str, dict[str, tuple[Any, ...]]] = {
    "autoscaling.Group": {
        "availability_zone_distribution": ({"capacity_distribution_strategy": "balanced-best-effort"},),
        "capacity_reservation_specification": ({"capacity_reservation_preference": "default"},),
        "default_cooldown": (300,),
        "health_check_type": ("EC2",),
        "traffic_sources": (),
    },
    "cloudwatch.LogGroup": {"log_group_class": ("STANDARD",)},
    "eks.NodeGroup": {"release_version": ()},
    "kms.Key": {"policy": (), "rotation_period_in_days": (365,)},
    "sqs.Queue": {
        "kms_data_key_reuse_period_seconds": (300,),
        "redrive_allow_policy": (),
        "redrive_policy": (),
    },
}
# Left out, these get the provider's default.
_DEFAULTS: dict[str, Tree] = {
    "iam.Role": {"max_session_duration": 3600},
    "cloudwatch.EventRule": {"event_bus_name": "default", "state": "ENABLED"},
    "cloudwatch.EventTarget": {"event_bus_name": "default"},
    "sqs.Queue": {"max_message_size": 262144, "visibility_timeout_seconds": 30},
    "iam.InstanceProfile": {"path": "/"},
    "kms.Key": {
        "customer_master_key_spec": "SYMMETRIC_DEFAULT",
        "key_usage": "ENCRYPT_DECRYPT",
        "is_enabled": True,
    },
    "autoscaling.Group": {
        "health_check_grace_period": 300,
        "metrics_granularity": "1Minute",
        "wait_for_capacity_timeout": "10m",
    },
}
_ORDERED = frozenset({"block_device_mappings", "network_interfaces", "overrides", "tag_specifications"})
_POLICIES = frozenset({"assume_role_policy", "event_pattern", "policy"})


def is_only_off(planned: Any, live: Any) -> bool:
    """Whether the library explicitly turns off what AWS has no block for."""
    return isinstance(planned, dict) and not live and _simplest(planned, "") is None


def is_chosen(kind: str, name: str, live: Any) -> bool:
    """Whether an argument that is left to AWS has a value that a new resource might not get."""
    usual = _USUAL.get(kind, {}).get(name)
    return usual is not None and _simplest(live, name) not in (None, *usual)


def is_empty(value: Any) -> bool:
    return _simplest(value, "") is None


def leaf_changes(name: str, live: Any, planned: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each single value that differs: its path, what the state has, and what the plan has."""
    old, new = (dict(_flat(name, _simplest(value, name))) for value in (live, planned))
    return ((path, old.get(path), new.get(path)) for path in old | new if old.get(path) != new.get(path))


def _flat(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        named = {}
        for index, item in enumerate(value):
            label = next((key for key in ("key", "resource_type", "device_name") if key in item), None)
            named[item[label] if label else index] = {k: v for k, v in item.items() if k != label}
        value = named
    if isinstance(value, dict) and path not in _POLICIES:
        for key, item in value.items():
            yield from _flat(f"{path}.{key}", item)
    elif value is not None:
        yield path, value


def difference(kind: str, path: str, planned: Any, live: Any) -> Any:
    """What to merge into `planned` to get `live`, or SAME."""
    name = path.rpartition(".")[2]
    if planned is None:
        if path in f"{_LEFT_TO_AWS['*']} {_LEFT_TO_AWS.get(kind, '')}".split():
            return SAME
        planned = _DEFAULTS.get(kind, {}).get(path)
    if isinstance(planned, dict) and isinstance(live, dict) and name not in MAPS:
        parts = {
            key: difference(kind, f"{path}.{key}", planned.get(key), live.get(key)) for key in planned | live
        }
        return {key: part for key, part in parts.items() if part is not SAME} or SAME
    if _simplest(planned, name) == _simplest(live, name) and not _lacks_a_block(planned, live, name):
        return SAME
    return _written(live, name)


def _lacks_a_block(planned: Any, live: Any, name: str) -> bool:
    """The provider takes a block that is left out for a change, even if all in that block was off."""
    if isinstance(live, dict) and name not in MAPS:
        return not isinstance(planned, dict) or any(_lacks_a_block(planned.get(k), live[k], k) for k in live)
    if isinstance(live, list) and name in _ORDERED:
        return any(
            _lacks_a_block(ours, theirs, "") for ours, theirs in zip(planned or [], live, strict=False)
        )
    return False


def _written(value: Any, name: str = "") -> Any:
    """A live value as an argument: without the empty attributes that fill a state."""
    if isinstance(value, dict) and name not in MAPS:
        parts = {key: _written(item, key) for key, item in value.items()}
        return {k: part for k, part in parts.items() if part is False or part not in (None, 0)} or None
    if isinstance(value, list):
        return [_written(item) for item in value] or None
    return None if value in ("", {}) else value


def _simplest(value: Any, name: str) -> Any:
    """One form for all the values that the provider takes as equal. Anything empty is None."""
    if name in _POLICIES and isinstance(value, str) and value:
        return _policy(value)
    if isinstance(value, dict):
        parts = value if name in MAPS else {key: _simplest(item, key) for key, item in value.items()}
        return {key: part for key, part in parts.items() if part is not None} or None
    if isinstance(value, list):
        items = [_simplest(item, "") for item in value]
        return (items if name in _ORDERED else _sorted(items)) or None
    return (int(value) if isinstance(value, float) else value) or None


def _sorted(items: Iterable[Any]) -> list[Any]:
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def _policy(text: str) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if (key, item) != ("Sid", "")}
        if isinstance(value, list):
            return plain(value[0]) if len(value) == 1 else _sorted(map(plain, value))
        return value

    try:
        return plain(json.loads(text))
    except ValueError:
        return text
