"""Guards for `overrides`: against those that replace what holds data, and removals that AWS would not see."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from pulumi import Output, Resource, ResourceOptions

from eks_components.components.core.locks import Judged, Lock
from eks_components.render import names
from eks_components.render.overrides import remember
from eks_components.spec import ClusterSpec

# The engine makes a replacement before any guard can see its id. Under `--skip-preview` that is too late.
_REPLACING = {
    "kms.Key": ("custom_key_store_id", "customer_master_key_spec", "key_usage", "multi_region", "region"),
    "cloudwatch.LogGroup": ("log_group_class", "name", "name_prefix", "region"),
}


@dataclass(frozen=True)
class Declared:
    """A resource, with the arguments that the library gave it and the paths that overrides then set."""

    resource: Resource
    own: Mapping[str, Any]
    paths: list[tuple[str, ...]]


def replacing(spec: ClusterSpec) -> dict[str, Any]:
    """As `Cluster` takes them for its `Identity`."""
    found: dict[str, Any] = {}
    for address, arguments in _REPLACING.items():
        given = [values for pattern, values in spec.overrides.items() if fnmatchcase(address, pattern)]
        for argument in arguments:
            values = [each[argument] for each in given if argument in each]
            found[f"overrides.{address}.{argument}"] = values[-1] if values else None
    return found


def leaves(values: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((key, *rest) for rest in leaves(value))
        elif value is not None:
            yield (key,)


def lost_removals(
    name: str, spec: ClusterSpec, declared: Mapping[str, Declared], opts: ResourceOptions
) -> Output[list[str]]:
    """The refusal for each override that is gone while the provider plans to keep its value."""

    def is_gone(address: str, path: tuple[str, ...]) -> bool:
        kept = (f"{each}." for each in spec.keep.get(address, ()))
        return (
            address in declared
            and path not in declared[address].paths
            and value_at(declared[address].own, path) is None
            and not f"{'.'.join(path)}.".startswith(tuple(kept))
        )

    def refusals(remembered: Mapping[str, str] | None) -> Output[list[str]]:
        found = []
        for key, value in (remembered or {}).items():
            address, *path = json.loads(key)
            if is_gone(address, tuple(path)):
                found.append(_if_kept(address, tuple(path), declared[address].resource, value))
        return Output.all(*found).apply(lambda texts: [text for text in texts if text])

    now = {
        json.dumps([address, *path]): _digest(each.resource, path)
        for address, each in declared.items()
        for path in each.paths
    }
    facts = {"now": now, "keep": {address: list(paths) for address, paths in spec.keep.items()}}
    return Lock(f"{name}-overrides", Judged(remember, facts), opts=opts).facts().apply(refusals)


def _if_kept(address: str, path: tuple[str, ...], resource: Resource, overridden: str) -> Output[str]:
    dotted = ".".join(path)
    message = (
        f"overrides.{address}.{dotted}: this override is gone, but the provider would leave its value in "
        "AWS. Put it back with the value that you want. To leave the value as it is, deploy once with "
        f"`keep: {{{address}: [{dotted}]}}`."
    )
    return _digest(resource, path).apply(lambda now: message if now and now == overridden else "")


def _digest(resource: Resource, path: tuple[str, ...]) -> Output[str]:
    def digest(output: Any) -> str:
        value = value_at(output, path[1:])
        return "" if value in (None, "", [], {}) else names.digest(json.dumps(value, sort_keys=True))

    return Output.from_input(getattr(resource, path[0], None)).apply(digest)


def value_at(value: Any, path: Iterable[str]) -> Any:
    """An Output on the way counts as a value."""
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else value
    return value
