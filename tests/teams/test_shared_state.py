"""Several people and several stacks on one cluster."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from eks_components.cli import init
from tests.support.repository import examples

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

FIRST, OTHERS = examples("docs/teams.md", section="State in a shared bucket")
(NODES,) = examples("docs/teams.md", section="Nodes in another stack")
LOGIN = OTHERS.splitlines()[0]


def ready_teams(sandbox):
    return sorted(node.labels.get("team", "") for node in sandbox.cloud.nodes() if node.ready)


def test_a_team_shares_state_in_s3_and_adds_nodes_from_another_stack(sandbox, tmp_path):
    def shell(script, checkout, role=None, check=True):
        unasked = {"PULUMI_SKIP_CONFIRMATIONS": "true"}
        return sandbox.run(["sh", "-ec", script], role, tmp_path / checkout, unasked, check=check)

    def teammate(command, checkout="clone", check=True):
        return shell(f"{LOGIN}\n{command}", checkout, "teammate", check)

    init.command(tmp_path / "shop")
    shutil.copytree(tmp_path / "shop", tmp_path / "clone")

    hold = sandbox.cloud.hold("eks:CreateCluster")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(shell, FIRST, "shop")
        while not hold.wait(timeout=1):
            assert not first.done(), first.result()
        meanwhile = teammate("pulumi up --skip-preview --stack dev", check=False)
        hold.release(proceed=True)
        first.result()
    assert "currently locked" in meanwhile.stderr

    s3 = sandbox.client("s3")
    state = json.load(s3.get_object(Bucket="shop-state", Key=".pulumi/stacks/shop/dev.json")["Body"])
    assert "aws:eks/cluster:Cluster" in {each["type"] for each in state["checkpoint"]["latest"]["resources"]}
    shell(OTHERS, "clone", "teammate")

    config = tmp_path / "clone" / "Pulumi.dev.yaml"
    config.write_text(config.read_text().replace("name_prefix: dev", "name_prefix: renamed"))
    refused = teammate("pulumi preview --stack dev", check=False)
    assert (refused.returncode != 0, "generation" in refused.stdout) == (True, True), refused.stdout

    (tmp_path / "nodes").mkdir()
    (tmp_path / "nodes" / "Pulumi.yaml").write_text("name: nodes\nruntime: python\n")
    (tmp_path / "nodes" / "__main__.py").write_text(NODES)
    teammate("pulumi stack init dev; pulumi up --skip-preview --stack dev", "nodes")
    assert ready_teams(sandbox) == ["", "", "batch", "web"]

    teammate("pulumi destroy --skip-preview --stack dev", "nodes")
    assert ready_teams(sandbox) == ["", ""]
    teammate("pulumi destroy --skip-preview --stack dev")
    assert [left for left in sandbox.cloud.leftovers() if "shop-state" not in left] == []
    assert (sandbox.cloud.violations(), sandbox.refused_connections) == ([], [])


def test_in_config_map_mode_the_clusters_stack_must_list_the_other_stacks_role(sandbox):
    role = "arn:aws:iam::123456789012:role/team-nodes"
    sandbox.cloud.seed({"node_groups": {"a": {"role_arn": role}}})
    spec = {"name_prefix": "shop", "version": "1.35", "auth_mode": "CONFIG_MAP", "endpoint": {"public": True}}
    program = """
import os, pulumi
from eks_components import Platform, load_spec
pulumi.export("cluster", Platform("cluster", load_spec(os.environ["SPEC_FILE"])).ref.export())
"""
    cluster = sandbox.stack(spec=spec, program=program, name="dev")
    cluster.up(check=True)
    source = NODES.replace("NodeGroupSpec(", f"NodeGroupSpec(role_arn={role!r}, ")
    nodes = sandbox.stack(program=source.replace("/shop/", "/eks-components/"), name="nodes")
    assert "node_roles" in "".join(nodes.preview().errors)

    spec["aws_auth"] = {"node_roles": [{"arn": role}]}
    cluster.set_spec(spec)
    cluster.up(check=True)
    nodes.up(check=True)
    assert ready_teams(sandbox) == ["batch", "web"]

    cluster.set_spec(spec | {"addons": {"coredns": True}})
    assert "cluster-coredns" in [change.name for change in cluster.up(check=True).changes]
