import subprocess

import pytest

pytestmark = pytest.mark.sandbox

ROLE = "arn:aws:iam::123456789012:role/cluster"
SUBNETS = ["subnet-0a", "subnet-0b"]


def test_kubectl_follows_the_newest_cluster_until_another_is_chosen(sandbox):
    sandbox.cloud.seed({"role_arn": ROLE, "network": {"subnet_ids": SUBNETS}})
    eks = sandbox.client("eks")

    def create(name):
        eks.create_cluster(name=name, roleArn=ROLE, resourcesVpcConfig={"subnetIds": SUBNETS})
        eks.get_waiter("cluster_active").wait(name=name, WaiterConfig={"Delay": 1, "MaxAttempts": 300})

    def has_marker():
        listed = sandbox.run(["kubectl", "get", "namespaces", "-o=name"], check=True)
        return "namespace/marker" in listed.stdout

    create("old")
    argv = ["kubectl", "get", "namespaces", "--watch", "-o=name"]
    watch = sandbox.supervisor.start(argv, env=sandbox.env, stdout=subprocess.PIPE, text=True)
    with watch.stdout:
        assert watch.stdout.readline() == "namespace/default\n"
        sandbox.run(["kubectl", "create", "namespace", "marker"], check=True)
        assert "namespace/marker\n" in watch.stdout
    create("new")
    assert not has_marker()
    sandbox.run(["aws", "eks", "update-kubeconfig", "--name", "old"], check=True)
    assert has_marker()
