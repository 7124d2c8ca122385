"""Pods and hybrid nodes get credentials that work, before they need them."""

import json

import pulumi
import pulumi_kubernetes as kubernetes
import pytest

from eks_components import ClusterSpec, FargateProfile, Platform, SpecError, WorkloadIdentity
from eks_components.spec import FargateProfileSpec, WorkloadIdentitySpec
from eks_components.testing import plan
from tests.components.support import planned, spec

WEB = {"namespace": "apps", "service_account": "web", "role": {"policies": {"s3": "AmazonS3ReadOnlyAccess"}}}
GROUP = {"node_groups": {"a": {}}}
HYBRID = {"node_cidrs": ["192.168.0.0/24"]}
ANCHOR = "arn:aws:rolesanywhere:eu-west-1:123456789012:trust-anchor/11111111-2222-3333-4444-555555555555"


def fargate(**selector):
    return {"fargate_profiles": {"apps": {"selectors": [{"namespace": "apps", **selector}]}}}


@pytest.mark.parametrize(
    ("compute", "place"),
    [
        (fargate(), "Fargate"),
        (GROUP | fargate(namespace="ap*"), "Fargate"),
        (fargate(labels={"tier": "web"}), "Fargate"),
        ({"node_groups": {"a": {"os": "windows"}}}, "Windows"),
    ],
)
def test_pod_identity_is_refused_where_its_agent_cannot_run(compute, place):
    with pytest.raises(SpecError, match=f"workload_identities.web.mode.*on {place}.*irsa"):
        ClusterSpec(**spec(**compute, workload_identities={"web": WEB}))
    planned(**compute, irsa=True, workload_identities={"web": WEB | {"mode": "irsa"}})


@pytest.mark.parametrize(
    "compute", [{}, GROUP | fargate(labels={"tier": "web"}), GROUP | fargate(namespace="jobs")]
)
def test_pod_identity_passes_where_the_pods_may_be_on_linux_nodes(compute):
    assert planned(**compute, workload_identities={"web": WEB}).select("eks.PodIdentityAssociation")


@pytest.mark.parametrize("step", [1, -1])
def test_parts_attached_by_hand_are_refused_in_either_order(step):
    def program():
        ref = Platform("cluster", ClusterSpec(**spec(**GROUP, addons=["eks-pod-identity-agent"]))).ref
        for attach in [
            lambda: WorkloadIdentity("web", ref, WorkloadIdentitySpec(**WEB)),
            lambda: FargateProfile("apps", ref, FargateProfileSpec(selectors=[{"namespace": "apps"}])),
        ][::step]:
            attach()

    with pytest.raises(SpecError, match=r"run on Fargate.*irsa"):
        plan(program)


PROVIDERS = {
    "of the platform": lambda platform: platform.kubernetes_provider(),
    "of the cluster": lambda platform: platform.cluster.kubernetes_provider(),
    "from the kubeconfig": lambda platform: kubernetes.Provider("mine", kubeconfig=platform.kubeconfig),
}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_workload_waits_for_its_association_and_policies(provider):
    def program():
        platform = Platform("cluster", ClusterSpec(**spec(**GROUP, workload_identities={"web": WEB})))
        kubernetes.core.v1.Namespace(
            "app", opts=pulumi.ResourceOptions(provider=PROVIDERS[provider](platform))
        )

    result = plan(program)
    assert {
        result.one("eks.PodIdentityAssociation").urn,
        result.one("RolePolicyAttachment", "*-web-*").urn,
    } <= set(result.one("pulumi:providers:kubernetes").depends_on)


def test_a_workload_waits_for_an_identity_attached_by_hand():
    def program():
        platform = Platform("cluster", ClusterSpec(**spec(**GROUP, addons=["eks-pod-identity-agent"])))
        WorkloadIdentity("early", platform.ref, WorkloadIdentitySpec(**WEB))
        options = pulumi.ResourceOptions(provider=platform.kubernetes_provider())
        late = WorkloadIdentity("late", platform.ref, WorkloadIdentitySpec(**WEB | {"service_account": "b"}))
        kubernetes.core.v1.ServiceAccount("b", metadata={"name": late.service_account}, opts=options)

    result = plan(program)
    for waiting, name in (("pulumi:providers:kubernetes", "early"), ("ServiceAccount", "late")):
        assert result.one("eks.PodIdentityAssociation", name).urn in result.one(waiting).depends_on


def statements(resource, key):
    return {
        action: each for each in json.loads(resource.inputs[key])["Statement"] for action in each["Action"]
    }


def test_the_cni_may_describe_security_groups_on_ipv6():
    policy = planned(**GROUP, ip_family="ipv6").one("iam.RolePolicy", "*-cni")
    assert "ec2:DescribeSecurityGroups" in statements(policy, "policy")


def test_a_certificate_can_be_only_the_node_that_it_names():
    result = planned(hybrid_nodes=HYBRID | {"trust_anchor_arn": ANCHOR})
    trust = statements(result.one("iam.Role", "cluster-hybrid"), "assumeRolePolicy")
    assert trust["sts:AssumeRole"]["Condition"] == {
        "ArnEquals": {"aws:SourceArn": ANCHOR},
        "StringEquals": {"sts:RoleSessionName": "${aws:PrincipalTag/x509Subject/CN}"},
    }
    assert trust["sts:TagSession"]["Condition"] == {"ArnEquals": {"aws:SourceArn": ANCHOR}}
    assert "ssm:DeregisterManagedInstance" not in statements(result.one("iam.RolePolicy", "*-join"), "policy")


def test_an_ssm_node_may_deregister_only_machines_of_its_cluster():
    result = planned({"region": "us-gov-west-1"}, hybrid_nodes=HYBRID)
    allowed = statements(result.one("iam.RolePolicy", "*-join"), "policy")
    assert allowed["ssm:DescribeInstanceInformation"]["Resource"] == "*"
    deregister = allowed["ssm:DeregisterManagedInstance"]
    assert deregister["Resource"] == "arn:aws-us-gov:ssm:us-gov-west-1:123456789012:managed-instance/*"
    cluster = result.one("eks.Cluster").outputs["arn"]
    assert deregister["Condition"] == {"StringEquals": {"ssm:resourceTag/EKSClusterARN": cluster}}
