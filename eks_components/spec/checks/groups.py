"""Checks of one node group: its sizes, machines, image and placement."""

import re

from eks_components.errors import Problem
from eks_components.spec.checks.common import Checks, Found, each, no_effect, not_both, value_or, wrong
from eks_components.spec.drafts import under
from eks_components.spec.images import has_own_image
from eks_components.spec.instances import (
    is_burstable,
    listed_types,
    machine_of,
    machine_of_type,
    reserved_in_one_zone,
)
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec, PlacementSpec, ReservationSpec
from eks_components.spec.scope import holder_of, ignored_settings
from eks_components.spec.values import EKS_NAME, name_complaint

checks = Checks()

MAX_MANAGED_TYPES = 20


@checks.of(NodeGroupSpec)
def every_setting_takes_effect(group: NodeGroupSpec) -> Found:
    for path, reason in ignored_settings(group):
        yield from under(path[:-1], no_effect(holder_of(group, path), path[-1], reason))


@checks.of(NodeGroupSpec)
def rivals_are_not_mixed(group: NodeGroupSpec) -> Found:
    yield from not_both(group, "name", "name_prefix")
    yield from not_both(group, "max_unavailable", "max_unavailable_percent")


@checks.of(NodeGroupSpec)
def name_suits_the_kind(group: NodeGroupSpec) -> Found:
    if group.name is None:
        return
    if group.kind == "managed":
        complaint = name_complaint(group.name, 63, *EKS_NAME)
    else:
        complaint = name_complaint(group.name, 255, r"[!-9;-~]+", "ASCII characters, with no space or colon")
    if complaint:
        yield wrong(group, "name", complaint)


@checks.of(NodeGroupSpec)
def sizes_are_in_order(group: NodeGroupSpec) -> Found:
    """Sizes that were not stated have given way already, so any clash is between two that were."""
    low, desired, high = (value_or(group, name, None) for name in ("min_size", "desired_size", "max_size"))
    if None not in (low, high) and group.min_size > group.max_size:
        yield wrong(group, "min_size", f"is above max_size ({high}). Lower it or raise max_size.")
    elif None not in (low, desired) and group.desired_size < group.min_size:
        yield wrong(group, "desired_size", f"is below min_size ({low}). Raise it or lower min_size.")
    elif None not in (desired, high) and group.desired_size > group.max_size:
        yield wrong(group, "desired_size", f"is above max_size ({high}). Lower it or raise max_size.")
    if high == 0 and group.kind == "managed":
        yield wrong(group, "max_size", "is too low for a managed group. Use 1, with the other sizes at 0.")


def _types_are_ours(group: NodeGroupSpec) -> bool:
    return group.launch_template is None or not group.launch_template.has_instance_type


@checks.of(NodeGroupSpec)
def instance_types_suit_eks(group: NodeGroupSpec) -> Found:
    for path, name in each(group, "instance_types", str):
        if name.startswith("mac"):
            yield Problem(path, f"{show(name)} is a Mac, which cannot be a node. Choose another type.")
    if group.kind == "managed" and (count := len(group.instance_types)) > MAX_MANAGED_TYPES:
        message = f"has {count} types, and a managed group takes {MAX_MANAGED_TYPES}. Remove some."
        yield Problem(("instance_types",), message)


@checks.of(NodeGroupSpec)
def one_image_suits_all_types(group: NodeGroupSpec) -> Found:
    machines = {name: machine for name in listed_types(group) if (machine := machine_of_type(name))}
    for field in ("architecture", "accelerator") if _types_are_ours(group) else ():
        # The first type of each kind. An accelerated image also runs on a machine with no accelerator.
        kinds = {getattr(machine, field): name for name, machine in reversed(machines.items())}
        kinds.pop("none", None)
        described = " and ".join(f"{name} is {kind}" for kind, name in sorted(kinds.items()))
        stated = getattr(group, field)
        if len(kinds) > 1:
            yield Problem(
                ("instance_types",), f"{described}, and no image suits both. Make a group for each."
            )
        elif kinds and stated not in (None, "none", *kinds) and (field,) not in dict(ignored_settings(group)):
            yield wrong(group, field, f"does not match: {described}. Remove it, or change `instance_types`.")


@checks.of(NodeGroupSpec)
def variant_exists(group: NodeGroupSpec) -> Found:
    variant = group.os_variant
    if variant and group.os == "bottlerocket" and variant != "fips":
        yield wrong(group, "os_variant", "is not a variant of Bottlerocket. Use `fips`, or remove it.")
    if variant and group.os == "windows" and not re.fullmatch(r"(core|full)-20\d\d", variant):
        yield wrong(group, "os_variant", "is not a variant of Windows. Use one like core-2022 or full-2022.")


