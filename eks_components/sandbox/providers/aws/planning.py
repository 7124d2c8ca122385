"""What Terraform core does around a provider's plan, on Terraform's values."""

from collections.abc import Iterator, Sequence
from typing import Any

from eks_components.sandbox.providers.aws.convert import pulumi_path
from eks_components.sandbox.providers.aws.schema import Field, Type
from eks_components.sandbox.providers.plugin import Change
from eks_components.sandbox.providers.values import UNKNOWN, Path, has_unknowns, is_under, lookup


def propose(type_: Type, prior: Any, config: Any) -> Any:
    """The configuration, with the prior value of each computed attribute that it leaves out, at any depth."""
    if config is None or config is UNKNOWN or prior is None:
        return config
    if type_.kind == "object":
        return {
            name: _propose_field(field, prior[name], config[name]) for name, field in type_.fields.items()
        }
    if type_.kind == "map":
        return {key: propose(type_.item, prior.get(key), item) for key, item in config.items()}
    if type_.kind == "list":
        return [propose(type_.item, lookup(prior, i), item) for i, item in enumerate(config)]
    unmatched = list(prior)
    return [_take_match(type_.item, unmatched, item) for item in config]


def _propose_field(field: Field, prior: Any, config: Any) -> Any:
    if field.block:
        return propose(field.type, prior, config)
    return prior if field.computed and config is None else config


def _take_match(type_: Type, unmatched: list[Any], config: Any) -> Any:
    """A set's block has no address: its prior self is the one that differs only in what was computed."""
    for index, prior in enumerate(unmatched):
        if same(type_, prior, propose(type_, prior, config)):
            return unmatched.pop(index)
    return config


def same(type_: Type, old: Any, new: Any) -> bool:
    """Sets ignore order, an unknown equals nothing, and an empty collection is as good as none."""
    if old is UNKNOWN or new is UNKNOWN:
        return False
    if type_.kind == "object" and old is not None and new is not None:
        return all(same(field.type, old[name], new[name]) for name, field in type_.fields.items())
    if type_.element is None:
        return bool(old == new)
    old, new, item = old or (), new or (), type_.element
    if type_.kind == "set":
        return _within(item, old, new) and _within(item, new, old)
    if type_.kind == "map":
        return set(old) == set(new) and all(same(item, old[key], new[key]) for key in old)
    return len(old) == len(new) and all(same(item, a, b) for a, b in zip(old, new, strict=True))


def _within(type_: Type, items: Any, others: Any) -> bool:
    return all(any(same(type_, item, other) for other in others) for item in items)


def keep_ignored(type_: Type, prior: Any, config: Any, path: Path) -> Any:
    """The configuration, with the value in state at one `ignore_changes` path (a Pulumi path)."""
    if not path:
        return _as_config(type_, prior)
    if prior is None or config is UNKNOWN:
        return config
    step, rest = path[0], path[1:]
    if type_.kind == "map":
        given = config or {}
        keys = {*prior, *given} if step == "*" else {step}
        kept = {key: keep_ignored(type_.item, prior.get(key), given.get(key), rest) for key in keys}
        return {key: item for key, item in (given | kept).items() if item is not None} or None
    if config is None:
        return None
    if type_.kind == "object":
        return config | {
            name: keep_ignored(field.type, prior[name], config[name], rest)
            for name, field in type_.fields.items()
            if step in ("*", field.name) and field.settable and not (field.computed and config[name] is None)
        }
    if not type_.is_sequence:
        return config
    return [
        keep_ignored(type_.item, prior[i], item, path if type_.single else rest)
        if i < len(prior) and (type_.single or step in ("*", i))
        else item
        for i, item in enumerate(config)
    ]


def _as_config(type_: Type, state: Any) -> Any:
    """A value from state, without what no configuration can set."""
    if state is None:
        return None
    if type_.kind == "object":
        return {
            name: _as_config(field.type, state[name]) if field.settable else None
            for name, field in type_.fields.items()
        }
    return [_as_config(type_.item, item) for item in state] if type_.is_sequence else state


def changes(
    type_: Type, prior: Any, planned: Any, config: Any, requires_replace: Sequence[Path]
) -> list[Change]:
    """The differences of a plan, under Pulumi's paths.

    Providers also list paths in `requires_replace` whose value did not change, `id` among them. Those force
    nothing. Outputs that merely become unknown are reported only when nothing else explains the update.
    """
    forcing = [
        path for path in requires_replace if path != ("id",) and _changed_at(type_, prior, planned, path)
    ]
    stated: list[Change] = []
    derived: list[Change] = []
    for path, old, new in _differences(type_, prior, planned, ()):
        replaces = any(is_under(path, forced) or is_under(forced, path) for forced in forcing)
        is_derived = has_unknowns(new) and lookup(config, *path) in (None, [])
        change = Change.between(pulumi_path(type_, path), old, new, replaces)
        (derived if is_derived else stated).append(change)
    if forcing and not any(change.replaces for change in stated):
        return stated + [change for change in derived if change.replaces]
    return stated or derived


def _differences(type_: Type, old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    if same(type_, old, new):
        return
    if type_.element:
        old, new = old or None, new or None
    if old is None or new is None or new is UNKNOWN:
        yield path, old, new
    elif type_.kind == "object":
        for name, field in type_.fields.items():
            yield from _differences(field.type, old[name], new[name], (*path, name))
    elif type_.kind in ("list", "map"):
        for step in sorted({*old, *new}) if type_.kind == "map" else range(max(len(old), len(new))):
            yield from _differences(type_.item, lookup(old, step), lookup(new, step), (*path, step))
    else:
        yield path, old, new


def _changed_at(type_: Type, prior: Any, planned: Any, path: Path) -> bool:
    for depth, step in enumerate(path):
        if type_.kind not in ("object", "list", "map"):
            path = path[:depth]
            break
        type_ = type_.fields[str(step)].type if type_.kind == "object" else type_.item
    return not same(type_, lookup(prior, *path), lookup(planned, *path))
