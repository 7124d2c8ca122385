"""What a group's instance types can hold, as EC2 describes them: the pod limit and the EFAs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pulumi import Input, Output

from eks_components.components.core.base import Component
from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import checked, gated, known, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.render import hardware, inherited, requirements
from eks_components.render.hardware import Hardware, PodNetwork
from eks_components.spec import NodeGroupSpec, RequirementsSpec
from eks_components.spec.instances import reserved_in_one_zone
from eks_components.spec.scope import takes_max_pods
from eks_components.spec.user_data import stated_pod_limit


@dataclass(frozen=True)
class Sizing:
    max_pods: int | None = None
    reserved: dict[str, str] | None = None


def pod_network(cluster: ClusterRef, spec: NodeGroupSpec) -> PodNetwork:
    windows = spec.os == "windows"
    return PodNetwork(
        ipv6=cluster.ip_family == "ipv6",
        prefixes=cluster.defaults.prefix_delegation,
        custom=cluster.defaults.custom_networking and not windows,
        windows=windows,
    )


def sizing(
    owner: Component, cluster: ClusterRef, spec: NodeGroupSpec, renewed: Output[bool]
) -> Input[Sizing]:
    """The pod limit for the user data. Refuses a stated one that the machines cannot hold."""
    name, network, stated = owner.logical_name, pod_network(cluster, spec), stated_pod_limit(spec)
    derived = network.ipv6 or network.prefixes or network.custom
    if spec.instance_requirements:
        return _sizing_by_requirements(name, spec, spec.instance_requirements, network)
    if not (network.custom or (takes_max_pods(spec) and (stated or derived))):
        return Sizing()

    def size(values: list[Any]) -> Sizing:
        machines, is_renewed, judges_addresses = values
        if not is_renewed:
            return Sizing(spec.max_pods or (inherited.pod_limit(machines, network) if derived else None))
        for machine in machines:
            if network.custom and machine.cards[0] == 1:
                refuse(
                    f"{name}.instance_types",
                    f"{machine.name} has one interface, and custom networking puts pods on the others. "
                    "Choose another type.",
                )
            if stated and not network.windows:
                _check_limit(f"{name}.{stated[0]}", stated[1], machine, network if judges_addresses else None)
        limit = stated[1] if stated else hardware.pod_limit(machines, network)
        vcpus = max((machine.vcpus for machine in machines), default=2)
        return Sizing(limit, hardware.reserved(limit, vcpus) if takes_max_pods(spec) else None)

    return Output.all(_machines(owner, spec), renewed, bool(stated) and _plain_cni(cluster)).apply(size)


def _sizing_by_requirements(
    name: str, spec: NodeGroupSpec, wanted: RequirementsSpec, network: PodNetwork
) -> Sizing:
    """The types are not known, so this goes by the least memory that one may have."""
    stated, has_prefixes = stated_pod_limit(spec), network.ipv6 or network.prefixes
    if has_prefixes and (family := requirements.allowed_xen_family(wanted)):
        refuse(
            f"{name}.instance_requirements.allowed_types",
            f"they let in {family}, which is not a Nitro family and so gets no address prefixes. "
            "Name newer families, such as m6*.",
        )
    if not takes_max_pods(spec) or not (stated or has_prefixes or network.custom):
        return Sizing()
    if not (stated or has_prefixes):
        fix = "Set what the smallest of them can hold, or `prefix_delegation: true`."
        refuse(f"{name}.max_pods", f"with custom networking it depends on the types that are chosen. {fix}")
    most = hardware.pods_in_memory(wanted.memory_mib.min or 0)
    limit = stated[1] if stated else hardware.USUAL_PODS
    if limit > most and not network.windows:
        refuse(
            f"{name}.instance_requirements.memory_mib.min",
            f"a machine that small cannot hold {limit} pods. Raise it, or set a lower `max_pods`.",
        )
    return Sizing(limit, hardware.reserved(limit, wanted.vcpus.max or wanted.vcpus.min or 2))


def _check_limit(place: str, limit: int, machine: Hardware, network: PodNetwork | None) -> None:
    if limit > (most := hardware.affordable_pods(machine)):
        refuse(
            place,
            f"{limit} pods would have kubelet reserve nearly all of the memory of {machine.name}, or more. "
            f"Use {most} or fewer, or a larger type.",
        )
    if network and limit > (most := hardware.addressable_pods(machine, network) or limit):
        helps = hardware.addressable_pods(machine, replace(network, prefixes=True)) != most
        refuse(
            place,
            f"{limit} is more than the {most} pods that {machine.name} has addresses for, so the rest would "
            f"never start. Use {most} or fewer{', `prefix_delegation: true`' * helps}, or a larger type.",
        )


def _plain_cni(cluster: ClusterRef) -> Input[bool]:
    """Whether this program runs the VPC CNI, with no way to find addresses that the spec does not show."""
    values = getattr(wiring_of(cluster).addons.get("vpc-cni"), "configuration_values", None)
    if values is None:
        return False
    hidden = "POD_ENI" if cluster.defaults.prefix_delegation else "POD_ENI|PREFIX_DELEGATION"
    plain = values.apply(lambda text: not re.search(rf"ENABLE_({hidden})\W+true", text or ""))
    return Output.unsecret(known(values).apply(lambda is_known: plain if is_known else False))


def in_reserved_zone(name: str, spec: NodeGroupSpec, lookups: Lookups) -> Any:
    """The group's own `subnet_ids`. Refuses several zones where a reservation has machines in one."""
    if not reserved_in_one_zone(spec):
        return spec.subnet_ids

    def one_zone(subnets: list[Any]) -> None:
        if len(zones := sorted({subnet.availability_zone for subnet in subnets})) > 1:
            refuse(
                f"{name}.subnet_ids",
                f"they are in {' and '.join(zones)}, and a reservation has machines in one zone. "
                "Keep only the subnets of that zone.",
            )

    return gated(spec.subnet_ids, checked(lookups.subnets(spec.subnet_ids), one_zone))


