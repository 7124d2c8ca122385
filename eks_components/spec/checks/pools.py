"""Checks of node pools, alone and against whatever starts their nodes."""

import re

from eks_components.errors import Problem
from eks_components.spec import homes
from eks_components.spec.checks.common import Checks, Found, each, no_effect, repeats, wrong
from eks_components.spec.checks.node import OWN_PREFIX, label_problems
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.drafts import readable, under
from eks_components.spec.instances import is_nitro, machine_of_type
from eks_components.spec.messages import listed, show
from eks_components.spec.node_pool import NodePoolSpec
from eks_components.spec.values import name_complaint, seconds

checks = Checks()

NO_PROVISIONER = "nothing would start its nodes."
_KARPENTERS_LABELS = re.compile(r"([^/]*\.)?(karpenter\.sh|karpenter\.k8s\.aws|eks\.amazonaws\.com)/")
KARPENTERS_TAGS = ("kubernetes.io/cluster", "karpenter.sh/node", "karpenter.k8s.aws/", "eks:eks-cluster-name")
_BUILT_IN = ("general-purpose", "system")
_IMAGE_GB = 20
_AUTO_MODE_HOURS = 480  # 21 days, less the day for which Auto Mode lets a node drain.


def key_problems(key: str, *, auto_mode: bool) -> Found:
    """`auto_mode` says that it is on, whoever runs this pool."""
    if complaint := name_complaint(
        key, 50, r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "lower-case letters, digits and -"
    ):
        yield Problem((), f"{show(key)} names the NodePool, and {complaint}")
    elif auto_mode and key in _BUILT_IN:
        yield Problem((), f"{show(key)} is the name of one of Auto Mode's own pools. Choose another.")


@checks.of(NodePoolSpec)
def labels_are_allowed(pool: NodePoolSpec) -> Found:
    for key, value in pool.labels.items():
        yield from label_problems(key, value)
        if _KARPENTERS_LABELS.match(key) or key == "kubernetes.io/hostname":
            yield Problem(("labels", key), f"{show(key)} is set by Karpenter. {OWN_PREFIX}")


@checks.of(NodePoolSpec)
def taints_and_tags_fit(pool: NodePoolSpec) -> Found:
    fix = "A node has one taint for a key and effect. Keep one."
    yield from repeats(each(pool, "taints", lambda taint: f"{taint.key}:{taint.effect}"), fix)
    for key in pool.tags:
        if key.startswith(KARPENTERS_TAGS):
            yield Problem(("tags", key), f"{show(key)} is set by Karpenter. Remove it.")


@checks.of(NodePoolSpec)
def types_have_the_architecture(pool: NodePoolSpec) -> Found:
    for path, name in each(pool, "instance_types", str):
        machine = machine_of_type(name)
        if machine and pool.architecture not in (None, machine.architecture):
            yield Problem(path, f"{show(name)} is not {pool.architecture}. Remove it, or `architecture`.")


@checks.of(NodePoolSpec)
def release_is_of_the_os(pool: NodePoolSpec) -> Found:
    release = pool.release_version or "latest"
    is_dated = re.search(r"(^|[v-])20\d{6}$", release) is not None
    if release != "latest" and is_dated == (pool.os == "bottlerocket"):
        os, example = ("bottlerocket", "1.50.0") if is_dated else ("al2023", "1.34.1-20251120")
        yield wrong(pool, "release_version", f"is not a release of {os}. Give one like {example}.")


@checks.of(NodePoolSpec)
def disk_holds_the_image(pool: NodePoolSpec) -> Found:
    if pool.disk_gb and pool.disk.size_gb:
        yield Problem(("disk", "size_gb"), f"{pool.disk.size_gb} cannot go with `disk_gb`. Keep one of them.")
    if pool.os != "bottlerocket":
        if pool.disk.type in ("st1", "sc1"):
            yield from under(("disk",), [wrong(pool.disk, "type", "cannot be a boot disk. Use gp3.")])
        if (size := pool.disk_gb or pool.disk.size_gb) and size < _IMAGE_GB:
            path = ("disk_gb",) if pool.disk_gb else ("disk", "size_gb")
            yield Problem(path, f"{size} is smaller than the image. Use {_IMAGE_GB} or more.")


def on_auto_mode(pool: NodePoolSpec, may_tag: bool) -> Found:
    if pool.tags and not may_tag:
        yield wrong(
            pool, "tags", "would keep Auto Mode from starting a node. Set `auto_mode.custom_tags: true`."
        )
    reason = "on Auto Mode, where EKS decides that. Remove it."
    yield from no_effect(pool, "os release_version", reason)
    yield from under(("disk",), no_effect(pool.disk, "type encrypted", reason))
    lifetime = pool.expire_after
    if lifetime and (lifetime == "never" or seconds(lifetime) > _AUTO_MODE_HOURS * 3600):
        yield wrong(
            pool, "expire_after", f"is longer than Auto Mode allows. Use {_AUTO_MODE_HOURS}h or less."
        )


def with_prefixes(pool: NodePoolSpec) -> Found:
    for path, name in each(pool, "instance_types", str):
        if not is_nitro(name):
            fix = "Use a newer type, such as m6i.large."
            yield Problem(path, f"{show(name)} is not a Nitro type, which address prefixes need. {fix}")


@checks.of(ClusterSpec)
def pools_fit_the_cluster(spec: ClusterSpec) -> Found:
    for key, pool in spec.node_pools.items():
        yield from under(("node_pools", key), readable(_in_cluster(key, pool, spec)))


@checks.of(ClusterSpec)
def custom_tags_reach_a_role_or_a_pool(spec: ClusterSpec) -> Found:
    """With a role of the user's, the setting says that the role allows them."""
    if spec.auto_mode and (spec.role_arn is not None or not spec.role.default_policies):
        has_pools = spec.node_pools and not homes.installs_karpenter(spec)
        if not (has_pools and (spec.tags or any(pool.tags for pool in spec.node_pools.values()))):
            reason = "where the library gives the cluster's role no policy, and no pool has tags. Remove it."
            yield from under(("auto_mode",), no_effect(spec.auto_mode, "custom_tags", reason))


def _in_cluster(key: str, pool: NodePoolSpec, spec: ClusterSpec) -> Found:
    yield from key_problems(key, auto_mode=spec.auto_mode is not None)
    if not homes.installs_karpenter(spec):
        if spec.auto_mode:
            yield from on_auto_mode(pool, spec.auto_mode.custom_tags)
        else:
            yield Problem((), f"{NO_PROVISIONER} Set `karpenter: {{install: true}}`, or turn on `auto_mode`.")
    if spec.ip_family == "ipv6" or spec.prefix_delegation:
        yield from with_prefixes(pool)
    zones = spec.network.zones
    for path, zone in each(pool, "zones", str):
        if isinstance(zones, list) and zone not in zones:
            yield Problem(path, f"{show(zone)} is not a zone of the VPC. Use one of: {listed(zones)}.")
