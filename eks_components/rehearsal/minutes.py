"""How long a step would take on AWS: its longest chain of dependencies, weighted by typical durations."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from eks_components.facts import tokens
from eks_components.facts.durations import OTHER_SECONDS, seconds_to_create
from eks_components.rehearsal.snapshot import NAME_OF_GROUP, Snapshot
from eks_components.sandbox import Operation, Result

_SECONDS_FOR_A_BATCH = 120  # EKS waits a minute after it has drained a node, and the drain takes time too.
_TAGS = {"tags", "tagsAll"}
_MAKES = ("create", "create-replacement")
_REMOVES = ("delete", "delete-replaced")


def minutes(result: Result, before: Snapshot, after: Snapshot, rolled: Mapping[str, int]) -> int:
    """`rolled` has the number of nodes that each group lost in a roll, by the URN of the group."""
    making: Counter[str] = Counter()
    removing: Counter[str] = Counter()
    for operation in result.changes:
        if operation.op in _MAKES:
            making[operation.urn] += seconds_to_create(operation.type)
        elif operation.op in _REMOVES:
            removing[operation.urn] += seconds_to_create(operation.type)
        elif operation.op == "update":
            making[operation.urn] += _to_update(operation, rolled.get(operation.urn, 0))
    # The engine deletes when all else is done. A chain is as long backwards as forwards.
    return math.ceil((_longest_chain(after, making) + _longest_chain(before, removing)) / 60)


def _to_update(operation: Operation, rolled: int) -> int:
    if rolled:
        config = operation.new_inputs.get("updateConfig") or {}
        at_once = config.get("maxUnavailable") or rolled * config.get("maxUnavailablePercentage", 0) // 100
        return (
            seconds_to_create(tokens.NODE_GROUP) + math.ceil(rolled / max(at_once, 1)) * _SECONDS_FOR_A_BATCH
        )
    if operation.type in NAME_OF_GROUP or set(operation.diffs) <= _TAGS:
        return OTHER_SECONDS
    return seconds_to_create(operation.type)


def _longest_chain(stack: Snapshot, seconds: Counter[str]) -> int:
    done_at: dict[str, int] = defaultdict(int)
    for resource in stack.resources:  # A state lists each resource after those that it depends on.
        start = max((done_at[urn] for urn in resource.get("dependencies") or ()), default=0)
        done_at[resource["urn"]] = start + seconds[resource["urn"]]
    return max(done_at.values(), default=0)
