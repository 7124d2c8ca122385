"""Each stack in stacks/ through its whole life, with a look at what it is for while it is up."""

import ipaddress
import json
from collections import Counter

import pytest
from ruamel.yaml import YAML

from tests.support.repository import ROOT, STACKS, stack_spec

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

OS = "kubernetes.io/os"
COMPUTE_TYPE = "eks.amazonaws.com/compute-type"


class Deployed:
    def __init__(self, sandbox, stack):
        self.sandbox, self.stack = sandbox, stack
        self.eks = sandbox.client("eks")
        (self.name,) = self.eks.list_clusters()["clusters"]
        self.cluster = self.eks.describe_cluster(name=self.name)["cluster"]
        self.nodes = sandbox.kube_get("nodes")["items"]

    def labels(self, key):
        return Counter(node["metadata"]["labels"].get(key) for node in self.nodes)

    def node_with(self, key, value):
        (node,) = [node for node in self.nodes if node["metadata"]["labels"].get(key) == value]
        return node

    def nodes_running(self, namespace, prefix):
        pods = self.sandbox.kube_get("pods", namespace)["items"]
        running = [
            p for p in pods if p["metadata"]["name"].startswith(prefix) and p["status"]["phase"] == "Running"
        ]
        return [self.node_with("kubernetes.io/hostname", pod["spec"]["nodeName"]) for pod in running]

    def aws_auth(self, key):
        return YAML(typ="safe").load(self.sandbox.kube_get("configmap/aws-auth")["data"][key])

    def may(self, role, *request):
        return self.sandbox.kubectl("auth", "can-i", *request, role=role).stdout.strip() == "yes"

    def is_locked_out(self, role):
        return "You must be logged in" in self.sandbox.kubectl("get", "nodes", role=role).stderr


def check_dev(it):
    assert it.labels("kubernetes.io/arch") == {"amd64": 2, "arm64": 1}
    batch = it.node_with("workload", "batch")
    assert batch["spec"]["taints"] == [{"key": "batch", "value": "true", "effect": "NoSchedule"}]
    assert batch not in it.nodes_running("kube-system", "coredns")
    node_groups = ["system:bootstrappers", "system:nodes"]
    assert [row["groups"] for row in it.aws_auth("mapRoles")] == [node_groups] * 2

    assert it.stack.up(role="second-deployer", check=True).changes == []
    assert it.is_locked_out("second-deployer")

    kubeconfig = it.sandbox.directory / "exported-kubeconfig"
    kubeconfig.write_text(it.stack.outputs()["kubeconfig"])
    it.sandbox.run(["kubectl", "--kubeconfig", kubeconfig, "get", "nodes"], check=True)


def check_private(it):
    assert it.labels("eks.amazonaws.com/capacityType") == {"SPOT": 2}
    assert not it.cluster["resourcesVpcConfig"]["endpointPublicAccess"]
    assert it.aws_auth("mapAccounts") == ["000000000000"]
    assert it.may("arn:aws:iam::111122223333:role/cluster-admins", "*", "*")
    assert not it.is_locked_out("arn:aws:iam::000000000000:role/anyone")
    assert it.is_locked_out("second-deployer")


def check_prod(it):
    assert it.labels("node.kubernetes.io/instance-type") == {"m7i.large": 3, "m7i.xlarge": 3}
    assert len(it.labels("topology.kubernetes.io/zone")) == 3
    assert len(it.nodes_running("kube-system", "ebs-csi-controller")) == 2
    assert "NotFound" in it.sandbox.kubectl("get", "configmap/aws-auth", "-n", "kube-system").stderr

    auditors = "arn:aws:iam::111122223333:role/auditors"
    assert (it.may(auditors, "list", "pods"), it.may(auditors, "get", "secrets")) == (True, False)

    refused = it.stack.destroy(preview=True)
    assert "protect" in refused.errors[0]
    assert len(it.sandbox.cloud.nodes()) == 6
    it.stack.set_config("cluster", stack_spec("prod") | {"protect": False, "deletion_protection": False})
    assert {each.op for each in it.stack.up(check=True).changes} == {"update"}


def check_mixed(it):
    kinds = Counter(
        (node["status"]["nodeInfo"]["osImage"], "eks.amazonaws.com/nodegroup" in node["metadata"]["labels"])
        for node in it.nodes
    )
    assert kinds == {
        ("Amazon Linux 2023", True): 2,
        ("Amazon Linux 2023", False): 1,
        ("Amazon Linux 2", False): 1,
        ("Bottlerocket OS", True): 1,
        ("Bottlerocket OS", False): 1,
        ("Windows Server Datacenter", True): 1,
        ("Windows Server Datacenter", False): 1,
    }
    # Prefix delegation lifts the limit of 29, whoever wrote the node's bootstrap.
    for tier in ("general", "custom", "legacy"):
        assert it.node_with("tier", tier)["status"]["capacity"]["pods"] == "110"
    gpu = it.node_with("node.kubernetes.io/instance-type", "g5.xlarge")
    assert gpu["spec"]["taints"] == [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]
    assert it.sandbox.kube_get("configmap/amazon-vpc-cni")["data"]["enable-windows-ipam"] == "true"


