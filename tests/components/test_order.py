"""Each edge gives an order, and that order is lost when that edge alone is taken out."""

import copy
from fnmatch import fnmatchcase
from typing import NamedTuple

import pulumi
import pulumi_kubernetes as k8s
import pytest

from eks_components import ClusterSpec, Platform
from eks_components.components.core.wiring import WAITS_FOR, Stage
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

APPLIED, GUARD, WORKLOAD = ("Applied",), ("Identity",), ("Namespace",)
IDENTITY = ("PodIdentityAssociation",)

# The least that shows an edge. In a whole cluster, another path often gives the same order.
A = {"node_groups": {"a": {}}}
B = {"node_groups": {"b": SPEC["node_groups"]["b"]}}
JOBS, APP, STORAGE = ({key: SPEC[key]} for key in ("fargate_profiles", "workload_identities", "addons"))
OUR_VPC, ROWS = {"network": SPEC["network"]}, {"auth_mode": "CONFIG_MAP"}
NO_ADDONS = {"cni": "other", "addons": {"kube-proxy": False, "coredns": False}}
BALANCER, CLASSES = {"load_balancer_controller": True}, {"storage": True}
CHART = {"charts": {"web": {"chart": "./web", "namespace": "web"}}}
AUTO_POOL = {"auto_mode": True, "node_pools": {"apps": {}}}
ELSEWHERE = {"other_nodes": True, "addons": {"coredns": False}}
RELEASE, POOL, CLASS = ("Release",), ("kubernetes:karpenter.sh/v1:NodePool",), ("StorageClass",)


class Wait(NamedTuple):
    """A line of the wiring's table."""

    stage: Stage
    waits_for: Stage


class Link(NamedTuple):
    """A component's own `depends_on`: on a resource of this type and name, from those named `holder`."""

    type: str
    name: str = "*"
    holder: str = "*"


