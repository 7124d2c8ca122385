"""One stack in one sandbox, taken through a series of changes and then destroyed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.rehearsal import messages
from eks_components.rehearsal.causes import Causes
from eks_components.rehearsal.judge import Judge
from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.report import INVARIANTS, Report, Step, Violation
from eks_components.rehearsal.snapshot import Snapshot, listed_as, name_in
from eks_components.rehearsal.specs import SpecFile
from eks_components.rehearsal.verdict import Verdict
from eks_components.rehearsal.workloads.observer import Observer
from eks_components.rehearsal.workloads.selection import Workloads, read_workloads
from eks_components.sandbox import Result, Sandbox, SandboxError
from eks_components.sandbox.results import Event
from eks_components.spec import ClusterSpec, load_spec, unjudged
from eks_components.spec.messages import nearest
from eks_components.spec.stack_config import REGION, StackConfig
from eks_components.spec.unjudged import Unjudged

Program = Path | str
"""A Pulumi project's directory, a Python file, or source text."""

Progress = Callable[[str, str], object]
"""Told the phase, and the resource that is being worked on, if any."""

# What a spec would take over does not exist in a fresh sandbox, so it is built there, under the same names.
PLATFORM_WITHOUT_IMPORTS = """\
import os

from eks_components import Platform, load_spec

Platform("cluster", load_spec(os.environ["SPEC_FILE"]).model_copy(update={"imports": {}}))
"""

_PHASES = {
    "refresh": "Refreshing after the failed step",
    "preview": "Previewing {}",
    "up": "Deploying {}",
    "destroy": "Destroying",
}
_STAND_IN = "a stand-in took its place. To run the real one, put it in a folder and give --charts."
# Pods start in a moment here, so a drain that has got nowhere for this long never will.
_SHORT_PATIENCE = {"EKS_COMPONENTS_DRAIN_PATIENCE": "12s"}
_REFRESHED = Unjudged("the retry", "a refresh came first, so what an `up` without one would do is unknown.")