def check_ipv6(it):
    images = {node["status"]["nodeInfo"]["osImage"] for node in it.nodes}
    assert images == {"Amazon Linux 2023", "Bottlerocket OS"}
    dns = ipaddress.IPv6Address(it.sandbox.kube_get("service/kube-dns")["spec"]["clusterIP"])
    assert dns in ipaddress.ip_network(it.cluster["kubernetesNetworkConfig"]["serviceIpv6Cidr"])


def check_fargate(it):
    assert it.labels(COMPUTE_TYPE) == {"fargate": 2}
    assert it.sandbox.client("ec2").describe_instances()["Reservations"] == []
    assert it.sandbox.client("ec2").describe_nat_gateways()["NatGateways"] == []
    it.sandbox.kubectl("create", "namespace", "apps", check=True)
    for namespace in ("apps", "default"):
        it.sandbox.kubectl("create", "deployment", "web", "--image=web", "-n", namespace, check=True)
    it.nodes = it.sandbox.kube_get("nodes")["items"]
    assert (len(it.nodes_running("apps", "web")), len(it.nodes_running("default", "web"))) == (1, 0)


def check_auto(it):
    assert it.cluster["computeConfig"]["nodePools"] == ["system"]
    values = it.stack.outputs()["karpenter_values"]
    assert values["settings"]["clusterName"] == it.name
    it.sandbox.client("sqs").get_queue_url(QueueName=values["settings"]["interruptionQueue"])

    spec = {"containers": [{"name": "a", "image": "a"}], "tolerations": [{"key": "CriticalAddonsOnly"}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "karpenter"}, "spec": spec}
    it.sandbox.kubectl("create", "-n", "kube-system", "-f", "-", input=json.dumps(pod), check=True)
    it.nodes = it.sandbox.kube_get("nodes")["items"]
    assert it.nodes_running("kube-system", "karpenter") == [it.node_with(COMPUTE_TYPE, "auto")]


def check_apps(it):
    get = it.sandbox.kube_get
    assert get("deployment/hello", "shop")["status"]["readyReplicas"] == 2
    assert {
        node["metadata"]["labels"].get("karpenter.sh/nodepool") for node in it.nodes_running("shop", "hello")
    } == {"apps"}
    (address,) = get("ingress/hello", "shop")["status"]["loadBalancer"]["ingress"]
    (balancer,) = it.sandbox.client("elbv2").describe_load_balancers()["LoadBalancers"]
    assert (balancer["DNSName"], balancer["Scheme"]) == (address["hostname"], "internal")
    assert get("storageclass/gp3")["parameters"] == {"type": "gp3", "encrypted": "true"}
    assert get("resourcequota/team", "shop")["spec"]["hard"] == {"cpu": "20", "memory": "64Gi"}
    team = "arn:aws:iam::111122223333:role/shop"
    assert it.may(team, "create", "deployments", "-n", "shop")
    assert not it.may(team, "create", "deployments", "-n", "default")


CHECKS = {
    "apps": check_apps,
    "auto": check_auto,
    "dev": check_dev,
    "fargate": check_fargate,
    "ipv6": check_ipv6,
    "mixed": check_mixed,
    "private": check_private,
    "prod": check_prod,
}


def created(result):
    return {each.urn for each in result.operations if each.op == "create"}


# In CI, the tests of `make up` and of the race for aws-auth deploy clusters like these two.
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.soak] if n in ("dev", "private") else []) for n in STACKS]
)
def test_a_stack_is_previewed_deployed_refreshed_and_destroyed(name, sandbox):
    stack, cloud = sandbox.stack(program=ROOT, name=name), sandbox.cloud

    planned = stack.preview(check=True)
    assert [call.action for call in cloud.journal() if call.action == "DescribeCluster"] == []
    assert created(stack.up(check=True)) == created(planned)

    drift = stack.refresh(check=True).operations
    # What the program only reads, it read before it wrote: aws-auth as others had left it.
    only_read = {resource["urn"] for resource in stack.resources() if resource.get("external")}
    assert [each for each in drift if each.urn not in only_read] == []
    assert stack.preview("--expect-no-changes", check=True).operations == []

    deployed = Deployed(sandbox, stack)
    assert [node for node in cloud.nodes() if node.reason or not node.ready] == []
    assert deployed.may(None, "*", "*")
    if name != "auto":  # Its nodes have DNS built in.
        hosts = deployed.nodes_running("kube-system", "coredns")
        assert [node["metadata"]["labels"][OS] for node in hosts] == ["linux"] * 2
    CHECKS[name](deployed)
    assert cloud.violations() == []

    cloud.begin_step()
    stack.destroy(check=True)
    assert (cloud.leftovers(), cloud.violations(destroying=True), stack.resources()) == ([], [], [])
    assert sandbox.refused_connections == []