@checks.of(NodeGroupSpec)
def image_exists(group: NodeGroupSpec) -> Found:
    if has_own_image(group):
        return
    machine = machine_of(group)
    if machine.architecture == "arm64" and group.os == "windows":
        yield wrong(group, "os", "has no image for ARM. Use x86 instance types, or Linux.")
    elif group.os == "windows" and group.accelerator not in (None, "none"):
        yield wrong(
            group, "accelerator", "has no Windows image. Remove it, and install the driver in `pre_script`."
        )
    elif machine.architecture == "arm64" and machine.accelerator == "neuron":
        yield Problem(("accelerator",), '"neuron" has no image for ARM. Set `none`, or give an `ami_id`.')
    elif machine.architecture == "arm64" and machine.accelerator == "nvidia" and group.os == "al2":
        yield wrong(group, "os", "has no NVIDIA image for ARM. Use al2023 or bottlerocket.")


@checks.of(NodeGroupSpec)
def own_image_names_its_os(group: NodeGroupSpec) -> Found:
    known = "os" in group.model_fields_set or group.user_data_template is not None
    if group.ami_id is not None and not known and group.launch_template is None:
        fix = "Add `os` (al2023, al2, bottlerocket or windows), or a `user_data_template`."
        yield wrong(
            group, "ami_id", f"needs `os`: the wrong kind of user data would keep its nodes out. {fix}"
        )


@checks.of(NodeGroupSpec)
def release_can_be_chosen(group: NodeGroupSpec) -> Found:
    release = group.release_version
    if release == "latest" and group.kind == "managed" and group.os == "windows":
        yield wrong(group, "release_version", "is not published for Windows. Name a release, or remove it.")
    elif release not in (None, "latest") and group.kind == "self_managed":
        yield wrong(
            group, "release_version", "cannot be named for a self-managed group. Use `latest`, or `ami_id`."
        )


@checks.of(NodeGroupSpec)
def own_profile_names_its_role(group: NodeGroupSpec) -> Found:
    if group.kind == "self_managed" and group.role_arn is None:
        for name in ("instance_profile_arn", "launch_template"):
            if value_or(group, name, None) is not None:
                fix = "Add the ARN of the role in its instance profile."
                yield wrong(group, name, f"needs `role_arn`, so that the nodes' own role is let in. {fix}")


@checks.of(NodeGroupSpec)
def nodes_have_a_security_group(group: NodeGroupSpec) -> Found:
    if not (group.cluster_security_group or group.security_group_ids or group.security_group_rules):
        fix = "Add `security_group_ids` that let them reach the control plane."
        yield wrong(group, "cluster_security_group", f"leaves the nodes in no security group. {fix}")


@checks.of(NodeGroupSpec)
def close_nodes_share_a_zone(group: NodeGroupSpec) -> Found:
    """Several subnets may be in one zone, so they pass."""
    if group.subnet_ids is None and not group.edge_subnets and len(group.zones) != 1:
        complaint = "needs all the nodes in one zone. Name one in `zones`, or give `subnet_ids`."
        if reserved := reserved_in_one_zone(group):
            fix = "Name that zone in `zones`, or give its subnet as `subnet_ids`."
            yield wrong(group, reserved, f"has machines in one zone, and launches fail in any other. {fix}")
        elif group.efa:
            yield wrong(group, "efa", complaint)
        elif group.placement.strategy == "cluster":
            yield from under(("placement",), [wrong(group.placement, "strategy", complaint)])


@checks.of(NodeGroupSpec)
def capacity_suits_the_reservation(group: NodeGroupSpec) -> Found:
    reservation = group.capacity_reservation
    if group.capacity == "capacity_block" and group.launch_template is None:
        if reservation is None or reservation.id is None:
            yield wrong(group, "capacity", "needs the block's id. Add `capacity_reservation: {id: cr-...}`.")
        if len(group.instance_types) > 1:
            yield wrong(group, "instance_types", "are several, and a Capacity Block has one. Keep that one.")
    elif group.capacity == "spot" and reservation and reservation.preference != "none":
        yield wrong(group, "capacity_reservation", "has no effect with `capacity: spot`. Remove one of them.")


@checks.of(NodeGroupSpec)
def placement_group_suits_the_machines(group: NodeGroupSpec) -> Found:
    if group.capacity == "capacity_block" and group.launch_template is None:
        complaint = "cannot go with a Capacity Block, whose machines are placed together already. Remove it."
        for name in filter(group.placement.differs, ("strategy", "group_name")):
            yield from under(("placement",), [wrong(group.placement, name, complaint)])
    elif group.placement.strategy == "cluster":
        for name in filter(is_burstable, group.instance_types):
            complaint = f"does not take {name}. Use `spread` or `partition`, or another type."
            yield from under(("placement",), [wrong(group.placement, "strategy", complaint)])


@checks.of(ReservationSpec)
def reservation_has_one_target(reservation: ReservationSpec) -> Found:
    targets = [name for name in ReservationSpec.model_fields if reservation.differs(name)]
    if not targets:
        yield Problem((), "is empty. Add `id`, `group_arn` or `preference`, or remove it.")
    for extra in targets[1:]:
        yield from not_both(reservation, targets[0], extra)


@checks.of(PlacementSpec)
def one_placement_group(placement: PlacementSpec) -> Found:
    return not_both(placement, "strategy", "group_name")
