"""Which settings of a node group take effect for its kind, OS and launch template."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from eks_components.spec.base import Settings
from eks_components.spec.drafts import Unreadable
from eks_components.spec.images import has_own_image
from eks_components.spec.instances import accelerator_of
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.outputs import known_text


def bootstraps_itself(group: NodeGroupSpec) -> bool:
    """Whether our user data joins the node. Otherwise EKS merges its own bootstrap into it."""
    return group.kind == "self_managed" or has_own_image(group)


def takes_max_pods(group: NodeGroupSpec) -> bool:
    """Whether the user data can set the pod limit and other kubelet settings."""
    if group.launch_template is not None or group.user_data_template is not None:
        return False
    return group.os in ("al2023", "bottlerocket") or bootstraps_itself(group)


def waits_for_service(group: NodeGroupSpec) -> bool:
    """Whether our user data has to keep the machines of a warm pool out of the cluster."""
    is_ours = group.launch_template is None and group.user_data_template is None
    return group.warm_pool is not None and group.kind == "self_managed" and is_ours


class _Limit(NamedTuple):
    """`settings` have no effect on a group for which `holds` is true."""

    holds: Callable[[NodeGroupSpec], object]
    settings: str
    reason: str


_USER_DATA = "max_pods kubelet.args kubelet.config pre_script post_script bottlerocket_settings"
_LIMITS = (
    _Limit(
        lambda g: g.kind == "self_managed",
        "force_update node_repair repair max_unavailable update_strategy",
        "on a self-managed group. Remove it, or use `kind: managed`.",
    ),
    _Limit(
        lambda g: g.kind == "managed",
        "spot instance_refresh instance_profile_arn instance_requirements lifecycle_hooks",
        "on a managed group. Remove it, or use `kind: self_managed`.",
    ),
    _Limit(lambda g: not g.node_repair, "repair", "without `node_repair: true`. Remove it, or set that."),
    _Limit(lambda g: g.capacity != "spot", "spot", "without `capacity: spot`. Remove it, or set that."),
    _Limit(
        lambda g: g.kind == "self_managed" and not g.instance_refresh,
        "max_unavailable_percent",
        "with `instance_refresh: false`, as nothing rolls the nodes. Remove one of them.",
    ),
    _Limit(
        lambda g: g.launch_template,
        f"{_USER_DATA} user_data_template ami_id disk_gb disk volumes ssh_key ssh_from metadata efa "
        "placement detailed_monitoring capacity_reservation security_group_ids cluster_security_group "
        "security_group_rules instance_profile_arn cpu enclaves efa_only efa_ip_cards",
        "with your own `launch_template`, which is used as it is. Set it there, or remove the template.",
    ),
    _Limit(
        lambda g: g.launch_template and g.kind == "self_managed",
        "labels taints release_version",
        "on a self-managed group with your own `launch_template`. Set it there, or remove the template.",
    ),
    _Limit(
        lambda g: g.launch_template and g.launch_template.has_instance_type,
        "instance_types instance_requirements",
        "when the launch template names the type. Remove it; for EKS's ARM image, set `architecture`.",
    ),
    _Limit(
        has_own_image,
        "release_version os_variant",
        "with an image of your own. Remove it, and change the image to get another.",
    ),
    _Limit(
        has_own_image,
        "architecture accelerator",
        "with an image of your own, as it only chooses among EKS's. Remove it.",
    ),
    _Limit(
        lambda g: g.launch_template and g.kind == "self_managed",
        "architecture accelerator os_variant",
        "on a self-managed group with your own `launch_template`, which names the image. Remove it.",
    ),
    _Limit(
        lambda g: g.launch_template and bootstraps_itself(g) and g.os != "windows",
        "os",
        "when your `launch_template` has the image and the user data. Remove it: only `windows` matters.",
    ),
    _Limit(
        lambda g: g.launch_template and g.kind == "self_managed" and g.capacity == "capacity_block",
        "capacity",
        "on a self-managed group with your own `launch_template`. Name the block there, and remove this.",
    ),
    _Limit(
        lambda g: g.os == "al2" and g.user_data_template is not None,
        "os",
        "with `user_data_template`, where `os` only names the disks, and AL2's are the default. Remove it.",
    ),
    _Limit(
        lambda g: g.os == "bottlerocket" and {g.accelerator, accelerator_of(g)} == {"none", "neuron"},
        "accelerator",
        "on Bottlerocket, whose standard image has the Neuron driver. Remove it.",
    ),
    _Limit(
        lambda g: g.kind == "managed" and not (g.labels or g.taints or g.os == "windows"),
        "autoscaler_tags",
        "on a managed group with no labels or taints: EKS always tags it for the autoscaler. Remove it.",
    ),
    _Limit(
        lambda g: g.user_data_template is not None,
        _USER_DATA,
        "with `user_data_template`, which is all of the user data. Put it in the template.",
    ),
    _Limit(
        lambda g: g.user_data_template is not None and g.kind == "self_managed",
        "labels taints",
        "on a self-managed group with `user_data_template`. Pass it to kubelet in the template.",
    ),
    _Limit(
        lambda g: g.os == "bottlerocket",
        "kubelet.args kubelet.config pre_script post_script",
        "on Bottlerocket, which has no shell and no kubelet flags. Use `bottlerocket_settings`.",
    ),
    _Limit(
        lambda g: g.os != "bottlerocket",
        "bottlerocket_settings",
        "without `os: bottlerocket`. Remove it, or set that.",
    ),
    _Limit(lambda g: g.os in ("al2", "windows"), "kubelet.config", "except on AL2023. Use `kubelet.args`."),
    _Limit(lambda g: g.os in ("al2", "al2023"), "os_variant", "on Amazon Linux. Remove it, or change `os`."),
    _Limit(
        lambda g: g.os in ("al2", "windows") and not bootstraps_itself(g),
        "max_pods kubelet.args post_script",
        "on a managed AL2 or Windows group, where EKS calls the bootstrap with its own settings. "
        "Set `ami_id`, or use `kind: self_managed` or `os: al2023`.",
    ),
    _Limit(
        lambda g: g.os == "al2023",
        "post_script",
        "on AL2023, where nodeadm starts kubelet after every script. "
        "Use `pre_script`, and have it start a systemd unit for what must come later.",
    ),
    _Limit(
        lambda g: g.os == "windows" and known_text(g.pre_script).startswith("#!"),
        "pre_script",
        "on Windows, which runs PowerShell and no `#!` script. Write it in PowerShell.",
    ),
    _Limit(
        lambda g: g.os == "windows" and known_text(g.post_script).startswith("#!"),
        "post_script",
        "on Windows, which runs PowerShell and no `#!` script. Write it in PowerShell.",
    ),
    _Limit(lambda g: not g.efa, "efa_only efa_ip_cards", "without `efa: true`. Remove it, or set that."),
    _Limit(lambda g: not g.efa_only, "efa_ip_cards", "without `efa_only: true`. Remove it, or set that."),
    _Limit(
        lambda g: g.subnet_ids is not None,
        "public zones",
        "with `subnet_ids`, which names the subnets itself. Remove one of them.",
    ),
)


def holder_of(group: NodeGroupSpec, path: tuple[str, ...]) -> Settings:
    """The section that has the last key of `path` as a field."""
    return reduce(getattr, path[:-1], group)


def ignored_settings(group: NodeGroupSpec) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each setting that is not at its default yet would do nothing, and the end of "has no effect ..."."""
    seen = set()
    for limit in _LIMITS:
        with suppress(Unreadable):
            for dotted in limit.settings.split() if limit.holds(group) else ():
                path = tuple(dotted.split("."))
                with suppress(Unreadable):
                    if path not in seen and holder_of(group, path).differs(path[-1]):
                        seen.add(path)
                        yield path, limit.reason
