"""`node_group_defaults`: merging them into each group, and tracing a mistake back to them."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, TypeVar

from eks_components.errors import KeyPath, Problem
from eks_components.spec.base import Settings, default_of, given
from eks_components.spec.frozen import Spent
from eks_components.spec.limits import size_of
from eks_components.spec.messages import listed
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.outputs import spec_error
from eks_components.spec.scope import ignored_settings

S = TypeVar("S", bound=Settings)

DEFAULTS = "node_group_defaults"
FOR_REMOVED_GROUPS = ("drain", "drain_timeout")  # These also reach a group that is no longer in the spec.

# Two ways to say one thing. A group that uses one inherits nothing of the other.
_RIVALS: tuple[tuple[KeyPath, KeyPath], ...] = (
    (("name",), ("name_prefix",)),
    (("max_unavailable",), ("max_unavailable_percent",)),
    (("disk_gb",), ("disk", "size_gb")),
    (("role_arn",), ("role",)),
    (("role",), ("instance_profile_arn",)),
    (("role", "name"), ("role", "name_prefix")),
    (("subnet_ids",), ("zones",)),
    (("subnet_ids",), ("public",)),
    (("edge_subnets",), ("subnet_ids",)),
    (("edge_subnets",), ("zones",)),
    (("edge_subnets",), ("public",)),
    (("instance_types",), ("instance_requirements",)),
    (("instance_requirements", "allowed_types"), ("instance_requirements", "excluded_types")),
    (("repair", "max_unhealthy"), ("repair", "max_unhealthy_percent")),
    (("repair", "max_parallel"), ("repair", "max_parallel_percent")),
    (("placement", "strategy"), ("placement", "group_name")),
    (("capacity_reservation",), ("capacity_reservation",)),
)
_ABSENT = object()


def all_with_defaults(groups: Mapping[Any, Any], defaults: Mapping[str, Any]) -> dict[Any, Any]:
    if excess := (size_of(defaults) * len(groups)).excess:
        message = f"make {excess} in {len(groups):,} groups. Use fewer defaults or fewer groups."
        raise spec_error([Problem((DEFAULTS,), message)])
    return {key: with_defaults(own, defaults) for key, own in groups.items()}


def spent(defaults: NodeGroupSpec, groups: Mapping[str, NodeGroupSpec], data: Mapping[str, Any]) -> Spent:
    """What stands for the defaults once they are merged. `data` is the input."""
    checked = {DEFAULTS: defaults, "node_groups": groups}
    return Spent({name: _typed(given(data[name]), given(checked[name])) for name in checked if name in data})


def _typed(written: Any, checked: Any) -> Any:
    """The keys that were written, with the values that they were read as."""
    if isinstance(written, dict) and isinstance(checked, dict):
        return {key: _typed(item, checked.get(key)) for key, item in written.items()}
    return None if written is None else checked


def with_defaults(own: Any, defaults: Mapping[str, Any]) -> Any:
    """One group's input with the defaults under it. Mappings merge; a list or a null replaces."""
    own = {} if own is None else given(own)
    if not isinstance(own, dict):
        return own
    inherited = given(defaults)
    for pair in _RIVALS:
        for used, other in (pair, pair[::-1]):
            if _at(own, used) not in (_ABSENT, None) and isinstance(
                holder := _at(inherited, other[:-1]), dict
            ):
                holder.pop(other[-1], None)
    return _merge(inherited, own)


def _merge(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            _merge(base[key], value)
            for dropped in [
                name for name, item in value.items() if item is None and key in ("labels", "tags")
            ]:
                del base[key][dropped]
        else:
            base[key] = value
    return base


def _at(data: Any, path: KeyPath) -> Any:
    for part in path:
        data = data.get(part, _ABSENT) if isinstance(data, Mapping) else _ABSENT
    return data


def _is_inherited(data: Mapping[str, Any], key: str | int, path: KeyPath) -> bool:
    keys = tuple(path[: next((i for i, part in enumerate(path) if isinstance(part, int)), len(path))])
    return (
        bool(keys)
        and _at(data, (DEFAULTS, *keys)) is not _ABSENT
        and _at(data, ("node_groups", key, *keys)) is _ABSENT
    )


def without_unsuitable(
    groups: Mapping[str, NodeGroupSpec], data: Mapping[str, Any]
) -> dict[str, NodeGroupSpec]:
    """Each group, less the defaults that do nothing for it. One that suits none stays, and is refused."""
    ignored = {key: {path for path, _ in ignored_settings(group)} for key, group in groups.items()}
    by_all = set.intersection(*ignored.values())
    return {
        key: reduce(_unset, (p for p in ignored[key] - by_all if _is_inherited(data, key, p)), group)
        for key, group in groups.items()
    }


def _unset(section: S, path: tuple[str, ...]) -> S:
    name, inner = path[0], path[1:]
    if inner:
        return section._with({name: _unset(getattr(section, name), inner)})
    return section._with({name: default_of(type(section), name)}, unset=[name])


def trace_to_defaults(problems: list[Problem], data: Mapping[str, Any]) -> Iterator[Problem]:
    """Report a mistake that groups inherit once, where it was written."""
    heirs: dict[Problem, list[str | int]] = {}
    for problem in problems:
        match problem.path:
            case ("node_groups", key, *rest) if _is_inherited(data, key, tuple(rest)):
                heirs.setdefault(Problem((DEFAULTS, *rest), problem.message), []).append(key)
            case _:
                yield problem
    reported = set(problems)
    for problem, keys in heirs.items():
        if problem not in reported:
            yield Problem(problem.path, f"{problem.message} (Inherited by {listed(keys, most=5)}.)")
