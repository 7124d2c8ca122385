"""Lives a life in a sandbox of its own: on the real engine, with applications running."""

import re
import shutil
from collections import Counter
from pathlib import Path
from random import Random

from eks_components.rehearsal.workloads.observer import Observer
from eks_components.rehearsal.workloads.selection import read_workloads
from eks_components.sandbox import Sandbox
from tests.faults import edits
from tests.faults.calls import CLUSTER, OPERATIONS, points
from tests.faults.killing import Victim
from tests.soak import checks
from tests.soak.checks import Broken, require
from tests.soak.edits import CHART
from tests.soak.lives import effective
from tests.support.repository import ROOT
from tests.support.specs import edited
from tests.support.workloads import written

PROGRAM = Path(__file__).with_name("program.py").read_text()
KILL_POINTS = [point for operation in OPERATIONS for point in points(operation, CLUSTER)]
WRITES = sorted({point.call.split()[0] for point in KILL_POINTS})
READS = [
    "autoscaling:DescribeAutoScalingGroups",
    "ec2:DescribeLaunchTemplates",
    "eks:DescribeAddon",
    "eks:DescribeNodegroup",
    "eks:ListNodegroups",
    "iam:GetRole",
]
INJECTED = ("AccessDenied", "Throttling", "ThrottlingException", "RequestLimitExceeded")
FAILED_ROLLOUTS = ("NodeCreationFailure", "The upgrade was made to fail")


def live(life):
    """Yields the counts of the create, of each step and of the destroy, once its checks have passed."""
    with Sandbox() as sandbox:
        cluster = _Cluster(sandbox, life)
        yield cluster.create()
        for step in life.steps:
            yield cluster.take(step)
        yield cluster.destroy()


class _Cluster:
    def __init__(self, sandbox, life):
        self.cloud, self.stack = sandbox.cloud, sandbox.stack(spec=life.spec, program=PROGRAM)
        self.it, self.spec = Victim(sandbox, self.stack), life.spec
        self.stack.chart_root = self.stack.directory
        shutil.copytree(ROOT / CHART, self.stack.directory / CHART)
        self.observer = Observer(self.cloud, read_workloads(written(sandbox.directory, *life.applications)))

    def create(self):
        self._finish("up")
        checks.cloud_matches(self.it, self.spec)
        return Counter(creates=1)

    def destroy(self):
        self._finish("destroy")
        left = [*self.cloud.leftovers(), *(each["urn"] for each in self.stack.resources())]
        require(not left, "a destroy leaves nothing", left)
        return Counter(destroys=1)

    def take(self, step):
        old, new = self.spec, step.applied_to(self.spec)
        counts = Counter(deploys=1, edits=len(effective(step, old)))

        def happens(event, action):
            if event in step.events:
                counts.update(action(Random(f"{step.seed}-{event}")))

        happens("drift", self._drift)
        happens("refusal", self._refusal)
        with self.observer.watching():
            before = checks.nodes_by_key(self.it)
            self.spec = new
            self.stack.set_spec(new)
            happens("kill", self._kill)
            happens("error", self._error)
            if not counts.pop("finished", 0):
                self._finish("up", *(["--refresh"] if counts["errors"] else []))
            checks.cloud_matches(self.it, new)
            checks.other_nodes_stayed(before, checks.nodes_by_key(self.it), old, new)
            checks.applications_stayed_up(self.observer.conclude(succeeded=True).workloads, before, old, new)
        self._nothing_is_left_to_do()
        return counts

    def _drift(self, random):
        key, nodes = random.choice(sorted(checks.nodes_by_key(self.it).items()))
        group = checks.group_in(self.spec, key)
        self.cloud.autoscale(nodes[0].group, random.randint(group["min_size"], group["max_size"]))
        self.cloud.publish_ami()
        self.cloud.publish_addon("coredns")

    def _refusal(self, random):
        patch, setting = edits.refused(random, self.spec)
        start = len(self.cloud.journal())
        self.stack.set_spec(edited(self.spec, patch))
        result = self.stack.preview()
        require(f"{setting}: " in "".join(result.errors), f"a bad {setting} is refused", result.output)
        calls = [call for call in self.cloud.journal(start) if call.mutating]
        require(not calls, "a refusal changes nothing", calls)
        return {"refusals": 1}

    def _kill(self, random):
        """It counts only if the deploy came to one of the points."""
        result = self.it.kill_at("up", random.sample(KILL_POINTS, len(KILL_POINTS) // 8))
        if not result.killed:
            self._judge(result)
            return {"finished": 1}
        self.it.recover()
        return {"kills": 1}

    def _error(self, random):
        """Only the errors that struck count, and only they excuse a failed run."""
        kind = random.choice(["write", "write", "read", "throttle", "rollout"])
        actions = {
            "write": random.sample(WRITES, len(WRITES) // 4),
            "read": [random.choice(READS)],
            "throttle": random.sample([*WRITES, *READS], len(WRITES) // 4),
        }.get(kind, [])
        for action in actions:
            (self.cloud.throttle if kind == "throttle" else self.cloud.fail)(action, times=1)
        if kind == "rollout":
            self.cloud.fail_node_group()
            self.cloud.fail_upgrade()
        start = len(self.cloud.journal())
        result = self.stack.up("--parallel=64")
        self.cloud.clear_faults()
        calls = [call for call in self.cloud.journal(start) if call.error in INJECTED]
        struck = [name for call in calls if (name := f"{call.service}:{call.action}") in actions]
        struck += [text for text in FAILED_ROLLOUTS if kind == "rollout" and text in result.output]
        print(f"{kind} errors: {struck}. The run {'got through' if result.ok else 'failed'}.")
        if result.ok or kind == "throttle" or not struck:
            self._judge(result)
        return {"errors": len(struck), "finished": int(result.ok)}

    def _finish(self, command, *flags):
        self._judge(self.stack.start(command, "--parallel=64", *flags).wait())

    def _judge(self, result):
        _succeeded(result)
        checks.invariants_held(self.it, destroying=result.command[0] == "destroy")

    def _nothing_is_left_to_do(self):
        """But for aws-auth, which keeps the row of a removed node role for one more update."""
        changes = _succeeded(self.stack.preview("--parallel=64")).changes
        if changes and all(each.type == "kubernetes:core/v1:ConfigMap" for each in changes):
            self._finish("up")
            changes = _succeeded(self.stack.preview("--parallel=64")).changes
        if changes:
            raise Broken(f"the next preview is empty: {min(each.type for each in changes)}", changes)


def _succeeded(result):
    if not result.ok:
        words = re.findall(r"(?<!\S)[A-Za-z]+(?=[.,:]?(?:\s|$))", result.errors[0])  # No names and no ids.
        raise Broken(f"{result.command[0]} succeeds: {' '.join(words[:12])}", result.output)
    return result
