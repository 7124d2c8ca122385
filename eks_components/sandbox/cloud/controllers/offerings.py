"""The nodes that a NodePool may launch, and which of them waiting pods need. Small counts as cheap."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers.node_classes import NodeClass
from eks_components.sandbox.cloud.ec2.instances import Hardware, hardware
from eks_components.sandbox.kube import Machine, Taint, resources, scheduling
from eks_components.sandbox.kube.kubelet import DEFAULT_MAX_PODS, Kubelet
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE, ZONE
from eks_components.sandbox.kube.quantities import GIB, quantity

POOL = "karpenter.sh/nodepool"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"

_WELL_KNOWN = re.compile(r"(.+\.)?(kubernetes\.io|karpenter\.sh|k8s\.aws|eks\.amazonaws\.com)/.*")
_TYPE_NAME = re.compile(r"(?P<family>(?P<category>[a-z]+)-?(?P<generation>\d*)[^.]*)\.(?P<size>.+)")

Amounts = dict[str, float]


@dataclass(frozen=True)
class Offering:
    type: str
    hardware: Hardware
    labels: dict[str, str]
    taints: list[Json]
    node_class: NodeClass

    @cached_property
    def kubelet(self) -> Kubelet:
        given, is_auto = self.node_class.spec.get("kubelet", {}), COMPUTE_TYPE in self.labels
        return Kubelet(
            max_pods=given.get("maxPods", DEFAULT_MAX_PODS if is_auto else self.hardware.max_pods),
            labels=self.labels,
            taints=[Taint(taint["key"], taint.get("value", ""), taint["effect"]) for taint in self.taints],
            named_by_instance_id=is_auto,
            kube_reserved=given.get("kubeReserved", {}),
            system_reserved=given.get("systemReserved", {}),
        )

    @property
    def image(self) -> Json:
        return self.node_class.images[self.hardware.architecture]

    @cached_property
    def machine(self) -> Machine:
        """All but its id and its address."""
        spec, own = self.node_class.spec, self.hardware
        sizes = [item.get("ebs", {}).get("volumeSize", 0) for item in spec.get("blockDeviceMappings", ())]
        sizes.append(
            spec.get("ephemeralStorage", {}).get("size", "80Gi" if COMPUTE_TYPE in self.labels else 0)
        )
        return Machine(
            *("", "", ""),
            zone=self.labels[ZONE],
            instance_type=self.type,
            role=self.node_class.role,
            os=self.image.get("Os") or "al2023",
            arch=self.labels["kubernetes.io/arch"],
            kubelet_version=self.image.get("Kubelet"),
            vcpus=own.vcpus,
            memory_mib=own.memory_mib,
            disk_gib=int(max(map(quantity, sizes)) / GIB) or 20,
            devices=own.devices,
            image_id=self.image["ImageId"],
        )

    @property
    def capacity(self) -> Amounts:
        return {"cpu": self.hardware.vcpus, "memory": self.hardware.memory_mib * GIB / 1024, "nodes": 1}

    @cached_property
    def _room(self) -> Amounts:
        offered = resources.allocatable(self.machine, self.kubelet.max_pods or 0, self.kubelet)
        return {name: quantity(amount) for name, amount in offered.items()}

    def suits(self, pod: Json) -> bool:
        return scheduling.fits(pod["spec"], self.labels, self.taints)

    def holds(self, needs: Amounts) -> bool:
        return all(amount <= self._room.get(name, 0) for name, amount in needs.items())


def of_pool(pool: Json, node_class: NodeClass, region: str, is_auto: bool) -> Iterator[Offering]:
    """Smallest first, and Spot before On-Demand."""
    template = pool["spec"]["template"]
    rules = [*map(_for_the_scheduler, template["spec"].get("requirements", ()))]
    own = {rule["key"]: rule["values"] for rule in rules if rule["operator"] == "In"}
    free = {key: values for key, values in own.items() if not _WELL_KNOWN.fullmatch(key)}
    fixed = (template.get("metadata", {}).get("labels") or {}) | {POOL: pool["metadata"]["name"]}
    fixed |= {"topology.kubernetes.io/region": region, **({COMPUTE_TYPE: "auto"} if is_auto else {})}
    capacities = (
        ("spot", "on-demand") if any(rule["key"] == CAPACITY_TYPE for rule in rules) else ("on-demand",)
    )
    choices = {CAPACITY_TYPE: capacities, ZONE: sorted(node_class.subnets), **free}
    places = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    of_type = _requiring([rule for rule in rules if rule["key"] not in choices])
    of_place = _requiring([rule for rule in rules if rule["key"] in choices])
    places = [place for place in places if scheduling.fits(of_place, place, [])]
    domain, taints = (
        "eks.amazonaws.com" if is_auto else "karpenter.k8s.aws",
        template["spec"].get("taints", []),
    )
    for name, facts in _types(tuple(own.get(INSTANCE_TYPE, ()))):
        if image := node_class.images.get(facts.architecture):
            labels = fixed | _labels_of(name, facts, domain)
            labels["kubernetes.io/os"] = "windows" if image.get("Platform") == "windows" else "linux"
            if scheduling.fits(of_type, labels, []):
                yield from (Offering(name, facts, labels | place, taints, node_class) for place in places)


def _for_the_scheduler(rule: Json) -> Json:
    """Karpenter has two operators more."""
    if step := {"Gte": -1, "Lte": 1}.get(rule["operator"]):
        return rule | {"operator": rule["operator"][:2], "values": [str(int(rule["values"][0]) + step)]}
    return rule


def _requiring(rules: list[Json]) -> Json:
    terms = {"nodeSelectorTerms": [{"matchExpressions": rules}]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


@cache
def _types(named: tuple[str, ...]) -> list[tuple[str, Hardware]]:
    found = []
    for name in named or backends.instance_types():
        try:
            found.append((name, hardware(name)))
        except AwsError:
            continue
    return sorted(found, key=lambda item: (bool(item[1].devices), item[1].vcpus, item[1].memory_mib, item[0]))


def _labels_of(name: str, facts: Hardware, domain: str) -> dict[str, str]:
    parts = _TYPE_NAME.fullmatch(name)
    own = (parts.groupdict() if parts else {}) | {"cpu": str(facts.vcpus), "memory": str(facts.memory_mib)}
    own["hypervisor"] = backends.instance_type(name).get("Hypervisor", "nitro")
    for device, count in facts.devices.items():
        kind, maker = ("gpu", device.partition(".")[0]) if device.endswith("/gpu") else ("accelerator", "aws")
        own |= {f"{kind}-count": str(count), f"{kind}-manufacturer": maker}
    arch = "arm64" if facts.architecture == "arm64" else "amd64"
    labels = {f"{domain}/instance-{key}": value for key, value in own.items()}
    return labels | {INSTANCE_TYPE: name, "kubernetes.io/arch": arch}


def needs_of(pods: list[Json]) -> Amounts:
    total: Counter[str] = Counter(pods=len(pods))
    for pod in pods:
        total.update(resources.requests_of(pod))
    return dict(total)


def pack(
    pods: list[Json], offerings: list[Offering], daemons: list[Json]
) -> tuple[Offering, list[Json]] | None:
    """One node for as many of the pods as can share it. Of equal ones, the first."""
    chosen: list[Json] = []
    for pod in pods:
        needs = needs_of([*chosen, pod])
        if fitting := [each for each in offerings if each.suits(pod) and each.holds(needs)]:
            chosen.append(pod)
            offerings = fitting
    while chosen:
        for offering in offerings:
            if offering.holds(needs_of([*chosen, *filter(offering.suits, daemons)])):
                return offering, chosen
        chosen.pop()
    return None