EDGES = {
    "the record before entries": (Wait(Stage.ACCESS, Stage.CONTROL_PLANE), {}, APPLIED, ("eks.AccessEntry",)),
    "the record before early add-ons": (Wait(Stage.EARLY_ADDONS, Stage.CONTROL_PLANE), {}, APPLIED, CNI),
    "the record before nodes": (Wait(Stage.COMPUTE, Stage.CONTROL_PLANE), A | NO_ADDONS, APPLIED, MANAGED),
    "the record before late add-ons": (
        Wait(Stage.LATE_ADDONS, Stage.CONTROL_PLANE),
        {"auto_mode": True, "addons": ["metrics-server"]},
        APPLIED,
        ("eks.Addon",),
    ),
    "the record before identities": (Wait(Stage.IDENTITIES, Stage.CONTROL_PLANE), A | APP, APPLIED, IDENTITY),
    "aws-auth before a managed group": (Wait(Stage.COMPUTE, Stage.ACCESS), A | ROWS, AUTH, MANAGED),
    "aws-auth before a self-managed group": (Wait(Stage.COMPUTE, Stage.ACCESS), B | ROWS, AUTH, OWN),
    "aws-auth before Fargate": (
        Wait(Stage.COMPUTE, Stage.ACCESS),
        JOBS | ROWS,
        AUTH,
        ("eks.FargateProfile", "*jobs"),
    ),
    "routes before nodes": (
        Wait(Stage.COMPUTE, Stage.GROUNDWORK),
        A | OUR_VPC,
        ("ec2.Route", "*private*"),
        MANAGED,
    ),
    "the nodes' rules before nodes": (
        Wait(Stage.COMPUTE, Stage.GROUNDWORK),
        B | {"node_security_group": True},
        ("SecurityGroupIngressRule", "*-nodes-*"),
        OWN,
    ),
    "the guard of shared roles before nodes": (
        Wait(Stage.COMPUTE, Stage.GROUNDWORK),
        A,
        ("Lock", "*-role-users"),
        MANAGED,
    ),
    "the CNI before a managed group": (Wait(Stage.COMPUTE, Stage.EARLY_ADDONS), A, CNI, MANAGED),
    "the CNI before a self-managed group": (Wait(Stage.COMPUTE, Stage.EARLY_ADDONS), B, CNI, OWN),
    "kube-proxy before nodes": (
        Wait(Stage.COMPUTE, Stage.EARLY_ADDONS),
        A,
        ("eks.Addon", "*kube-proxy"),
        MANAGED,
    ),
    "a managed group before CoreDNS": (Wait(Stage.LATE_ADDONS, Stage.COMPUTE), A, MANAGED, DNS),
    "a self-managed group before CoreDNS": (Wait(Stage.LATE_ADDONS, Stage.COMPUTE), B, OWN, DNS),
    "Fargate before CoreDNS": (Wait(Stage.LATE_ADDONS, Stage.COMPUTE), JOBS, FARGATE, DNS),
    "nodes before other add-ons": (Wait(Stage.LATE_ADDONS, Stage.COMPUTE), A | STORAGE, MANAGED, EBS),
    "pools before add-ons": (
        Wait(Stage.LATE_ADDONS, Stage.NODE_POOLS),
        AUTO_POOL | {"metrics_server": True},
        POOL,
        ("eks.Addon",),
    ),
    "aws-auth before controllers": (
        Wait(Stage.CONTROLLERS, Stage.ACCESS),
        ROWS | ELSEWHERE | BALANCER,
        AUTH,
        RELEASE,
    ),
    "the CNI before controllers": (
        Wait(Stage.CONTROLLERS, Stage.EARLY_ADDONS),
        ELSEWHERE | BALANCER,
        CNI,
        RELEASE,
    ),
    "nodes before controllers": (
        Wait(Stage.CONTROLLERS, Stage.COMPUTE),
        A | NO_ADDONS | BALANCER,
        MANAGED,
        RELEASE,
    ),
    "pools before controllers": (Wait(Stage.CONTROLLERS, Stage.NODE_POOLS), AUTO_POOL | CHART, POOL, RELEASE),
    "CoreDNS before controllers": (Wait(Stage.CONTROLLERS, Stage.LATE_ADDONS), A | BALANCER, DNS, RELEASE),
    "identities before charts": (Wait(Stage.CHARTS, Stage.IDENTITIES), A | APP | CHART, IDENTITY, RELEASE),
    "classes before charts": (Wait(Stage.CHARTS, Stage.CONTROLLERS), A | CLASSES | CHART, CLASS, RELEASE),
    "pools before workloads": (Wait(Stage.WORKLOADS, Stage.NODE_POOLS), AUTO_POOL, POOL, WORKLOAD),
    "the webhook before workloads": (
        Wait(Stage.WORKLOADS, Stage.CONTROLLERS),
        A | BALANCER,
        RELEASE,
        WORKLOAD,
    ),
    "charts before workloads": (Wait(Stage.WORKLOADS, Stage.CHARTS), A | CHART, RELEASE, WORKLOAD),
    "aws-auth before workloads": (Wait(Stage.WORKLOADS, Stage.ACCESS), ROWS, AUTH, WORKLOAD),
    "the CNI before workloads": (Wait(Stage.WORKLOADS, Stage.EARLY_ADDONS), {}, CNI, WORKLOAD),
    "nodes before workloads": (Wait(Stage.WORKLOADS, Stage.COMPUTE), A | NO_ADDONS, MANAGED, WORKLOAD),
    "CoreDNS before workloads": (Wait(Stage.WORKLOADS, Stage.LATE_ADDONS), A, DNS, WORKLOAD),
    "identities before workloads": (Wait(Stage.WORKLOADS, Stage.IDENTITIES), A | APP, IDENTITY, WORKLOAD),
    "the guard before the network": (Link("Identity", holder="cluster"), OUR_VPC, GUARD, ("ec2.Vpc",)),
    "the guard before the key": (Link("Identity", holder="cluster"), {}, GUARD, ("kms.Key",)),
    "the guard before node roles": (Link("Identity", holder="*-a-node"), A, GUARD, ("iam.Role", "*-a-node")),
    "the gateway before NAT": (
        Link("InternetGateway"),
        OUR_VPC,
        ("ec2.InternetGateway",),
        ("ec2.NatGateway",),
    ),
    "the pods' range before their subnets": (
        Link("VpcIpv4CidrBlockAssociation"),
        OUR_VPC,
        ("VpcIpv4CidrBlockAssociation",),
        ("ec2.Subnet", "*pods*"),
    ),
    "the log group before the cluster": (Link("LogGroup"), {}, ("LogGroup",), CLUSTER),
    "the lock-out guard before the cluster": (
        Link("Lock", "*-deployer"),
        {},
        ("Lock", "*-deployer"),
        CLUSTER,
    ),
    "the sweep before the cluster, so after it in a destroy": (Link("Sweep"), {}, ("Sweep",), CLUSTER),
    "the cluster's policy before it": (
        Link("Role", "cluster"),
        {},
        ("RolePolicyAttachment", "*ClusterPolicy"),
        CLUSTER,
    ),
    "the key's policy before the cluster": (
        Link("Role", "cluster"),
        {},
        ("iam.RolePolicy", "*encryption"),
        CLUSTER,
    ),
    "the policies of Auto Mode's nodes before the cluster": (
        Link("Role", "*-auto-mode"),
        {"auto_mode": True},
        ("RolePolicyAttachment", "*-auto-mode-*"),
        CLUSTER,
    ),
    "routes before Auto Mode's nodes": (
        Link("Network", holder="cluster"),
        {"auto_mode": True} | OUR_VPC,
        ("ec2.Route", "*private*"),
        CLUSTER,
    ),
    "the cluster before its record": (Link("Cluster"), {}, CLUSTER, APPLIED),
    "the wait for access before workloads": (Link("AccessWait"), {}, ("AccessWait",), WORKLOAD),
    "the deployer's policy before the wait for access": (
        Link("AccessPolicyAssociation"),
        {},
        ("AccessPolicyAssociation",),
        ("AccessWait",),
    ),
    "policies before a managed group": (Link("NodeRole"), A, ("RolePolicyAttachment", "*-a-node-*"), MANAGED),
    "policies before a self-managed group": (
        Link("NodeRole"),
        B,
        ("RolePolicyAttachment", "*-b-self-node-*"),
        OWN,
    ),
    "policies before Fargate": (
        Link("NodeRole"),
        JOBS,
        ("RolePolicyAttachment", "*-jobs-*"),
        ("eks.FargateProfile", "*jobs"),
    ),
    "the node entry before its group": (Link("AccessEntry", "*-node"), B, ("eks.AccessEntry", "*-node"), OWN),
    "a group's rules before it": (
        Link("*IngressRule", "*-ssh*"),
        B,
        ("SecurityGroupIngressRule", "*-ssh*"),
        OWN,
    ),
    "a group's guard before it": (
        Link("Lock", "*-jobs"),
        {"fargate_profiles": {"jobs": {**SPEC["fargate_profiles"]["jobs"], "name": "exact"}}},
        ("Lock", "*-jobs"),
        ("eks.FargateProfile", "*jobs"),
    ),
    "a group before the one that names it": (
        Link("NodeGroup", holder="*-c"),
        {"node_groups": {"a": {}, "c": {"after": ["a"]}}},
        MANAGED,
        ("eks.NodeGroup", "*-c"),
    ),
    "the check of a removal's drain before new groups": (
        Link("DrainCheck", "cluster-drain"),
        A,
        ("DrainCheck", "cluster-drain"),
        MANAGED,
    ),
    "the check of a replacement's drain before the template": (
        Link("DrainCheck", "*-b-drain"),
        B,
        ("DrainCheck", "*-b-drain"),
        ("ec2.LaunchTemplate",),
    ),
    "the drain before the uncordon, so after it in a removal": (Link("Drain"), A, ("Drain",), ("Uncordon",)),
    "an add-on's policies before it": (
        Link("Role", "*ebs*"),
        A | STORAGE,
        ("RolePolicyAttachment", "*ebs*"),
        EBS,
    ),
    "policies before a pod identity": (
        Link("Role", "*-app"),
        A | APP,
        ("RolePolicyAttachment", "*-app-*"),
        IDENTITY,
    ),
}


