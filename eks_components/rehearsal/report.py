"""What a rehearsal found, as values, as text and as JSON."""

import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from eks_components.facts import tokens
from eks_components.rehearsal.nouns import counted

if TYPE_CHECKING:
    from eks_components.sandbox import Operation
    from eks_components.spec.unjudged import Unjudged

Outcome = Literal["ok", "refused", "failed"]
Verb = Literal["deletes", "replaces", "drains", "rolls", "updates", "creates", "imports", "stops managing"]
Stops = Literal["the cluster", "nodes", "nothing"]

VERBS: tuple[Verb, ...] = get_args(Verb)
"""The most disruptive first."""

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

    @property
    def clean(self) -> bool:
        return self.result == "ok" and not self.violations

    @property
    def builds_the_cluster(self) -> bool:
        return any((each.op, each.type) == ("create", tokens.CLUSTER) for each in self.operations)

    @property
    def replaced(self) -> list[str]:
        return [change.subject for change in self.changes if change.verb == "replaces"]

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
            *(f"warning: {warning}" for warning in self.warnings),
            *(f"violation: {violation.message}" for violation in self.violations),
            *map(str, self.not_judged),
        ]
        return _block(f"{self.spec}: {self.result}", lines)


@dataclass(frozen=True)
class Report:
    steps: list[Step]
    destroy: Step
    leftovers: list[str]
    kept: list[str]
    """What remains because a setting asks for that. It is no finding."""

    @property
    def violations(self) -> list[Violation]:
        return [violation for step in (*self.steps, self.destroy) for violation in step.violations]

    @property
    def clean(self) -> bool:
        return not self._findings()

    def assert_clean(self) -> None:
        """Fail if a step was refused or failed, an invariant was broken, or the destroy left something."""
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
                "minutes": step.minutes,
                "not_judged": list(map(asdict, step.not_judged)),
            }
            for step in self.steps
        ]
        return {"steps": steps, "violations": list(map(asdict, self.violations)), "leftovers": self.leftovers}

    def _findings(self) -> list[str]:
        results = [step.result for step in self.steps]
        counts = {
            "refused step": results.count("refused"),
            "failed step": results.count("failed"),
            "violation": len(self.violations),
            "leftover": len(self.leftovers),
        }
        return [counted(count, noun) for noun, count in counts.items() if count]


def _block(title: str, lines: list[str]) -> str:
    return title + "\n" + textwrap.indent("\n".join(lines), "  ")
