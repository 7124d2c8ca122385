"""What a rehearsal found, as values, as text and as JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from eks_components.facts import tokens
from eks_components.rehearsal.nouns import counted

if TYPE_CHECKING:
    from eks_components.sandbox import Operation
    from eks_components.spec.unjudged import Unjudged

Outcome = Literal["ok", "refused", "failed"]
Verb = Literal["deletes", "replaces", "drains", "rolls", "updates", "creates", "imports", "stops managing"]
WorkloadVerdict = Literal["blocks", "stranded", "budget_broken", "interrupted", "ok"]
Stops = Literal["the cluster", "nodes", "nothing"]

VERBS: tuple[Verb, ...] = get_args(Verb)
"""The most disruptive first."""

_WORKLOAD_FINDINGS: dict[WorkloadVerdict, str] = {
    "blocks": "blocking workload",
    "stranded": "stranded workload",
    "budget_broken": "broken budget",
}

INVARIANTS = (
    "access",
    "capacity",
    "cluster",
    "deployer-access",
    "destroy",
    "dns",
    "encryption-key",
    "endpoint",
    "false-success",
    "logs",
    "node-access",
    "nodes-join",
    "ready-nodes",
    "role-policies",
    "secrets",
    "version",
)


@dataclass(frozen=True)
class Change:
    """One line of a verdict."""

    verb: Verb
    subject: str
    detail: str = ""
    causes: tuple[str, ...] = ()
    """The edited settings behind it or, where none is known, the provider's arguments."""
    particulars: tuple[str, ...] = ()
    """Who gains or loses what, which ranges and ports open, and how many nodes come or go."""
    stops: Stops = "nothing"

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        causes = f", because of {'; '.join(self.causes)}" if self.causes else ""
        return f"{self.verb} {self.subject}{detail}{causes}"

    def lines(self) -> list[str]:
        return [str(self), *(f"  {line}" for line in self.particulars)]


def by_harm(changes: Iterable[Change]) -> list[Change]:
    """What ends a cluster or its nodes comes before all else."""
    return sorted(changes, key=lambda each: (get_args(Stops).index(each.stops), VERBS.index(each.verb)))


@dataclass(frozen=True)
class Workload:
    """What one step did to one application."""

    namespace: str
    kind: str
    name: str
    desired: int
    lowest_ready: int
    ready_after: int
    verdict: WorkloadVerdict
    message: str
    """The cause and the fix."""

    @property
    def is_finding(self) -> bool:
        return self.verdict in _WORKLOAD_FINDINGS

    @property
    def is_notable(self) -> bool:
        return bool(self.message)

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"


def worst_first(workloads: Iterable[Workload]) -> list[Workload]:
    return sorted(
        workloads, key=lambda each: (get_args(WorkloadVerdict).index(each.verdict), each.title, each.kind)
    )


@dataclass(frozen=True)
class Violation:
    step: str
    invariant: str
    """One of `INVARIANTS`."""
    message: str


