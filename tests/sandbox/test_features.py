"""The settings that no stack in stacks/ uses deploy, leave nothing to change, and destroy."""

import json

import pytest

from tests.support.features import COMPUTE, IDENTITY
from tests.support.specs import role

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]


def deployed(sandbox, spec):
    stack = sandbox.stack(spec=spec)
    stack.up(check=True)
    assert stack.preview("--refresh", check=True).changes == []
    return stack


def test_every_compute_setting_gives_ready_nodes(sandbox):
    stack = deployed(sandbox, COMPUTE)
    nodes = {node.group.split("-")[1]: node for node in sandbox.cloud.nodes()}
    assert {key: node.ready for key, node in nodes.items()} == dict.fromkeys(COMPUTE["node_groups"], True)
    assert (nodes["tuned"].max_pods, nodes["efa"].instance_type) == (20, "p4d.24xlarge")

    stack.destroy(check=True)
    assert (sandbox.cloud.violations(), sandbox.cloud.leftovers()) == ([], [])


def test_every_identity_and_cluster_setting_reaches_eks(sandbox):
    stack = deployed(sandbox, IDENTITY)
    eks = sandbox.client("eks")
    cluster = eks.describe_cluster(name="identity")["cluster"]
    assert cluster["upgradePolicy"] == {"supportType": "STANDARD"}
    assert cluster["controlPlaneScalingConfig"] == {"tier": "tier-xl"}
    assert cluster["remoteNetworkConfig"]["remoteNodeNetworks"] == [{"cidrs": ["192.168.0.0/24"]}]
    cni = eks.describe_addon(clusterName="identity", addonName="vpc-cni")["addon"]
    assert len(json.loads(cni["configurationValues"])["eniConfig"]["subnets"]) == 2
    assert [node.max_pods for node in sandbox.cloud.nodes()] == [20]
    assert len(eks.list_pod_identity_associations(clusterName="identity")["associations"]) == 1
    for namespace, answer in (("apps", "yes"), ("default", "no")):
        asked = sandbox.kubectl("auth", "can-i", "create", "pods", "-n", namespace, role=role("dev"))
        assert asked.stdout.split()[0] == answer

    stack.destroy(check=True)
    assert sandbox.cloud.violations() == []
    (kept,) = sandbox.cloud.leftovers()
    assert "/aws/eks/identity/cluster" in kept
