"""What holds for all the resources of a component: safe names, no false success, and no destroy by halves."""

import json
from dataclasses import dataclass
from itertools import count
from typing import Any

import pulumi
from pulumi import (
    CustomResource,
    Input,
    Output,
    Resource,
    ResourceOptions,
    ResourceTransformationArgs,
    ResourceTransformationResult,
)

from eks_components.components.core import readback
from eks_components.components.core.guard_python import check_guards_can_start
from eks_components.components.core.locks import Count
from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse
from eks_components.render import autonaming, names, runs

_PART_OF_PROTECTED = (
    "This is a part of a protected cluster. Deploy with `protect` and `deletion_protection` off before "
    "you destroy."
)
_NUMBERS = count()


@dataclass(frozen=True)
class _Watched:
    resource: CustomResource
    arguments: dict[str, Any]


class Watch:
    """A Pulumi transformation for an outermost component. `render.runs` says how its guards work."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._key = f"{name} {next(_NUMBERS)}"  # Names repeat under different parents. It is not stored.
        self.is_open = False
        self._all: list[Resource] = []
        self._in_aws: dict[str, _Watched] = {}
        self._autonaming = pulumi.Config("pulumi").get_object("autonaming")
        self.refusals: list[Input[list[str]]] = []  # Found once resources have resolved.
        self.protect = False

    def begin(self, owner: Resource, opts: ResourceOptions) -> None:
        check_guards_can_start()
        self.owner, self.is_open = owner, True
        self._begun = Count(f"{self._name}-{runs.BEGUN}", runs.BEGUN, self._key, opts)

    def __call__(self, args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
        if not self.is_open or not isinstance(args.resource, CustomResource) or args.opts.id is not None:
            return None
        self._all.append(args.resource)
        if not args.type_.startswith("aws:"):
            return None
        if complaint := autonaming.complaint(self._autonaming, args.type_):
            refuse("pulumi:autonaming", complaint)
        label = f"{args.type_.rpartition(':')[2]} {args.name}"
        while label in self._in_aws:
            label += " (another)"
        self._in_aws[label] = _Watched(args.resource, dict(args.props))
        # Or it could fail with no trace that an update had begun.
        counted = ResourceOptions.merge(args.opts, ResourceOptions(depends_on=[self._begun]))
        return ResourceTransformationResult(args.props, counted)

    def finish(self, lookups: Lookups) -> None:
        """Call when every resource has been declared."""
        self.is_open = False
        name, owner = self._name, self.owner
        everything = ResourceOptions(parent=owner, depends_on=self._all)
        done = Count(f"{name}-{runs.DONE}", runs.DONE, self._key, everything)
        digests: Any = pulumi.UNKNOWN
        answers: Any = pulumi.UNKNOWN
        if not pulumi.runtime.is_dry_run():
            digests = {label: _digests(each) for label, each in self._in_aws.items()}
            answers = done.doubt.apply(lambda doubt: self._answers(lookups) if doubt else {})
        Count(
            f"{name}-{runs.CONFIRMED}",
            runs.CONFIRMED,
            self._key,
            # It follows all the rest, so a destroy meets it first.
            ResourceOptions(parent=owner, depends_on=[done], protect=self.protect or None),
            digests=Output.from_input(digests),
            answers=Output.from_input(answers),
            refusals=Output.all(*self.refusals).apply(lambda lists: [t for each in lists for t in each]),
            refusal_to_go=_PART_OF_PROTECTED if lookups.protected and not self.protect else None,
        )

    def _answers(self, lookups: Lookups) -> Output[Any]:
        return Output.from_input(
            {
                label: readback.answers(each.resource, list(each.arguments), lookups)
                for label, each in self._in_aws.items()
            }
        )


def _digests(watched: _Watched) -> Output[dict[str, str]]:
    def digests(values: dict[str, Any]) -> dict[str, str]:
        return {
            key: names.digest(json.dumps(value, sort_keys=True, default=vars), length=8)
            for key, value in values.items()
            if value is not None
        }

    given = {key: value for key, value in watched.arguments.items() if value is not None}
    return Output.from_input({**given, runs.ID: watched.resource.id}).apply(digests)
