"""The result of an offline plan: selection and assertions."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from eks_components import policy
from eks_components.errors import InputError
from eks_components.policy.own import OwnRules
from eks_components.testing import policies, spelling
from eks_components.testing.records import Lookup, Resource, dotted, is_token

Selection = Resource | Iterable[Resource]


@dataclass(repr=False)
class Plan:
    """All that a program would build. Each resource is listed after those that it waits for."""

    resources: list[Resource]
    lookups: list[Lookup] = field(default_factory=list)
    reads: list[Resource] = field(default_factory=list)
    """Resources that exist already and are only read: `get` and `StackReference`."""
    outputs: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    config: Mapping[str, str] = field(default_factory=dict)
    subnets: Mapping[str, int] = field(default_factory=dict)
    """The existing subnets that were looked up, each with the number of its imaginary zone."""

    def __repr__(self) -> str:
        return f"<Plan of {len(self.resources)} resources>"

    def __getitem__(self, urn: str) -> Resource:
        if urn not in self._by_urn:
            raise KeyError(f"The plan has no {urn}. {spelling.suggestion(str(urn), self._by_urn)}".strip())
        return self._by_urn[urn]

    @cached_property
    def _by_urn(self) -> dict[str, Resource]:
        return {resource.urn: resource for resource in self.resources}

    @cached_property
    def _positions(self) -> dict[Resource, int]:
        return {resource: index for index, resource in enumerate(self.resources)}

    def position(self, resource: Resource) -> int:
        """Its index in `resources`."""
        return self._positions[resource]

    @cached_property
    def _children(self) -> dict[str | None, list[Resource]]:
        children: dict[str | None, list[Resource]] = {}
        for resource in self.resources:
            children.setdefault(resource.parent, []).append(resource)
        return children

    def children(self, parent: Resource | None) -> list[Resource]:
        """The direct children of a resource, or of the stack for None."""
        return self._children.get(None if parent is None else self._own(parent).urn, [])

    def descendants(self, parent: Resource) -> list[Resource]:
        return [found for child in self.children(parent) for found in (child, *self.descendants(child))]

    def select(
        self, type: str = "", name: str = "*", /, *, under: Resource | None = None, **inputs: Any
    ) -> list[Resource]:
        """Resources by type (a token, or `eks.NodeGroup`), logical name (a glob), ancestor and inputs.

        A mapping matches a mapping that holds at least its entries: `metadata={"name": "aws-auth"}`.
        A type or an input that does not exist raises `InputError`.
        """
        __tracebackhide__ = True
        scope = self.resources if under is None else self.descendants(under)
        alike = [resource for resource in scope if not type or is_token(resource.type, type)]
        found = [
            resource
            for resource in alike
            if (resource.name == name or fnmatchcase(resource.name, name)) and _holds(resource.inputs, inputs)
        ]
        if not found or _asks_for_absence(inputs):
            present = list(dict.fromkeys(resource.type for resource in self.resources))
            tokens = spelling.types_named(type, present) if type else present
            spelling.check_inputs(inputs, tokens, self.resources)
            spelling.check_name(name, alike, (root.name for root in self.children(None) if not root.custom))
        return found

    def one(
        self, type: str = "", name: str = "*", /, *, under: Resource | None = None, **inputs: Any
    ) -> Resource:
        """As `select`, but fails unless exactly one resource matches."""
        __tracebackhide__ = True
        found = self.select(type, name, under=under, **inputs)
        if len(found) == 1:
            return found[0]
        near = found or self.select(type) or sorted({dotted(r.type) for r in self.resources})
        wanted = f"{type or 'resource'} named {name!r}" + (f" with {inputs}" if inputs else "")
        raise AssertionError(f"Expected one {wanted}, found {len(found)}. The plan has: {near}")

    def path(self, first: Resource, then: Resource) -> list[Resource] | None:
        """The shortest chain of dependencies from `first` to `then`, or None if `then` does not wait."""
        needed_by = self._upstream(self._own(then))
        if self._own(first).urn not in needed_by:
            return None
        chain = [first]
        while chain[-1].urn != then.urn:
            chain.append(self[needed_by[chain[-1].urn]])
        return chain

    def assert_before(self, first: Selection, then: Selection) -> None:
        """Each of `then` waits for each of `first`. A component stands for all that it holds."""
        __tracebackhide__ = True
        earlier = self._expand(first)
        for later in self._expand(then):
            upstream = self._upstream(later)
            for resource in earlier:
                if resource.urn not in upstream:
                    raise AssertionError(self._explain_missing_edge(resource, later))

    def assert_not_before(self, first: Selection, then: Selection) -> None:
        """None of `then` waits for any of `first`."""
        __tracebackhide__ = True
        earlier = self._expand(first)
        for later in self._expand(then):
            for resource in earlier:
                if chain := self.path(resource, later):
                    raise AssertionError(f"{later} waits for {resource}: {_arrows(chain)}")

    def check(
        self, config: Mapping[str, Any] | None = None, *, rules: OwnRules = (), today: date | None = None
    ) -> list[policy.Violation]:
        """Run the policy pack, and your own `rules`: a file, a module, a rule or a list of them.

        `config` has the form of the engine's `--policy-pack-config` file.
        """
        __tracebackhide__ = True
        policies.check_types(own := policy.load_rules(rules))
        return policy.check(policies.nodes(self.resources, self.config), config, rules=own, today=today)

    def assert_policies_pass(
        self,
        config: Mapping[str, Any] | None = None,
        *,
        rules: OwnRules = (),
        today: date | None = None,
        strict: bool = False,
    ) -> None:
        """No mandatory rule is broken; with `strict`, no advisory rule either."""
        __tracebackhide__ = True
        broken = [v for v in self.check(config, rules=rules, today=today) if strict or v.level == "mandatory"]
        if broken:
            raise AssertionError(
                "\n".join(f"{v.policy}: {self._by_urn.get(v.urn, v.urn)}: {v.message}" for v in broken)
            )

    def _own(self, resource: object) -> Resource:
        """Nothing waits for what is not in the plan, so an assertion on it would check nothing."""
        if not isinstance(resource, Resource) or resource.urn not in self._by_urn:
            raise InputError(f"{resource!r} is not a resource of this plan. Find one with `one`.")
        return resource

    def _expand(self, selection: Selection) -> list[Resource]:
        __tracebackhide__ = True
        found: list[Resource] = []
        for resource in map(self._own, [selection] if isinstance(selection, Resource | str) else selection):
            inside = [] if resource.custom else [r for r in self.descendants(resource) if r.custom]
            found += inside or [resource]
        if not found:
            raise AssertionError("The selection is empty, so the assertion would check nothing.")
        return found

    def _upstream(self, resource: Resource) -> dict[str, str]:
        """All that the resource waits for, each with the next step on the way to the resource."""
        needed_by: dict[str, str] = {}
        queue = deque([resource.urn])
        while queue:
            urn = queue.popleft()
            for dependency in self[urn].depends_on:
                if dependency not in needed_by:
                    needed_by[dependency] = urn
                    queue.append(dependency)
        return needed_by

    def _explain_missing_edge(self, first: Resource, then: Resource) -> str:
        if chain := self.path(then, first):
            return f"{then} does not wait for {first}. The order is the reverse: {_arrows(chain)}"
        direct = ", ".join(repr(self[urn]) for urn in then.depends_on) or "nothing"
        return (
            f"{then} does not wait for {first}, so either may be created or deleted first. "
            f"It waits directly for: {direct}. Add {first.name!r} to its depends_on."
        )


def _arrows(chain: list[Resource]) -> str:
    return " -> ".join(map(repr, chain))


def _asks_for_absence(wanted: Any) -> bool:
    """A key that is misspelt is absent from everything, and so matches."""
    return wanted is None or (isinstance(wanted, dict) and any(map(_asks_for_absence, wanted.values())))


def _holds(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict) and isinstance(value, dict):
        return all(_holds(value.get(key), item) for key, item in wanted.items())
    return bool(value == wanted)
