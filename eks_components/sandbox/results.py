"""What a run of the Pulumi engine did, read from its events."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eks_components.sandbox.errors import SandboxError

Event = dict[str, Any]

_COLOURS = re.compile(r"<\{%.*?%\}>")
_NO_CHANGE = ("same", "read", "discard", "refresh")


@dataclass(frozen=True)
class Operation:
    """One step of the engine. A replacement is three: `create-replacement`, `replace`, `delete-replaced`."""

    op: str
    type: str
    name: str
    urn: str = field(repr=False)
    diffs: tuple[str, ...] = ()
    replace_keys: tuple[str, ...] = ()
    failed: bool = False
    custom: bool = field(default=True, repr=False)
    old_inputs: dict[str, Any] = field(default_factory=dict, repr=False)
    new_inputs: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Result:
    command: tuple[str, ...]
    returncode: int
    stdout: str = field(repr=False)
    stderr: str = field(repr=False)
    events: list[Event] = field(default_factory=list, repr=False)
    killed: bool = False

    @property
    def ok(self) -> bool:
        return self.returncode == 0

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def errors(self) -> list[str]:
        """The engine's errors or, if it failed before it began, the command's."""
        return self._diagnostics("error") or ([] if self.ok else [self.stderr.strip()])

    @property
    def warnings(self) -> list[str]:
        return self._diagnostics("warning")

    @cached_property
    def operations(self) -> list[Operation]:
        """All steps that change something, in the order in which they began."""
        failed = {(step["urn"], step["op"]) for step in self._steps("resOpFailedEvent")}
        steps = [step for step in self._steps("resourcePreEvent") if step["op"] not in _NO_CHANGE]
        return [_operation(step, (step["urn"], step["op"]) in failed) for step in (*self._drift(), *steps)]

    @property
    def changes(self) -> list[Operation]:
        """The operations on real resources: not on components or providers."""
        custom = (each for each in self.operations if each.custom)
        return [each for each in custom if not each.type.startswith("pulumi:providers:")]

    def check(self) -> "Result":
        if not self.ok:
            raise SandboxError(f"`pulumi {' '.join(self.command)}` failed:\n{self.output}")
        return self

    def _drift(self) -> list[Event]:
        """A refresh tells only at its end, as `update` or `delete`, what it found."""
        refreshing: set[str] = set()
        found = []
        for event in self._last_phase:
            if step := event.get("resourcePreEvent", {}).get("metadata"):
                (refreshing.add if step["op"] == "refresh" else refreshing.discard)(step["urn"])
            step = event.get("resOutputsEvent", {}).get("metadata")
            if step and step["urn"] in refreshing and step["op"] in ("update", "delete"):
                found.append(step | {"op": f"refresh-{step['op']}"})
        return found

    def _steps(self, kind: str) -> list[Event]:
        return [event[kind]["metadata"] for event in self._last_phase if kind in event]

    @cached_property
    def _last_phase(self) -> list[Event]:
        """The events of the update itself, if a preview came before it."""
        ends = [index for index, event in enumerate(self.events[:-1]) if "cancelEvent" in event]
        return self.events[ends[-1] + 1 :] if ends else self.events

    def _diagnostics(self, severity: str) -> list[str]:
        found = (event["diagnosticEvent"] for event in self.events if "diagnosticEvent" in event)
        return [_COLOURS.sub("", each["message"]).strip() for each in found if each["severity"] == severity]


def _operation(step: Event, failed: bool) -> Operation:
    old, new = step.get("old") or {}, step.get("new") or {}
    return Operation(
        op=step["op"],
        type=step["type"],
        name=step["urn"].split("::", 3)[3],
        urn=step["urn"],
        diffs=tuple(step.get("diffs") or ()),
        replace_keys=tuple(step.get("keys") or ()),
        failed=failed,
        custom=bool((new or old).get("custom")),
        old_inputs=old.get("inputs") or {},
        new_inputs=new.get("inputs") or {},
    )
