"""From a state to a cloud, a state that fits it, and the list of what was stood in for."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eks_components.errors import InputError
from eks_components.facts import tokens
from eks_components.rehearsal.exported import SIGNATURE
from eks_components.rehearsal.nouns import counted, noun_of
from eks_components.rehearsal.restore.builder import REBUILT, Builder
from eks_components.rehearsal.restore.outside import Outside
from eks_components.rehearsal.restore.platform_only import PlatformOnly, with_urns
from eks_components.rehearsal.restore.records import GUARD, PROVIDER, Record
from eks_components.rehearsal.restore.start import Start
from eks_components.rehearsal.snapshot import name_in
from eks_components.render import names
from eks_components.sandbox import Sandbox
from eks_components.sandbox.cloud.client import CloudError
from eks_components.sandbox.project import SALT, add_profile
from eks_components.sandbox.providers import restored
from eks_components.sandbox.providers.daemon import write_launcher
from eks_components.sandbox.providers.plugin import Urn
from eks_components.sandbox.providers.values import format_path
from eks_components.spec import ClusterSpec
from eks_components.spec.unjudged import Unjudged

_DYNAMIC = "pulumi-python:dynamic"
_REFERENCE = "pulumi:pulumi:StackReference"
_LOCAL_STACK = re.compile(r"(?:organization/(?:(?P<project>\w[\w.-]*)/)?)?(?P<stack>\w[\w.-]*)")
_USER_DATA_DIGEST = re.compile(r'(user_data\\*": \\*")([0-9a-f]+)')
_LONGEST_REASON = 300


@dataclass(frozen=True)
class Restored:
    export: dict[str, Any]
    """For `Stack.import_`."""
    not_judged: list[Unjudged]


def restore(
    sandbox: Sandbox,
    start: Start,
    specs: Sequence[ClusterSpec] = (),
    only: PlatformOnly | None = None,
    cwd: Path | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Restored:
    """Before the stack is made, which would seed what its spec names. `start` is used up."""
    outside = Outside(sandbox, start, specs)
    user_data = {each: each.inputs.get("userData") for each in start.of_type(tokens.LAUNCH_TEMPLATE)}
    with closing(Builder(sandbox, start, cwd or Path.cwd(), progress)) as builder:
        try:
            outside.name_zones()
            builder.build(start.of_type(tokens.VPC))
            outside.make()
        except CloudError as error:
            raise InputError(f"{start.export.name}: the sandbox cannot make what it names: {error}") from None
        builder.build(start.records)
        builder.finish()
    _tell_the_guards(start, user_data)
    # A dynamic provider would choke on a stand-in, so such a resource starts anew.
    records = [each for each in start.records if not (each.type.startswith(_DYNAMIC) and each.unread)]
    if not only:
        records = _without_remote_children(records)
    for record in records:
        if record.type.startswith(PROVIDER):
            _prepare_provider(sandbox, start, record)
        elif record.type == _REFERENCE and not only:
            _add_stack(sandbox, start, record)
    gaps = {Urn.parse(each.urn): each.gap for each in records if each.gap != restored.Gap()}
    restored.record(sandbox.directory, gaps)
    resources = (
        only.resources(records)
        if only
        else with_urns([r.stored() for r in records], {r.urn: r.urn for r in records})
    )
    return Restored(
        {"version": 3, "deployment": _deployment(resources)}, [*_stood_in(start, only), *outside.not_judged]
    )


def _tell_the_guards(start: Start, old_user_data: dict[Record, str | None]) -> None:
    """They know user data by its digest, and would take the sandbox's endpoint and CA in it for an edit."""
    digests = {
        names.digest(form(old)): names.digest(form(new))
        for template, old in old_user_data.items()
        if old and (new := template.inputs.get("userData"))
        for form in (str, json.dumps)  # As a lock and as a drain's check write it.
    }
    for guard in (each for each in start.records if each.type.startswith(GUARD)):
        text = json.dumps([guard.inputs, guard.outputs])
        text = _USER_DATA_DIGEST.sub(lambda match: match[1] + digests.get(match[2], match[2]), text)
        guard.inputs, guard.outputs = json.loads(text)


