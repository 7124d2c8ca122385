"""What a group asks of its machines beyond their type: requirements, CPU options, enclaves and EFAs."""

from typing import Any

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.state import Values
from eks_components.render.requirements import ARGUMENTS


def requirements(group: Group) -> Tree:
    """The setting `instance_requirements`, from a group's overrides or else from its template."""
    overrides = group.resource.block("mixed_instances_policy").block("launch_template").blocks("override")
    blocks = [each.block("instance_requirements") for each in (*overrides, group.machine.source)]
    wanted = next(filter(None, blocks), None)
    if wanted is None or group.managed:
        return {}
    found = compact(**{setting: _requirement(wanted, name) for setting, name in ARGUMENTS.items()})
    return {"vcpus": {"min": 0}, "memory_mib": {"min": 0}} | found


def _requirement(wanted: Values, name: str) -> Any:
    value = wanted.values.get(name)
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return value or None
    ends = {end: number for end, number in value[0].items() if number}
    return ends or ({"max": 0} if name == "accelerator_count" else None)  # A state has 0 for what is unset.


def processor_settings(group: Group) -> Tree:
    source = group.machine.source
    cpu = source.block("cpu_options")
    return compact(
        cpu=compact(
            cores=cpu.number("core_count") or None,
            threads_per_core=cpu.number("threads_per_core") or None,
            amd_sev_snp=cpu.text("amd_sev_snp") == "enabled" or None,
            nested_virtualization=cpu.text("nested_virtualization") == "enabled" or None,
        ),
        enclaves=source.block("enclave_options").flag("enabled") or None,
    )


def efa_settings(group: Group) -> Tree:
    interfaces = group.machine.source.blocks("network_interfaces")
    with_ip, without = (
        {each.number("network_card_index") for each in interfaces if each.text("interface_type") == kind}
        for kind in ("efa", "efa-only")
    )
    if without:
        return compact(efa=True, efa_only=True, efa_ip_cards=sorted(with_ip - {0}))
    return {"efa": True} if with_ip else {}
