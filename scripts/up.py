"""`make up`: deploy one of this repository's stacks in a sandbox, and say on one screen what was built."""

import argparse
import sys
import textwrap
from pathlib import Path

from rich.console import Console
from rich.status import Status
from rich.text import Text
from ruamel.yaml import YAML

from eks_components.errors import InputError
from eks_components.rehearsal import Rehearsal
from eks_components.sandbox import Sandbox, foreground

ROOT = Path(__file__).resolve().parents[1]
STACKS = sorted(path.stem.removeprefix("Pulumi.") for path in (ROOT / "stacks").glob("Pulumi.*.yaml"))
NEXT = """\
The sandbox is gone now, and no AWS account was used. To try next, after `source .venv/bin/activate`:
  See what the stack makes, in order:     eks-components plan stacks/Pulumi.{stack}.yaml
  Edit a copy, and rehearse the change:   eks-components rehearse stacks/Pulumi.{stack}.yaml COPY.yaml
  Open a shell with pulumi and kubectl:   eks-components sandbox
  Deploy another stack:                   make up STACK=NAME ({others})
docs/tutorial.md goes from an empty directory to your first rehearsed change."""


class Progress:
    """A line for every tenth resource and, on a terminal, a live line that names the latest."""

    def __init__(self, status: Status) -> None:
        self._status = status
        self._begun = 0

    def __call__(self, phase: str, detail: str) -> None:
        if not detail:
            self._status.console.print(f"{phase} with `pulumi up`")
            return
        self._begun += 1
        line = f"resource {self._begun}: {detail}"
        self._status.update(Text(line))
        if self._begun % 10 == 1:
            self._status.console.print(f"  {line}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make up", description=__doc__)
    parser.add_argument("stack", choices=STACKS, metavar="STACK")
    stack = parser.parse_args().stack
    print("Starting a sandbox", file=sys.stderr)
    with foreground.leaving_no_process(), Sandbox() as sandbox:
        console = Console(stderr=True, markup=False, highlight=False)
        with console.status("") as status:
            rehearsal = Rehearsal(sandbox, ROOT, stack=stack, progress=Progress(status))
            step = rehearsal.deploy(label=f"the {stack} stack", preview=False)
        if step.result != "ok" or step.violations:
            print(step, file=sys.stderr)
            return 1
        cluster = sandbox.cloud.clusters()[-1]
        print(f"\nCluster {cluster.name} runs Kubernetes {cluster.version} in {cluster.region}.")
        show("What `pulumi up` did", step.message)
        show("kubectl get nodes", nodes(sandbox))
        show("aws-auth", aws_auth(sandbox))
    others = ", ".join(name for name in STACKS if name != stack)
    print("\n" + NEXT.format(stack=stack, others=others))
    return 0


def show(title: str, text: str) -> None:
    print(f"\n{title}:\n{textwrap.indent(text.strip(), '  ')}")


def nodes(sandbox: Sandbox) -> str:
    listed = sandbox.kubectl("get", "nodes", check=True)
    return listed.stdout or "None yet. This stack starts nodes when there are pods for them."


def aws_auth(sandbox: Sandbox) -> str:
    """One line for each role that it maps."""
    flags = ("--namespace=kube-system", "--ignore-not-found", "--output=jsonpath={.data.mapRoles}")
    rows = YAML(typ="safe").load(sandbox.kubectl("get", "configmap/aws-auth", *flags, check=True).stdout)
    lines = [f"{row['rolearn']} -> {', '.join(row.get('groups', ()))}" for row in rows or ()]
    return "\n".join(lines) or "No roles. Access entries say who may sign in."


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(str(error))
