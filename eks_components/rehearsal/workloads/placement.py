"""Why a pod that the scheduler could not place has no node, and what to do about it.

The scheduler's own message counts nodes by kind of obstacle. It names no size, label or zone.
"""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from eks_components.rehearsal.workloads.census import Census, Name, workload_of
from eks_components.rehearsal.workloads.objects import (
    ZONE,
    Json,
    at,
    claims_of,
    condition,
    each,
    holds,
    meets,
    pod_spec,
)

ARCHITECTURE = "kubernetes.io/arch"

_INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_ADD_NODES = "Raise the group's size, or choose a larger instance type"

Amounts = dict[str, Decimal]


class Placement:
    """`leaving` names the nodes that the step tried to empty."""

    def __init__(self, before: Census, after: Census, leaving: set[str]) -> None:
        self._before, self._after = before, after
        self._nodes = [
            node
            for name, node in after.nodes.items()
            if holds(node, "Ready")
            and name not in leaving
            and _labels(node).get("eks.amazonaws.com/compute-type") != "fargate"
        ]

    def trouble(self, name: Name) -> str:
        """Why a workload has fewer Ready pods than it wants."""
        if not (waiting := self._waiting.get(name)):
            refusal = condition(self._after.workloads.get(name, {}), "ReplicaFailure").get("message")
            return f"its pods are refused: {refusal}" if refusal else "its pods were not made again"
        pod = min(waiting, key=lambda each: each["metadata"]["name"])
        if node := pod["spec"].get("nodeName"):
            reason = condition(self._after.nodes.get(node, {}), "Ready").get("message")
            return f"its pods do not start on their node{f': {reason}' if reason else ''}"
        return self._nearest_miss(pod) or _in_the_schedulers_words(pod)

    def no_other_node(self, name: Name) -> str:
        """What keeps a workload off the nodes that stay, if one can tell."""
        pods = [pod for pod in self._after.items["Pod"] if workload_of(pod) == name]
        return next(filter(None, map(self._nearest_miss, pods)), "")

    def shut_out(self, name: Name) -> str:
        """The taint that keeps a DaemonSet off nodes that it selects, if there is one."""
        spec = pod_spec(self._after.workloads[name])
        selected = (node for node in self._nodes if not any(_unmet_labels(spec, node)))
        return min((text for node in selected for text in _taints(spec, node)), default="")

    @cached_property
    def _waiting(self) -> dict[Name, list[Json]]:
        found = defaultdict(list)
        for pod in self._after.items["Pod"]:
            if not holds(pod, "Ready"):
                found[workload_of(pod)].append(pod)
        return found

    def _nearest_miss(self, pod: Json) -> str:
        """Of the nodes with the fewest obstacles, one that the step made or changed is the likely cause."""
        if not self._nodes:
            return "no node is left that takes pods. Keep a group with Ready nodes"
        misses = [(list(self._obstacles(pod, node)), not self._has_changed(node)) for node in self._nodes]
        obstacles, _ = min(misses, key=lambda miss: (len(miss[0]), miss[1], miss[0]))
        return obstacles[0] if obstacles else ""

    def _has_changed(self, node: Json) -> bool:
        old = self._before.nodes.get(node["metadata"]["name"])
        return not old or (_labels(old), old["spec"].get("taints")) != (
            _labels(node),
            node["spec"].get("taints"),
        )

    def _obstacles(self, pod: Json, node: Json) -> Iterator[str]:
        yield from _unmet_labels(pod["spec"], node)
        yield from _taints(pod["spec"], node)
        for claim in claims_of(pod["spec"]):
            volume = self._volumes.get((pod["metadata"]["namespace"], claim))
            if unmet := _unmet(at(volume, "spec", "nodeAffinity", "required"), node):
                if unmet["key"] == ZONE:
                    where = " or ".join(unmet.get("values", ()))
                    yield f"its volume {claim} is in {where}, which has no node for it. Keep a node there"
                else:
                    yield f"its volume {claim} needs a node with {_written(unmet)}. Move its data first"
        yield from self._lacks(_requests(pod["spec"]), node)

    @cached_property
    def _volumes(self) -> dict[tuple[str, str], Json]:
        """By the namespace and name of their claims."""
        bound = ((at(volume, "spec", "claimRef"), volume) for volume in self._after.items["PersistentVolume"])
        return {(claim["namespace"], claim["name"]): volume for claim, volume in bound if claim}

    @cached_property
    def _used(self) -> dict[str, Amounts]:
        used: dict[str, Amounts] = defaultdict(lambda: defaultdict(Decimal))
        for pod in self._after.items["Pod"]:
            for resource, amount in _requests(pod["spec"]).items():
                used[pod["spec"].get("nodeName", "")][resource] += amount
        return used

    def _lacks(self, needs: Amounts, node: Json) -> Iterator[str]:
        offers = defaultdict(Decimal, _amounts(at(node, "status", "allocatable")))
        used, machine = self._used[node["metadata"]["name"]], _labels(node).get(_INSTANCE_TYPE, "its node")
        too_large = [resource for resource in needs if needs[resource] > offers[resource]]
        taken = [resource for resource in needs if needs[resource] > offers[resource] - used[resource]]
        if resource := next(iter(too_large), ""):
            wanted, offered = _sized(resource, needs[resource]), _number(resource, offers[resource])
            yield f"needs {wanted}, and {machine} offers {offered}. Choose a type with more, or ask for less"
        elif taken == ["pods"]:
            yield f"the nodes are full: {machine} takes {offers['pods']} pods. {_ADD_NODES}"
        elif taken:
            yield f"needs {_sized(taken[0], needs[taken[0]])}, and no {machine} has that free. {_ADD_NODES}"


