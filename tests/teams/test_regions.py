"""Clusters in several regions from one program, through a role that the deployer assumes."""

import json

import pytest

from tests.support.repository import examples
from tests.teams.permissions import allowed

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

(PROGRAM,) = examples("docs/teams.md", section="Several regions from one program")
REGIONS = {"europe": "eu-west-1", "america": "us-east-2"}


def test_each_cluster_is_built_and_reached_as_its_providers_role(sandbox, tmp_path):
    cloud, role = sandbox.cloud, sandbox.cloud.role_arn("release")
    config = {"deploy_role": role, "pulumi:disable-default-providers": ["aws", "kubernetes"]}
    stack = sandbox.stack(program=PROGRAM, region="ap-south-1", config=config)  # Neither cluster's region.
    stack.up(check=True)

    clusters = {cluster.name.split("-")[0]: cluster for cluster in cloud.clusters()}
    assert {name: cluster.region for name, cluster in clusters.items()} == REGIONS
    writes = [call for call in cloud.journal() if call.mutating]
    assert {call.caller for call in writes} == {role}
    assert {call.region for call in writes if call.service != "iam"} == set(REGIONS.values())

    for name, kubeconfig in stack.outputs().items():
        (tmp_path / name).write_text(kubeconfig)
        kubectl = ["kubectl", f"--kubeconfig={tmp_path / name}"]
        me = sandbox.run([*kubectl, "auth", "whoami", "--output=json"], role="teammate", check=True)
        assert ":assumed-role/release/" in json.loads(me.stdout)["status"]["userInfo"]["username"]
        namespaces = sandbox.kube_get("namespaces", cluster=clusters[name].name)["items"]
        names = [namespace["metadata"]["name"] for namespace in namespaces]
        assert [each.split("-")[0] for each in names if "-apps" in each] == [name]
        assert [node.ready for node in cloud.nodes() if node.cluster == clusters[name].name] == [True, True]
        # Without the role, even the one who ran `pulumi up` is a stranger.
        assert "must be logged in" in sandbox.kubectl("get", "nodes", cluster=clusters[name].name).stderr

    assert stack.preview(role="teammate", check=True).operations == []
    stack.destroy(role="teammate", check=True)
    assert (cloud.leftovers(), cloud.violations(), sandbox.refused_connections) == ([], [], [])
    assert {f"{call.service}:{call.action}" for call in cloud.journal() if call.caller == role} <= allowed()
