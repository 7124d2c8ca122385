"""The reference cluster with terraform-aws-eks and with the library, each in a fresh sandbox.

Both sides get the same provider with the same settings, started afresh for each command. Each plans before it
applies, and neither refreshes. CPU and memory leave out the cloud, which a user's machine does not run.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple
from datetime import datetime
from functools import partial
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from benchmarks.measure import Cost, median, process, tree
from benchmarks.real_module import NOT_SET, VARIABLE, LocalCopy, Root
from benchmarks.rows import Row, compared, shown
from benchmarks.subject import COMMAND, HERE, REFERENCE, variant
from eks_components.sandbox import Sandbox
from eks_components.sandbox.providers.aws.process import TUNING

MAJOR = 21
NEW_TYPE = "m7i.large"
NODES_AFTER = {
    "create": ["m6i.large", "m6i.large", "m7g.large"],
    "change": ["m7g.large", NEW_TYPE, NEW_TYPE],
    "destroy": [],
}
TITLES = {
    "preview": "Preview",
    "create": "Create",
    "change": "A group's new instance type",
    "destroy": "Destroy",
}


def side_by_side(scratch: Path, rounds: int) -> Iterator[Row]:
    copy = LocalCopy.named_by_variable()
    if not copy:
        yield Row("Beside Terraform", f"Not run: {NOT_SET}")
    elif copy.major != MAJOR:
        yield Row(
            "Beside Terraform", f"Not run: it needs release {MAJOR}, and {VARIABLE} has {copy.version}."
        )
    else:
        runs = [(_library(scratch), _module(copy)) for _ in range(rounds)]
        ours, theirs = (
            {step: median(run[step] for run in side) for step in side[0]} for side in zip(*runs, strict=True)
        )
        yield from _rows(ours, theirs, f"module {copy.version}")


def _rows(ours: Mapping[str, Cost], theirs: Mapping[str, Cost], module: str) -> Iterator[Row]:
    yield shown("Offline `plan`, library", ours["plan"])
    yield shown(f"`tofu plan` with the provider's default settings, {module}", theirs["plan"])
    for step, title in TITLES.items():
        yield shown(f"{title}, library", ours[step])
        yield shown(f"{title}, {module}", theirs[step])
    # The sandbox's settings trade memory for CPU, so Terraform is given the better of each.
    share = ours["plan"] / Cost(*map(min, astuple(theirs["plan"]), astuple(theirs["preview"])))
    yield Row("`plan` / Terraform's plan", f"CPU {share.cpu:.2f}x", "0.2x", share.cpu <= 0.2)
    yield Row("`plan` / Terraform's plan", f"memory {share.memory:.2f}x", "0.2x", share.memory <= 0.2)
    yield compared("Preview / Terraform's plan", ours["preview"] / theirs["preview"], 1)
    ours_both, theirs_both = (side["create"].then(side["destroy"]) for side in (ours, theirs))
    yield compared("Create and destroy / Terraform's", ours_both / theirs_both, 1)
    yield compared("A group's new instance type / Terraform's", ours["change"] / theirs["change"])


def _library(scratch: Path) -> dict[str, Cost]:
    groups = YAML(typ="safe").load(REFERENCE)["node_groups"]
    system = groups["system"] | {"instance_types": [NEW_TYPE]}
    changed = variant(scratch / "changed.json", groups | {"system": system})
    plan = partial(process, [COMMAND, "plan", REFERENCE])
    with Sandbox() as sandbox:
        stack = sandbox.stack(spec=REFERENCE)
        stack.env |= TUNING  # OpenTofu's engine cannot be kept from these, so Pulumi's gets them too.
        plan()  # These two fill the caches.
        stack.preview(check=True)

        def step(name: str, command: Callable[..., object]) -> Cost:
            _stop_provider(sandbox)
            return _step(sandbox, name, partial(command, check=True, preview=True), "cloud")

        costs = {
            "plan": plan(),
            "preview": step("preview", stack.preview),
            "create": step("create", stack.up),
        }
        stack.set_spec(changed)
        return costs | {"change": step("change", stack.up), "destroy": step("destroy", stack.destroy)}


def _module(copy: LocalCopy) -> dict[str, Cost]:
    with Sandbox() as sandbox:
        sandbox.cloud.seed(YAML(typ="safe").load(REFERENCE))
        root = Root(sandbox, copy, HERE / "reference")
        root.run("plan")  # This fills the caches.
        logs: dict[str, str] = {}

        def step(name: str, *command: str) -> Cost:
            def work() -> None:
                logs[name] = root.run(*command, "-refresh=false")

            return _step(sandbox, name, work, "cloud", "providers")

        costs = {"plan": step("plan", "plan")}
        root.env = TUNING
        changed = f"-var=system_instance_type={NEW_TYPE}"
        costs["preview"] = step("preview", "plan")
        costs["create"] = step("create", "apply", "-auto-approve")
        costs["change"] = step("change", "apply", "-auto-approve", changed)
        destroy = step("destroy", "destroy", "-auto-approve", "-json", changed)
        return costs | {"destroy": destroy - Cost(0, _seconds_deleting_cluster(logs["destroy"]), 0)}


def _seconds_deleting_cluster(log: str) -> float:
    """The provider sleeps for 30 s or more in this one step, and the sandbox spares only Pulumi that.

    So Terraform is not charged for the step at all, though the library is.
    """
    times = {
        line["type"]: datetime.fromisoformat(line["@timestamp"])
        for line in map(json.loads, log.splitlines())
        if line.get("hook", {}).get("resource", {}).get("resource_type") == "aws_eks_cluster"
    }
    return (times["apply_complete"] - times["apply_start"]).total_seconds()


def _step(sandbox: Sandbox, name: str, work: Callable[[], object], *servers_apart: str) -> Cost:
    """A figure counts only if the step has left the nodes that it should."""
    cost = tree(work, [_server(sandbox, server) for server in servers_apart])
    sandbox.cloud.settle()
    nodes = sorted(node.instance_type for node in sandbox.cloud.nodes() if node.ready)
    if nodes != NODES_AFTER.get(name, []):
        sys.exit(f"After the step {name!r} the ready nodes are {nodes}, and not {NODES_AFTER.get(name, [])}.")
    return cost


def _server(sandbox: Sandbox, name: str) -> psutil.Process:
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and f"eks_components.sandbox.{name}" in child.cmdline():
            return child
    sys.exit(f"The sandbox's {name} server has ended:\n{sandbox.log(name)}")


def _stop_provider(sandbox: Sandbox) -> None:
    """The sandbox keeps its provider running. Once that is stopped, the next command pays for its start."""
    (provider,) = _server(sandbox, "providers").children()
    provider.kill()
    while provider.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
