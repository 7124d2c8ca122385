"""A self-managed group's `instanceSelector`, as instance requirements."""

import re

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.fields import Fields

_MIB = {"m": 1, "g": 1024, "t": 1024 * 1024}
_DEVICES = {"gpus": ("gpu", "nvidia"), "neuron_devices": ("inference", "amazon-web-services")}
_LIST = "Delete it, and set `{}` in the spec's `instance_requirements`, where `*` is the only wildcard."


def selected_machines(group: Fields) -> Tree:
    """Empty if the group has no selector."""
    if not group.asks("instanceSelector"):
        return {}
    selector = group.section("instanceSelector")
    if group.text("instanceType") not in (None, "mixed"):
        group.refuse("instanceType", "the group also has an `instanceSelector`. Delete one of the two.")
    for key, setting in (("allow", "allowed_types"), ("deny", "excluded_types")):
        selector.unsupported(key, f"Auto Scaling takes no regular expression. {_LIST.format(setting)}")
    architecture = selector.text("cpuArchitecture")
    wanted = compact(
        vcpus=_exactly(selector.number("vCPUs") or None) or {"min": 1},
        memory_mib=_exactly(_memory_mib(selector)) or {"min": 2048},
        burstable="included",
        **_accelerators(selector),
    )
    group.note(
        "instanceSelector", "Auto Scaling now chooses the types at each launch, within its price limits."
    )
    is_usual = architecture in (None, "x86_64", "amd64")
    return compact(instance_requirements=wanted, architecture=None if is_usual else architecture)


def _exactly(amount: int | None) -> Tree:
    return {} if amount is None else {"min": amount, "max": amount}


def _memory_mib(selector: Fields) -> int | None:
    text = selector.text("memory")
    if text is None:
        return None
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:([mgt])i?b?)?", text.lower()):
        return round(float(found[1]) * _MIB[found[2] or "g"])
    selector.refuse("memory", f"{str(text)!r} is not an amount of memory. Write one like 16GiB.")
    return None


def _accelerators(selector: Fields) -> Tree:
    counts = {key: count for key in _DEVICES if (count := selector.number(key)) is not None}
    wanted = [key for key, count in counts.items() if count]
    if len(wanted) > 1:
        selector.refuse(wanted[1], "no type has both these and GPUs. Delete one of the two.")
    if not wanted:
        return {"accelerators": {"max": 0}} if counts else {}
    kind, maker = _DEVICES[wanted[0]]
    return {
        "accelerators": _exactly(counts[wanted[0]]),
        "accelerator_types": [kind],
        "accelerator_manufacturers": [maker],
    }
