"""Checks of what goes into a node: labels, taints, kubelet settings and scripts."""

import re

from eks_components.errors import KeyPath, Problem
from eks_components.spec.checks.common import Checks, Found, each, repeats, value_or, wrong
from eks_components.spec.messages import nearest, show
from eks_components.spec.node_group import KubeletSpec, NodeGroupSpec, TaintSpec
from eks_components.spec.outputs import known_text
from eks_components.spec.scope import bootstraps_itself
from eks_components.spec.user_data import MAX_USER_DATA_BYTES, PLACEHOLDER, PLACEHOLDERS, leaves, too_large
from eks_components.spec.values import Id

checks = Checks()

MAX_MANAGED_TAINTS = 50
OWN_PREFIX = "Use a prefix of your own, such as example.com/."
_EKS_KEY_LIMIT = 63  # With its prefix, where Kubernetes counts only the name.

_WORD = r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_DOMAIN = r"(?=[^/]{1,253}/)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
_RULES = "up to 63 letters, digits and ._-, starting and ending with a letter or digit"

_RESERVED_BY_EKS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
_RESERVED_BY_KUBELET = re.compile(r"([^/]*\.)?(kubernetes|k8s)\.io/")
_ALLOWED_BY_KUBELET = re.compile(
    r"([^/]*\.)?(node|kubelet)\.kubernetes\.io/.*"
    r"|kubernetes\.io/(hostname|os|arch)"
    r"|beta\.kubernetes\.io/(instance-type|os|arch)"
    r"|(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)"
)
_SETTING_OF_FLAG = {"--node-labels": "labels", "--register-with-taints": "taints", "--max-pods": "max_pods"}
_BOOTSTRAP_CALL = re.compile(
    r"^[ \t]*((sudo|bash|exec) +)*(/etc/eks/bootstrap\.sh|(/usr/bin/)?nodeadm init)\b", re.M
)


def label_syntax(key_path: KeyPath, key: str, value_path: KeyPath, value: str | None) -> Found:
    """Kubelet exits on a label or taint that Kubernetes would refuse."""
    if len(key) > 317 or not re.fullmatch(f"({_DOMAIN}/)?{_WORD}", key):
        yield Problem(
            key_path, f"{show(key)} is not a Kubernetes key. Use {_RULES}, after an optional domain and /."
        )
    if value and not re.fullmatch(_WORD, value):
        yield Problem(value_path, f"{show(value)} is not a value that Kubernetes allows. Use {_RULES}.")


def _eks_key_length(path: KeyPath, key: str) -> Found:
    if len(key) > _EKS_KEY_LIMIT:
        limit = f"and a managed group takes {_EKS_KEY_LIMIT}"
        yield Problem(path, f"{show(key)} has {len(key)} characters, {limit}. Shorten it.")


def _stops_kubelet(key: str) -> bool:
    return bool(_RESERVED_BY_KUBELET.match(key) and not _ALLOWED_BY_KUBELET.fullmatch(key))


def label_problems(key: str, value: Id) -> Found:
    """Of a label on any node."""
    path = ("labels", key)
    yield from label_syntax(path, key, path, known_text(value))
    if _stops_kubelet(key):
        reason = "is reserved: kubelet would exit, and no node would join."
        yield Problem(path, f"{show(key)} {reason} {OWN_PREFIX}")


@checks.of(NodeGroupSpec)
def labels_are_allowed(group: NodeGroupSpec) -> Found:
    managed = value_or(group, "kind", None) == "managed"
    for key, value in group.labels.items():
        path = ("labels", key)
        yield from label_problems(key, value)
        if managed and key.startswith(_RESERVED_BY_EKS) and not _stops_kubelet(key):
            yield Problem(path, f"{show(key)} is reserved on a managed group. {OWN_PREFIX}")
        if managed:
            yield from _eks_key_length(path, key)
        if managed and value == "":
            yield Problem(
                path, '"" is empty, which EKS refuses on a managed group. Give a value, such as "true".'
            )


@checks.of(TaintSpec)
def taint_is_well_formed(taint: TaintSpec) -> Found:
    return label_syntax(("key",), taint.key, ("value",), taint.value)


