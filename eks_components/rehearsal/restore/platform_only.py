"""A spec declares only a `Platform`. This takes the rest out of the state, so that it stays as it is."""

from collections.abc import Iterable
from typing import Any

from eks_components.errors import InputError
from eks_components.rehearsal.exported import Resource
from eks_components.rehearsal.restore.records import GUARD, PROVIDER, Record
from eks_components.rehearsal.restore.start import Start
from eks_components.rehearsal.snapshot import name_in
from eks_components.sandbox.stack import PROJECT_NAME

_PLATFORM = "eks-components:index:Platform"
_ROOT = "pulumi:pulumi:Stack"

# What the spec takes over and the state lacks does not exist in the sandbox, so it is built there.
_PROGRAM = """\
import os

import pulumi

from eks_components import Platform, load_spec

parent = None
for kind, name in {parents!r}:
    parent = pulumi.ComponentResource(kind, name, None, pulumi.ResourceOptions(parent=parent))
spec = load_spec(os.environ["SPEC_FILE"])
imports = {{address: entry for address, entry in spec.imports.items() if entry.id in {ids!r}}}
Platform({name!r}, spec.model_copy(update={{"imports": imports}}), opts=pulumi.ResourceOptions(parent=parent))
"""


class PlatformOnly:
    def __init__(self, start: Start) -> None:
        self._start = start
        self._by_urn = {each.urn: each for each in start.records}
        platforms = start.of_type(_PLATFORM, made=False)
        if len(platforms) != 1:
            raise InputError(
                f"{start.export.name}: has {len(platforms) or 'no'} Platforms, so a spec cannot stand for "
                "its program. Give the project's folder in place of the spec."
            )
        self._platform = platforms[0]

    def _ancestors(self, record: Record) -> list[Record]:
        """Outermost first, without the stack."""
        found: list[Record] = []
        while (parent := self._by_urn.get(record.fields.get("parent", ""))) and parent not in found:
            found.insert(0, record := parent)
        return [each for each in found if each.type != _ROOT]

    @property
    def program(self) -> str:
        parents = [(each.type, name_in(each.urn)) for each in self._ancestors(self._platform)]
        ids = sorted({str(r.fields.get(key)) for r in self._start.records for key in ("id", "importID")})
        return _PROGRAM.format(parents=parents, ids=ids, name=name_in(self._platform.urn))

    def config(self, is_plain_spec: bool, as_its_deployer: bool) -> dict[str, Any]:
        """The settings of the cluster's provider. A stack file has its own default tags."""
        cluster = self._start.cluster
        settings = self._start.export.settings_for(self._start.as_exported(cluster))
        keys = ["defaultTags"] * is_plain_spec + ["profile", "assumeRoles"] * as_its_deployer
        kept = {
            key: settings[key] for key in keys if key in settings and "ciphertext" not in str(settings[key])
        }
        return {
            f"aws:{key}": value
            for key, value in (kept | {"region": self._start.region_of(cluster)}).items()
            if value
        }

    def declares(self, record: Record) -> bool:
        ancestors = self._ancestors(record)
        if self._platform in (record, *ancestors) or record in self._ancestors(self._platform):
            return True
        return record.type == _ROOT or (record.type.startswith(GUARD) and not ancestors)

    def resources(self, records: Iterable[Record]) -> list[Resource]:
        """As `program` would have left them: in the sandbox's project, and with the default AWS provider."""
        records = list(records)
        used = {each.provider for each in records if self.declares(each)}
        kept = [each for each in records if self.declares(each) or each.urn in used]
        export = self._start.export
        old, new = (f"urn:pulumi:{export.stack}::{project}::" for project in (export.project, PROJECT_NAME))
        urns = {each.urn: each.urn.replace(old, new, 1) for each in kept}
        for number, each in enumerate(kept):
            if each.type == _ROOT:
                urns[each.urn], each.outputs = f"{new}{_ROOT}::{PROJECT_NAME}-{export.stack}", {}
            elif each.type == f"{PROVIDER}aws" and not name_in(each.urn).startswith("default"):
                urns[each.urn] = f"{new}{each.type}::default_{number}"
                each.fields.pop("parent", None)
        return with_urns([each.stored() for each in kept], urns)


def with_urns(resources: list[Resource], urns: dict[str, str]) -> list[Resource]:
    """Renamed, and with no reference to a resource that `urns` lacks."""

    def moved(names: Iterable[str] | None) -> list[str]:
        return [urns[name] for name in names or () if name in urns]

    def renamed(resource: Resource) -> Resource:
        rest = {
            key: item for key, item in resource.items() if key not in ("aliases", "deletedWith", "parent")
        }
        provider, _, id_ = resource.get("provider", "").rpartition("::")
        properties = resource.get("propertyDependencies", {})
        return (
            rest
            | {
                key: urns[resource[key]]
                for key in ("urn", "parent", "deletedWith")
                if resource.get(key) in urns
            }
            | {"dependencies": moved(resource.get("dependencies"))}
            | {"propertyDependencies": {key: moved(names) for key, names in properties.items()}}
            | ({"provider": f"{urns[provider]}::{id_}"} if provider in urns else {})
        )

    return list(map(renamed, resources))
