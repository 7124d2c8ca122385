"""The invariants that need to know what was asked for. The sandbox judges the others by itself."""

from dataclasses import dataclass

from eks_components.rehearsal.intent import Intent
from eks_components.rehearsal.leaks import leaks
from eks_components.rehearsal.losses import Losses
from eks_components.rehearsal.mismatches import mismatches
from eks_components.rehearsal.snapshot import Snapshot
from eks_components.sandbox import Result
from eks_components.sandbox.cloud.client import CloudClient, Violation
from eks_components.sandbox.cloud.survey import Survey
from eks_components.spec import ClusterSpec

_PARTIAL = ("--target", "-t", "--exclude")


@dataclass(frozen=True)
class Moment:
    stack: Snapshot
    cloud: Survey


class Judge:
    """An edit counts from the last step that was deployed in full, since any later one may be half done."""

    def __init__(self, cloud: CloudClient) -> None:
        self._cloud = cloud
        self._settled: Moment | None = None
        self._specs: list[ClusterSpec] = []

    def moment(self, stack: Snapshot) -> Moment:
        return Moment(stack, Survey.of(self._cloud))

    def step(self, start: Moment, end: Moment, spec: ClusterSpec | None, result: Result) -> list[Violation]:
        settled = self._settled = self._settled or start
        is_complete = result.ok and not any(flag.startswith(_PARTIAL) for flag in result.command)
        intent = Intent(spec, tuple(self._specs), settled.stack, start.stack, end.stack)
        found = [
            *Losses(start.cloud, end.cloud, intent, settled.cloud.clusters, result.ok).violations(),
            *(mismatches(end.stack, end.cloud) if is_complete else ()),
            *leaks(end.stack, result),
        ]
        if is_complete:
            self._settled, self._specs = end, []
        if spec:
            self._specs.append(spec)
        return found
