"""CPU options, enclaves and hibernation, judged by what EC2 says that the group's types offer."""

from typing import Any

from pulumi import Output

from eks_components.components.core.base import Component
from eks_components.components.core.outputs import refuse
from eks_components.render.merge import present
from eks_components.spec import CpuSpec, NodeGroupSpec

_ANOTHER = "Choose another type, or remove this setting."


def template_arguments(owner: Component, spec: NodeGroupSpec) -> dict[str, Any]:
    """Only those that are in use, so that a group with none of them asks EC2 nothing."""
    if not (spec.differs("cpu") or spec.enclaves):
        return {}
    types = _offering(owner, spec)
    arguments: dict[str, Any] = {}
    if spec.differs("cpu"):
        arguments["cpu_options"] = types.apply(
            lambda known: _cpu(f"{owner.logical_name}.cpu", spec.cpu, known)
        )
    if spec.enclaves:
        arguments["enclave_options"] = types.apply(lambda _: {"enabled": True})
    return arguments


def if_it_can_hibernate(owner: Component, spec: NodeGroupSpec, pool: Any) -> Any:
    """`pool`, which is the provider's form of the group's warm pool."""
    names_its_type = spec.launch_template and spec.launch_template.has_instance_type
    if not _hibernates(spec) or names_its_type or spec.instance_requirements:
        return pool
    return _offering(owner, spec).apply(lambda _: pool)


def _hibernates(spec: NodeGroupSpec) -> bool:
    return spec.warm_pool is not None and spec.warm_pool.state == "hibernated"


def _offering(owner: Component, spec: NodeGroupSpec) -> Output[dict[str, Any]]:
    """EC2's answer for each type, if all offer what is asked. Mocks may know none of them."""

    def offering(answers: list[Any]) -> dict[str, Any]:
        known = {name: a for name, a in zip(spec.instance_types, answers, strict=True) if a.default_vcpus}
        for name, answer in known.items():
            features = answer.supported_cpu_features or ()
            lacking = {
                "enclaves": spec.enclaves and answer.nitro_enclaves_support == "unsupported",
                "cpu.amd_sev_snp": spec.cpu.amd_sev_snp and "amd-sev-snp" not in features,
                "cpu.nested_virtualization": spec.cpu.nested_virtualization
                and "nested-virtualization" not in features,
                "warm_pool.state": _hibernates(spec) and answer.hibernation_supported is False,
            }
            for setting in filter(lacking.get, lacking):
                refuse(f"{owner.logical_name}.{setting}", f"{name} does not offer this. {_ANOTHER}")
        return known

    return owner.lookups.instance_types(spec.instance_types).apply(offering)


def _cpu(place: str, cpu: CpuSpec, types: dict[str, Any]) -> Any:
    options: dict[str, Any] = {
        "amd_sev_snp": "enabled" if cpu.amd_sev_snp else None,
        "nested_virtualization": "enabled" if cpu.nested_virtualization else None,
    }
    if cpu.cores or cpu.threads_per_core:  # EC2 takes the two only together.
        cores = {name: (a.default_cores, a.valid_cores) for name, a in types.items()}
        threads = {name: (a.default_threads_per_core, a.valid_threads_per_cores) for name, a in types.items()}
        options["core_count"] = _count(f"{place}.cores", cpu.cores, cores)
        options["threads_per_core"] = _count(f"{place}.threads_per_core", cpu.threads_per_core, threads)
    return present(options)


def _count(place: str, stated: int | None, offers: dict[str, tuple[Any, Any]]) -> int | None:
    """`offers` has each type's default, and all that it takes."""
    defaults = {int(default) for default, _ in offers.values() if default}
    if stated is None and len(defaults) > 1:
        refuse(place, f"is missing, and {' and '.join(offers)} differ in it. Set a number that all take.")
    count = stated or next(iter(defaults), None)
    for name, (_, valid) in offers.items():
        if not valid:
            refuse(place, f"{name} has fixed cores and threads. {_ANOTHER}")
        if count not in valid:
            refuse(
                place, f"{name} does not take {count}. Use one of: {', '.join(str(int(n)) for n in valid)}."
            )
    return count
