"""A smoke test that builds a cluster in a real AWS account, at your cost, and destroys it.

It has run in the sandbox, and NEVER ON AWS. Nothing starts it there but you:
.venv/bin/python smoke/real_account.py --account ID --region REGION --range YOUR.ADDRESS/32
"""

import argparse
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

STACK = "dev"


class Project:
    """The project that `init` writes, with a backend of its own, so that none of your stacks is touched."""

    def __init__(self, region: str, own_range: str) -> None:
        root = Path(tempfile.mkdtemp(prefix="eks-smoke-"))
        self.directory = root / f"smoke-{secrets.token_hex(3)}"  # The name seeds the cluster's.
        self.kubeconfig = root / "kubeconfig"
        self.settings = {
            "AWS_REGION": region,
            "PULUMI_BACKEND_URL": root.as_uri(),
        }
        if "PULUMI_CONFIG_PASSPHRASE" not in os.environ:
            self.settings["PULUMI_CONFIG_PASSPHRASE"] = "smoke"
        subprocess.run([Path(sys.executable).with_name("eks-components"), "init", self.directory], check=True)
        self.run("pulumi", "stack", "init", STACK)
        self.run("pulumi", "config", "set", "aws:region", region)
        self.run("pulumi", "config", "set", "--path", "cluster.name_prefix", "smoke")
        self.run("pulumi", "config", "set", "--path", "cluster.endpoint.public", "true")
        self.run("pulumi", "config", "set", "--path", "cluster.endpoint.public_cidrs[0]", own_range)

    def run(self, *argv: str, capture: bool = False) -> str:
        print("+", shlex.join(argv), flush=True)
        env = os.environ | self.settings | {"KUBECONFIG": str(self.kubeconfig)}
        stdout = subprocess.PIPE if capture else None
        return subprocess.run(argv, cwd=self.directory, env=env, check=True, text=True, stdout=stdout).stdout

    def how_to_destroy(self) -> str:
        settings = shlex.join(f"{name}={value}" for name, value in self.settings.items())
        destroy = f"env {settings} pulumi destroy --refresh --stack {STACK}"
        return f"cd {shlex.quote(str(self.directory))} && {destroy}"


def deploy_and_look(project: Project) -> None:
    project.run("pulumi", "up", "--yes")
    kubeconfig = project.run("pulumi", "stack", "output", "kubeconfig", "--show-secrets", capture=True)
    project.kubeconfig.write_text(kubeconfig, encoding="utf-8")
    project.run("kubectl", "wait", "nodes", "--all", "--for=condition=Ready", "--timeout=5m")
    project.run(
        "kubectl", "--namespace=kube-system", "rollout", "status", "deployment/coredns", "--timeout=5m"
    )
    project.run("pulumi", "refresh", "--yes")
    project.run("pulumi", "preview", "--expect-no-changes")


def require_account(account: str, region: str) -> None:
    if os.environ.get("CI"):
        sys.exit("This builds a real cluster, and does not run in CI.")
    if missing := [tool for tool in ("aws", "kubectl", "pulumi") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    ask = ["aws", "sts", "get-caller-identity", "--region", region, "--query", "Account", "--output", "text"]
    actual = subprocess.run(ask, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()
    if actual != account:
        sys.exit(f"Your credentials are of account {actual}, not {account}. Nothing was made.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--account", required=True, help="the id of the account that you mean to pay with")
    parser.add_argument("--region", required=True)
    parser.add_argument("--range", required=True, help="your public addresses, which alone may reach the API")
    options = parser.parse_args()
    require_account(options.account, options.region)

    project = Project(options.region, options.range)
    print(
        f"\nIf this run is cut short, remove what is left with:\n  {project.how_to_destroy()}\n", flush=True
    )
    try:
        deploy_and_look(project)
    finally:
        project.run("pulumi", "destroy", "--yes")
    print("Passed, and destroyed. The cluster's KMS key is scheduled for deletion.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"Failed: {shlex.join(map(str, error.cmd))}")
