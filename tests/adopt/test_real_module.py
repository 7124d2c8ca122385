"""Clusters that the real terraform-aws-eks built, taken over by the real engine.

The module is not in this repository. Each run tests the release of one local copy: see docs/contributing.md.
"""

import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from benchmarks.real_module import NOT_SET, LocalCopy, Root
from eks_components.adopt.terraform import adopt
from eks_components.sandbox.providers.aws.process import TUNING
from tests.adopt.support import run
from tests.adopt.tofu import NETWORK, release

COPY = LocalCopy.named_by_variable()
CONFIGURATIONS = Path(__file__).parent / "real_module"
PEOPLE = [f"arn:aws:iam::123456789012:role/{name}" for name in ("dev", "ops")]
# The types that are not the cluster's own, and so stay with Terraform.
STAYS = {
    19: set(),
    20: {
        "aws_eip",
        "aws_internet_gateway",
        "aws_nat_gateway",
        "aws_route_table",
        "aws_route_table_association",
        "aws_subnet",
        "aws_vpc",
    },
    21: {"aws_sqs_queue"},
}

pytestmark = [pytest.mark.sandbox, pytest.mark.soak, pytest.mark.skipif(not COPY, reason=NOT_SET)]


def what_runs(sandbox):
    """The nodes, all that exists in AWS, and whom aws-auth lets in."""
    sandbox.cloud.settle()
    nodes = {node.instance_id: node for node in sandbox.cloud.nodes()}
    assert nodes
    assert [node.reason for node in nodes.values() if not node.ready] == []
    rows = {
        (key, canonical(row))
        for key, text in sandbox.kube_get("configmap/aws-auth")["data"].items()
        for row in YAML(typ="safe").load(text) or []
    }
    return {"nodes": nodes, "in AWS": sandbox.cloud.leftovers(), "aws-auth": rows}


def canonical(row):
    if isinstance(row, dict):
        row = row | {"groups": sorted(row.get("groups", []))}
    return json.dumps(row, sort_keys=True)


def writes(sandbox, since):
    return {call.action for call in sandbox.cloud.journal(since) if call.mutating}


def drift(root):
    """What the module would change back, by address, apart from the library's marks on groups."""
    root.run("plan", "-out=drift", "-parallelism=30")
    found = {}
    for resource in json.loads(root.run("show", "-json", "drift"))["resource_changes"]:
        now, wanted = (resource["change"][side] or {} for side in ("before", "after"))
        differing = {key for key in now | wanted if not kept(key, now.get(key), wanted.get(key))}
        if differing and resource["type"].startswith("aws_"):  # aws-auth is compared by its rows.
            found[resource["address"]] = {key: (now.get(key), wanted.get(key)) for key in differing}
    return found


def kept(argument, now, wanted):
    if argument in ("tags", "tags_all"):
        return {k: v for k, v in (now or {}).items() if not k.startswith("eks-components/")} == (wanted or {})
    if argument == "tag":
        return [tag for tag in now if not tag["key"].startswith("eks-components/")] == wanted
    return now == wanted


def test_a_cluster_of_the_module_is_taken_over_as_it_is_and_terraform_lets_go(sandbox):
    sandbox.cloud.seed({"network": NETWORK, "people": PEOPLE})
    root = Root(sandbox, COPY, CONFIGURATIONS / f"v{COPY.major}", TUNING)
    root.run("apply", "-auto-approve", "-parallelism=30")
    before, start = what_runs(sandbox), len(sandbox.cloud.journal())
    if "kubernetes_config_map" not in root.state.read_text():
        sandbox.cloud.cut_endpoint()  # Terraform did not need to reach it.

    adopted = run("adopt", root.state)
    assert adopted.exit_code == 0, adopted.stderr
    spec = YAML(typ="safe").load(adopted.stdout)
    stack = sandbox.stack(spec=spec)
    sandbox.cloud.begin_step()
    in_aws = [change.op for change in stack.up(check=True).changes if change.type.startswith("aws:")]
    assert in_aws == ["import"] * len(spec["imports"])
    assert writes(sandbox, start) == set()
    assert stack.preview(check=True).operations == []

    del spec["imports"]
    stack.set_spec(spec)
    assert {change.op for change in stack.up(check=True).changes} == {"update"}
    assert what_runs(sandbox) == before
    assert drift(root) == {}

    adoption, start = adopt(root.state), len(sandbox.cloud.journal())
    left = release(sandbox, root, adoption)
    assert left == list(adoption.in_use)
    assert {address.partition(".")[0] for address in left} == STAYS[COPY.major]
    assert writes(sandbox, start) == set()
    assert what_runs(sandbox) == before
    assert sandbox.cloud.violations() == []
    assert stack.preview("--refresh", check=True).changes == []
