"""What a `Lock` or a `Pin` can be asked to do, each job under its own name.

Stacks store one `Lock` for several jobs of a node group, so a job is a rule that a `Lock` is given.
"""

import json
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions, dynamic

from eks_components.components.core import plain_mocks
from eks_components.components.core.outputs import known
from eks_components.components.guards import OF_GENERATION, LockProvider, PinProvider
from eks_components.errors import Problem
from eks_components.render.runs import STAGE


@dataclass(frozen=True)
class Fixed:
    """Gives `refusal` for each of `fixed` that changes while `scope` does not. With none, only records."""

    fixed: Mapping[str, Input[str]]
    refusal: Input[str] | None
    scope: Input[str] = ""


@dataclass(frozen=True)
class Notice:
    """Shows `notice` when any of `watched` changes."""

    watched: Mapping[str, Input[str]]
    notice: str


@dataclass(frozen=True)
class Skew:
    """Refuses a control plane that would leave a group's running nodes too far behind."""

    versions: Mapping[str, Input[str]]


@dataclass(frozen=True)
class Sticky:
    """Refuses the removal of an argument that the provider cannot unset.

    It has an empty text for each that is set, and for each that is not, the refusal to give if it was.
    """

    sticky: Mapping[str, str]


class Judged:
    """Has `rule` judge `facts` against what it kept in the last update. `Lock.facts` has what it keeps now.

    The rule is a pure function at the top of a module; stacks do not store its name. It gets None from a new
    `Lock`, and `{}` from one that has kept nothing yet. A value that a preview cannot know is `UNKNOWN`.
    """

    def __init__(self, rule: Callable[[Any, Any], tuple[Any, Sequence[Problem]]], facts: Any) -> None:
        self.rule = f"{rule.__module__}:{rule.__name__}"
        self.kept = facts  # The engine keeps a secret one only under the name that it came in.


Rule = Fixed | Notice | Skew | Sticky | Judged


class Lock(dynamic.Resource, module="eks-components", name="Lock"):
    """Applies `rules`, at most one of each kind, to what the last update recorded."""

    stored: Output[bool]
    kept: Output[Any]

    def __init__(self, name: str, *rules: Rule, opts: ResourceOptions) -> None:
        props: dict[str, Any] = {"scope": "", "fixed": {}, "watched": {}, "versions": {}, "stored": None}
        for rule in rules:
            props |= vars(rule)
        super().__init__(LockProvider(), name, props, opts)
        if plain_mocks.in_use() and "rule" in props:  # They run no provider, so this is a first deploy.
            judge = pkgutil.resolve_name(props["rule"])
            self.kept = Output.from_input(props["kept"]).apply(lambda facts: judge(None, facts)[0])

    def facts(self) -> Output[Any]:
        """What a `Judged` rule kept. A guard that did not run, as under `--target`, may have None."""
        return self.kept.apply(lambda kept: json.loads(kept) if isinstance(kept, str) else kept)

    def exists(self) -> Output[bool]:
        """False in the preview that would create it, and on mocks. Known in every preview."""
        # The preview of an update has an id, but no output that only `create` and `update` set.
        stored = known(self.stored).apply(lambda is_known: self.stored if is_known else True)
        return Output.all(known(self.id), stored).apply(all)


class Barrier(Lock, module="eks-components", name="Lock"):
    """Stands between `resources` and an output that waits for them.

    A resource that is deleted before it is replaced takes with it whatever has an input that depends on
    it, such as a provider made from the kubeconfig and all its workloads. `depends_on` does not cascade so.

    The engine orders no deletions through what stays. So one whose name has no `generation` is given it, and
    is replaced with its cluster.
    """

    def __init__(
        self, name: str, resources: Iterable[Resource], opts: ResourceOptions, generation: int | None = None
    ) -> None:
        rules = [Fixed({}, None, scope=f"{OF_GENERATION}{generation}")] if generation is not None else []
        opts = ResourceOptions.merge(opts, ResourceOptions(depends_on=list(resources)))
        super().__init__(name, *rules, opts=opts)


class Recall(dynamic.Resource, module="eks-components", name="Pin"):
    """Records `value`. `previous` is the last one that differed, or empty, and stays so through retries."""

    previous: Output[str]

    def __init__(self, name: str, value: Input[str], opts: ResourceOptions) -> None:
        props = {"key": "", "value": value, "follow": True, "recall": True, "previous": None}
        super().__init__(PinProvider(), name, props, opts)


class Count(dynamic.Resource, module="eks-components", name="Lock"):
    """Counts the updates of `component` that came as far as `stage`. See `render.runs`."""

    doubt: Output[bool]

    def __init__(self, name: str, stage: str, component: str, opts: ResourceOptions, **facts: Any) -> None:
        props = {STAGE: stage, "component": component, "doubt": None, **facts}
        super().__init__(LockProvider(), name, props, opts)