class Rehearsal:
    """With no `program`, each step deploys a `Platform` from its spec. `role` is who deploys.

    A step's stack file sets the region, unless `region` is given. `workloads` is a file or folder of
    manifests. They are applied as soon as there is a cluster.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        program: Program | None = None,
        *,
        stack: str = "rehearsal",
        config: Mapping[str, Any] | None = None,
        role: str | None = None,
        region: str | None = None,
        workloads: Workloads | Path | str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.sandbox = sandbox
        given = read_workloads(workloads) if isinstance(workloads, Path | str) else workloads
        self._observer = Observer(sandbox.cloud, given)
        self.steps: list[Step] = []
        self._region = region
        self._config = dict(config or {}) | ({REGION: region} if region else {})
        self.stack = sandbox.stack(program=program, name=stack, config=self._config)
        self._role = role
        self._progress = progress or (lambda *_: None)
        self._asked: ClusterSpec | None = None
        self._applied: ClusterSpec | None = None
        self._file: SpecFile | None = None
        self._judge = Judge(sandbox.cloud)
        self._retained: set[str] = set()
        self._standing_warnings: set[str] = set()
        self._state_is_stale = False
        self._of_the_start: list[Unjudged] | None = None

    def start_from(self, export: Mapping[str, Any], not_judged: Sequence[Unjudged]) -> None:
        """Take a state whose cloud has been rebuilt in the sandbox. Such a stack is not destroyed."""
        try:
            self.stack.import_(export)
        except SandboxError as error:
            raise InputError(f"Pulumi does not take this state. {error}") from None
        self._of_the_start = list(not_judged)

    def deploy(
        self,
        spec: SpecFile | Path | str | Mapping[str, Any] | None = None,
        *,
        program: Program | None = None,
        config: Mapping[str, Any] | None = None,
        label: str | None = None,
        flags: Sequence[str] = (),
        role: str | None = None,
        preview: bool = True,
        refresh: bool = True,
        accept: Collection[str] = (),
    ) -> Step:
        """Preview and deploy, as `pulumi up` does. What is not given stays as in the step before.

        `spec` is a file or its content. A program finds it in the file that `SPEC_FILE` names.
        `flags` and `role` hold for this step only. After a failed update a refresh comes first, unless
        `refresh` is false. `accept` names the invariants that this step breaks on purpose.
        """
        accept = [accept] if isinstance(accept, str) else accept
        _check_invariants(accept)
        numbered = f"step {len(self.steps) + 1}"
        file = None if spec is None else SpecFile.of(spec, numbered)
        label = label or (file.name if file else numbered)
        self._prepare(file, program, config or {})
        role = role or self._assumed_role() or self._role
        listed = [each for step in self.steps for each in step.not_judged]
        not_judged = [each for each in self._not_judged() if each not in listed]
        if self._state_is_stale and refresh:
            self._run("refresh", label, (), role)
            self._state_is_stale = False
            not_judged.append(_REFRESHED)
        if preview and not (planned := self._run("preview", label, flags, role)).ok:
            step = Step(label, "refused", messages.errors(planned), output=planned.output)
        else:
            step = self._watched_update(label, flags, role)
        not_judged += [each for each in step.not_judged if each not in listed]
        violations = [each for each in step.violations if each.invariant not in accept]
        stand_ins = (Unjudged(f"chart {chart}", _STAND_IN) for chart in self.sandbox.stand_ins)
        not_judged += [each for each in stand_ins if each not in listed]
        step = replace(step, violations=violations, not_judged=not_judged)
        self.steps.append(step)
        return step

    def finish(self) -> Report:
        """Lift `protect` and deletion protection, destroy the stack, and look for what is left."""
        if self._of_the_start is not None:
            return Report(list(self.steps), None, [], [])
        if self.stack.resources():
            self._lift_protection()
            self._observer.withdraw()
            destroy = self._change("destroy", "destroy", (), self._role or self._assumed_role())
        else:
            destroy = Step("destroy", "ok")
        remaining = self.sandbox.cloud.leftovers()
        kept = [item for item in remaining if self._retained & set(item.split())]
        return Report(list(self.steps), destroy, [item for item in remaining if item not in kept], kept)

    def _prepare(self, file: SpecFile | None, program: Program | None, config: Mapping[str, Any]) -> None:
        self._config |= config
        if program is not None:
            self._switch_to(program)
        for key, value in config.items():
            self.stack.set_config(key, value)
        if file:
            self._carry(file.config)
            self.stack.spec_file.write_bytes(file.portable())
            self.stack.set_spec(self.stack.spec_file)
            if Path(file.name).is_file():  # Not a pipe, or the label of a spec that came as text.
                self.stack.chart_root = Path(file.name).resolve().parent
            if file.config.secrets:  # What their placeholders name has to exist too.
                self.sandbox.cloud.seed(file.spec.model_dump(exclude_unset=True), self.stack.region)
            self._file, self._asked = file, file.spec
        elif not self._file:
            self._asked = None
            with suppress(InputError):  # The program may have no spec in its configuration.
                self._asked = load_spec(self.stack.directory / f"Pulumi.{self.stack.name}.yaml")

    def _carry(self, config: StackConfig) -> None:
        """Give the stack the configuration of a step's stack file, in place of the last one's."""
        old = self._file.config.values if self._file else {}
        for key in unjudged.JUDGED_CONFIG:
            if key == REGION and self._region:
                continue
            if key in config.values:
                self._config[key] = config.values[key]
                self.stack.set_config(key, config.values[key])
            elif key in old and key != REGION:
                del self._config[key]
                self.stack.pulumi("config", "rm", key, check=True)

    def _assumed_role(self) -> str | None:
        config = self._file.config if self._file and self._of_the_start is None else StackConfig()
        return config.role if config.account == self.sandbox.account else None

    def _not_judged(self) -> Iterator[Unjudged]:
        yield from self._of_the_start or ()
        if self._file:
            yield from unjudged.in_config(self._file.config, self.stack.region, bool(self._region))
            if (account := self._file.config.account) not in (None, self.sandbox.account):
                only = f"a sandbox has one account, here {self.sandbox.account}"
                yield Unjudged("account", f"the file deploys to {account}, but {only}.")
        if self._asked:
            yield from unjudged.in_spec(self._asked, "rehearse")
        if self._asked and self._applied:
            yield from unjudged.in_edit(self._applied, self._asked)

    def _switch_to(self, program: Program) -> None:
        old, new = self.stack, self.sandbox.stack(program=program, name=self.stack.name, config=self._config)
        if new.resources() != old.resources():
            raise InputError(
                f"{program}: its project has another name than the program before, so it would start a new "
                "stack. Give both the same `name` in Pulumi.yaml."
            )
        if old.spec_file.exists():
            new.set_spec(old.spec_file)
        self.stack = new

    def _watched_update(self, label: str, flags: Sequence[str], role: str | None) -> Step:
        with self._observer.watching():
            if self._asked and self._applied and self._asked.generation > self._applied.generation:
                self._observer.withdraw()
            step = self._change("up", label, flags, role)
            seen = self._observer.conclude(succeeded=step.result == "ok")
        return replace(step, workloads=seen.workloads, skipped=dict(seen.skipped), not_judged=seen.not_judged)

    def _change(self, command: str, label: str, flags: Sequence[str], role: str | None) -> Step:
        cloud, before = self.sandbox.cloud, self._snapshot()
        start = self._judge.moment(before)
        cloud.begin_step()
        result = self._run(command, label, flags, role)
        after, errors = self._snapshot(), messages.errors(result)
        broken = cloud.violations(before.groups | after.groups, destroying=command == "destroy")
        if command == "up":
            broken += self._judge.step(start, self._judge.moment(after), self._asked, result)
        violations = [Violation(label, each.invariant, each.message) for each in broken]
        if command == "destroy":
            violations += [Violation(label, "destroy", f"The destroy failed: {error}") for error in errors]
        verdict = Verdict(result, before, after, Causes(self._applied, self._asked))
        warnings = messages.warnings(result)
        self._note_what_stays(after)
        # Pulumi records the values of a failed update as if they had been applied.
        self._state_is_stale = any(resource.get("initErrors") for resource in after.resources)
        if result.ok:
            self._applied = self._asked
        step = Step(
            spec=label,
            result="ok" if result.ok else "failed",
            errors=errors,
            warnings=[text for text in warnings if text not in self._standing_warnings],
            changes=verdict.changes(),
            minutes=verdict.minutes(),
            violations=violations,
            operations=result.operations,
            output=result.output,
            events=result.events,
        )
        self._standing_warnings.update(result.warnings)  # The program repeats these on every run.
        return step

    def _run(self, command: str, label: str, flags: Sequence[str], role: str | None) -> Result:
        phase = _PHASES[command].format(label)

        def follow(event: Event) -> None:
            step = event.get("resourcePreEvent", {}).get("metadata")
            if step and step["op"] != "same" and step["type"].startswith(("aws:", "kubernetes:")):
                self._progress(phase, f"{step['op']} {noun_of(step['type'])} ({name_in(step['urn'])})")

        self._progress(phase, "")
        self.stack.env |= _SHORT_PATIENCE
        return self.stack.start(command, *flags, role=role).wait(follow)

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.stack.resources(), self.sandbox.cloud.nodes())

    def _note_what_stays(self, snapshot: Snapshot) -> None:
        self._retained |= set(map(listed_as, snapshot.retained()))
        if self._asked and not self._asked.logs.manage_group:
            self._retained |= {
                f"/aws/eks/{cluster.name}/cluster" for cluster in self.sandbox.cloud.clusters()
            }

    def _lift_protection(self) -> None:
        """Directly, since another `up` would cost an engine run and the last spec may not deploy."""
        resources = self.stack.resources()
        if any(resource.get("protect") for resource in resources):
            self.stack.pulumi("state", "unprotect", "--all", "--yes", check=True)
        protected = {
            resource["outputs"].get("arn")
            for resource in resources
            if resource.get("outputs", {}).get("deletionProtection")
        }
        for cluster in self.sandbox.cloud.clusters():
            if cluster.arn in protected:
                eks = self.sandbox.client("eks", cluster.region, self._role)
                update = eks.update_cluster_config(name=cluster.name, deletionProtection=False)["update"]
                eks.describe_update(name=cluster.name, updateId=update["id"])  # In the sandbox, this ends it.


def _check_invariants(names: Collection[str]) -> None:
    for name in names:
        if name not in INVARIANTS:
            meant = nearest(name, INVARIANTS)
            fix = f"Did you mean `{meant}`?" if meant else f"Choose from: {', '.join(INVARIANTS)}."
            raise InputError(f"accept: {name!r} is not an invariant. {fix}")
