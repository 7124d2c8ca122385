"""The package, installed in a new environment, does all that it does in the checkout.

Each test is one long story, so that it pays for one environment.
"""

import json
import shlex
import shutil

import pytest
from packaging.utils import canonicalize_name
from packaging.version import Version

from eks_components.cli import app
from tests.install.environment import Environment, lowest_versions, pip, run
from tests.snapshots.stored import Stored
from tests.support.repository import ROOT

COMMANDS = [command.name for command in app.registered_commands]

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

ONLY_FOR_EXTRAS = {
    "awscli",
    "boto3",
    "botocore",
    "cryptography",
    "moto",
    "psutil",
    "pulumi-policy",
    "py-rattler",
}

OWN_PROGRAM = """
import pulumi_kubernetes as k8s

options = pulumi.ResourceOptions(provider=platform.kubernetes_provider())
k8s.core.v1.Namespace("apps", metadata={"name": "apps"}, opts=options)
"""
# The preview must fail: its config makes the open endpoint a mandatory violation.
DEPLOY = """
pack=$(eks-components policy)
pulumi up --yes --skip-preview --stack dev --policy-pack "$pack" >&2
kubectl get nodes
kubectl get namespace apps --output name
if pulumi preview --stack dev --policy-pack "$pack" --policy-pack-config strict.json >&2; then exit 9; fi
"""
EKSCTL = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: converted, region: eu-west-1, version: "1.35"}
managedNodeGroups: [{name: web}]
"""
SMALLEST = """\
name_prefix: small
version: "1.35"
network: {vpc_id: vpc-0a1b2c3d, subnet_ids: [subnet-0a1b2c3d, subnet-0a1b2c3e]}
"""


@pytest.mark.parametrize("extras", [False, pytest.param(True, marks=pytest.mark.soak)])
def test_a_wheel_works_with_the_lowest_versions_that_it_allows(tmp_path, extras):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    pins = lowest_versions(*(["policy", "sandbox"] if extras else []))
    environment = Environment(tmp_path, pins)

    environment.install(wheel)
    (use_everything if extras else use_the_core)(environment)

    installed = environment.installed()
    assert {name: Version(installed[canonicalize_name(name)]) for name in pins} == {
        name: Version(version) for name, version in pins.items()
    }


@pytest.mark.soak
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_the_last_commit_works_from_a_git_url_with_the_newest_versions(tmp_path):
    commit = run(["git", "rev-parse", "HEAD"], cwd=ROOT).stdout.strip()
    environment = Environment(tmp_path)

    environment.install(f"git+{ROOT.as_uri()}@{commit}")
    use_everything(environment)

    assert f"@{commit}\n" in (tmp_path / "shop" / "requirements.txt").read_text()


def use_everything(environment):
    used = use_the_core(environment) | add_the_extras(environment) | use_the_sandbox(environment)
    assert used == set(COMMANDS)


def use_the_core(environment):
    assert ONLY_FOR_EXTRAS.isdisjoint(environment.installed())
    cli, project = environment.cli, environment.directory / "shop"
    listed = cli("--help").stdout
    assert [name for name in COMMANDS if f"\n  {name} " not in listed] == []

    cli("init", "shop")
    planned = json.loads(cli("plan", "Pulumi.dev.yaml", "--json", cwd=project).stdout)
    assert "aws:eks/nodeGroup:NodeGroup" in {resource["type"] for resource in planned["resources"]}
    cli("check", "Pulumi.dev.yaml", "--strict", cwd=project)
    with (project / "Pulumi.dev.yaml").open("a") as stack:
        stack.write("    endpoint: {public: true}\n")
    assert "advisory" in cli("check", "Pulumi.dev.yaml", "--strict", cwd=project, expect=1).stdout
    assert (
        "refuses name_prefix"
        in cli("diff", "Pulumi.dev.yaml", "Pulumi.prod.yaml", cwd=project, expect=1).stdout
    )
    assert "node_groups" in json.loads(cli("schema").stdout)["properties"]

    (environment.directory / "bad.yaml").write_text(
        f"{SMALLEST}node_groups: {{a: {{min_size: 5, max_size: 3}}}}"
    )
    assert cli("plan", "bad.yaml", expect=2).stderr.startswith("bad.yaml:4: node_groups.a.min_size: 5 ")

    (environment.directory / "eksctl.yaml").write_text(EKSCTL)
    assert "name: converted" in cli("convert", "eksctl.yaml").stdout
    shutil.copy(ROOT / "tests/adopt/terraform/new.state.json", environment.directory / "terraform.tfstate")
    assert "imports:" in cli("adopt", "terraform.tfstate").stdout

    (environment.directory / "old.yaml").write_text(SMALLEST.replace("1.35", "1.34"))
    assert "in 1 step" in cli("upgrade", "old.yaml", "--to", "1.35").stdout
    assert "no pending operations" in cli("recover", Stored.all()[0].file).stdout
    return {"init", "plan", "check", "diff", "schema", "convert", "adopt", "upgrade", "recover"}


def add_the_extras(environment):
    """By the very commands that the refusals give."""
    advice = set()
    for extra, *command in (
        ("policy", "policy"),
        ("sandbox", "sandbox", "--", "true"),
        ("sandbox", "rehearse", "shop/Pulumi.dev.yaml"),
    ):
        refusal = environment.cli(*command, expect=2).stderr
        assert refusal.startswith(f"This command needs the `{extra}` extra.")
        (requirement,) = shlex.split(refusal.partition("pip install ")[2])
        assert requirement.startswith(f"eks-components[{extra}] @ ")  # Never the bare name.
        advice.add(requirement)
    environment.install(*sorted(advice), "pytest")
    return {"policy"}


def use_the_sandbox(environment):
    project = environment.directory / "shop"
    assert "2 passed" in environment.run("pytest", cwd=project).stdout

    with (project / "__main__.py").open("a") as program:
        program.write(OWN_PROGRAM)
    (project / "strict.json").write_text('{"all": "mandatory"}')
    deployed = environment.cli("sandbox", "--", "sh", "-ec", DEPLOY, cwd=project)
    assert deployed.stdout.count(" Ready ") == 2
    assert "namespace/apps" in deployed.stdout
    assert "[advisory]" in deployed.stderr
    assert "[mandatory]" in deployed.stderr

    (environment.directory / "small.yaml").write_text(SMALLEST)
    report = json.loads(environment.cli("rehearse", "small.yaml", "--json").stdout)
    assert ([step["result"] for step in report["steps"]], report["leftovers"]) == (["ok"], [])
    return {"sandbox", "rehearse"}
