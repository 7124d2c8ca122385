"""What changes between two forms of an object, and which changes replace it."""

from collections.abc import Iterator
from typing import Any

from eks_components.sandbox.providers.kubernetes.objects import annotation
from eks_components.sandbox.providers.plugin import Change, Diff
from eks_components.sandbox.providers.values import UNKNOWN, Path, Properties, is_under, lookup, parse_path

_IDENTITY = (("metadata", "name"), ("metadata", "namespace"))
_IMMUTABLE = {
    "ClusterRoleBinding": ("roleRef",),
    "DaemonSet": ("spec.selector",),
    "Deployment": ("spec.selector",),
    "Job": ("spec.selector", "spec.template"),
    "PersistentVolumeClaim": (
        "spec.accessModes",
        "spec.selector",
        "spec.storageClassName",
        "spec.volumeName",
    ),
    "Pod": ("spec.affinity", "spec.containers[*].ports", "spec.containers[*].resources"),
    "ReplicaSet": ("spec.selector",),
    "RoleBinding": ("roleRef",),
    "Secret": ("type",),
    "Service": ("spec.clusterIP",),
    "StatefulSet": (
        "spec.podManagementPolicy",
        "spec.selector",
        "spec.serviceName",
        "spec.volumeClaimTemplates",
    ),
    "StorageClass": ("parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"),
}
_DATA = {"ConfigMap": ("data", "binaryData"), "Secret": ("data", "stringData")}


def diff(old: Properties, new: Properties, patch: bool, mutable: set[str]) -> Diff:
    """`mutable` holds the kinds whose data the provider is set to update in place."""
    kind = new.get("kind", "")
    forcing: list[str] = []
    if not patch:
        forcing += _IMMUTABLE.get(kind, ())
        if kind not in mutable or old.get("immutable"):
            forcing += _DATA.get(kind, ())
    patterns = [*_IDENTITY, *map(parse_path, forcing)]
    changes = [
        Change.between(path, before, after, any(_touches(path, before, after, p) for p in patterns))
        for path, before, after in differences(_placed(old, new), _placed(new, old), ())
    ]
    # Two objects cannot share a name, so an explicit one that stays must be freed first.
    moves = any(is_under(change.path, identity) for change in changes for identity in _IDENTITY)
    autonamed = annotation(new, "autonamed") == "true"
    return Diff(changes, any(change.replaces for change in changes) and not moves and not autonamed)


def _placed(one: Properties, other: Properties) -> Properties:
    """Naming the namespace `default` changes nothing."""
    if lookup(one, "metadata", "namespace") is None and lookup(other, "metadata", "namespace") == "default":
        return {**one, "metadata": {**one.get("metadata", {}), "namespace": "default"}}
    return one


def _touches(path: Path, before: Any, after: Any, pattern: Path) -> bool:
    if is_under(path, pattern):
        return True
    inside = pattern[len(path) :]
    return is_under(path, pattern[: len(path)]) and lookup(before, *inside) != lookup(after, *inside)


def differences(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, index))
    elif new is UNKNOWN or (old != new and not (old in (None, {}, []) and new in (None, {}, []))):
        yield path, old, new