def built(settings, *without):
    def cut(args):
        links = [each for each in without if isinstance(each, Link) and fnmatchcase(args.name, each.holder)]
        if not links:
            return None
        opts = copy.copy(args.opts)
        opts.depends_on = [
            resource
            for resource in opts.depends_on or ()
            if not any(
                fnmatchcase(resource.pulumi_resource_type, f"*:{link.type}")
                and fnmatchcase(resource.pulumi_resource_name, link.name)
                for link in links
            )
        ]
        return pulumi.ResourceTransformationResult(args.props, opts)

    def program():
        platform = Platform("cluster", spec(**settings), opts=pulumi.ResourceOptions(transformations=[cut]))
        k8s.core.v1.Namespace("app", opts=pulumi.ResourceOptions(provider=platform.kubernetes_provider()))

    with pytest.MonkeyPatch.context() as patch:
        for wait in (each for each in without if isinstance(each, Wait)):
            others = tuple(stage for stage in WAITS_FOR[wait.stage] if stage is not wait.waits_for)
            patch.setitem(WAITS_FOR, wait.stage, others)
        return plan(program)


@pytest.fixture(scope="module")
def whole():
    return planned(**SPEC)


@pytest.fixture(scope="module")
def plans():
    """Rows that share their settings and their edge share a plan."""
    made = {}

    def get(*arguments):
        if repr(arguments) not in made:
            made[repr(arguments)] = built(*arguments)
        return made[repr(arguments)]

    return get


@pytest.mark.parametrize("name", EDGES)
def test_the_order_holds_and_is_lost_without_its_edge(plans, name):
    edge, settings, first, then = EDGES[name]
    # The drain's check waits for the way into the cluster, which gives some orders a second time.
    aside = [] if first[0] == "DrainCheck" else [Link("DrainCheck")]
    kept, cut = plans(settings, *aside), plans(settings, *aside, edge)
    kept.assert_before(kept.select(*first), kept.select(*then))
    cut.assert_not_before(cut.select(*first), cut.select(*then))


def test_each_line_of_the_wirings_table_is_taken_out_above_and_points_back():
    lines = {Wait(stage, other) for stage, others in WAITS_FOR.items() for other in others}
    assert lines == {edge for edge, *_ in EDGES.values() if isinstance(edge, Wait)}
    assert all(other.value < stage.value for stage, other in lines)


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
