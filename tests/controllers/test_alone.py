"""Each component works with no Platform, on any cluster."""

import pytest

import eks_components as eks
from eks_components.testing import plan
from tests.components.another_stack import in_another_stack
from tests.components.support import spec
from tests.controllers.support import AUTO_CLASS, BALANCER, GROUP, LOCAL_CHART, POOL, release
from tests.support.specs import role

PARTS = {
    "Karpenter": lambda cluster: eks.Karpenter("karpenter", cluster, {"install": True}),
    "NodePool": lambda cluster: eks.NodePool("pool", cluster, "apps"),
    "MetricsServer": lambda cluster: eks.MetricsServer("metrics", cluster),
    "CertManager": lambda cluster: eks.CertManager("certs", cluster, {"zones": ["Z1"]}),
    "ExternalDns": lambda cluster: eks.ExternalDns("dns", cluster, {"zones": ["Z1"]}),
    "ClusterAutoscaler": lambda cluster: eks.ClusterAutoscaler("scaler", cluster),
    "LoadBalancerController": lambda cluster: eks.LoadBalancerController("balancers", cluster),
    "Storage": lambda cluster: eks.Storage("storage", cluster),
    "Teams": lambda cluster: eks.Teams("teams", cluster, {"web": {"principals": [role("ann")]}}),
    "Chart": lambda cluster: eks.Chart("web", cluster, "web", LOCAL_CHART),
}


def everything(cluster):
    for part in PARTS.values():
        part(cluster)


def by_hand(attach, *, nodes=True):
    def program():
        cluster = eks.Cluster("cluster", spec())
        eks.Addon("cni", cluster, "vpc-cni")
        if nodes:
            eks.ManagedNodeGroup("nodes", cluster)
        attach(cluster)

    return plan(program)


@pytest.mark.parametrize(
    "build", [by_hand, lambda attach: in_another_stack(GROUP, attach)], ids=["own", "foreign"]
)
def test_parts_that_are_composed_by_hand_get_the_same_order(build):
    result = build(everything)
    result.assert_before(release(result, "karpenter"), result.one(POOL))
    result.assert_before(result.one(POOL), release(result, BALANCER))
    last = release(result, "web")
    result.assert_before(
        [*result.select("Cleanup"), result.one("StorageClass"), result.one("Namespace")], last
    )
    assert result.one("AccessPolicyAssociation", principalArn=role("ann"))
    assert len(result.select("eks.Addon", addonName="eks-pod-identity-agent")) == (build is by_hand)
    assert [v for v in result.check() if v.policy.startswith(("services-", "node-pools-", "releases-"))] == []


def test_in_any_order_no_service_is_made_while_the_webhook_starts():
    def attach(cluster):
        for name in ("Chart", "LoadBalancerController", "MetricsServer", "Karpenter"):
            PARTS[name](cluster)

    result = by_hand(attach)
    result.assert_before(release(result, "web"), release(result, BALANCER))
    later = [release(result, "karpenter"), result.one("eks.Addon", addonName="metrics-server")]
    result.assert_before(release(result, BALANCER), later)


@pytest.mark.parametrize("name", sorted(PARTS.keys() - {"Teams", "NodePool"}))
def test_a_part_with_nowhere_to_run_is_refused(name):
    with pytest.raises(eks.InputError, match=r"nowhere to run|no node to run on"):
        by_hand(PARTS[name], nodes=False)


def test_a_pool_needs_something_to_start_its_nodes():
    with pytest.raises(eks.InputError, match="nothing would start its nodes"):
        by_hand(PARTS["NodePool"])
    with pytest.raises(eks.InputError, match="node_role_name"):
        in_another_stack({"auto_mode": True}, PARTS["NodePool"])
    result = in_another_stack(
        {"auto_mode": True}, lambda ref: eks.NodePool("a", ref, "a", node_role_name="nodes")
    )
    assert result.one(AUTO_CLASS).inputs["spec"]["role"] == "nodes"


def test_two_parts_do_not_make_one_object():
    def twice(cluster):
        for name in ("a", "b"):
            eks.Chart(name, cluster, "web", LOCAL_CHART)

    with pytest.raises(eks.InputError, match="a already makes the release web/web"):
        by_hand(twice)
