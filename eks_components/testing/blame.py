"""The line that a violation comes from. A setting is at fault if the violation goes when it is left out."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from eks_components.errors import InputError, KeyPath
from eks_components.policy import Violation
from eks_components.spec import ClusterSpec
from eks_components.spec.layering import holds_entries
from eks_components.spec.source import Source
from eks_components.testing.records import Resource
from eks_components.testing.result import Plan

Place = tuple[str, int]
_Key = tuple[str, str]  # A resource's type, and its name less that of its Platform.
_Verdict = dict[_Key, list[tuple[str, str]]]  # Each resource, with the rules that it breaks and how.

_PLATFORM = "eks-components:index:Platform"
# Bounds the search: so many resources are planned in all, which is some fifty plans of a small cluster.
_EFFORT = 3000


class Blame:
    """`replan` plans a variant of the source's spec, and `check` runs the rules over a plan."""

    def __init__(
        self, source: Source, replan: Callable[[ClusterSpec], Plan], check: Callable[[Plan], list[Violation]]
    ) -> None:
        self._source, self._replan, self._check = source, replan, check
        self._verdicts: dict[KeyPath, _Verdict] = {}
        self._effort = _EFFORT

    def place(self, plan: Plan, violation: Violation) -> Place | None:
        """None for a resource that the spec does not make."""
        key, found = _key(plan, plan[violation.urn]), (violation.policy, violation.message)
        if key is None or key not in self._without(()):
            return None
        paths = self._suspects(key[1])
        mending = (path for path in paths if found not in self._without(path).get(key, [found]))
        leaves = (path for path in paths if self._is_named(path, violation.message))
        entries = sorted(
            (p for p in paths if len(p) == 2 and holds_entries(p[:1])), key=lambda p: -len(str(p))
        )
        path = next(mending, None) or next(leaves, None) or next(iter(entries), ())
        return self._source.written.line_in_file(path)

    def _suspects(self, name: str) -> list[KeyPath]:
        """The settings of the resource's own entry, the group defaults and the rest, each inside out."""

        def is_own(path: KeyPath) -> bool:
            return len(path) > 1 and holds_entries(path[:1]) and f"-{path[1]}-" in f"-{name}-"

        paths = [p for p in _paths(self._source.written.node.value) if is_own(p) or not holds_entries(p[:1])]
        return sorted(paths, key=lambda path: (not is_own(path), path[0] != "node_group_defaults"))

    def _is_named(self, path: KeyPath, message: str) -> bool:
        """For a setting that is required, or whose default is no better."""
        value, words = self._source.written.node.nearest(path).value, re.findall(r"\w+(?:[./-]\w+)*", message)
        texts = [str(each) for each in (value if isinstance(value, list) else [value])]
        is_value = any(text in words for text in texts if re.search(r"\d[./]|[./]\d", text))
        return not isinstance(value, Mapping) and (path[-1] in words or is_value)

    def _without(self, path: KeyPath) -> _Verdict:
        """Empty if that is no spec, or the effort is spent."""
        if path not in self._verdicts and self._effort > 0:
            verdict = self._verdicts[path] = {}
            with suppress(InputError):
                plan = self._replan(ClusterSpec.model_validate(_less(self._source.written.node.value, path)))
                self._effort -= len(plan.resources)
                keys = {each.urn: key for each in plan.resources if (key := _key(plan, each))}
                verdict |= {key: [] for key in keys.values()}
                for each in (each for each in self._check(plan) if each.urn in keys):
                    verdict[keys[each.urn]].append((each.policy, each.message))
        return self._verdicts.get(path, {})


def _key(plan: Plan, resource: Resource) -> _Key | None:
    holder = resource
    while holder.type != _PLATFORM and holder.parent:
        holder = plan[holder.parent]
    return (resource.type, resource.name.removeprefix(holder.name)) if holder.type == _PLATFORM else None


def _paths(data: Any, above: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in data.items() if isinstance(data, Mapping) else ():
        yield from (*_paths(value, (*above, key)), (*above, key))


def _less(data: Any, path: KeyPath) -> Any:
    if not path:
        return data
    return {k: _less(v, path[1:]) if k == path[0] else v for k, v in data.items() if (k,) != path}
