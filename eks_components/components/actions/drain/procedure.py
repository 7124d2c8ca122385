"""One drain, from the wait for the new nodes to the last eviction."""

import math
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress

from eks_components.components.actions.api_server import ApiServer
from eks_components.components.actions.drain import fleets, nodes
from eks_components.components.actions.drain.clock import Clock, seconds
from eks_components.components.actions.drain.eviction import Blocked, Eviction
from eks_components.components.actions.drain.fleets import Fleets, instances_of
from eks_components.components.actions.drain.memory import Group, Memory
from eks_components.components.actions.failure import Stopped
from eks_components.components.props import Props

ROUTE_SECONDS = 20.0
_ENOUGH = 0.9  # Of a new group's nodes are Ready. In a large one, some node is always on its way.
_NEW_INSTANCE_SECONDS = 15.0

_TURN_IT_OFF = (
    "set `drain: false` on the group (in `node_group_defaults`, for one that you removed), and its nodes end "
    "whatever their pods' budgets say"
)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)  # The engine shows it.


def cannot_drain(keys: Iterable[str], cause: object) -> Stopped:
    return Stopped(
        f"{_named(keys)} must be drained first, but {str(cause).rstrip('.')}. No node group was deleted. "
        "Deploy from where the cluster's endpoint is reachable, as someone who may drain its nodes. "
        f"Or {_TURN_IT_OFF}."
    )


def _named(keys: Iterable[str]) -> str:
    names = sorted(set(keys))
    return f"node group{'s' if names[1:] else ''} {', '.join(names)}"


def drain(memory: Memory, props: Props, going: Iterable[Group], settled: Collection[str]) -> None:
    """Drain those of `going` that still need it. `settled` names the groups that are no one's successor."""
    with memory.turn:
        if memory.failure:  # Another old `Drain` has just used up the time.
            raise memory.failure
        unique = {group.name: memory.as_now(group) for group in going}
        groups = [g for g in unique.values() if g.drain and g.name not in {*memory.staying, *memory.drained}]
        if not groups:
            return
        keys = [group.key for group in groups]
        try:
            _Drain(memory, memory.reach or props["reach"], props["cluster"], groups).run(settled)
        except Blocked as error:
            memory.failure = Stopped(
                f"{_named(keys)} could not be drained, so no node group was deleted: {error}\n"
                f"Then run `pulumi up` again. Or {_TURN_IT_OFF}."
            )
        except Stopped as error:
            memory.failure = cannot_drain(keys, error)
        if memory.failure:
            raise memory.failure
        memory.drained.update(group.name for group in groups)


class _Drain:
    def __init__(self, memory: Memory, reach: Props, cluster: str, groups: list[Group]) -> None:
        self._reach, self._cluster, self._groups = reach, cluster, groups
        self._staying = list(memory.staying.values())
        self._clock = Clock()
        self._timeout = max((group.timeout for group in groups), key=seconds)
        self._fleets = self._read()

    def run(self, settled: Collection[str]) -> None:
        self._groups = [group for group in self._groups if instances_of(self._fleets, group)]
        if not self._groups:
            return
        api = nodes.connect(self._reach, min(ROUTE_SECONDS, self._clock.patience, seconds(self._timeout)))
        nodes.uncordon(api, {group.name for group in self._staying})  # After a drain that was killed.
        self._wait_for_successors(api, settled)
        for group in self._groups:
            count = len(instances_of(self._fleets, group))
            say(f"Draining node group {group.key} ({group.name}): {count} node{'s' if count > 1 else ''}.")
        try:
            self._empty(api)
        except Stopped:
            with suppress(Stopped):  # They stay, so pods that found no other place can come back.
                nodes.uncordon(api, {group.name for group in self._groups})
            raise

    def _read(self) -> Fleets:
        try:
            return fleets.read(self._reach, self._cluster, self._groups)
        except Stopped as error:
            raise Stopped(f"its instances cannot be listed: {error}") from None

    def _owners(self) -> dict[str, Group]:
        return {id_: group for group in self._groups for id_ in instances_of(self._fleets, group)}

    def _wait_for_successors(self, api: ApiServer, settled: Collection[str]) -> None:
        """Auto Scaling calls an instance healthy whether or not it has joined the cluster."""
        oldest = min(self._fleets[group.kind, group.name].created for group in self._groups)
        new = [group for group in self._staying if group.name not in settled]
        read_at = self._clock.elapsed
        while True:
            ready = {node.instance for node in nodes.read(api) if node.ready}
            if ready.isdisjoint(self._owners()):  # They run nothing, so nothing is lost with them.
                return
            short = [
                f"{group.key} has {count} of {fleet.desired} nodes Ready"
                for group in new
                if (fleet := self._fleets.get((group.kind, group.name))) and fleet.created >= oldest
                if (count := len(fleet.instances & ready)) < math.ceil(fleet.desired * _ENOUGH)
            ]
            if not short:
                return
            self._clock.see(short)
            if self._clock.is_past(self._timeout):
                raise Blocked(
                    f"the new {', and '.join(short)}. Mend what keeps them from joining (their image, user "
                    "data, role or network), or raise `drain_timeout`."
                )
            self._clock.pause()
            if self._clock.elapsed - read_at > _NEW_INSTANCE_SECONDS:
                self._fleets, read_at = self._read(), self._clock.elapsed

    def _empty(self, api: ApiServer) -> None:
        """Until no node is new: an autoscaler may grow a group for the very pods that left it."""
        eviction = Eviction(api, self._clock)
        emptied: set[str] = set()
        while True:
            owners = self._owners()
            going = {node: owners[node.instance] for node in nodes.read(api) if node.instance in owners}
            if emptied >= {node.name for node in going}:
                return
            for node, group in going.items():
                nodes.cordon(api, node, group.name)
            eviction.empty({node.name: group for node, group in going.items()})
            emptied.update(node.name for node in going)
            self._fleets = self._read()
