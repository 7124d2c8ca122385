"""Running the steps of `rehearse` or `upgrade --rehearse` in a sandbox of their own."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eks_components.cli.progress import Progress
from eks_components.errors import InputError
from eks_components.rehearsal import Report
from eks_components.rehearsal.projects import ProjectFolder
from eks_components.rehearsal.restore import positions
from eks_components.rehearsal.restore.platform_only import PlatformOnly
from eks_components.rehearsal.restore.restoring import restore
from eks_components.rehearsal.restore.start import Start
from eks_components.rehearsal.runner import PLATFORM_WITHOUT_IMPORTS, Rehearsal
from eks_components.rehearsal.specs import Home, SpecFile, home_of
from eks_components.rehearsal.workloads.selection import Workloads
from eks_components.sandbox import Sandbox, foreground
from eks_components.spec.stack_config import StackConfig


@dataclass(frozen=True)
class Request:
    steps: Sequence[SpecFile | ProjectFolder]
    """All of one kind."""
    given: Home
    workloads: Workloads | None = None
    charts: Path | None = None
    start: Start | None = None

    def run(self, quiet: bool) -> Report:
        """Unless `quiet`, each step is printed as soon as it is over."""
        home, first = self._home(), self.steps[0]
        only = PlatformOnly(self.start) if self.start and isinstance(first, SpecFile) else None
        place = {
            "region": home.region,
            "account": home.account,
            "deployer": home.deployer if self.start else None,
        }
        given = {key: value for key, value in place.items() if value}
        expected = self.start.service_ranges if self.start else ()
        print("Starting a sandbox", file=sys.stderr)
        with (
            foreground.leaving_no_process(),
            Sandbox(**given, charts=self.charts, expected=expected) as sandbox,
        ):
            progress = Progress()
            with progress.showing(""):
                rehearsal = self._open(sandbox, home, only, progress)
            for number, each in enumerate(self.steps, 1):
                with progress.showing(f"[{number}/{len(self.steps)}] "):
                    if isinstance(each, SpecFile):
                        step = rehearsal.deploy(each, role=None if self.start else self.given.deployer)
                    else:
                        step = rehearsal.deploy(program=each.project.root, label=each.name)
                if not quiet:
                    print(step)
            with progress.showing(""):
                return rehearsal.finish()

    @property
    def _files(self) -> list[SpecFile]:
        files = (step if isinstance(step, SpecFile) else step.file for step in self.steps)
        return [file for file in files if file]

    def _home(self) -> Home:
        if start := self.start:
            deployer = self.given.deployer or start.deployer
            if deployer and start.account and f":{start.account}:" not in deployer:
                raise InputError(
                    f"--deployer: {deployer} is not in account {start.account}, where the stack is."
                )
            return Home(start.region_of(start.cluster), start.account, deployer)
        files = self._files
        home = home_of([file.spec for file in files], self.given, [file.config for file in files])
        return replace(home, region=home.region or (self.workloads.region if self.workloads else None))

    def _open(self, sandbox: Sandbox, home: Home, only: PlatformOnly | None, progress: Progress) -> Rehearsal:
        first, restored, config = self.steps[0], None, {}
        program = (
            only.program
            if only
            else PLATFORM_WITHOUT_IMPORTS
            if isinstance(first, SpecFile)
            else first.project.root
        )
        stack = first.stack if isinstance(first, ProjectFolder) else "rehearsal"
        if self.start:
            phase, stack = f"Rebuilding the cloud of {self.start.export.name}", self.start.export.stack
            progress(phase, "")
            specs, folder = [file.spec for file in self._files], Path(first.name)
            folder = folder if folder.is_dir() else folder.parent
            restored = restore(sandbox, self.start, specs, only, folder, lambda name: progress(phase, name))
        if only and isinstance(first, SpecFile):
            config = only.config(first.config == StackConfig(), as_its_deployer=not self.given.deployer)
        rehearsal = Rehearsal(
            sandbox,
            program,
            stack=stack,
            config=config,
            role=None if self.start else home.deployer,
            region=self.given.region,
            workloads=self.workloads,
            progress=progress,
        )
        if restored:
            project = first.project.root if isinstance(first, ProjectFolder) else None
            export = positions.seen_from(rehearsal.stack.directory, restored.export, project)
            rehearsal.start_from(export, restored.not_judged)
        return rehearsal
