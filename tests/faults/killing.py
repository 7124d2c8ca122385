"""Runs one command again and again, killing the engine at each of some points, until it gets through.

Every call that is still to be hit is held, and the engine is killed once it waits for nothing else. So one
kill covers all that Pulumi does side by side, and a stack costs about two runs for each level of its graph.
"""

import json
import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from eks_components.rehearsal.recovery.tasks import kind_of
from eks_components.rehearsal.snapshot import Snapshot
from tests.faults.calls import Point
from tests.support.repository import COMMAND
from tests.support.runs import begins, ends

GENERATED_LENGTH = 27  # A dash, and the 26 characters that the provider adds to a prefix.
SETTLED_SECONDS = 1.5
STUCK_SECONDS = 8  # An operation may wait for a held one inside the provider, or just sleep.


class Victim:
    def __init__(self, sandbox, stack):
        self.sandbox, self.cloud, self.stack = sandbox, sandbox.cloud, stack
        self.kills = 0
        self.hit = []
        self.deleted = []
        self.since = ""
        self._groups = {}

    def converge(self, command, points=(), flags=()):
        """Kill `command` at every point, recovering as documented, and then let it finish."""
        left, start = list(points), len(self.hit)
        while (result := self.kill_at(command, left, flags)).killed:
            assert set(left) & set(self.hit[start:]), f"none of {left} was held for its own kind"
            self.judge(command)
            self.recover()
            self.judge(command)
            left = [point for point in left if point not in self.hit[start:]]
        assert result.ok, result.output
        self.judge(command)
        assert left == [], "the command never made these calls"

    def kill_at(self, command, points, flags=()):
        """One run. It ends by itself only if it reaches none of the points."""
        holds = {point: self._hold(point) for point in points}
        self.since = _now()
        run = self.stack.start(command, "--parallel=64", *flags)
        self._wait_until_held(run, holds)
        run.kill()
        result = run.wait()
        struck = [point for point, hold in holds.items() if hold.wait(0)]
        self._wait_for_silence()  # Or a provider that has not yet seen the engine go would carry on.
        self.cloud.clear_faults()
        pending = {(entry["type"], kind_of(entry["resource"])) for entry in self.pending()}
        # A call counts only if the state shows that it was made for that operation on that kind.
        hit = [point for point in struck if (point.operation, point.kind) in pending]
        self.hit += hit
        self.kills += result.killed
        where = ", ".join(f"{point.when} {point.call}" for point in hit)
        print(f"{datetime.now():%X} {command}: {where or 'got through'}")
        return result

    def kill_at_aws_auth(self, operation):
        """Before and after the write, by the engine's events: the cluster's calls cannot be held."""
        for when, moment in (("before", begins), ("after", ends)):
            self.since = _now()
            assert self.stack.up(kill_when=partial(_writes_aws_auth, moment)).killed
            self.hit.append(Point("core/v1", operation, "aws-auth", when))
            self.kills += 1
            self.recover()
            self.judge()

    def recover(self):
        """The steps of docs/recovery.md."""
        stack, file = self.stack, self.sandbox.directory / "killed.json"
        stack.pulumi("cancel", "--yes", check=True)
        stack.pulumi("stack", "export", f"--file={file}", check=True)
        flags = [f"--since={self.since}", "--delete", f"--stack={stack.name}", "--json"]
        done = self.sandbox.run([COMMAND, "recover", file, *flags], cwd=stack.directory, check=True)
        self.deleted += [
            kind_of(row) for row in json.loads(done.stdout)["pending"] if row["result"] == "deleted"
        ]
        stack.refresh("--clear-pending-creates", "--parallel=64", check=True)
        assert self.pending() == []

    def pending(self):
        return self.stack.state().get("pending_operations", [])

    def judge(self, command="up"):
        """No invariant has been broken since the last time."""
        assert self.cloud.violations(self.group_keys(), destroying=command == "destroy") == []
        self.cloud.begin_step()

    def group_keys(self):
        """The key in the spec of each group that there has been, by its name in AWS."""
        self._groups |= Snapshot(self.stack.resources(), []).groups
        return self._groups

    def assert_settled(self):
        """The cloud is as the state has it, and the state as the spec has it."""
        assert self.stack.preview("--refresh", check=True).changes == []
        assert [r["urn"] for r in self.stack.resources() if r.get("delete") or r.get("initErrors")] == []
        assert [node for node in self.cloud.nodes() if not node.ready] == []

    def assert_gone(self):
        """This is also where a duplicate shows: no destroy would have removed it."""
        assert (self.cloud.leftovers(), self.stack.resources()) == ([], [])

    def ids(self):
        return {r["urn"]: r["id"] for r in self.stack.resources() if r["type"].startswith("aws:")}

    def groups(self):
        """How many nodes of each version each group has. A name loses only its generated suffix."""
        return Counter((node.group[:-GENERATED_LENGTH], node.version) for node in self.cloud.nodes())

    def _hold(self, point):
        action, _, text = point.call.partition(" ")
        return self.cloud.hold(action, point.when, text)

    def _wait_until_held(self, run, holds):
        waiting, held, seen, changed = list(holds.values()), 0, None, time.monotonic()
        while run.running:
            time.sleep(0.5)
            pending = [entry["resource"]["urn"] for entry in self.pending()]
            if pending or held:
                waiting = [hold for hold in waiting if not hold.wait(0)]
                held = len(holds) - len(waiting)
            if (held, pending) != seen:
                seen, changed = (held, pending), time.monotonic()
            patience = SETTLED_SECONDS if len(pending) <= held else STUCK_SECONDS
            if held and time.monotonic() - changed > patience:
                return

    def _wait_for_silence(self):
        seen = len(self.cloud.journal())
        time.sleep(0.5)
        while more := self.cloud.journal(seen):
            seen += len(more)
            time.sleep(0.5)


def _now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"


def _writes_aws_auth(moment, event):
    return moment(event, "create ConfigMap *") or moment(event, "update ConfigMap *")
