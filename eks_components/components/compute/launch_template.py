"""The launch template of a node group of either kind."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pulumi_aws as aws
from pulumi import Input, Output, Resource

from eks_components.components.compute import machines, processors
from eks_components.components.core import plain_mocks
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Judged, Lock
from eks_components.components.core.outputs import if_known
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.secrecy import made_from
from eks_components.render import disks, inherited, names, user_data
from eks_components.render.inherited import INTERFACES, METADATA, USER_DATA
from eks_components.render.merge import present
from eks_components.spec import NodeGroupSpec
from eks_components.spec.base import unchecked


def inheritance(owner: Component, cluster: ClusterRef, spec: NodeGroupSpec) -> Judged:
    """A rule for the group's lock, by which a template that was there before does not change."""
    marks: Any = {}
    if not spec.launch_template:
        mark = partial(inherited.marks, network=machines.pod_network(cluster, spec))
        in_a_preview = mark(unchecked(spec, pre_script=None, post_script=None, labels={}))
        marks = Output.unsecret(if_known(_resolved(spec).apply(mark), in_a_preview))
    adopted = owner.logical_name in wiring_of(cluster).imported_templates
    return Judged(inherited.rule, {"marks": marks, "adopted": adopted})


def launch_template(
    owner: Component,
    cluster: ClusterRef,
    spec: NodeGroupSpec,
    *,
    lock: Lock,
    gates: Callable[[Mapping[str, Any]], list[Resource]],
    security_group_ids: list[Any],
    machine_tags: Mapping[str, Input[str]],
    tags: Mapping[str, Input[str]],
    **args: Any,
) -> aws.ec2.LaunchTemplate | None:
    """`args` are what only one kind of group puts in its template. None: the spec omits it.

    `gates` gets all that a new node depends on, and gives what the template must wait for.
    """

    def renews(part: str) -> Output[bool]:
        return lock.facts().apply(lambda kept: inherited.is_renewed(part, kept))

    name, in_a_block = owner.logical_name, spec.capacity == "capacity_block"
    content: dict[str, Any] = dict(
        user_data=_user_data(owner, cluster, spec, renews(USER_DATA)),
        key_name=spec.ssh_key,
        block_device_mappings=present(disks.mappings(spec)),
        metadata_options=present(
            {
                "http_endpoint": "enabled",
                "http_tokens": "required" if spec.metadata.require_tokens else "optional",
                "http_put_response_hop_limit": spec.metadata.hop_limit,
                "http_protocol_ipv6": "enabled" if cluster.ip_family == "ipv6" else None,
                # If the account's default turned it on, tag keys with a / would stop every launch.
                "instance_metadata_tags": renews(METADATA).apply(lambda yes: "disabled" if yes else None),
            }
        ),
        monitoring={"enabled": True} if spec.detailed_monitoring else None,
        placement=present(_placement(owner, spec, tags)),
        capacity_reservation_specification=present(_reservation(spec)),
        instance_market_options={"market_type": "capacity-block"} if in_a_block else None,
        # EKS refuses security groups on both the instance and its interfaces.
        vpc_security_group_ids=None if spec.efa else security_group_ids,
        network_interfaces=(
            machines.efa_interfaces(owner, spec, security_group_ids, renews(INTERFACES)) if spec.efa else None
        ),
        tag_specifications=[
            {"resource_type": kind, "tags": {"Name": name, **machine_tags}}
            for kind in ("instance", "network-interface", "volume")
        ],
        **processors.template_arguments(owner, spec),
        **args,
    )
    if wiring_of(cluster).omits("ec2.LaunchTemplate", name, content):
        gates(content)
        return None
    template = aws.ec2.LaunchTemplate(
        name,
        name_prefix=names.prefix(name, names.LAUNCH_TEMPLATE_LIMIT),
        update_default_version=True,
        **content,
        tags=dict(tags) or None,
        opts=child_of(owner, depends_on=gates(content)),
    )
    return plain_mocks.complete(template)


def _user_data(
    owner: Component, cluster: ClusterRef, spec: NodeGroupSpec, renewed: Output[bool]
) -> Output[str | None]:
    def encoded(values: list[Any]) -> str | None:
        group, facts, sizing, is_renewed = values
        rendered = user_data.render(group, facts, sizing.max_pods, sizing.reserved, renewed=is_renewed)
        return user_data.encode(rendered) if rendered else None

    facts = None
    if user_data.bootstraps_itself(spec):
        parts = Output.all(
            cluster.name, cluster.endpoint, cluster.certificate_authority, cluster.service_cidr
        )
        facts = parts.apply(lambda p: user_data.ClusterFacts(p[0], p[1], p[2], p[3], cluster.ip_family))
    text = Output.all(_resolved(spec), facts, machines.sizing(owner, cluster, spec, renewed), renewed).apply(
        encoded
    )
    return made_from(text, spec.pre_script, spec.post_script, spec.user_data_template)


def _resolved(spec: NodeGroupSpec) -> Output[NodeGroupSpec]:
    """`spec`, with the value of each Output that goes into its user data."""
    texts: dict[str, Any] = {
        "pre_script": spec.pre_script,
        "post_script": spec.post_script,
        "user_data_template": spec.user_data_template,
        # Otherwise EKS sets them, and one that a preview cannot know must not seem to roll the nodes.
        "labels": dict(spec.labels) if user_data.bootstraps_itself(spec) else {},
    }
    return Output.from_input(texts).apply(lambda values: unchecked(spec, **values))


def _placement(owner: Component, spec: NodeGroupSpec, tags: Mapping[str, Input[str]]) -> Any:
    placement, group_name = spec.placement, spec.placement.group_name
    if placement.strategy:
        group_name = aws.ec2.PlacementGroup(
            names.auto_nameable(owner.logical_name),
            strategy=placement.strategy,
            tags=dict(tags) or None,
            opts=child_of(owner),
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
