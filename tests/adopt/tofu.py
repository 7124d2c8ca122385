"""Apply one of the Terraform programs in a sandbox, with OpenTofu.

`python -m tests.adopt.tofu` rewrites the states that the offline tests read.
"""

import json
import re
import shutil

from eks_components.sandbox import Sandbox
from eks_components.sandbox.tools import Package, install_packages
from tests.adopt.support import PROGRAMS

NETWORK = {
    "vpc_id": "vpc-0000000000000000a",
    "subnet_ids": ["subnet-0000000000000000a", "subnet-0000000000000000b"],
}
KUBERNETES_PROVIDER = Package(
    "terraform-provider-kubernetes-3.1.0-h520bb56_0.conda",
    "5e1b98053e45a7c97ac5dbde1236309f6c07d01ecdae23a714491f76f4269b93",
    32_694_215,
    (
        "plugins/registry.terraform.io/hashicorp/kubernetes/3.1.0/linux_amd64/"
        "terraform-provider-kubernetes_v3.1.0",
    ),
)


class Tofu:
    def __init__(self, sandbox, shape, additions=None):
        """`additions` names a directory whose files join the program."""
        self._sandbox, self._program = sandbox, sandbox.tool("tofu")
        self.directory = shutil.copytree(PROGRAMS / shape, sandbox.directory / shape)
        if additions:
            shutil.copytree(PROGRAMS / additions, self.directory, dirs_exist_ok=True)
        self.state, self.env = self.directory / "terraform.tfstate", {}
        install_packages([KUBERNETES_PROVIDER], sandbox.tools.prefix)
        sandbox.cloud.seed({"network": NETWORK})
        self.run("init", "-no-color")
        self.run("apply", "-auto-approve", "-no-color", "-parallelism=30")

    def run(self, *arguments):
        return self._sandbox.run(
            [self._program, *arguments], cwd=self.directory, env=self.env, check=True
        ).stdout

    def release(self, adoption):
        return release(self._sandbox, self, adoption)


def release(sandbox, root, adoption):
    """Delete the code that `adopt` lists and what reads it, and apply its blocks. Returns the rest."""

    def unless_it_goes(block):
        kind, *labels = re.findall(r"[\w-]+", block[1])
        address = ".".join(labels if kind == "resource" else [kind, *labels])
        return (
            ""
            if address in adoption.code or address.startswith(("data.", "locals", "provider.kube"))
            else block[0]
        )

    for file in root.directory.glob("*.tf"):
        file.write_text(re.sub(r"(?ms)^(\w[^\n]*) \{(\}|\n.*?^\})\n", unless_it_goes, file.read_text()))
    (root.directory / "removed.tf").write_text(adoption.removed)
    # Terraform still reads what it forgets, and a Kubernetes provider with no settings would call localhost.
    sandbox.cloud.clusters()[-1].write_kubeconfig(kubeconfig := root.directory / "kubeconfig")
    root.env = {**root.env, "KUBE_CONFIG_PATH": str(kubeconfig)}
    root.run("init", "-no-color")
    assert "0 added, 0 changed, 0 destroyed" in root.run("apply", "-auto-approve", "-no-color")
    return root.run("state", "list").split()


def write_state(shape):
    """One resource a line, without what only the provider reads."""
    with Sandbox() as sandbox:
        resources = json.loads(Tofu(sandbox, shape).state.read_text())["resources"]
    for resource in resources:
        del resource["provider"]
        for instance in resource["instances"]:
            for key in ("private", "identity", "identity_schema_version"):
                instance.pop(key, None)
    lines = ",\n".join(json.dumps(resource, separators=(",", ":")) for resource in resources)
    (PROGRAMS / f"{shape}.state.json").write_text(f'{{"version": 4, "resources": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    write_state("old")
    write_state("new")
    write_state("karpenter")
