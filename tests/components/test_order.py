"""Each edge is a dependency path, and is gone when `depends_on` is taken out."""

import pulumi
import pulumi_kubernetes as k8s
import pytest

from eks_components import ClusterSpec, Platform
from eks_components.components.core.base import Component
from eks_components.testing import plan
from tests.components.support import planned, spec
from tests.support.specs import role

SPEC = spec(
    network={"zones": 2, "pod_cidr": "100.64.0.0/16"},
    auth_mode="API_AND_CONFIG_MAP",
    endpoint={"private_cidrs": ["192.168.0.0/24"]},
    node_security_group=True,
    node_groups={"a": {}, "b": {"kind": "self_managed", "ssh_from": ["10.1.0.0/16"]}, "c": {"after": ["a"]}},
    fargate_profiles={"jobs": {"selectors": [{"namespace": "jobs"}]}},
    addons={
        "aws-ebs-csi-driver": {"identity": {"service_account": "ebs", "role": {"policies": {"p": "Ebs"}}}}
    },
    workload_identities={
        "app": {"namespace": "a", "service_account": "b", "role": {"policies": {"p": "Read"}}}
    },
)
CLUSTER, AUTH = ("eks.Cluster",), ("ConfigMap", "*aws-auth")
MANAGED, OWN, FARGATE = ("eks.NodeGroup", "*-a"), ("autoscaling.Group",), ("eks.FargateProfile",)
CNI, DNS, EBS = (("eks.Addon", f"*-{name}") for name in ("vpc-cni", "coredns", "aws-ebs-csi-driver"))

EDGES = {
    "the guard before the network": (("Identity",), ("ec2.Vpc",)),
    "the guard before the key": (("Identity",), ("kms.Key",)),
    "the guard before node roles": (("Identity",), ("iam.Role", "*-a-node")),
    "the gateway before NAT": (("ec2.InternetGateway",), ("ec2.NatGateway",)),
    "the pods' range before their subnets": (("VpcIpv4CidrBlockAssociation",), ("ec2.Subnet", "*pods*")),
    "the log group before the cluster": (("LogGroup",), CLUSTER),
    "the cluster's policy before the cluster": (("RolePolicyAttachment", "*ClusterPolicy"), CLUSTER),
    "the key's policy before the cluster": (("iam.RolePolicy", "*encryption"), CLUSTER),
    "the cluster before its record": (CLUSTER, ("Applied",)),
    "the record before add-ons": (("Applied",), CNI),
    "aws-auth before a managed group": (AUTH, MANAGED),
    "aws-auth before a self-managed group": (AUTH, OWN),
    "aws-auth before Fargate": (AUTH, FARGATE),
    "the CNI before a managed group": (CNI, MANAGED),
    "the CNI before a self-managed group": (CNI, OWN),
    "kube-proxy before nodes": (("eks.Addon", "*kube-proxy"), MANAGED),
    "routes before nodes": (("ec2.Route", "*private*"), MANAGED),
    "policies before a managed group": (("RolePolicyAttachment", "*-a-node-*"), MANAGED),
    "policies before a self-managed group": (("RolePolicyAttachment", "*-b-self-node-*"), OWN),
    "policies before Fargate": (("RolePolicyAttachment", "*-jobs-*"), FARGATE),
    "the node entry before a self-managed group": (("eks.AccessEntry", "*-b-self-node"), OWN),
    "the nodes' rules before nodes": (("SecurityGroupIngressRule", "*-nodes-*"), OWN),
    "a group's rules before it": (("SecurityGroupIngressRule", "*-b-ssh*"), OWN),
    "a group before the one that names it": (MANAGED, ("eks.NodeGroup", "*-c")),
    "a managed group before CoreDNS": (MANAGED, DNS),
    "a self-managed group before CoreDNS": (OWN, DNS),
    "Fargate before CoreDNS": (FARGATE, DNS),
    "nodes before other add-ons": (MANAGED, EBS),
    "an add-on's policies before it": (("RolePolicyAttachment", "*ebs*"), EBS),
    "policies before a pod identity": (("RolePolicyAttachment", "*-app-*"), ("PodIdentityAssociation",)),
}


@pytest.fixture(scope="module")
def whole():
    return planned(**SPEC)


@pytest.fixture(scope="module")
def edgeless():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Component, "child", lambda self, depends_on=(), **o: pulumi.ResourceOptions(parent=self, **o)
        )
        return planned(**SPEC)


@pytest.mark.parametrize("edge", EDGES)
def test_the_order_holds(whole, edge):
    first, then = EDGES[edge]
    whole.assert_before(whole.select(*first), whole.select(*then))


@pytest.mark.parametrize("edge", EDGES)
def test_the_order_is_lost_without_its_edge(edgeless, edge):
    first, then = EDGES[edge]
    with pytest.raises(AssertionError, match="does not wait"):
        edgeless.assert_before(edgeless.select(*first), edgeless.select(*then))


@pytest.mark.parametrize(
    ("first", "then"),
    [(AUTH, CNI), (CNI, AUTH), (("ec2.NatGateway",), CLUSTER), (MANAGED, OWN), (OWN, MANAGED), (DNS, EBS)],
)
def test_no_edge_is_there_without_a_reason(whole, first, then):
    whole.assert_not_before(whole.select(*first), whole.select(*then))


def test_the_deployer_has_an_entry_and_an_open_port_before_aws_auth_is_touched(whole):
    access = [*whole.select("AccessPolicyAssociation"), *whole.select("SecurityGroupIngressRule", "*-api-*")]
    assert len(access) == 2
    whole.assert_before(access, whole.one("ConfigMapPatch"))


def workload(provider_of):
    def program():
        settings = spec(access_entries={"me": {"principal": role("deployer"), "policies": ["ClusterAdmin"]}})
        platform = Platform("cluster", ClusterSpec(**settings, node_groups={"a": {}}))
        k8s.core.v1.Namespace("app", opts=pulumi.ResourceOptions(provider=provider_of(platform)))

    return plan(program)


@pytest.mark.parametrize(
    "provider_of",
    [
        lambda platform: platform.kubernetes_provider(),
        lambda platform: k8s.Provider("own", kubeconfig=platform.kubeconfig),
    ],
)
def test_workloads_wait_for_access_and_dns_with_no_edge_from_the_user(provider_of):
    p = workload(provider_of)
    needed = [p.one("eks.AccessEntry"), p.one("AccessPolicyAssociation"), p.one(*DNS)]
    p.assert_before(needed, p.one("Namespace"))


def test_no_input_depends_on_an_access_policy_which_is_deleted_before_it_is_replaced(whole):
    for p in (whole, workload(lambda platform: k8s.Provider("own", kubeconfig=platform.kubeconfig))):
        others = [r for r in p.resources if r.name != "cluster-confirmed"]  # It is never replaced.
        sources = {urn for r in others for urns in r.property_dependencies.values() for urn in urns}
        assert p.one("eks.Cluster").urn in sources
        assert p.one("AccessPolicyAssociation").urn not in sources


def test_the_clusters_own_provider_does_not_wait_for_nodes_so_it_can_install_a_cni():
    p = workload(lambda platform: platform.cluster.kubernetes_provider())
    p.assert_before(p.one("AccessPolicyAssociation"), p.one("Namespace"))
    p.assert_not_before(p.one("eks.NodeGroup"), p.one("Namespace"))
