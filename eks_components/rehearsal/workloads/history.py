"""What happened to each workload's pods during a step, replayed from the API server's events."""

from collections import defaultdict
from collections.abc import Iterable

from eks_components.rehearsal.workloads.census import Budget, Census, Name, Pod
from eks_components.rehearsal.workloads.objects import Json, at
from eks_components.rehearsal.workloads.watch import Event


def name_if_cordoned(node: Json) -> str:
    return str(node["metadata"]["name"]) if at(node, "spec").get("unschedulable") else ""


class History:
    """The values of `nodes` are those of `name_if_cordoned`."""

    def __init__(
        self, before: Census, after: Census, pods: Iterable[Event[Pod]], nodes: Iterable[Event[str]]
    ) -> None:
        self._before, self._after = before, after
        self.lowest = {name: before.ready(name) for name in before.workloads}
        """The fewest Ready pods that each workload had."""
        self.evicted: set[Name] = set()
        self.killed: set[Name] = set()
        """A Ready pod of theirs ended with no regard for a budget, and not by their own controller's wish."""
        self.broken: dict[str, int] = {}
        """The fewest Ready pods under each budget that a kill broke."""
        self.cordoned = {*map(name_if_cordoned, before.items["Node"]), *(each.value for each in nodes)} - {""}
        """The nodes that were cordoned at any time. A drain that fails uncordons them."""
        self._ready: dict[str, dict[Name, dict[str, Pod]]] = defaultdict(lambda: defaultdict(dict))
        for name, own in before.pods.items():
            self._ready[name.namespace][name] = {pod.uid: pod for pod in own if pod.ready}
        for event in pods:
            self._replay(event.value, event.value.ready and not event.gone)

    def _replay(self, pod: Pod, is_ready: bool) -> None:
        name = pod.workload
        ready = self._ready[name.namespace][name]
        if is_ready:
            ready[pod.uid] = pod
        elif ready.pop(pod.uid, None) and name in self.lowest:
            self.lowest[name] = min(self.lowest[name], len(ready))
            if pod.evicted:
                self.evicted.add(name)
            elif not (pod.retired and self._was_edited(name)):
                self.killed.add(name)
                self._check_budgets(name)

    def _was_edited(self, name: Name) -> bool:
        old, new = (at(census.workloads.get(name), "metadata") for census in (self._before, self._after))
        return any(old.get(key) != new.get(key) for key in ("uid", "generation"))

    def _check_budgets(self, name: Name) -> None:
        """A budget that the step itself makes, eases or deletes counts at its weakest."""
        for budget in self._before.budgets_of(name):
            later, left = self._after.budgets.get(str(budget)), self._healthy(budget)
            if later and left < min(budget.needs, later.needs if later.covers else budget.needs):
                self.broken[str(budget)] = min(left, self.broken.get(str(budget), left))

    def _healthy(self, budget: Budget) -> int:
        return sum(
            budget.guards(pod) for own in self._ready[budget.namespace].values() for pod in own.values()
        )
