"""Whether a node with some labels and taints is worth starting for a pod. The real scheduler places it."""

from eks_components.sandbox.kube.model import Json


def fits(pod_spec: Json, labels: dict[str, str], taints: list[Json]) -> bool:
    affinity = pod_spec.get("affinity", {}).get("nodeAffinity", {})
    terms = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms", [{}])
    return (
        pod_spec.get("nodeSelector", {}).items() <= labels.items()
        and any(all(_holds(rule, labels) for rule in term.get("matchExpressions", ())) for term in terms)
        and all(tolerates(pod_spec, taint) for taint in taints if taint["effect"] != "PreferNoSchedule")
    )


def tolerates(pod_spec: Json, taint: Json) -> bool:
    return any(
        toleration.get("key", "") in ("", taint["key"])
        and toleration.get("effect", "") in ("", taint["effect"])
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in pod_spec.get("tolerations", ())
    )


def _holds(rule: Json, labels: dict[str, str]) -> bool:
    value, values = labels.get(rule["key"]), rule.get("values", ())
    match rule["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" if value and value.isdecimal() and values[0].isdecimal():
            return int(value) > int(values[0]) if rule["operator"] == "Gt" else int(value) < int(values[0])
    return False
