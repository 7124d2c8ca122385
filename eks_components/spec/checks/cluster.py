"""Checks of the control plane's name, logs and key, and of the keys and tags of every section."""

from collections.abc import Iterator

from eks_components.errors import KeyPath, Problem
from eks_components.spec.checks.common import Checks, Found, no_effect, not_both, repeats, value_or
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec, EncryptionSpec, LogsSpec
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.values import MAX_TAGS, key_complaint

checks = Checks()

_KEYED = ("access_entries", "oidc_login", "node_groups", "fargate_profiles", "workload_identities")


@checks.of(ControlPlaneSpec)
def one_name(spec: ControlPlaneSpec) -> Found:
    if spec.name is None and spec.name_prefix is None:
        yield Problem(("name_prefix",), "is missing. Add it, or `name` for an exact name.")
    yield from not_both(spec, "name", "name_prefix")


@checks.of(ControlPlaneSpec)
def keys_can_name_resources(spec: ControlPlaneSpec) -> Found:
    """Not a rule of the key's type, as a bad key would then hide the mistakes under it."""
    for name in _KEYED:
        for key in value_or(spec, name, ()):
            if complaint := key_complaint(key):
                yield Problem((name, key), f"the key {show(key)} {complaint}")


def _joined_keys(spec: ClusterSpec, *names: str) -> Iterator[tuple[KeyPath, str]]:
    for group_key, group in spec.node_groups.items():
        for name in names:
            for key in {**value_or(spec, name, {}), **value_or(group, name, {})}:
                if name == "security_group_rules" or group.kind == "managed":
                    yield ("node_groups", group_key, name, key), f"{group_key}-{key}"


@checks.of(ClusterSpec)
def keys_give_different_names(spec: ClusterSpec) -> Found:
    """Rules, and the tags of a managed group, are resources named after the group's key and their own."""
    fix = "Both would give one resource name. Change one of the keys."
    yield from repeats(_joined_keys(spec, "security_group_rules"), fix)
    tags = {(path[1], name): (path, name) for path, name in _joined_keys(spec, "tags", "resource_tags")}
    yield from repeats(tags.values(), fix)


@checks.of(ClusterSpec)
def karpenter_keeps_its_key(spec: ClusterSpec) -> Found:
    if spec.karpenter and (key := "karpenter-controller") in spec.workload_identities:
        fix = "Choose another key, or use `karpenter.controller_role`."
        yield Problem(("workload_identities", key), f"the key {show(key)} is taken by `karpenter`. {fix}")


@checks.of(ControlPlaneSpec, NodeGroupSpec)
def a_tag_has_one_value(owner: ControlPlaneSpec | NodeGroupSpec) -> Found:
    for key, value in owner.resource_tags.items():
        if key in owner.tags:
            yield Problem(
                ("resource_tags", key), f"{show(value)} is for a key that `tags` has too. Keep one."
            )


@checks.of(ControlPlaneSpec)
def tags_fit_together(spec: ControlPlaneSpec) -> Found:
    def too_many(count: int) -> str:
        return f"come to {count} with the shared ones, and AWS allows {MAX_TAGS}. Remove some."

    common = spec.tags.keys() | spec.resource_tags.keys()
    if len(common) > MAX_TAGS:
        yield Problem(("resource_tags",), too_many(len(common)))
        return
    for name in ("node_groups", "fargate_profiles", "addons"):
        for key, part in value_or(spec, name, {}).items():
            count = len(common.union(value_or(part, "tags", ()), value_or(part, "resource_tags", ())))
            if count > MAX_TAGS:
                yield Problem((name, key, "tags"), too_many(count))


@checks.of(LogsSpec)
def log_group_is_ours(logs: LogsSpec) -> Found:
    if not logs.manage_group or not logs.types:
        cause = "`types: []`" if logs.manage_group else "`manage_group: false`"
        reason = f"with {cause}, as no log group is made. Remove one of them."
        yield from no_effect(logs, "retention_days kms_key_arn keep", reason)


@checks.of(EncryptionSpec)
def key_settings_have_a_key(encryption: EncryptionSpec) -> Found:
    if not encryption.enabled:
        yield from no_effect(
            encryption, "key_arn deletion_window_days aliases", "with `enabled: false`. Remove one of them."
        )
    elif encryption.key_arn is not None:
        yield from no_effect(
            encryption, "deletion_window_days aliases", "with `key_arn`, as no key is made. Remove it."
        )
