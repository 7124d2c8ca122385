"""Each workload's verdict for one step, with its cause and its fix."""

from collections.abc import Iterator

from eks_components.rehearsal.nouns import counted
from eks_components.rehearsal.report import Workload, WorkloadVerdict
from eks_components.rehearsal.workloads.census import Budget, Census, Name
from eks_components.rehearsal.workloads.history import History
from eks_components.rehearsal.workloads.objects import at, pod_spec
from eks_components.rehearsal.workloads.placement import ARCHITECTURE, Placement

_KEEP_BUDGETS = "Leave `drain` on and `force_update` off"

_Finding = tuple[WorkloadVerdict, str]


class Verdicts:
    """`held` are the workloads of which a failed step was refused an eviction."""

    def __init__(self, before: Census, after: Census, history: History, held: set[Name]) -> None:
        self._before, self._after, self._history, self._held = before, after, history, held
        self._placement = Placement(before, after, history.cordoned)

    def all(self) -> list[Workload]:
        """A workload that the step deletes on purpose gets none."""
        lost = [name for name in self._before.workloads if name.kind == "Pod" and self._was_disrupted(name)]
        return [self._judge(name) for name in {*self._after.workloads, *lost}]

    def moved_to_another_architecture(self) -> list[Name]:
        """Of those whose selectors do not say which ones their images suit."""

        def architectures(census: Census, name: Name) -> set[str]:
            nodes = (census.nodes.get(pod.node) for pod in census.pods[name] if pod.ready)
            return {at(node, "metadata", "labels").get(ARCHITECTURE, "") for node in nodes}

        return [
            name
            for name, item in self._after.workloads.items()
            if (old := architectures(self._before, name)) and architectures(self._after, name) - old
            if ARCHITECTURE not in str(pod_spec(item))
        ]

    def _was_disrupted(self, name: Name) -> bool:
        return name in self._history.evicted or name in self._history.killed

    def _judge(self, name: Name) -> Workload:
        desired, ready = self._after.desired(name), self._after.ready(name)
        lowest = min(self._history.lowest.get(name, ready), ready)
        if name.kind == "DaemonSet" and name in self._before.workloads:  # Its pods end with their nodes.
            lowest = min(self._before.ready(name), ready)
        findings = (
            *self._blocks(name),
            *self._stranded(name, desired, ready),
            *self._broken(name),
            *self._interrupted(name, desired, lowest),
            ("ok", self._shortfall(name) if ready < desired else ""),
        )
        return Workload(*name, desired, lowest, ready, *findings[0])

    def _shortfall(self, name: Name) -> str:
        return (
            f"{self._after.ready(name)} of {self._after.desired(name)} ready: {self._placement.trouble(name)}"
        )

    def _blocks(self, name: Name) -> Iterator[_Finding]:
        """A drain stops at its first nodes, so the budgets that would stop it at later ones are named too."""
        if not self._held or name.kind == "DaemonSet" or not self._is_left_behind(name):
            return
        budgets = self._after.budgets_of(name)
        if len(budgets) > 1:
            names = " and ".join(map(str, budgets))
            yield "blocks", f"Kubernetes evicts no pod that has several budgets, here {names}: keep only one"
        elif budgets and (name in self._held or not budgets[0].allows):
            yield "blocks", f"its budget {budgets[0]} {self._why_it_holds(name, budgets[0])}"

    def _is_left_behind(self, name: Name) -> bool:
        return any(pod.node in self._history.cordoned for pod in self._after.pods[name])

    def _why_it_holds(self, name: Name, budget: Budget) -> str:
        if budget.needs >= budget.covers:
            fix = "run more replicas than the budget needs, or give it maxUnavailable: 1"
            return f"needs {budget.needs} of {counted(budget.covers, 'pod')}: {fix}"
        if cause := self._placement.no_other_node(name):
            return f"waits for a pod that no other node takes: {cause}"
        if self._after.ready(name) < self._after.desired(name):
            return f"waits for a pod that cannot start. {self._shortfall(name)}"
        return "allowed no eviction: see that all the pods that it selects can be Ready on the new nodes"

    def _stranded(self, name: Name, desired: int, ready: int) -> Iterator[_Finding]:
        had = self._before.ready(name)
        if name not in self._after.workloads:
            yield "stranded", "ended with its node, and no controller makes it again: run it in a Deployment"
        elif ready < min(had, desired):
            yield "stranded", self._shortfall(name)
        elif name.kind == "DaemonSet" and had and not ready and (taint := self._placement.shut_out(name)):
            yield "stranded", f"runs on no node: {taint}"

    def _broken(self, name: Name) -> Iterator[_Finding]:
        if name.kind == "DaemonSet" or name not in self._history.killed:
            return
        for budget in self._before.budgets_of(name):
            if (left := self._history.broken.get(str(budget))) is not None:
                fall = f"kills left {left} Ready, and its budget {budget} needs {budget.needs}"
                yield "budget_broken", f"{fall}. {_KEEP_BUDGETS}"

    def _interrupted(self, name: Name, desired: int, lowest: int) -> Iterator[_Finding]:
        if lowest or not desired:
            return
        if self._before.ready(name):
            yield "interrupted", self._why_it_was_down(name)
        elif not self._after.ready(name):
            yield "interrupted", f"has not run yet. {self._shortfall(name)}"

    def _why_it_was_down(self, name: Name) -> str:
        had, budgets = self._before.ready(name), self._before.budgets_of(name)
        if not self._was_disrupted(name):
            return "down while its own edit replaced its pods: use a rolling update, with 2 replicas"
        if self._is_left_behind(name) and (cause := self._placement.no_other_node(name)):
            return f"down until it came back to an old node, as no other takes it: {cause}"
        if had == 1:
            return "down while its only pod moved: run 2 replicas and add a budget"
        fix = f"make its budget {budgets[0]} keep one" if budgets else "add a budget"
        also = f". {_KEEP_BUDGETS}" if name in self._history.killed else ""
        return f"down while its {had} pods moved at once: {fix}{also}"


def of_a_lost_cluster(before: Census, elsewhere: set[Name]) -> list[Workload]:
    """`elsewhere` are the workloads that the step made in another cluster."""
    message = "its cluster is gone: deploy it to the new cluster before the old one is deleted"
    return [
        Workload(*name, before.desired(name), 0, 0, "stranded", message)
        for name in before.workloads.keys() - elsewhere
        if before.ready(name)
    ]
