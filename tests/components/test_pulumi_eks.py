"""Against pulumi-eks's real Python SDK, on mocks. Its plugin does not run here."""

import pulumi_aws as aws
import pulumi_eks
import pytest
from pulumi.runtime import rpc

from eks_components import (
    Addon,
    Cluster,
    ClusterRef,
    ControlPlaneSpec,
    InputError,
    ManagedNodeGroup,
    NodeRole,
    SelfManagedNodeGroup,
    WorkloadIdentity,
    WorkloadIdentitySpec,
)
from eks_components.testing import plan
from tests.components.support import OWN_VPC, node_config, spec
from tests.support.specs import role

ISSUER = "oidc.eks.eu-west-1.amazonaws.com/id/THEIRS"


def attach_to_theirs(stated="API", actual="API"):
    made = {}

    def answer(_resource):
        # As the plugin answers: with references to the resources that it made.
        return {
            "eksCluster": made["cluster"],
            "instanceRoles": [],
            "oidcProviderArn": f"arn:aws:iam::123456789012:oidc-provider/{ISSUER}",
            "core": {"vpcId": OWN_VPC["vpc_id"], "subnetIds": OWN_VPC["subnet_ids"]},
        }

    async def program():
        inner = aws.eks.Cluster(
            "inner",
            name="theirs",
            version="1.34",
            role_arn=role("cluster"),
            vpc_config={"subnet_ids": OWN_VPC["subnet_ids"]},
            access_config={"authentication_mode": actual},
            kubernetes_network_config={"ip_family": "ipv4"},
        )
        made["cluster"] = await rpc.serialize_property(inner, [], None)
        ref = ClusterRef.from_pulumi_eks(pulumi_eks.Cluster("theirs"), auth_mode=stated, irsa=True)
        ManagedNodeGroup("managed", ref)
        SelfManagedNodeGroup("own", ref)
        Addon("metrics", ref, "metrics-server")
        WorkloadIdentity("web", ref, WorkloadIdentitySpec(namespace="a", service_account="b", mode="irsa"))

    return plan(program, outputs={"eks:index:Cluster": answer})


def test_our_groups_addons_and_identities_attach_to_their_cluster():
    p = attach_to_theirs()
    group = p.one("aws.eks.NodeGroup", clusterName="theirs", version="1.34", subnetIds=OWN_VPC["subnet_ids"])
    p.assert_before(p.one("eks:index:Cluster"), [group, p.one("autoscaling.Group")])
    p.assert_before(group, p.one("aws.eks.Addon", clusterName="theirs"))
    endpoint = p.one("aws.eks.Cluster").outputs["endpoint"]
    assert node_config(p.one("LaunchTemplate", "own"))["cluster"]["apiServerEndpoint"] == endpoint
    assert ISSUER in p.one("iam.Role", "web").inputs["assumeRolePolicy"]


def test_a_wrongly_stated_auth_mode_is_refused():
    with pytest.raises(InputError, match="API was stated, but the cluster theirs has CONFIG_MAP"):
        attach_to_theirs(actual="CONFIG_MAP")


def test_their_group_takes_our_cluster_and_waits_for_its_cni_and_policies():
    def program():
        cluster = Cluster("ours", ControlPlaneSpec(**spec()))
        Addon("cni", cluster.ref, "vpc-cni")
        nodes = NodeRole("nodes", cluster.ref)
        pulumi_eks.ManagedNodeGroup(
            "theirs", cluster=cluster.pulumi_eks_core(nodes), node_role=nodes.resource
        )

    p = plan(program)
    theirs = p.one("eks:index:ManagedNodeGroup")
    assert theirs.inputs["cluster"]["subnetIds"] == OWN_VPC["subnet_ids"]
    assert theirs.inputs["cluster"]["endpoint"] == p.one("aws.eks.Cluster").outputs["endpoint"]
    p.assert_before([p.one("aws.eks.Addon"), *p.select("RolePolicyAttachment", "nodes-*")], theirs)