def _without_remote_children(records: list[Record]) -> list[Record]:
    """No plugin is there to declare them, so Pulumi would delete them. Their component keeps its outputs."""
    plugins = {each.package for each in records if each.type.startswith(PROVIDER)} - {*REBUILT, "pulumi"}
    inside: set[str] = set()
    for record in records:
        if record.fields.get("parent") in inside:
            inside.add(record.urn)
        elif record.package in plugins and not record.fields.get("custom"):
            record.gap.outputs = _without_references(record.outputs)
            inside.add(record.urn)
    kept = [each for each in records if each.fields.get("parent") not in inside]
    used = {each.provider for each in kept}
    return [each for each in records if each.fields.get("parent") not in inside or each.urn in used]


def _without_references(value: Any) -> Any:
    if isinstance(value, dict):
        return None if SIGNATURE in value else {k: _without_references(item) for k, item in value.items()}
    return list(map(_without_references, value)) if isinstance(value, list) else value


def _deployment(resources: list[dict[str, Any]]) -> dict[str, Any]:
    return {"secrets_providers": {"type": "passphrase", "state": {"salt": SALT}}, "resources": resources}


def _prepare_provider(sandbox: Sandbox, start: Start, record: Record) -> None:
    for path in record.unread:
        record.inputs.pop(str(path[0]), None)
        record.outputs.pop(str(path[0]), None)
    if record.package == "aws":
        region = str(record.inputs.get("region") or sandbox.region)
        if profile := record.inputs.get("profile"):
            add_profile(sandbox.layout, sandbox.cloud, str(profile), region)
        for role in re.findall(
            r"arn:[\w-]+:iam::\d{12}:role/[\w+=,.@/-]+", str(record.inputs.get("assumeRoles"))
        ):
            sandbox.cloud.role_arn(role, region)  # This makes the role.
    elif re.fullmatch(r"(?!pulumi-python$)[a-z0-9_-]+", record.package):
        write_launcher(sandbox.directory, record.package)


def _add_stack(sandbox: Sandbox, start: Start, reference: Record) -> None:
    """Another stack, with the outputs that this one last read of it."""
    name, outputs = _LOCAL_STACK.fullmatch(reference.id), reference.stored()["outputs"].get("outputs")
    if not name:
        reference.problem = "the sandbox has only stacks whose names start with `organization/`"
        return
    project, stack = name["project"] or start.export.project, name["stack"]
    root = f"urn:pulumi:{stack}::{project}::pulumi:pulumi:Stack::{project}-{stack}"
    latest = _deployment([{"urn": root, "type": "pulumi:pulumi:Stack", "outputs": outputs}])
    file = sandbox.layout.state_of(project, stack)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        json.dumps(
            {"version": 3, "checkpoint": {"stack": f"organization/{project}/{stack}", "latest": latest}}
        )
    )


def _stood_in(start: Start, only: PlatformOnly | None) -> Iterator[Unjudged]:
    if pending := len(start.export.pending):
        reason = (
            f"the state has {counted(pending, 'operation')} that never ended. See `eks-components recover`."
        )
        yield Unjudged("pending operations", reason)
    made = [each for each in start.records if each.exists]
    if foreign := [each for each in made if each.package not in REBUILT]:
        yield Unjudged(
            _kinds(foreign), "the sandbox does not run this provider, so a stand-in keeps the outputs."
        )
    if only and (others := [each for each in made if not only.declares(each)]):
        reason = (
            "a spec does not declare this, so it stays as it is. To run it too, give the project's folder."
        )
        yield Unjudged(_kinds(others), reason)
    for record in start.records:
        if record.problem:
            fate = "a stand-in keeps its outputs" if record.gap.is_whole else "it is not whole in the sandbox"
            yield Unjudged(str(record), f"{fate}: {record.problem[:_LONGEST_REASON]}")
        if record.type.startswith(_DYNAMIC) and record.unread:
            yield Unjudged(str(record), "what it remembers is encrypted, so it starts anew.")
        if record.package in REBUILT and record.gap.held:
            reason = "this is secret in the state, so an edit of it does not show."
            yield Unjudged(f"{record}: {', '.join(map(format_path, record.gap.held))}", reason)
        if record.gap.outputs is not None:
            reason = "the sandbox lacks the plugin that builds it, so it keeps its resources and outputs."
            yield Unjudged(f"{record.type} {name_in(record.urn)}", reason)
        if record.gap.dropped:
            reason = "the sandbox's provider does not take this, so it is left out."
            yield Unjudged(f"{record}: {', '.join(map(format_path, record.gap.dropped))}", reason)


def _kinds(records: list[Record]) -> str:
    kinds = Counter(noun_of(each.type) if each.package in REBUILT else each.type for each in records)
    return ", ".join(f"{kind} ({count})" for kind, count in sorted(kinds.items()))
