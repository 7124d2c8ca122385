"""The measures. Each function gives rows of the table."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.measure import Cost, median, medians, process, tree
from benchmarks.rows import Row, compared, shown
from benchmarks.subject import COMMAND, HERE, REFERENCE, variant

BOUTIQUE = HERE.parents[1] / "shared" / "public" / "workloads" / "online-boutique.yaml"


def planned(spec: Path) -> dict[str, list]:
    return json.loads(
        subprocess.run([COMMAND, "plan", spec, "--json"], check=True, capture_output=True).stdout
    )


def recorded(*arguments: str | Path) -> list:
    """In a process of its own, since a child's peak memory is never reported below its parent's."""
    argv = [sys.executable, "-m", "benchmarks.recorded", *arguments]
    return json.loads(subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout)


def sdk_imports() -> str:
    """Code that loads the SDK's modules for the types and functions in the plan, and no others."""
    plan = planned(REFERENCE)
    tokens = [*(resource["type"] for resource in plan["resources"]), *plan["lookups"]]
    services = {token.split(":")[1].split("/")[0] for token in tokens if token.startswith("aws:")} - {"index"}
    # A service's module is lazy: it loads when an attribute is first read.
    return "import pulumi.dynamic, pulumi_aws\n" + "".join(
        f"hasattr(pulumi_aws.{s}, 'x')\n" for s in sorted(services)
    )


def start(scratch: Path, rounds: int) -> Iterator[Row]:
    bad = scratch / "bad.yaml"
    bad.write_text(REFERENCE.read_text().replace("min_size: 2", "min_size: 9"))
    groups = YAML(typ="safe").load(REFERENCE)["node_groups"]
    edits = {"disk_gb": 70, "max_size": 20, "node_repair": True, "tags": {"a": "b"}}
    edited = variant(scratch / "edited.json", groups | {"system": groups["system"] | edits})
    imports = sdk_imports()
    jobs = {
        "`plan`": partial(process, [COMMAND, "plan", REFERENCE]),
        "importing the SDK": partial(process, [sys.executable, "-c", imports]),
        "refusing a bad spec": partial(process, [COMMAND, "plan", bad], expect=2),
        "`--help`": partial(process, [COMMAND, "--help"]),
        "`diff` of four edits": partial(process, [COMMAND, "diff", REFERENCE, edited]),
    }
    medians(jobs, 1)  # Fills the caches.
    costs = medians(jobs, rounds)
    yield from (shown(name, cost) for name, cost in costs.items())
    plan, sdk, _, usage, diff = costs.values()
    yield compared("`diff` / `plan`", diff / plan, 2.5)
    yield compared("`plan` / importing the SDK", plan / sdk, 1.3)
    yield Row("`plan`, peak memory", f"{plan.memory:.0f} MB", "300 MB", plan.memory < 300)
    yield compared("`--help` / `plan`", usage / plan, 0.2)


def scale(scratch: Path, rounds: int) -> Iterator[Row]:
    group = YAML(typ="safe").load(REFERENCE)["node_groups"]["system"]
    specs = {n: variant(scratch / f"{n}.json", {f"g{i}": group for i in range(n)}) for n in (1, 30, 300)}
    for command in ("plan", "check"):
        # Within one process: between two, the start varies by a third of what 30 groups cost.
        runs = [{n: recorded("warm", command, specs[1], specs[n]) for n in (30, 300)} for _ in range(rounds)]
        one = median(Cost(*costs[0]) for run in runs for costs in run.values())
        some, many = (median(Cost(*run[n][1]) for run in runs) for n in (30, 300))
        for n, cost in zip(specs, (one, some, many), strict=True):
            yield shown(f"`{command}` after start-up, groups: {n}", cost)
        yield compared(f"`{command}`, 300 groups / 30", many / some, 11, memory_too=True)
        yield compared(f"`{command}`, the same less the cluster with one group", (many - one) / (some - one))
    one, some, many = recorded("calls", *specs.values())
    yield Row("Function calls to plan, 300 groups / 30", f"{(many - one) / (some - one):.2f}x")
    one, some = (len(planned(specs[n])["lookups"]) for n in (1, 30))
    yield Row("Lookups, 30 alike groups / 1", f"{some} / {one}", "the same", some == one)


def chain(scratch: Path, rounds: int) -> Iterator[Row]:
    ours, shortest = recorded("chain")
    ratio = ours / shortest
    yield Row(
        "Longest chain / the shortest", f"{ours} s / {shortest} s = {ratio:.3f}x", "1.05x", ratio <= 1.05
    )


def preview(scratch: Path, rounds: int) -> Iterator[Row]:
    from eks_components.sandbox import Sandbox

    with Sandbox() as sandbox:
        run = partial(sandbox.stack(spec=REFERENCE).preview, check=True)
        run()  # This starts the provider, which the sandbox then keeps running.
        (cost,) = medians({"": partial(tree, run)}, rounds).values()
    yield shown("`pulumi preview`", cost)


