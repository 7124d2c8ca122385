"""The launch template of a node group of either kind."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import Input, Output

from eks_components.components.base import Component
from eks_components.components.outputs import refuse
from eks_components.components.ref import ClusterRef
from eks_components.render import disks, names, scaling, user_data
from eks_components.render.merge import present
from eks_components.spec import NodeGroupSpec


def launch_template(
    owner: Component,
    cluster: ClusterRef,
    spec: NodeGroupSpec,
    *,
    security_group_ids: list[Any],
    machine_tags: Mapping[str, Input[str]],
    tags: Mapping[str, Input[str]],
    **args: Any,
) -> aws.ec2.LaunchTemplate:
    """`args` are what only one kind of group puts in its template."""
    name, in_a_block = owner.logical_name, spec.capacity == "capacity_block"
    return aws.ec2.LaunchTemplate(
        name,
        name_prefix=names.prefix(name, names.LAUNCH_TEMPLATE_LIMIT),
        update_default_version=True,
        user_data=_user_data(owner, cluster, spec),
        key_name=spec.ssh_key,
        block_device_mappings=present(disks.mappings(spec)),
        metadata_options=present(
            {
                "http_endpoint": "enabled",
                "http_tokens": "required" if spec.metadata.require_tokens else "optional",
                "http_put_response_hop_limit": spec.metadata.hop_limit,
                "http_protocol_ipv6": "enabled" if cluster.ip_family == "ipv6" else None,
            }
        ),
        monitoring={"enabled": True} if spec.detailed_monitoring else None,
        placement=present(_placement(owner, spec, tags)),
        capacity_reservation_specification=present(_reservation(spec)),
        instance_market_options={"market_type": "capacity-block"} if in_a_block else None,
        # EKS refuses security groups on both the instance and its interfaces.
        vpc_security_group_ids=None if spec.efa else security_group_ids,
        network_interfaces=_efa_interfaces(owner, spec, security_group_ids) if spec.efa else None,
        tag_specifications=[
            {"resource_type": kind, "tags": {"Name": name, **machine_tags}}
            for kind in ("instance", "network-interface", "volume")
        ],
        tags=dict(tags) or None,
        **args,
        opts=owner.child(),
    )


def _user_data(owner: Component, cluster: ClusterRef, spec: NodeGroupSpec) -> Output[str | None]:
    def encoded(values: list[Any]) -> str | None:
        rendered = user_data.render(spec, *values)
        return user_data.encode(rendered) if rendered else None

    facts = None
    if user_data.bootstraps_itself(spec):
        parts = Output.all(
            cluster.name, cluster.endpoint, cluster.certificate_authority, cluster.service_cidr
        )
        facts = parts.apply(lambda p: user_data.ClusterFacts(p[0], p[1], p[2], p[3], cluster.ip_family))
    return Output.all(facts, _max_pods(owner, cluster, spec)).apply(encoded)


def _max_pods(owner: Component, cluster: ClusterRef, spec: NodeGroupSpec) -> Input[int] | None:
    if spec.max_pods is not None or not user_data.takes_max_pods(spec):
        return spec.max_pods
    if cluster.defaults.prefix_delegation or cluster.ip_family == "ipv6":
        return scaling.PODS_WITH_PREFIXES
    if cluster.defaults.custom_networking and spec.os != "windows":
        return owner.lookups.instance_types(spec.instance_types).apply(
            lambda types: min(
                scaling.pods_with_custom_networking(
                    int(t.maximum_network_interfaces), int(t.maximum_ipv4_addresses_per_interface)
                )
                for t in types
            )
        )
    return None


def _placement(owner: Component, spec: NodeGroupSpec, tags: Mapping[str, Input[str]]) -> Any:
    placement, group_name = spec.placement, spec.placement.group_name
    if placement.strategy:
        group_name = aws.ec2.PlacementGroup(
            names.auto_nameable(owner.logical_name),
            strategy=placement.strategy,
            tags=dict(tags) or None,
            opts=owner.child(),
        ).name
    if group_name is None and placement.tenancy is None:
        return None
    return {"group_name": group_name, "tenancy": placement.tenancy}


def _reservation(spec: NodeGroupSpec) -> Any:
    reservation = spec.capacity_reservation
    if reservation is None:
        return None
    if reservation.preference:
        return {"capacity_reservation_preference": reservation.preference}
    return {
        "capacity_reservation_target": {
            "capacity_reservation_id": reservation.id,
            "capacity_reservation_resource_group_arn": reservation.group_arn,
        }
    }


def _efa_interfaces(
    owner: Component, spec: NodeGroupSpec, security_group_ids: list[Any]
) -> Output[list[Any]]:
    def interfaces(values: list[Any]) -> list[Any]:
        types, groups = values
        for name, info in zip(spec.instance_types, types, strict=True):
            if not info.efa_supported:
                refuse(
                    owner.logical_name,
                    f"{name} has no Elastic Fabric Adapter. Choose another type or drop `efa`.",
                )
        return [
            {
                "interface_type": "efa",
                "network_card_index": card,
                "device_index": min(card, 1),
                "security_groups": groups,
                "delete_on_termination": "true",
            }
            for card in range(min(int(info.maximum_network_cards or 1) for info in types))
        ]

    return Output.all(owner.lookups.instance_types(spec.instance_types), security_group_ids).apply(interfaces)
