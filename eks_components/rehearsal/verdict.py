"""What a step did, in a user's words. Rolls are read from the nodes themselves, not from the plan."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eks_components.rehearsal.causes import Causes, from_to
from eks_components.rehearsal.report import Change, Verb, counted, plural
from eks_components.rehearsal.snapshot import CLUSTER, NAME_OF_GROUP, Snapshot
from eks_components.sandbox import Operation, Result

_TEMPLATE = "aws:ec2/launchTemplate:LaunchTemplate"
_NAMED = {
    CLUSTER: "cluster",
    **dict.fromkeys(NAME_OF_GROUP, "node group"),
    "aws:eks/fargateProfile:FargateProfile": "Fargate profile",
    "aws:eks/addon:Addon": "add-on",
    "kubernetes:core/v1:ConfigMap": "ConfigMap",
}
_NOUNS = {
    **_NAMED,
    "aws:autoscaling/tag:Tag": "tag",
    "aws:ec2/eip:Eip": "Elastic IP",
    "aws:ec2/natGateway:NatGateway": "NAT gateway",
    "aws:ec2/vpc:Vpc": "VPC",
    "aws:iam/openIdConnectProvider:OpenIdConnectProvider": "OIDC provider",
    "aws:iam/role:Role": "IAM role",
    "aws:iam/rolePolicyAttachment:RolePolicyAttachment": "policy attachment",
    "aws:kms/key:Key": "KMS key",
}
_SENT_SIZE = re.compile(r"desired[_-](size|capacity)")
_USERS_KEYS = ("annotations", "data", "labels", "tags", "tags_all")
_MOST_LINES = 6  # Of one verb. More resources than this are counted.
_MOST_KINDS = 5


class Verdict:
    def __init__(self, result: Result, before: Snapshot, after: Snapshot, causes: Causes) -> None:
        self._before, self._after, self._causes = before, after, causes
        self._operations = [
            operation
            for operation in result.changes
            if not operation.failed and not operation.type.startswith("pulumi-python:dynamic/eks-components:")
        ]
        self._keys = {
            resource["urn"]: snapshot.group_key(resource)
            for snapshot in (before, after)
            for resource in snapshot.of_type(*NAME_OF_GROUP)
        }
        remaining = sorted(set(before.groups.values()) & set(after.groups.values()))
        made = {self._keys.get(o.urn) for o in self._operations if o.op in ("create", "create-replacement")}
        self._new_groups = [key for key in remaining if key in made]
        self._same_groups = [key for key in remaining if key not in self._new_groups]

    def changes(self) -> list[Change]:
        """The most disruptive first."""
        return [
            *self._replacements(),
            *self._rolls(),
            *self._updates(),
            *self._comings_and_goings(),
        ]

    def _did(self, op: str) -> list[Operation]:
        """Less the operations on replaced groups, which have lines of their own."""
        return [o for o in self._operations if o.op == op and self._keys.get(o.urn) not in self._new_groups]

    def _replacements(self) -> Iterator[Change]:
        operations = self._did("create-replacement")
        clusters = [operation for operation in operations if operation.type == CLUSTER]
        others = [operation for operation in operations if operation.type != CLUSTER]
        for cluster in clusters:
            causes = _texts(self._causes.of_new_cluster()) or _arguments(cluster, cluster.replace_keys)
            yield Change("replaces", self._subject(cluster), "all that runs in it is lost", causes)
        for key in self._new_groups:
            causes = ("the new cluster",) if clusters else _texts(self._causes.of_new_group(key))
            yield Change("replaces", f"node group {key}", "", causes or self._group_arguments(key))
        if others and (clusters or len(others) > _MOST_LINES):
            yield Change("replaces", self._listed(others), "", ("the new cluster",) if clusters else ())
            return
        for other in others:
            if other.type == "aws:autoscaling/tag:Tag" and self._new_groups:
                continue  # A part of its group.
            causes = _texts(self._causes.of_replacement(self._name(other), other))
            yield Change(
                "replaces", self._subject(other), "", causes or _arguments(other, other.replace_keys)
            )

    def _rolls(self) -> Iterator[Change]:
        for key in self._same_groups:
            old, new = self._before.nodes_of(key), self._after.nodes_of(key)
            gone, came = old.keys() - new.keys(), new.keys() - old.keys()
            if gone and came:
                causes = _texts(self._causes.of_roll(key))
                if not causes and {old[id_].image_id for id_ in gone} != {new[id_].image_id for id_ in came}:
                    causes = ("a new AMI",)
                detail = counted(len(gone), "node")
                yield Change("rolls", f"node group {key}", detail, causes or self._group_arguments(key))

    def _updates(self) -> Iterator[Change]:
        rolled = {change.subject for change in self._rolls()}
        operations = [o for o in self._did("update") if self._subject(o) not in rolled]
        if rolled or self._new_groups:  # Their lines say why their templates changed.
            told = {*rolled, *(f"node group {key}" for key in self._new_groups)}
            operations = [
                o for o in operations if o.type != _TEMPLATE or f"node group {self._name(o)}" not in told
            ]
        few = len(operations) <= _MOST_LINES
        for operation in operations:
            if few or operation.type in _NAMED:
                yield Change("updates", self._subject(operation), self._update_detail(operation))
        if rest := [operation for operation in operations if not few and operation.type not in _NAMED]:
            yield Change("updates", self._listed(rest))

    def _update_detail(self, operation: Operation) -> str:
        details = list(_arguments(operation, operation.diffs))
        if key := self._keys.get(operation.urn):
            # The size that is sent follows the autoscaler, so only the nodes tell whether it changed.
            details = [text for text in details if not _SENT_SIZE.search(text)]
            sizes = [len(snapshot.nodes_of(key)) for snapshot in (self._before, self._after)]
            changed = sizes[0] != sizes[1]
            details.append(from_to("nodes", *sizes) if changed else f"keeps its {counted(sizes[0], 'node')}")
        return "; ".join(details)

    def _comings_and_goings(self) -> Iterator[Change]:
        kept = {resource["urn"] for resource in self._before.retained()}
        replaced = {o.urn for o in self._operations if o.op == "create-replacement"}
        # An earlier step replaced these, and failed before it could delete them.
        late = [operation for operation in self._did("delete-replaced") if operation.urn not in replaced]
        found: dict[Verb, list[Operation]] = {
            "creates": self._did("create"),
            "imports": self._did("import"),
            "deletes": [operation for operation in self._did("delete") if operation.urn not in kept] + late,
            "stops managing": [operation for operation in self._did("delete") if operation.urn in kept],
        }
        return (Change(verb, self._listed(operations)) for verb, operations in found.items() if operations)

    def _group_arguments(self, key: str) -> tuple[str, ...]:
        """With no spec to compare, what the provider saw change in the group and in its template."""
        own = [o for o in self._operations if self._keys.get(o.urn) == key and o.op != "replace"]
        template_changed = any("launchTemplate" in o.diffs or "mixedInstancesPolicy" in o.diffs for o in own)
        ids = str([operation.new_inputs for operation in own])
        templates = {r["urn"] for r in self._after.of_type(_TEMPLATE) if template_changed and r["id"] in ids}
        own += [operation for operation in self._did("update") if operation.urn in templates]
        return tuple(dict.fromkeys(text for o in own for text in _arguments(o, o.replace_keys or o.diffs)))

    def _name(self, operation: Operation) -> str:
        known = self._after if self._after.resources else self._before
        return self._keys.get(operation.urn) or known.short_name(operation.name)

    def _subject(self, operation: Operation) -> str:
        noun, name = _noun(operation.type), self._name(operation)
        return f"the {noun}" if name == "cluster" else f"{noun} {name}"

    def _listed(self, operations: list[Operation]) -> str:
        """The main resources by name, and the others by their number."""
        if len(operations) == 1:
            return self._subject(operations[0])
        named: dict[str, list[Operation]] = defaultdict(list)
        rest: dict[str, list[Operation]] = defaultdict(list)
        for operation in operations:
            (named if operation.type in _NAMED else rest)[_noun(operation.type)].append(operation)
        parts = [
            self._subject(alike[0])
            if len(alike) == 1
            else f"{plural(noun)} {', '.join(sorted(map(self._name, alike)))}"
            for noun in dict.fromkeys(_NAMED.values())
            if (alike := named.get(noun))
        ]
        if len(rest) > _MOST_KINDS:
            parts.append(
                counted(sum(len(alike) for alike in rest.values()), "other resource" if parts else "resource")
            )
        else:
            parts += [counted(len(alike), noun) for noun, alike in sorted(rest.items())]
        return "; ".join(parts)


def _noun(type_: str) -> str:
    kind = type_.rpartition(":")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind).lower() if type_.startswith("aws:") else kind
    return _NOUNS.get(type_, words)


def _texts(edits: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, edits))


def _arguments(operation: Operation, keys: tuple[str, ...]) -> tuple[str, ...]:
    """The provider's arguments that the program changed, down to the field of a block."""
    old, new = operation.old_inputs, operation.new_inputs
    if keys == ("id",):  # The engine's own mark.
        return ("--replace",)
    tops = list(dict.fromkeys(re.split(r"[.\[]", key)[0] for key in keys))
    found = [text for key in tops for text in _differences(_snake(key), old.get(key), new.get(key))]
    return tuple(found or map(_snake, tops))


def _differences(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        spell = str if name.endswith(_USERS_KEYS) else _snake
        for key in sorted({*old, *new}):
            if not key.startswith("__"):
                yield from _differences(f"{name}.{spell(key)}", old.get(key), new.get(key))
    elif old != new:
        yield from_to(name, old, new)


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()
