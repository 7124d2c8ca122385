"""An upgrade: one spec for each minor version, and what the checks found."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.facts.steps import minor
from eks_components.rehearsal.nouns import counted
from eks_components.rehearsal.specs import SpecFile
from eks_components.rehearsal.upgrade import addresses, availability, controllers, pins, removed_apis, support
from eks_components.rehearsal.upgrade.editing import Source
from eks_components.rehearsal.upgrade.findings import Finding, Route
from eks_components.rehearsal.upgrade.objects import Object, distinct
from eks_components.rehearsal.workloads.manifests import Manifest
from eks_components.spec.error import SpecError

ORDER = "the control plane, the add-ons that nodes need, the nodes, the other add-ons, the controllers"

# The checks of pins say more of these than the spec's own do.
_CHECKED_HERE = re.compile(r"node_group(s\..+|_defaults)\.(version|os|release_version)")


@dataclass(frozen=True)
class Step:
    version: str
    edits: dict[tuple[str, ...], str]
    source: Source
    file: SpecFile | None
    """None if a blocker makes it no valid spec."""
    path: Path | None = None
    """Where it was written."""


@dataclass(frozen=True)
class Upgrade:
    start: SpecFile
    steps: list[Step]
    findings: list[Finding]

    @property
    def is_blocked(self) -> bool:
        return any(finding.level == "blocker" for finding in self.findings)

    def written_to(self, directory: Path) -> "Upgrade":
        """Each step under the file's own name, in a folder named for its version."""
        original = Path(self.start.name)
        paths = [directory / step.version / original.name for step in self.steps]
        if original.resolve() in map(Path.resolve, paths):
            raise InputError(f"--out: a step would be written over {original}. Give another folder.")
        files = {p: bytes(_moved(s.source, original, p)) for s, p in zip(self.steps, paths, strict=True)}
        try:
            for path, content in files.items():
                if path.exists() and path.read_bytes() != content:
                    raise InputError(f"--out: {path} exists, and differs. Delete it, or give another folder.")
            for path, content in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except OSError as error:
            raise InputError(f"--out: {error.filename}: {error.strerror}. Give another folder.") from None
        return replace(self, steps=[replace(s, path=p) for s, p in zip(self.steps, paths, strict=True)])

    def as_json(self) -> dict[str, Any]:
        steps = [{"version": step.version, "spec": str(step.path or step.source.text)} for step in self.steps]
        return {"steps": steps, "findings": list(map(asdict, self.findings))}

    def __str__(self) -> str:
        return "\n".join([*self._route(), "", *self._findings(), self._total()])

    def _route(self) -> Iterator[str]:
        name, version = self.start.name, self.start.spec.version
        if not self.steps:
            yield f"{name}: is at {version} already."
            return
        yield f"{name}: {version} to {self.steps[-1].version}, in {counted(len(self.steps), 'step')}"
        for number, step in enumerate(self.steps, 1):
            edits = ", ".join(f"`{'.'.join(path)}` to {value}" for path, value in step.edits.items())
            yield f"  {number}. set {edits}" + (f" ({step.path})" if step.path else "")
        yield f"Deploy each in turn. A deploy takes {ORDER}."

    def _findings(self) -> Iterator[str]:
        """What is said of several subjects is said once."""
        subjects: dict[Finding, list[str]] = {}
        for finding in self.findings:
            subjects.setdefault(replace(finding, subject=""), []).append(finding.subject)
        for finding, names in subjects.items():
            yield f"{finding.level}: {finding.check}:" + (f" {names[0]}" if len(names) == 1 else "")
            yield from (f"  - {name}" for name in names if len(names) > 1)
            options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
            yield textwrap.indent(textwrap.fill(finding.message, 100, **options), "  ")

    def _total(self) -> str:
        blockers = sum(finding.level == "blocker" for finding in self.findings)
        warnings = counted(len(self.findings) - blockers, "warning")
        return f"Found: {counted(blockers, 'blocker') if blockers else 'no blockers'}, {warnings}."


def plan_upgrade(
    start: SpecFile, target: str, workloads: Sequence[Manifest] = (), today: date | None = None
) -> Upgrade:
    """A pin of a group or an add-on is reported and kept, as only AWS knows the next release."""
    spec, route = start.spec, Route(start.spec.version, target)
    _check_target(route, start.name)
    objects = distinct(map(Object.of, workloads))
    findings = [
        *pins.findings(spec, route),
        *controllers.findings(spec, route),
        *addresses.findings(spec, route),
        *removed_apis.findings(map(Object.of, workloads), route),
        *availability.findings(objects, route),
        *support.findings(spec, route, today or date.today()),
    ]
    steps = []
    original = Source.of(start.content, start.config.key)
    for version in route.versions:
        edits = {("version",): version, **controllers.edits(spec, route, version)}
        source, file = original, None
        for path, value in edits.items():
            source = source.with_value(path, value)
        try:
            file = replace(SpecFile.parse(start.name, bytes(source)), name=f"{start.name} at {version}")
        except SpecError as error:
            findings += _refusals(error, version, findings)
        steps.append(Step(version, edits, source, file))
    return Upgrade(start, steps, sorted(findings, key=lambda each: (each.level, each.check)))


def _check_target(route: Route, name: str) -> None:
    if minor(route.target) < minor(route.start):
        raise InputError(
            f"--to: {route.target} is older than {name}, which has {route.start}. Give a later version. "
            "To go back one, set `allow_rollback`."
        )
    if minor(route.target) > minor(support.NEWEST) + 1:
        raise InputError(
            f"--to: {route.target} is too new to be checked. This release knows Kubernetes up to "
            f"{support.NEWEST}. Give an earlier version, or upgrade eks-components."
        )


def _refusals(error: SpecError, version: str, said: Iterable[Finding]) -> list[Finding]:
    blocked = {finding.subject for finding in said if finding.level == "blocker"}
    has_pins = any(subject.startswith("node_groups.") for subject in blocked)
    return [
        Finding("spec", "blocker", problem.key, f"From {version}: {problem.message}")
        for problem in error.problems
        if problem.key not in blocked and not (has_pins and _CHECKED_HERE.fullmatch(problem.key))
    ]


def _moved(source: Source, old: Path, new: Path) -> Source:
    def move(path: str) -> str:
        if Path(path).is_absolute():
            return path
        moved = Path(os.path.relpath((old.parent / path).resolve(), new.parent.resolve())).as_posix()
        return moved if moved.startswith(".") else f"./{moved}"

    return source.with_paths(move)
