"""Which of a user's objects a rehearsal applies: those that decide where pods run and when they may go."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from eks_components.errors import InputError
from eks_components.facts.regions import REGION_PATTERN
from eks_components.rehearsal.workloads.cleaning import cleaned
from eks_components.rehearsal.workloads.manifests import Manifest, read_manifests
from eks_components.rehearsal.workloads.objects import CONTROLLERS, at, controller_of

MAX_PODS = 3000
MAX_OBJECTS = 5000

CLUSTER_WIDE = {
    "Namespace": "v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "RuntimeClass": "node.k8s.io/v1",
    "StorageClass": "storage.k8s.io/v1",
    "PersistentVolume": "v1",
}
APPLIED = {
    **CLUSTER_WIDE,
    "LimitRange": "v1",
    "PersistentVolumeClaim": "v1",
    **CONTROLLERS,
    "Pod": "v1",
    "PodDisruptionBudget": "policy/v1",
}
"""With the API version of each, in the order in which they are applied."""

_ZONE = re.compile(rf"'(?P<region>{REGION_PATTERN})[a-z]'")

_Key = tuple[str, str, str]


@dataclass(frozen=True)
class Workloads:
    objects: list[Manifest]
    """Ready to be created, in order."""
    skipped: Counter[str]
    """How many objects of each kind are left out."""
    orphans: list[Manifest]
    """Running pods that are left out because their controller is."""

    @property
    def region(self) -> str | None:
        """That of their volumes, which could not be mounted in any other."""
        volumes = (
            at(each.body, "spec", "nodeAffinity") for each in self.objects if each.kind == "PersistentVolume"
        )
        return next((zone["region"] for volume in volumes if (zone := _ZONE.search(str(volume)))), None)


def read_workloads(*paths: str | os.PathLike[str]) -> Workloads:
    """Raises `InputError` for a mistake, for input with nothing to run, and past the limits."""
    manifests, where = read_manifests(*paths), ", ".join(map(str, paths))
    known = [manifest for manifest in manifests if _is_of_an_applied_kind(manifest)]
    if problems := list(_problems(known)):
        raise InputError("\n".join(problems))
    given = {key_of(manifest): manifest for manifest in known}
    fewest = dict(_autoscaled(manifests))
    objects = [
        _scaled(cleaned(manifest, APPLIED[manifest.kind]), fewest.get(key, 0))
        for key, manifest in given.items()
        if _is_needed(manifest, given)
    ]
    objects.sort(key=lambda manifest: list(APPLIED).index(manifest.kind))
    _check_size(objects, where)
    skipped = Counter(each.kind for each in manifests) - Counter(each.kind for each in objects)
    return Workloads(objects, skipped, [each for each in given.values() if _is_orphan(each, given)])


def key_of(manifest: Manifest) -> _Key:
    return manifest.kind, "" if manifest.kind in CLUSTER_WIDE else manifest.namespace, manifest.name


def _is_of_an_applied_kind(manifest: Manifest) -> bool:
    """A custom resource may have the same kind, in a group of its own."""
    group = APPLIED.get(manifest.kind, "").rpartition("/")[0]
    return manifest.kind in APPLIED and manifest.group in (group, "extensions", "")


def _problems(manifests: list[Manifest]) -> Iterator[str]:
    seen: dict[_Key, Manifest] = {}
    for manifest in manifests:
        replicas = at(manifest.body, "spec").get("replicas")
        first = seen.setdefault(key_of(manifest), manifest)
        if not manifest.name:
            yield f"{manifest.place}: this {manifest.kind} has no name. Give it `metadata.name`."
        elif replicas is not None and (type(replicas) is not int or replicas < 0):
            yield f"{manifest}: spec.replicas: {replicas!r} is not a number of pods. Give one such as 2."
        elif first.body.get("spec") != manifest.body.get("spec") and manifest.kind != "Namespace":
            yield f"{manifest}: differs from the one at {first.place}. Give the files of one cluster."


def _owner(manifest: Manifest) -> _Key:
    reference = controller_of(manifest.body)
    return str(reference.get("kind", "")), manifest.namespace, str(reference.get("name", ""))


def _has_ended(manifest: Manifest) -> bool:
    phase = at(manifest.body, "status").get("phase")
    return phase in ("Succeeded", "Failed", "Released") or bool(manifest.metadata.get("deletionTimestamp"))


def _is_needed(manifest: Manifest, given: dict[_Key, Manifest]) -> bool:
    """What its controller will make is not made twice. An operator's StatefulSet stands by itself."""
    owner = _owner(manifest)
    if manifest.kind == "Pod" and owner[0]:
        return False
    if manifest.kind == "ReplicaSet" and owner[0] and at(manifest.body, "spec").get("replicas") == 0:
        return False
    if manifest.kind == "PriorityClass" and manifest.name.startswith("system-"):
        return False
    return not _has_ended(manifest) and not (manifest.kind in CONTROLLERS and owner in given)


def _is_orphan(manifest: Manifest, given: dict[_Key, Manifest]) -> bool:
    kind, namespace, name = _owner(manifest)
    if manifest.kind != "Pod" or kind in ("", "Job", "Node") or _has_ended(manifest):
        return False
    return not {(kind, namespace, name), ("Deployment", namespace, name.rpartition("-")[0])} & given.keys()


def _autoscaled(manifests: list[Manifest]) -> Iterator[tuple[_Key, int]]:
    """Files leave `replicas` to an autoscaler, which keeps at least its minimum."""
    for manifest in manifests:
        spec = at(manifest.body, "spec")
        target = at(spec, "scaleTargetRef")
        fewest = spec.get("minReplicaCount" if manifest.kind == "ScaledObject" else "minReplicas")
        if manifest.kind in ("HorizontalPodAutoscaler", "ScaledObject") and isinstance(fewest, int):
            yield (str(target.get("kind", "Deployment")), manifest.namespace, str(target.get("name"))), fewest


def _pods(manifest: Manifest) -> int:
    replicas = at(manifest.body, "spec").get("replicas")
    return int(manifest.kind in (*CONTROLLERS, "Pod")) if replicas is None else int(replicas)


def _scaled(manifest: Manifest, fewest: int) -> Manifest:
    """An autoscaler leaves alone what was scaled to zero."""
    if not 0 < _pods(manifest) < fewest:
        return manifest
    return replace(manifest, body=manifest.body | {"spec": at(manifest.body, "spec") | {"replicas": fewest}})


def _check_size(objects: list[Manifest], where: str) -> None:
    if not any(manifest.kind in (*CONTROLLERS, "Pod", "PodDisruptionBudget") for manifest in objects):
        kinds = "Deployment, StatefulSet, DaemonSet, disruption budget or pod without a controller"
        raise InputError(f"{where}: holds no {kinds}. Give the objects that make your pods.")
    sizes = {"pods": (sum(map(_pods, objects)), MAX_PODS), "objects to apply": (len(objects), MAX_OBJECTS)}
    for what, (count, most) in sizes.items():
        if count > most:
            fix = "Rehearse some namespaces at a time."
            raise InputError(f"{where}: has {count:,} {what}, and the limit is {most:,}. {fix}")
