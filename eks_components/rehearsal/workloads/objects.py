"""Reading Kubernetes objects as plain data. One from a user's file may have any shape."""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]

# The kinds that keep pods running, with their API version.
CONTROLLERS = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "ReplicationController": "v1",
}
ZONE = "topology.kubernetes.io/zone"


def at(item: Any, *path: str) -> Json:
    """The mapping at that path, or an empty one."""
    for key in path:
        item = item.get(key) if isinstance(item, dict) else None
    return item if isinstance(item, dict) else {}


def each(item: Json, key: str) -> list[Json]:
    """The mappings in the list under that key."""
    entries = item.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def pod_spec(item: Json) -> Json:
    return at(item, "spec") if item["kind"] == "Pod" else at(item, "spec", "template", "spec")


def claims_of(spec: Json) -> list[str]:
    """The names of the claims that a pod mounts."""
    sources = (at(volume, "persistentVolumeClaim") for volume in each(spec, "volumes"))
    return [str(source["claimName"]) for source in sources if "claimName" in source]


def controller_of(item: Json) -> Json:
    """The reference to an object's controller, if it has one."""
    return next((ref for ref in each(at(item, "metadata"), "ownerReferences") if ref.get("controller")), {})


def condition(item: Json, type_: str) -> Json:
    """The condition of that type, or an empty one."""
    return next((found for found in each(at(item, "status"), "conditions") if found["type"] == type_), {})


def holds(item: Json, type_: str) -> bool:
    return condition(item, type_).get("status") == "True"


def selects(selector: Json | None, labels: Mapping[str, str]) -> bool:
    """An empty label selector selects everything, and a missing one nothing."""
    if selector is None or not at(selector, "matchLabels").items() <= labels.items():
        return False
    return all(meets(requirement, labels) for requirement in each(selector, "matchExpressions"))


def meets(requirement: Json, labels: Mapping[str, str]) -> bool:
    value, values = labels.get(requirement["key"]), requirement.get("values") or []
    match requirement["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case operator:
            if value is None or not (value.isdecimal() and values[0].isdecimal()):
                return False
            return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
