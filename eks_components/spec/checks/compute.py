"""Checks of Fargate profiles, and of node groups against each other and their cluster."""

from graphlib import CycleError, TopologicalSorter

from eks_components.errors import Problem
from eks_components.spec import versions
from eks_components.spec.checks.common import Checks, Found, each, field_of_each, repeats, value_or, wrong
from eks_components.spec.checks.network import USE_PRIVATE_ENDPOINT
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.compute import FargateProfileSpec
from eks_components.spec.drafts import readable, under
from eks_components.spec.messages import choose, listed, show
from eks_components.spec.network import NetworkSpec
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.scheduling import OR_OTHER_NODES, karpenter_needs_a_group, running_linux_groups

checks = Checks()

MAX_SELECTORS = 5
_MOST_SUGGESTIONS = 10  # Each searches all the keys.


@checks.of(FargateProfileSpec)
def one_to_five_selectors(profile: FargateProfileSpec) -> Found:
    if not profile.selectors:
        yield wrong(profile, "selectors", "selects no pod. Add one like {namespace: jobs}.")
    elif (count := len(profile.selectors)) > MAX_SELECTORS:
        yield Problem(("selectors",), f"has {count}, and EKS takes {MAX_SELECTORS}. Split the profile.")


@checks.of(ClusterSpec)
def names_are_unique(spec: ClusterSpec) -> Found:
    for section, field in (
        ("node_groups", "name"),
        ("node_groups", "name_prefix"),
        ("fargate_profiles", "name"),
    ):
        yield from repeats(field_of_each(spec, section, field), "Give each its own.")


@checks.of(ClusterSpec)
def groups_fit_the_cluster(spec: ClusterSpec) -> Found:
    for key, group in spec.node_groups.items():
        for judge, field in (
            (versions.skew, "version"),
            (versions.image_support, "version"),
            (versions.address_family, "ip_family"),
        ):
            if value := value_or(spec, field, None):
                yield from under(("node_groups", key), readable(judge(group, value)))


@checks.of(ClusterSpec)
def groups_fit_the_network(spec: ClusterSpec) -> Found:
    for key, group in spec.node_groups.items():
        yield from under(("node_groups", key), readable(_in_network(group, spec.network)))


def _in_network(group: NodeGroupSpec, network: NetworkSpec) -> Found:
    if group.public and network.vpc_id is not None:
        yield wrong(group, "public", "has no effect in your own VPC. Give the public ones as `subnet_ids`.")
    for path, zone in each(group, "zones", str):
        if isinstance(network.zones, list) and zone not in network.zones:
            yield Problem(
                path, f"{show(zone)} is not a zone of the VPC. Use one of: {listed(network.zones)}."
            )


@checks.of(ClusterSpec)
def public_nodes_reach_the_endpoint(spec: ClusterSpec) -> Found:
    for path, public in field_of_each(spec, "node_groups", "public"):
        if public and spec.endpoint.limits_nodes():
            reason = "gives nodes public addresses that `endpoint.public_cidrs` cannot list."
            yield Problem(path, f"true {reason} {USE_PRIVATE_ENDPOINT}")


@checks.of(ClusterSpec)
def karpenter_has_somewhere_to_run(spec: ClusterSpec) -> Found:
    if spec.karpenter and karpenter_needs_a_group(spec) and not running_linux_groups(spec):
        yield Problem(
            ("karpenter",),
            "its controller has nowhere to run, as it keeps off the nodes that it starts. Add a Linux group "
            f"with nodes, `auto_mode`, or a Fargate profile for {spec.karpenter.namespace}. {OR_OTHER_NODES}",
        )


@checks.of(ClusterSpec)
def only_your_vpc_is_said_to_be_isolated(spec: ClusterSpec) -> Found:
    if spec.karpenter and spec.karpenter.isolated and spec.network.vpc_id is None:
        fix = "Remove it: in a VPC that the library makes, `network.nat` decides."
        yield Problem(("karpenter", "isolated"), f"true has no effect without `network.vpc_id`. {fix}")


@checks.of(ClusterSpec)
def after_names_other_groups(spec: ClusterSpec) -> Found:
    groups = spec.node_groups
    unknown = [
        ((*path, index), name)
        for path, names in field_of_each(spec, "node_groups", "after")
        for index, name in enumerate(names)
        if name not in groups
    ]
    for count, (path, name) in enumerate(unknown):
        fix = choose(name, groups) if count < _MOST_SUGGESTIONS else "Use the key of one."
        yield Problem(path, f"{show(name)} is not a node group. {fix}")


@checks.of(ClusterSpec)
def after_has_no_cycle(spec: ClusterSpec) -> Found:
    try:
        TopologicalSorter(
            {key: value_or(group, "after", ()) for key, group in spec.node_groups.items()}
        ).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield Problem(
            ("node_groups", cycle[0], "after"), f"makes a circle: {listed(cycle)}. Remove one link."
        )
