"""pulumi-eks's own groups on our cluster. Its Python SDK runs on mocks, and its plugin does not run."""

import pulumi
import pulumi_eks
import pytest

from eks_components import Addon, AwsAuth, Cluster, ControlPlaneSpec, InputError, NodeRole
from eks_components.testing import plan
from tests.components.support import aws_auth, spec

THEIRS = "sg-0a1b2c3d4e5f60009"


def with_their_group(listed=True, **settings):
    def program():
        cluster = Cluster("ours", ControlPlaneSpec(**spec(**settings)))
        nodes = NodeRole("nodes", cluster.ref)
        if cluster.spec.auth_mode != "API":
            AwsAuth("aws-auth", cluster, node_roles=[nodes] if listed else [])
        Addon("cni", cluster.ref, "vpc-cni")
        opts = pulumi.ResourceOptions(depends_on=[cluster])
        pulumi_eks.NodeGroupV2("theirs", cluster=cluster.pulumi_eks_core(nodes), opts=opts)

    return plan(program, outputs={"eks:index:NodeGroupV2": {"nodeSecurityGroupId": THEIRS}})


@pytest.mark.parametrize("mode", ["API", "API_AND_CONFIG_MAP", "CONFIG_MAP"])
def test_their_nodes_wait_for_what_lets_them_in(mode):
    p = with_their_group(auth_mode=mode)
    group, arn = p.one("eks:index:NodeGroupV2"), p.one("iam.Role", "nodes").outputs["arn"]
    if mode != "CONFIG_MAP":
        p.assert_before(p.one("aws.eks.AccessEntry", principalArn=arn, type="EC2_LINUX"), group)
    if mode != "API":
        p.assert_before(aws_auth(p), group)
        assert "eksNodeAccess" in group.inputs["cluster"]


def test_a_role_with_no_row_is_refused_where_only_rows_count():
    with pytest.raises(InputError, match="nodes: it is not in aws-auth"):
        with_their_group(listed=False, auth_mode="CONFIG_MAP")


@pytest.mark.parametrize("own_group", [False, True])
def test_their_nodes_and_ours_reach_each_other(own_group):
    p = with_their_group(node_security_group=own_group)
    ours = [p.one("aws.eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"]]
    ours += [p.one("ec2.SecurityGroup", "ours-nodes").id] if own_group else []
    rules = p.select("SecurityGroupIngressRule", "theirs-*", ipProtocol="-1")
    opened = {(rule.inputs["securityGroupId"], rule.inputs["referencedSecurityGroupId"]) for rule in rules}
    assert opened == {pair for id_ in ours for pair in ((id_, THEIRS), (THEIRS, id_))}
