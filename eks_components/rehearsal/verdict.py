"""What a step did, in a user's words. Rolls are read from the nodes themselves, not from the plan."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from eks_components.facts import tokens
from eks_components.rehearsal.arguments import changed_arguments
from eks_components.rehearsal.causes import Causes, Edit, from_to
from eks_components.rehearsal.minutes import minutes
from eks_components.rehearsal.nouns import NAMED, counted, noun_of, plural
from eks_components.rehearsal.particulars import is_between_groups, machines, particulars
from eks_components.rehearsal.report import Change, Stops, Verb, by_harm
from eks_components.rehearsal.snapshot import NAME_OF_GROUP, Snapshot
from eks_components.sandbox import Operation, Result
from eks_components.sandbox.cloud.client import Node

_GUARD = "pulumi-python:dynamic/eks-components:"
_SENT_SIZE = re.compile(r"desired[_-](size|capacity)")
_DRAINING = re.compile(r"Draining node group .+? \((?P<name>[^()\n]+)\): \d+ node")
_MOST_LINES = 6  # Of one verb. More resources than this are counted.
_MOST_KINDS = 5  # Of the counted resources. With more, only their total is given.


class Verdict:
    def __init__(self, result: Result, before: Snapshot, after: Snapshot, causes: Causes) -> None:
        self._result, self._before, self._after, self._causes = result, before, after, causes
        self._operations = [o for o in result.changes if not o.failed and not o.type.startswith(_GUARD)]
        self._keys = {
            resource["urn"]: snapshot.group_key(resource)
            for snapshot in (before, after)
            for resource in snapshot.of_type(*NAME_OF_GROUP)
        }
        remaining = sorted(set(before.groups.values()) & set(after.groups.values()))
        made = {self._keys.get(o.urn) for o in self._operations if o.op in ("create", "create-replacement")}
        self._replaced = [key for key in remaining if key in made]
        self._rolled = [key for key in remaining if key not in made and all(self._turnover(key))]

    def changes(self) -> list[Change]:
        """The most disruptive first."""
        rolls = map(self._roll, self._rolled)
        return by_harm(
            [*self._replacements(), *self._drains(), *rolls, *self._updates(), *self._comings_and_goings()]
        )

    def minutes(self) -> int:
        rolled = {urn: len(self._turnover(key)[0]) for urn, key in self._keys.items() if key in self._rolled}
        return minutes(self._result, self._before, self._after, rolled)

    def _turnover(self, key: str) -> tuple[list[Node], list[Node]]:
        """The nodes that left a group, and those that joined it."""
        old, new = self._before.nodes_of(key), self._after.nodes_of(key)
        return [old[id_] for id_ in old.keys() - new.keys()], [new[id_] for id_ in new.keys() - old.keys()]

    def _did(self, op: str) -> list[Operation]:
        """Less the operations on replaced groups, which have lines of their own."""
        return [o for o in self._operations if o.op == op and self._keys.get(o.urn) not in self._replaced]

    def _replacements(self) -> Iterator[Change]:
        operations = self._did("create-replacement")
        clusters = [operation for operation in operations if operation.type == tokens.CLUSTER]
        others = [operation for operation in operations if operation.type != tokens.CLUSTER]
        for cluster in clusters:
            causes = _texts(self._causes.of_new_cluster()) or changed_arguments(cluster, cluster.replace_keys)
            lost, lines = "all that runs in it is lost", self._particulars([cluster])
            yield Change("replaces", self._subject(cluster), lost, causes, lines, stops="the cluster")
        new_cluster = ("the new cluster",) if clusters else ()
        for key in self._replaced:
            causes = new_cluster or _texts(self._causes.of_new_group(key)) or self._group_arguments(key)
            yield Change("replaces", f"node group {key}", causes=causes, stops="nodes")
        if others and (clusters or len(others) > _MOST_LINES):
            yield Change(
                "replaces", self._listed(others), "", new_cluster, self._particulars(others), _stops(others)
            )
            return
        for other in others:
            if other.type == tokens.GROUP_TAG and self._replaced:
                continue  # A part of its group.
            edits = self._causes.of_replacement(self._name(other), other)
            causes = _texts(edits) or changed_arguments(other, other.replace_keys)
            yield Change(
                "replaces", self._subject(other), "", causes, self._particulars([other]), _stops([other])
            )

    def _drains(self) -> Iterator[Change]:
        """As the drain itself told them: a group with no nodes needs none."""
        names = {match["name"] for match in _DRAINING.finditer(self._result.output)}
        for key in sorted({self._before.groups.get(name, name) for name in names}):
            nodes = [
                n
                for n in self._before.nodes
                if n.group in names and self._before.groups.get(n.group, n.group) == key
            ]
            detail = f"{machines(node.instance_type for node in nodes)}; needs the cluster's endpoint"
            yield Change("drains", f"node group {key}", detail, stops="nodes")

    def _roll(self, key: str) -> Change:
        gone, came = self._turnover(key)
        causes = _texts(self._causes.of_roll(key))
        if not causes and {node.image_id for node in gone} != {node.image_id for node in came}:
            causes = ("a new AMI",)
        detail = counted(len(gone), "node")
        return Change(
            "rolls", f"node group {key}", detail, causes or self._group_arguments(key), stops="nodes"
        )

    def _updates(self) -> Iterator[Change]:
        operations = [operation for operation in self._did("update") if not self._is_told(operation)]
        few = len(operations) <= _MOST_LINES
        for operation in operations:
            if few or operation.type in NAMED:
                detail, lines = self._update_detail(operation), self._particulars([operation])
                yield Change("updates", self._subject(operation), detail, particulars=lines)
        if not few and (rest := [operation for operation in operations if operation.type not in NAMED]):
            yield Change("updates", self._listed(rest), particulars=self._particulars(rest))

    def _is_told(self, update: Operation) -> bool:
        """The line of a group with new nodes also stands for its own update, and for its template's."""
        is_group_or_template = update.type in (*NAME_OF_GROUP, tokens.LAUNCH_TEMPLATE)
        return is_group_or_template and self._name(update) in (*self._rolled, *self._replaced)

    def _update_detail(self, operation: Operation) -> str:
        details = list(changed_arguments(operation, operation.diffs))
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
        for verb, operations in found.items():
            if operations:
                lines = self._particulars(operations) if verb in ("creates", "deletes") else ()
                stops = _stops(operations) if verb == "deletes" else "nothing"
                yield Change(verb, self._listed(operations), particulars=lines, stops=stops)

    def _particulars(self, operations: list[Operation]) -> tuple[str, ...]:
        is_new_cluster = any((o.op, o.type) == ("create", tokens.CLUSTER) for o in operations)
        lines = []
        for each in sorted(operations, key=lambda o: (o.type not in NAME_OF_GROUP, o.type, o.name)):
            if (key := self._keys.get(each.urn)) and each.op in ("create", "delete"):
                nodes = (self._after if each.op == "create" else self._before).nodes_of(key).values()
                lines.append(f"node group {key}: {machines(node.instance_type for node in nodes)}")
            elif not (is_new_cluster and is_between_groups(each.type, each.new_inputs)):
                new = {} if each.op.startswith("delete") else each.new_inputs
                lines += particulars(each.type, self._name(each), each.old_inputs, new)
        return tuple(dict.fromkeys(lines))

    def _group_arguments(self, key: str) -> tuple[str, ...]:
        """With no spec to compare, what the provider saw change in the group and in its template."""
        own = [o for o in self._operations if self._keys.get(o.urn) == key and o.op != "replace"]
        if any("launchTemplate" in o.diffs or "mixedInstancesPolicy" in o.diffs for o in own):
            inputs = str([operation.new_inputs for operation in own])  # They hold its id at several depths.
            templates = {
                each["urn"] for each in self._after.of_type(tokens.LAUNCH_TEMPLATE) if each["id"] in inputs
            }
            own += [operation for operation in self._did("update") if operation.urn in templates]
        texts = (text for o in own for text in changed_arguments(o, o.replace_keys or o.diffs))
        return tuple(dict.fromkeys(texts))

    def _name(self, operation: Operation) -> str:
        known = self._after if self._after.resources else self._before
        return self._keys.get(operation.urn) or known.short_name(operation.name)

    def _subject(self, operation: Operation) -> str:
        noun, name = noun_of(operation.type), self._name(operation)
        return f"the {noun}" if name == "cluster" else f"{noun} {name}"

    def _listed(self, operations: list[Operation]) -> str:
        """The main resources by name, and the others by their number."""
        if len(operations) == 1:
            return self._subject(operations[0])
        parts = []
        for noun in dict.fromkeys(NAMED.values()):
            alike = [operation for operation in operations if NAMED.get(operation.type) == noun]
            if len(alike) == 1:
                parts.append(self._subject(alike[0]))
            elif alike:
                parts.append(f"{plural(noun)} {', '.join(sorted(map(self._name, alike)))}")
        rest = Counter(noun_of(operation.type) for operation in operations if operation.type not in NAMED)
        if len(rest) > _MOST_KINDS:
            parts.append(counted(rest.total(), "other resource" if parts else "resource"))
        else:
            parts += [counted(count, noun) for noun, count in sorted(rest.items())]
        return "; ".join(parts)


def _stops(gone: list[Operation]) -> Stops:
    types = {operation.type for operation in gone}
    if tokens.CLUSTER in types:
        return "the cluster"
    return "nodes" if types & {*NAME_OF_GROUP, tokens.FARGATE_PROFILE} else "nothing"


def _texts(edits: Iterable[Edit]) -> tuple[str, ...]:
    return tuple(map(str, edits))