@dataclass(frozen=True)
class Step:
    spec: str
    """The spec's file, or the step's label."""
    result: Outcome
    """`refused`: the preview stopped it, and nothing changed. `failed`: it stopped part of the way."""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    operations: list["Operation"] = field(default_factory=list, repr=False)
    output: str = field(default="", repr=False)
    """All that Pulumi printed."""
    events: list[dict[str, Any]] = field(default_factory=list, repr=False)
    not_judged: list["Unjudged"] = field(default_factory=list)
    """What no earlier step has listed already."""
    minutes: int = 0
    """How long it would take on AWS, estimated from typical durations."""
    workloads: list[Workload] = field(default_factory=list)
    """The worst verdict first."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many of the given objects were not applied, by kind."""

    def workload(self, title: str) -> Workload:
        """By `namespace/name`."""
        for workload in self.workloads:
            if workload.title == title:
                return workload
        known = ", ".join(each.title for each in self.workloads) or "none"
        raise LookupError(f"{self.spec} has no workload {title}. It has: {known}.")

    @property
    def others(self) -> str:
        """The number of workloads of which there is nothing to say. Empty if there are none."""
        count = sum(not each.is_notable for each in self.workloads)
        return counted(count, "workload" if count == len(self.workloads) else "other") if count else ""

    @property
    def left_out(self) -> str:
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(self.skipped.items()))
        return f"{counted(sum(self.skipped.values()), 'object')} ({kinds})" if kinds else ""

    @property
    def clean(self) -> bool:
        return self.result == "ok" and not self.violations and not any(w.is_finding for w in self.workloads)

    @property
    def builds_the_cluster(self) -> bool:
        return any((each.op, each.type) == ("create", tokens.CLUSTER) for each in self.operations)

    @property
    def replaced(self) -> list[str]:
        return [change.subject for change in self.changes if change.verb == "replaces"]

    @property
    def drained(self) -> list[str]:
        return [change.subject for change in self.changes if change.verb == "drains"]

    @property
    def rolled(self) -> list[str]:
        return [change.subject for change in self.changes if change.verb == "rolls"]

    @property
    def message(self) -> str:
        """Why it stopped, and what it did."""
        changes = (line for change in self.changes for line in change.lines())
        return "\n".join([*self.errors, *changes]) or "changes nothing"

    def __str__(self) -> str:
        lines = [
            self.message,
            *self._workload_lines(),
            *([f"skipped: {self.left_out}"] if self.skipped else []),
            *(f"warning: {warning}" for warning in self.warnings),
            *(f"violation: {violation.message}" for violation in self.violations),
            *map(str, self.not_judged),
        ]
        return _block(f"{self.spec}: {self.result}", lines)

    def _workload_lines(self) -> Iterator[str]:
        notable = [each for each in self.workloads if each.is_notable]
        first = max([len("interrupted"), *(len(each.verdict) for each in notable)])
        second = max((len(each.title) for each in notable), default=0)
        for each in notable:
            yield f"{each.verdict:{first}}  {each.title:{second}}  {each.message}"
        if self.others:
            yield f"{'ok':{first}}  {self.others}"


@dataclass(frozen=True)
class Report:
    steps: list[Step]
    destroy: Step | None
    """None if it started from a state."""
    leftovers: list[str]
    kept: list[str]
    """What remains because a setting asks for that. It is no finding."""

    @property
    def violations(self) -> list[Violation]:
        return [violation for step in (*self.steps, self.destroy) if step for violation in step.violations]

    @property
    def clean(self) -> bool:
        return not self._findings()

    def assert_clean(self) -> None:
        """Fail on any finding: a step that did not succeed, a violation, a harmed workload or a leftover."""
        __tracebackhide__ = True
        if not self.clean:
            raise AssertionError(str(self))

    @property
    def summary(self) -> str:
        findings = ", ".join(self._findings())
        scope = " in what was judged" if any(step.not_judged for step in self.steps) else ""
        return f"Found: {findings}." if findings else f"No findings{scope}."

    def ending(self) -> str:
        """The destroy, and the sum of it all."""
        if not self.destroy:
            return self.summary
        lines = [
            *(f"violation: {violation.message}" for violation in self.destroy.violations),
            *(f"left over: {item}" for item in self.leftovers),
            *(f"kept on purpose: {item}" for item in self.kept),
        ]
        return f"{_block(f'destroy: {self.destroy.result}', lines or ['leaves nothing'])}\n{self.summary}"

    def __str__(self) -> str:
        return "\n".join([*map(str, self.steps), self.ending()])

    def as_json(self) -> dict[str, Any]:
        steps = [
            {
                "spec": step.spec,
                "result": step.result,
                "message": step.message,
                "operations": [{"op": o.op, "type": o.type, "name": o.name} for o in step.operations],
                "workloads": list(map(asdict, step.workloads)),
                "skipped": step.skipped,
                "minutes": step.minutes,
                "not_judged": list(map(asdict, step.not_judged)),
            }
            for step in self.steps
        ]
        return {"steps": steps, "violations": list(map(asdict, self.violations)), "leftovers": self.leftovers}

    def _findings(self) -> list[str]:
        results = [step.result for step in self.steps]
        verdicts = Counter(workload.verdict for step in self.steps for workload in step.workloads)
        counts = {
            "refused step": results.count("refused"),
            "failed step": results.count("failed"),
            **{noun: verdicts[verdict] for verdict, noun in _WORKLOAD_FINDINGS.items()},
            "violation": len(self.violations),
            "leftover": len(self.leftovers),
        }
        return [counted(count, noun) for noun, count in counts.items() if count]


def _block(title: str, lines: list[str]) -> str:
    return title + "\n" + textwrap.indent("\n".join(lines), "  ")
