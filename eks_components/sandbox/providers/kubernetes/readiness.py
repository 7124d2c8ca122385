"""When pulumi-kubernetes counts an object as ready. Each rule returns what is still missing, or ""."""

import json
from collections.abc import Callable
from typing import Any

from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext.parser import parse

from eks_components.sandbox.providers.plugin import ProviderError
from eks_components.sandbox.providers.values import Properties, lookup

Get = Callable[[Properties], Properties | None]
Rule = Callable[[Properties, Get], str]

_NOT_SEEN = "its controller has not seen it yet"


def rule_for(live: Properties, wait_for: str | None) -> Rule | None:
    """None if there is nothing to wait for, or nothing in the sandbox that could bring it about."""
    group = live["apiVersion"].rpartition("/")[0]
    if not wait_for:
        return _RULES.get((group, live["kind"]))
    rules = [_expression(text) for text in _expressions(wait_for)]
    if "." in group and not group.endswith(".k8s.io"):  # A custom resource, whose operator does not run.
        return None
    return lambda item, get: next(filter(None, (rule(item, get) for rule in rules)), "")


def is_warming_up(live: Properties) -> bool:
    """Its pods are Ready, and count only after `minReadySeconds`."""
    status = live.get("status", {})
    ready = status.get("readyReplicas", status.get("numberReady", 0))
    return bool(ready > status.get("availableReplicas", status.get("numberAvailable", 0)))


def condition(live: Properties, kind: str) -> Properties:
    conditions = live.get("status", {}).get("conditions", ())
    return next((each for each in conditions if each["type"].lower() == kind.lower()), {})


def _is_seen(live: Properties) -> bool:
    return bool(live["status"].get("observedGeneration", 0) >= live["metadata"]["generation"])


def _short_of(live: Properties, wanted: int, *counts: str) -> str:
    if not _is_seen(live):
        return _NOT_SEEN
    found = [(name, live["status"].get(name, 0)) for name in counts]
    return next((f"{name} is {count}, not {wanted}" for name, count in found if count != wanted), "")


def _deployment(live: Properties, get: Get) -> str:
    missing = _short_of(live, live["spec"]["replicas"], "availableReplicas", "updatedReplicas", "replicas")
    refusal = condition(live, "ReplicaFailure").get("message")
    return f"{missing}: {refusal}" if missing and refusal else missing


def _stateful_set(live: Properties, get: Get) -> str:
    is_rolled = live["spec"]["updateStrategy"]["type"] == "RollingUpdate"
    wanted, held_back = (
        live["spec"]["replicas"],
        lookup(live, "spec", "updateStrategy", "rollingUpdate", "partition"),
    )
    counts = ["updatedReplicas"] if is_rolled and not held_back else []
    return _short_of(live, wanted, "readyReplicas", "replicas", *counts)


def _daemon_set(live: Properties, get: Get) -> str:
    wanted = live["status"]["desiredNumberScheduled"]
    return _short_of(live, wanted, "numberAvailable", "updatedNumberScheduled")


def _replication_controller(live: Properties, get: Get) -> str:
    return _short_of(live, live["spec"]["replicas"], "availableReplicas")


def _job(live: Properties, get: Get) -> str:
    if (failed := condition(live, "Failed")).get("status") == "True":
        raise ProviderError(f"the Job has failed: {failed.get('message')}")
    return "" if condition(live, "Complete").get("status") == "True" else "the Job has not completed"


def _pod(live: Properties, get: Get) -> str:
    if live["status"]["phase"] == "Succeeded" or condition(live, "Ready").get("status") == "True":
        return ""
    return str(condition(live, "PodScheduled").get("message", "the pod is not Ready"))


def _claim(live: Properties, get: Get) -> str:
    if live["status"]["phase"] == "Bound":
        return ""
    name = live["spec"].get("storageClassName")
    kind = name and get(
        {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
    )
    if kind and kind["volumeBindingMode"] == "WaitForFirstConsumer":
        return ""
    return "the claim is not bound" + ("" if kind else ", and names no storage class that exists")


def _volume(live: Properties, get: Get) -> str:
    return "" if live["status"]["phase"] in ("Available", "Bound") else "the volume is not available"


def _quota(live: Properties, get: Get) -> str:
    return "" if live["status"].get("hard") == live["spec"].get("hard") else _NOT_SEEN


def _address(live: Properties) -> str:
    return "" if lookup(live, "status", "loadBalancer", "ingress") else "it has no load balancer's address"


def _service(live: Properties, get: Get) -> str:
    return _address(live) if live["spec"]["type"] == "LoadBalancer" else ""


def _ingress(live: Properties, get: Get) -> str:
    """Of all ingress controllers, the sandbox has only AWS's."""
    annotated = lookup(live, "metadata", "annotations", "kubernetes.io/ingress.class")
    return _address(live) if "alb" in (live["spec"].get("ingressClassName") or annotated or "") else ""


_RULES: dict[tuple[str, str], Rule] = {
    ("", "PersistentVolume"): _volume,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Pod"): _pod,
    ("", "ReplicationController"): _replication_controller,
    ("", "ResourceQuota"): _quota,
    ("", "Service"): _service,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("batch", "Job"): _job,
    ("networking.k8s.io", "Ingress"): _ingress,
}


def _expressions(annotation: str) -> list[str]:
    """One, or a JSON list of them."""
    try:
        listed = json.loads(annotation)
    except ValueError:
        return [annotation]
    return list(map(str, listed)) if isinstance(listed, list) else [annotation]


def _expression(text: str) -> Rule:
    form, _, rest = text.partition("=")
    if form == "condition":
        kind, _, wanted = rest.partition("=")
        status = (wanted or "True").lower()
        return lambda live, _: (
            "" if condition(live, kind).get("status", "").lower() == status else f"not {text}"
        )
    if form != "jsonpath":
        raise ProviderError(f'expected a "jsonpath=" or "condition=" prefix, got "{text}"')
    inner, _, wanted = rest.removeprefix("{").rpartition("}")
    try:
        path = parse(f"${inner.removeprefix('$')}")
    except JSONPathError as error:
        raise ProviderError(f"the sandbox cannot read {text}: {error}") from None

    def holds(live: Properties) -> bool:
        found = [_printed(match.value) for match in path.find(live)]
        return wanted.removeprefix("=") in found if wanted else bool(found)

    return lambda live, _: "" if holds(live) else f"not {text}"


def _printed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
