"""Settings that hold a part of the cluster back while `version` moves."""

import re
from collections.abc import Iterator
from typing import Any

from eks_components.facts.steps import MAX_SKEW, minor
from eks_components.rehearsal.upgrade.findings import Finding, Route, level
from eks_components.spec import ClusterSpec, NodeGroupSpec
from eks_components.spec.controllers import ADDON_OF
from eks_components.spec.images import has_own_image
from eks_components.spec.versions import LAST_AL2

# The version from which a kubelet with this flag does not start.
_REMOVED_FLAGS = {"--pod-infra-container-image": "1.35"}


def findings(spec: ClusterSpec, route: Route) -> Iterator[Finding]:
    for key, group in spec.node_groups.items():
        for check in (_held_nodes, _release, _al2, _flags, _budgets_ignored):
            yield from check(f"node_groups.{key}", group, route)
    for key, pool in spec.node_pools.items():
        if pool.release_version not in (None, "latest") and route.versions:
            message = (
                f"{pool.release_version} may have no image for {route.target}. Check that, or remove it."
            )
            yield Finding("pinned-release", "warning", f"node_pools.{key}.release_version", message)
    yield from _addons(spec, route)
    yield from _kept(spec)
    yield from _other_nodes(spec, route)


def _too_far(version: str, route: Route) -> str | None:
    """The first version on the route under which something of `version` may not run."""
    return next((step for step in route.versions if minor(step) - minor(version) > MAX_SKEW), None)


def _held_nodes(path: str, group: NodeGroupSpec, route: Route) -> Iterator[Finding]:
    held = group.version or route.start
    if has_own_image(group):
        check, setting = "pinned-image", "ami_id" if group.ami_id else "launch_template"
        stays = f"Its nodes keep your image, which is for {held}{'' if group.version else ' at the latest'}"
        fix = "Give it a newer image, with that image's `version`"
    elif group.version:
        check, setting = "node-skew", "version"
        stays, fix = f"Its nodes stay at {held}", "Raise or remove its `version`"
    elif not group.instance_refresh:
        check, setting = "node-skew", "instance_refresh"
        stays, fix = f"Nothing rolls its nodes, so they stay at {held}", "Replace them yourself"
    else:
        return
    if step := _too_far(held, route):
        message = (
            f"{stays}. Nodes may be {MAX_SKEW} versions behind at most. {fix} before the step to {step}."
        )
        # A spec cannot say whether nodes that their owner replaces have been replaced.
        yield Finding(check, level(setting != "instance_refresh"), f"{path}.{setting}", message)
    elif held != route.target:
        yield Finding(check, "warning", f"{path}.{setting}", f"{stays}. {fix} to reach {route.target}.")


def _release(path: str, group: NodeGroupSpec, route: Route) -> Iterator[Finding]:
    release = group.release_version
    if release in (None, "latest") or group.version or not route.versions:
        return
    if group.os == "bottlerocket":  # One release has images for several Kubernetes versions.
        message = f"Bottlerocket {release} may have no image for {route.target}. Check that, or remove it."
    else:
        message = (
            f'"{release}" is a release for {route.start}. Remove it, or name a release of the new version in '
            "each step."
        )
    yield Finding("pinned-release", level(group.os != "bottlerocket"), f"{path}.release_version", message)


def _al2(path: str, group: NodeGroupSpec, route: Route) -> Iterator[Finding]:
    if group.os != "al2" or not route.reaches(LAST_AL2):
        return
    moves = not (group.version or has_own_image(group))
    message = (
        f"AL2 has no image after {LAST_AL2}, and its images are no longer updated. "
        f"Change `os` to al2023 or bottlerocket{', and deploy that first' if moves else ''}."
    )
    yield Finding("al2", level(moves and route.target != LAST_AL2), f"{path}.os", message)


