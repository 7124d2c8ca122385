"""Checks of instance requirements, and of the settings that only some machines offer."""

from fnmatch import fnmatchcase

from eks_components.errors import Problem
from eks_components.spec.checks.common import Checks, Found, each, no_effect, not_both, wrong
from eks_components.spec.drafts import under
from eks_components.spec.images import has_own_image
from eks_components.spec.instances import machine_of
from eks_components.spec.machines import DecimalRangeSpec, RangeSpec, RequirementsSpec
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec

checks = Checks()

_OF_ACCELERATORS = "accelerator_types accelerator_manufacturers accelerator_names accelerator_memory_mib"


@checks.of(RangeSpec, DecimalRangeSpec)
def range_holds_something(range_: RangeSpec | DecimalRangeSpec) -> Found:
    if range_.min is None and range_.max is None:
        yield Problem((), "is empty. Add `min` or `max`.")
    elif range_.min is not None and range_.max is not None and range_.min > range_.max:
        yield wrong(range_, "min", f"is above max ({range_.max}). Lower it or raise max.")


@checks.of(RequirementsSpec)
def only_accelerators_can_be_none(wanted: RequirementsSpec) -> Found:
    """The provider leaves any other `max` of 0 out, which would allow everything."""
    for name in RequirementsSpec.model_fields:
        range_ = getattr(wanted, name)
        if isinstance(range_, RangeSpec | DecimalRangeSpec) and range_.max == 0 and name != "accelerators":
            yield from under(
                (name,), [wrong(range_, "max", "would be taken as no limit. Raise or remove it.")]
            )


@checks.of(RequirementsSpec)
def requirements_agree(wanted: RequirementsSpec) -> Found:
    yield from not_both(wanted, "allowed_types", "excluded_types")
    yield from not_both(wanted, "spot_percent_over_lowest", "spot_percent_of_on_demand")
    if wanted.local_storage == "excluded":
        reason = "with `local_storage: excluded`. Remove one of them."
        yield from no_effect(wanted, "local_storage_types local_storage_gb", reason)
    if wanted.accelerators and wanted.accelerators.max == 0:
        yield from no_effect(wanted, _OF_ACCELERATORS, "with no accelerators. Remove one of them.")
    for path, pattern in each(wanted, "allowed_types", str):
        if "." not in pattern and "*" not in pattern:
            yield Problem(path, f"{show(pattern)} matches no type. For the family, write {pattern}.*")
    for path, pattern in each(wanted, "excluded_types", str):
        if fnmatchcase("-", pattern):
            yield Problem(path, f"{show(pattern)} leaves no type. Remove it.")


@checks.of(NodeGroupSpec)
def requirements_suit_the_group(group: NodeGroupSpec) -> Found:
    wanted = group.instance_requirements
    if wanted is None or group.kind == "managed":
        return
    yield from not_both(group, "instance_requirements", "instance_types")
    for name in filter(group.differs, ("efa", "cpu", "enclaves")):
        fix = "List `instance_types` that offer it in place of `instance_requirements`."
        yield wrong(group, name, f"is offered by only some types, and Auto Scaling may choose another. {fix}")
    if group.capacity == "capacity_block":
        yield wrong(group, "capacity", "has one type. Name it in `instance_types`, with no requirements.")
    if group.spot.strategy == "capacity-optimized-prioritized":
        complaint = "needs the order of `instance_types`. With requirements, use `capacity-optimized`."
        yield from under(("spot",), [wrong(group.spot, "strategy", complaint)])
    if group.capacity != "spot":
        names, reason = "spot_percent_over_lowest spot_percent_of_on_demand", "without `capacity: spot`."
        yield from under(("instance_requirements",), no_effect(wanted, names, f"{reason} Remove it."))


@checks.of(NodeGroupSpec)
def image_suits_the_requirements(group: NodeGroupSpec) -> Found:
    wanted = group.instance_requirements
    if wanted is None or group.launch_template is not None or has_own_image(group):
        return
    machine, makers = machine_of(group), wanted.cpu_manufacturers
    if makers and not any(
        (maker == "amazon-web-services") == (machine.architecture == "arm64") for maker in makers
    ):
        yield wrong(group, "architecture", f"is not made by {' or '.join(makers)}. Remove it.")
    asks = any(map(wanted.differs, _OF_ACCELERATORS.split())) or (
        wanted.accelerators and wanted.accelerators.min
    )
    if asks and group.accelerator is None and machine.accelerator == "none" and group.os != "windows":
        yield Problem(
            ("accelerator",),
            "is missing: the requirements ask for accelerators, and do not say whose driver the image needs. "
            "Set `nvidia`, `neuron` or `none`.",
        )