def _labels(node: Json) -> Json:
    return at(node, "metadata", "labels")


def _unmet(selector: Json, node: Json) -> Json:
    """A requirement that keeps a node selector from matching. Any one of its terms would do."""
    misses = [
        next((wish for wish in each(term, "matchExpressions") if not meets(wish, _labels(node))), {})
        for term in each(selector, "nodeSelectorTerms")
    ]
    return misses[0] if misses and all(misses) else {}


def _unmet_labels(spec: Json, node: Json) -> Iterator[str]:
    wishes = [{"key": k, "operator": "In", "values": [v]} for k, v in at(spec, "nodeSelector").items()]
    affinity = at(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    for wish in (*wishes, _unmet(affinity, node)):
        if wish and not meets(wish, _labels(node)):
            value, machine = _labels(node).get(wish["key"]), _labels(node).get(_INSTANCE_TYPE, "the node")
            has = f"{machine} has {value}" if value else f"{machine} has no such label"
            change = f"build its images for {value} and " if wish["key"] == ARCHITECTURE else ""
            yield f"needs {_written(wish)}, and {has}. Keep a group that fits, or {change}change its selector"


def _written(requirement: Json) -> str:
    key, operator, values = requirement["key"], requirement["operator"], requirement.get("values", ())
    if operator == "In":
        return f"{key}={' or '.join(values)}"
    return f"{key} {operator} {', '.join(values)}".strip()


def _taints(spec: Json, node: Json) -> Iterator[str]:
    for taint in each(at(node, "spec"), "taints"):
        tolerated = any(_tolerates(toleration, taint) for toleration in each(spec, "tolerations"))
        if taint["effect"] != "PreferNoSchedule" and not tolerated:
            written = f"{taint['key']}={taint.get('value', '')}".removesuffix("=") + f":{taint['effect']}"
            yield f"does not tolerate the taint {written}. Add a toleration, or keep a group without it"


def _tolerates(toleration: Json, taint: Json) -> bool:
    if any(toleration.get(field) not in (None, "", taint[field]) for field in ("key", "effect")):
        return False
    return bool(
        toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    )


def _amounts(quantities: Json) -> Amounts:
    from kubernetes.utils.quantity import parse_quantity  # It loads slowly, and most steps strand nothing.

    return {resource: parse_quantity(quantity) for resource, quantity in quantities.items()}


def _requests(spec: Json) -> Amounts:
    """Containers and sidecars run together. Any other init container runs beside the sidecars before it."""
    running: Amounts = defaultdict(Decimal)
    peak: Amounts = defaultdict(Decimal)
    starting = [(each_, each_.get("restartPolicy") == "Always") for each_ in each(spec, "initContainers")]
    for container, stays in (*starting, *((container, True) for container in spec["containers"])):
        for resource, amount in _amounts(at(container, "resources", "requests")).items():
            peak[resource] = max(peak[resource], running[resource] + amount)
            running[resource] += amount * stays
    return peak | _amounts(at(spec, "resources", "requests")) | {"pods": Decimal(1)}


def _number(resource: str, amount: Decimal) -> str:
    if not amount:
        return "none"
    is_bytes = resource in ("memory", "ephemeral-storage")
    unit, size = ("", 1) if not is_bytes else (" GiB", 2**30) if amount >= 2**30 else (" MiB", 2**20)
    return f"{round(float(amount / size), 2 if is_bytes else 3):g}{unit}"


def _sized(resource: str, amount: Decimal) -> str:
    if resource == "cpu":
        return f"{_number(resource, amount)} CPU{'s' * (amount != 1)}"
    return f"{_number(resource, amount)} of {resource}"


def _in_the_schedulers_words(pod: Json) -> str:
    message = condition(pod, "PodScheduled").get("message", "it has not looked at the pod")
    first = message.partition(". ")[0].rstrip(".")
    return f"the scheduler says: {first}. Add nodes that suit it, or ease its rules"
