"""Creates a user's objects in a cluster, with stand-ins for what they only name."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator

from eks_components.errors import InputError
from eks_components.rehearsal.workloads.api import Api, Refused
from eks_components.rehearsal.workloads.objects import CONTROLLERS, Json, at, claims_of, each, pod_spec
from eks_components.rehearsal.workloads.selection import APPLIED, CLUSTER_WIDE, Workloads

_BUDGET = "PodDisruptionBudget"
_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def apply(api: Api, workloads: Workloads, settle: Callable[[], None]) -> Counter[str]:
    """Returns the count of what the cluster had already, by kind. Raises `InputError` for all refusals."""
    items = [copy.deepcopy(manifest.body) for manifest in workloads.objects]
    storage = _Storage(items, api.items("StorageClass"))
    stand_ins = [*_namespaces(items), *_classes(items), *storage.fit()]
    given = {_identity(item) for item in items}
    named = {_identity(item): item for item in stand_ins if _identity(item) not in given}
    todo = [
        *((item, f"{item['kind']} {name!r}, which a workload names") for (*_, name), item in named.items()),
        *((item, str(manifest)) for item, manifest in zip(items, workloads.objects, strict=True)),
    ]
    there: Counter[str] = Counter()
    problems: list[str] = []
    has_settled = False
    for item, place in sorted(todo, key=lambda pair: list(APPLIED).index(pair[0]["kind"])):
        if item["kind"] == _BUDGET and not (has_settled or problems):
            settle()  # Or each budget's status is written again for every pod that starts.
            has_settled = True
        if item["kind"] in CLUSTER_WIDE:
            item["metadata"].pop("namespace", None)
        elif not _LABEL.fullmatch(namespace := item["metadata"]["namespace"]):
            problems.append(f"{place}: {namespace!r} cannot name a namespace. Use a-z, 0-9 and dashes.")
            continue
        try:
            if not api.create(item) and _identity(item) in given:
                there[item["kind"]] += 1
        except Refused as refusal:
            problems.append(f"{place}: the API server refuses it: {refusal}")
    if problems:
        raise InputError("\n".join(problems))
    return there


def remove(api: Api, workloads: Workloads) -> None:
    """Delete the budgets, then the workloads, and the claims beside them, which StatefulSets would leave."""
    for manifest in sorted(workloads.objects, key=lambda manifest: manifest.kind != _BUDGET):
        if manifest.kind in (_BUDGET, *CONTROLLERS, "Pod"):
            api.delete(manifest.body)
    namespaces = {manifest.namespace for manifest in workloads.objects}
    for claim in api.items("PersistentVolumeClaim"):
        if claim["metadata"]["namespace"] in namespaces:
            api.delete(claim)


def _identity(item: Json) -> tuple[str, str, str]:
    metadata = item["metadata"]
    return item["kind"], "" if item["kind"] in CLUSTER_WIDE else metadata["namespace"], metadata["name"]


def _stand_in(kind: str, name: object, namespace: str = "", **fields: object) -> Json:
    metadata = {"name": str(name), "namespace": namespace}
    return {"apiVersion": APPLIED[kind], "kind": kind, "metadata": metadata, **fields}


def _namespaces(items: list[Json]) -> Iterator[Json]:
    for item in items:
        if _LABEL.fullmatch(name := item["metadata"]["namespace"]):
            yield _stand_in("Namespace", name)


def _classes(items: list[Json]) -> Iterator[Json]:
    for spec in map(pod_spec, items):
        if (name := spec.get("priorityClassName")) and not str(name).startswith("system-"):
            yield _stand_in("PriorityClass", name, value=0)
        if name := spec.get("runtimeClassName"):
            yield _stand_in("RuntimeClass", name, handler="runc")


class _Storage:
    """Sees to it that each claim can be bound. All that matters of a volume is the zone that it pins."""

    def __init__(self, items: list[Json], classes: list[Json]) -> None:
        self._items = items
        self._volumes = {item["metadata"]["name"] for item in self._of("PersistentVolume")}
        self._classes = {item["metadata"]["name"]: item for item in (*self._of("StorageClass"), *classes)}
        marks = {name: at(item, "metadata", "annotations") for name, item in self._classes.items()}
        self._default = next((name for name in marks if marks[name].get(_IS_DEFAULT) == "true"), "")

    def _of(self, *kinds: str) -> list[Json]:
        return [item for item in self._items if item["kind"] in kinds]

    def fit(self) -> Iterator[Json]:
        """Edits the claims, and gives the stand-ins that they and the pods need."""
        for claim in self._of("PersistentVolumeClaim"):
            yield from self._fit(at(claim, "spec"))
        for item in self._of(*CONTROLLERS, "Pod"):
            volumes = (at(v, "ephemeral", "volumeClaimTemplate") for v in each(pod_spec(item), "volumes"))
            for template in (*each(at(item, "spec"), "volumeClaimTemplates"), *filter(None, volumes)):
                yield from self._fit(at(template, "spec"))
            for name in claims_of(pod_spec(item)):
                yield from self._fit(spec := dict(_CLAIM))
                yield _stand_in("PersistentVolumeClaim", name, item["metadata"]["namespace"], spec=spec)

    def _fit(self, claim: Json) -> Iterator[Json]:
        name = claim.get("storageClassName")
        if str(claim.get("volumeName")) in self._volumes or (name == "" and self._volumes):
            return
        for key in ("volumeName", "selector", "dataSource", "dataSourceRef"):
            claim.pop(key, None)
        driver = "efs" if "Many" in str(claim.get("accessModes")) else "ebs"
        name = claim["storageClassName"] = str(name or self._default or f"stand-in-{driver}")
        if name not in self._classes:
            settings = {"provisioner": f"{driver}.csi.aws.com", "volumeBindingMode": "WaitForFirstConsumer"}
            yield _stand_in("StorageClass", name, "", **settings)