def rehearse(scratch: Path, rounds: int) -> Iterator[Row]:
    run = partial(subprocess.run, [COMMAND, "rehearse", REFERENCE], check=True, capture_output=True)
    (cost,) = medians({"": partial(tree, run)}, rounds).values()
    yield shown("`rehearse`", cost)


def controllers(scratch: Path, rounds: int) -> Iterator[Row]:
    specs = {"the reference cluster": REFERENCE, "`apps`": HERE.parent / "stacks" / "Pulumi.apps.yaml"}
    run = partial(subprocess.run, check=True, capture_output=True)
    jobs = {name: partial(tree, partial(run, [COMMAND, "rehearse", spec])) for name, spec in specs.items()}
    costs = medians(jobs, rounds)
    yield from (shown(f"Deploying and destroying {name}", cost) for name, cost in costs.items())
    reference, apps = costs.values()
    yield compared("`apps` / the reference cluster", apps / reference, 3)


def applications(file: Path, replicas: list[int]) -> Path:
    """A Deployment for each entry, with a budget if it has several replicas."""
    items = []
    for number, count in enumerate(replicas):
        metadata = {"name": f"app-{number}", "namespace": f"team-{number // 10}"}
        selector = {"matchLabels": (labels := {"app": metadata["name"]})}
        container = {
            "name": "app",
            "image": "app",
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        }
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        spec = {"replicas": count, "selector": selector, "template": template}
        items.append({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
        if count > 1:
            spec = {"maxUnavailable": 1, "selector": selector}
            items.append(
                {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}
            )
    file.write_text(json.dumps(items))
    return file


def workloads(scratch: Path, rounds: int) -> Iterator[Row]:
    """Every pod is on the group that is replaced, so every pod moves."""
    eleven = BOUTIQUE if BOUTIQUE.exists() else applications(scratch / "eleven.json", [1] * 11)
    many = applications(scratch / "many.json", [3] * 200 + [4] * 100)
    cases = [
        ("online-boutique" if BOUTIQUE.exists() else "11 Deployments", eleven, 2, "large", 1.5),
        ("300 Deployments, 1,000 pods", many, 12, "4xlarge", 5),
    ]
    for name, apps, nodes, size, most in cases:
        group = {"min_size": nodes, "desired_size": nodes, "max_size": nodes}
        specs = [
            variant(scratch / f"{family}.json", {"web": group | {"instance_types": [f"{family}.{size}"]}})
            for family in ("m6i", "m7i")
        ]
        run = partial(subprocess.run, check=True, capture_output=True)
        jobs = {
            f"Replacing {nodes} nodes, no workloads": [COMMAND, "rehearse", *specs],
            f"The same with {name}": [COMMAND, "rehearse", *specs, "--workloads", apps],
        }
        costs = medians({title: partial(tree, partial(run, argv)) for title, argv in jobs.items()}, rounds)
        yield from (shown(title, cost) for title, cost in costs.items())
        without, loaded = costs.values()
        yield compared(f"{name} / none", loaded / without, most)
        yield Row(f"{name}, peak memory", f"{loaded.memory:.0f} MB", "4000 MB", loaded.memory < 4000)


def from_state(scratch: Path, rounds: int) -> Iterator[Row]:
    from eks_components.rehearsal.specs import Home, SpecFile, home_of
    from eks_components.sandbox import Sandbox

    groups, state = YAML(typ="safe").load(REFERENCE)["node_groups"], scratch / "state.json"
    new = variant(scratch / "new.json", groups | {"system": groups["system"] | {"disk_gb": 123}})
    home = home_of([SpecFile.read(REFERENCE).spec], Home(None, None, None))
    with Sandbox(**{key: value for key, value in vars(home).items() if value}) as sandbox:
        stack = sandbox.stack(spec=REFERENCE)
        stack.up(check=True)
        state.write_text(json.dumps(stack.export()))
    starts = {"from nothing": [REFERENCE], "from a state": ["--from-state", state]}
    run = partial(subprocess.run, check=True, capture_output=True)
    jobs = {
        name: partial(tree, partial(run, [COMMAND, "rehearse", *start, new]))
        for name, start in starts.items()
    }
    costs = medians(jobs, rounds)
    yield from (shown(f"Rehearsing a one-group change {name}", cost) for name, cost in costs.items())
    yield compared("From a state / from nothing", costs["from a state"] / costs["from nothing"], 0.5)


def terraform(scratch: Path, rounds: int) -> Iterator[Row]:
    from benchmarks.terraform import side_by_side

    yield from side_by_side(scratch, rounds)


MEASURES = {
    measure.__name__: measure
    for measure in (start, scale, chain, preview, rehearse, controllers, from_state, workloads, terraform)
}