def efa_interfaces(
    owner: Component, spec: NodeGroupSpec, security_group_ids: list[Any], renewed: Output[bool]
) -> Output[list[Any]]:
    def interfaces(values: list[Any]) -> list[Any]:
        machines, groups, is_renewed = values
        for machine in machines:
            if not machine.efas:
                refuse(
                    owner.logical_name,
                    f"{machine.name} has no Elastic Fabric Adapter. Choose another type or drop `efa`.",
                )
        layout = _layout(owner.logical_name, spec, machines) if is_renewed else inherited.efa_layout(machines)
        if spec.efa_only and machines:
            layout = _without_ip(owner.logical_name, spec, layout)
        return [{**each, "security_groups": groups, "delete_on_termination": "true"} for each in layout]

    return Output.all(_machines(owner, spec), security_group_ids, renewed).apply(interfaces)


def _layout(name: str, spec: NodeGroupSpec, machines: Sequence[Hardware]) -> list[dict[str, Any]]:
    layout = hardware.efa_layout(machines)
    if machines and all(each["interface_type"] == "interface" for each in layout):
        types = " and ".join(spec.instance_types)
        refuse(name, f"{types} take their EFAs on different network cards. Make a group for each.")
    if spec.public and len(layout) > 1:
        refuse(
            name,
            f"EC2 gives no public address to a machine with {len(layout)} interfaces, so with `efa` these "
            "nodes could not reach the internet. Remove `public`.",
        )
    return layout


def _without_ip(name: str, spec: NodeGroupSpec, layout: list[dict[str, Any]]) -> list[dict[str, Any]]:
    types = " and ".join(spec.instance_types)
    with_ip = [each["network_card_index"] for each in layout[1:] if each["interface_type"] == "efa"]
    for card in (card for card in spec.efa_ip_cards if card not in with_ip):
        refuse(f"{name}.efa_ip_cards", f"card {card} of {types} has no EFA that takes an address. Remove it.")
    if set(with_ip) <= set(spec.efa_ip_cards):
        refuse(f"{name}.efa_only", f"it has no effect: no card of {types} would lose an address. Remove it.")
    return hardware.efa_only(layout, spec.efa_ip_cards)


def _machines(owner: Component, spec: NodeGroupSpec) -> Output[list[Hardware]]:
    """Without those of which nothing is known, as under mocks that answer no lookup."""

    def described(answers: list[Any]) -> list[Hardware]:
        pairs = zip(spec.instance_types, answers, strict=True)
        return [_hardware(name, answer) for name, answer in pairs if answer.maximum_network_interfaces]

    return owner.lookups.instance_types(spec.instance_types).apply(described)


def _hardware(name: str, answer: Any) -> Hardware:
    count = int(answer.maximum_network_cards or 1)
    cards = [
        int(card.maximum_interfaces) for card in sorted(answer.network_cards or (), key=lambda c: c.index)
    ]
    if len(cards) != count:
        cards = [max(int(answer.maximum_network_interfaces) // count, 1)] * count
    return Hardware(
        name,
        vcpus=int(answer.default_vcpus),
        memory_mib=int(answer.memory_size),
        cards=tuple(cards),
        addresses=int(answer.maximum_ipv4_addresses_per_interface),
        efas=int(answer.efa_maximum_interfaces or count) if answer.efa_supported else 0,
    )