def _flags(path: str, group: NodeGroupSpec, route: Route) -> Iterator[Finding]:
    for flag in (argument.partition("=")[0] for argument in group.kubelet.args):
        if (version := _REMOVED_FLAGS.get(flag)) and route.reaches(version):
            message = f"The kubelet of {version} and later has no `{flag}`, and would not start. Remove it."
            yield Finding("kubelet-flag", level(not group.version), f"{path}.kubelet.args", message)


def ipvs(subject: str, route: Route) -> Iterator[Finding]:
    if route.reaches("1.35"):
        message = (
            "IPVS mode is deprecated from 1.35, and will go. Move kube-proxy to `nftables` or `iptables`."
        )
        yield Finding("ipvs", "warning", subject, message)


def _budgets_ignored(path: str, group: NodeGroupSpec, route: Route) -> Iterator[Finding]:
    if group.kind == "self_managed" and not group.drain:
        message = "Its nodes are replaced with no drain, whatever the budgets allow. Remove this setting."
        yield Finding("budgets-ignored", "warning", f"{path}.drain", message)
    if group.force_update:
        message = "Its nodes are replaced even where a disruption budget forbids that. Remove this setting."
        yield Finding("budgets-ignored", "warning", f"{path}.force_update", message)


def _addons(spec: ClusterSpec, route: Route) -> Iterator[Finding]:
    addons: dict[tuple[str, str], Any] = {(f"addons.{n}", n): a for n, a in spec.addons.items() if a.enabled}
    addons |= {(key, name): getattr(spec, key) for key, name in ADDON_OF.items() if getattr(spec, key)}
    for (setting, name), addon in addons.items():
        if name == "kube-proxy" and addon.values.get("mode") == "ipvs":
            yield from ipvs("addons.kube-proxy.values.mode", route)
        if route.versions and (pinned := re.match(r"v(\d+\.\d+)", addon.version or "")):
            path, fix = f"{setting}.version", "Remove `version`, and each step takes EKS's default."
            if name != "kube-proxy":
                asks = f"aws eks describe-addon-versions --addon-name {name} --kubernetes-version"
                message = (
                    f"It stays at {addon.version}. Only EKS knows whether that suits each step: "
                    f"`{asks} {route.target}`. {fix}"
                )
                yield Finding("addon-version", "warning", path, message)
            elif step := _too_far(pinned[1], route):
                message = (
                    f"{addon.version} cannot run under {step}: it may be {MAX_SKEW} versions behind. {fix}"
                )
                yield Finding("addon-version", "blocker", path, message)
            else:
                message = f"It stays at {addon.version}, but should follow the cluster's version. {fix}"
                yield Finding("addon-version", "warning", path, message)


def _kept(spec: ClusterSpec) -> Iterator[Finding]:
    """These beat the version that the library would send."""
    named = {
        **{f"keep.{address}": arguments for address, arguments in spec.keep.items()},
        **{f"overrides.{address}": list(arguments) for address, arguments in spec.overrides.items()},
        **{f"imports.{address}.ignore": entry.ignore for address, entry in spec.imports.items()},
    }
    for path, arguments in named.items():
        for argument in arguments:
            if argument.replace("_", "").lower() in ("version", "releaseversion", "addonversion", "imageid"):
                message = f"It holds `{argument}` where it is, which the upgrade has to change. Remove that."
                yield Finding("held-argument", level(argument == "version"), path, message)


def _other_nodes(spec: ClusterSpec, route: Route) -> Iterator[Finding]:
    limit = f" before the step to {step}" if (step := _too_far(route.start, route)) else " after the upgrade"
    for path, is_used, message in (
        ("fargate_profiles", spec.fargate_profiles, "A pod on Fargate keeps its version. Restart these pods"),
        ("hybrid_nodes", spec.hybrid_nodes, "No step upgrades hybrid nodes. Upgrade them"),
        ("other_nodes", spec.other_nodes, "No step upgrades the nodes of other stacks. Upgrade them"),
    ):
        if is_used and route.versions:
            yield Finding("node-skew", "warning", path, f"{message}{limit}.")