@checks.of(NodeGroupSpec)
def taints_fit(group: NodeGroupSpec) -> Found:
    fix = "A node has one taint for a key and effect. Keep one."
    yield from repeats(each(group, "taints", lambda taint: f"{taint.key}:{taint.effect}"), fix)
    if group.kind == "managed":
        for path, key in each(group, "taints", lambda taint: taint.key):
            yield from _eks_key_length((*path, "key"), key)
        if (count := len(group.taints)) > MAX_MANAGED_TAINTS:
            yield Problem(
                ("taints",), f"has {count}, and a managed group takes {MAX_MANAGED_TAINTS}. Remove some."
            )


@checks.of(KubeletSpec)
def flags_do_not_override_settings(kubelet: KubeletSpec) -> Found:
    for path, flag in each(kubelet, "args", str):
        if name := _SETTING_OF_FLAG.get(flag.partition("=")[0]):
            yield Problem(path, f"{show(flag)} would fight the group's `{name}`. Use that setting.")


@checks.of(NodeGroupSpec)
def one_pod_limit(group: NodeGroupSpec) -> Found:
    kubernetes = group.bottlerocket_settings.get("kubernetes")
    if group.max_pods and "maxPods" in group.kubelet.config:
        yield wrong(group, "max_pods", "cannot go with `kubelet.config.maxPods`. Keep one of them.")
    if group.max_pods and isinstance(kubernetes, dict) and "max-pods" in kubernetes:
        yield wrong(
            group, "max_pods", "cannot go with `max-pods` in `bottlerocket_settings`. Keep one of them."
        )


@checks.of(NodeGroupSpec)
def bottlerocket_settings_are_toml(group: NodeGroupSpec) -> Found:
    settings, here = group.bottlerocket_settings, "bottlerocket_settings"
    for path, value in leaves(settings, (here,)):
        if value is None:
            yield Problem(path, "null does not exist in TOML. Give a value, or remove the key.")
    for key, value in settings.items():
        if key == "settings" or "." in key:
            fix = "Nest the keys, starting below `settings`: {kubernetes: {...}}."
            yield Problem((here, key), f"{show(key)} would be taken as the name of one table. {fix}")
        elif key == "kubernetes" and not isinstance(value, dict | None):
            yield Problem((here, key), f"{show(value)} is not a mapping. Write `key: value` pairs.")


@checks.of(NodeGroupSpec)
def scripts_fit(group: NodeGroupSpec) -> Found:
    """Rendering gives the exact size. This much can be said at once, with a line number."""
    names = ("pre_script", "post_script", "user_data_template")
    sizes = {
        name: len(known_text(value_or(group, name, None)).replace("\r\n", "\n").encode()) for name in names
    }
    if (total := sum(sizes.values())) > MAX_USER_DATA_BYTES:
        yield too_large(max(sizes, key=sizes.__getitem__), total)


@checks.of(NodeGroupSpec)
def scripts_leave_the_bootstrap_alone(group: NodeGroupSpec) -> Found:
    if call := _BOOTSTRAP_CALL.search(known_text(group.pre_script)):
        fix = "Remove the call, or take over with `ami_id` and `user_data_template`."
        yield Problem(("pre_script",), f"calls {call[3]}, but the node is bootstrapped for you. {fix}")


@checks.of(NodeGroupSpec)
def template_is_all_of_the_user_data(group: NodeGroupSpec) -> Found:
    if group.user_data_template is None or group.launch_template is not None:
        return
    for name in dict.fromkeys(re.findall(PLACEHOLDER, known_text(group.user_data_template))):
        if name not in PLACEHOLDERS and (meant := nearest(name, PLACEHOLDERS, cutoff=0.85)):
            yield Problem(("user_data_template",), f"has {{{{{name}}}}}. Did you mean {{{{{meant}}}}}?")
    if not bootstraps_itself(group):
        fix = "Add `ami_id`, or use `pre_script`."
        yield wrong(group, "user_data_template", f"would be merged with EKS's own bootstrap. {fix}")
