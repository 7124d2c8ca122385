"""A query that names something which does not exist is an error, not an empty answer."""

import re

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as kubernetes
import pytest

from eks_components import InputError
from eks_components.testing import plan, plan_project, plan_spec
from tests.support.repository import ROOT

SPEC = {"name_prefix": "shop", "version": "1.35", "node_groups": {"web": {}}}


class Database(pulumi.ComponentResource):
    pass


@pytest.fixture(scope="module")
def result():
    return plan_spec(SPEC)


@pytest.mark.parametrize("query", ["select", "one"])
@pytest.mark.parametrize(
    ("arguments", "inputs", "meant"),
    [
        (["eks.Nodegroups"], {}, "eks.NodeGroup"),
        (["eks.nodegroup"], {}, "eks.NodeGroup"),
        (["FargateProfiles"], {}, "FargateProfile"),
        (["aws:eks/nodegroup:NodeGroup"], {}, "aws:eks/nodeGroup:NodeGroup"),
        (["SelfManagedNodegroup"], {}, "SelfManagedNodeGroup"),
        (["eks.Addon"], {"addon_name": "coredns"}, "addonName"),
        (["eks.Addon"], {"service_account_role_arn": None}, "serviceAccountRoleArn"),
        ([], {"addon_name": "coredns"}, "addonName"),
        (["eks.NodeGroup"], {"scalingConfig": {"min_size": 1}}, "minSize"),
        (["eks.NodeGroup"], {"taints": [{"key": "a", "efect": "NO_SCHEDULE"}]}, "effect"),
        (["eks.FargateProfile"], {"cluster_name": "shop"}, "clusterName"),
        (["core.v1.Service"], {"spec": {"clusterIp": "None"}}, "clusterIP"),
        (["eks.NodeGroup", "web"], {}, "cluster-web"),
        (["eks.NodeGroup", "Cluster_Web"], {}, "cluster-web"),
    ],
)
def test_a_misspelt_query_names_the_near_spelling(result, query, arguments, inputs, meant):
    with pytest.raises(InputError, match=f"Did you mean `{meant}`"):
        getattr(result, query)(*arguments, **inputs)


@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        (["eks.FargateProfile"], {"selectors": [{"namespace": "a", "labels": {"my_key": "b"}}]}),
        (["aws:s3/bucket:Bucket"], {}),
        (["ConfigMap"], {"metadata": {"name": "aws-auth"}}),
        (["Karpenter"], {}),
        (["eks:index:Cluster"], {}),
        (["pulumi:providers:kubernetes"], {}),
        (["shop:index:Database"], {}),
        (["eks.NodeGroup", "cluster-batch"], {}),
        (["eks.NodeGroup"], {"remoteAccess": {"ec2SshKey": "mine"}}),
        (["eks.NodeGroup"], {"labels": {"any_key": "a"}}),
    ],
)
def test_what_exists_but_is_not_planned_is_an_empty_answer(result, arguments, inputs):
    assert result.select(*arguments, **inputs) == []


def test_order_is_asserted_only_on_the_plans_own_resources(result):
    stranger = plan(lambda: aws.s3.Bucket("logs")).one("s3.Bucket")
    group = result.one("eks.NodeGroup")
    for call in (
        lambda: result.assert_not_before(stranger, group),
        lambda: result.assert_not_before("eks.Addon", group),
        lambda: result.path(stranger, group),
        lambda: result.select(under=result.select("Karpenter")),
    ):
        with pytest.raises(InputError, match="not a resource of this plan"):
            call()


def test_a_misspelt_rule_names_the_near_spelling(result):
    for call in (result.check, result.assert_policies_pass):
        with pytest.raises(InputError, match="Did you mean `cni-before-nodes`"):
            call({"cni_before_nodes": "mandatory"})


@pytest.mark.parametrize(
    ("options", "meant"),
    [
        ({"outputs": {"ConfigMaps": {}}}, "ConfigMap"),
        ({"outputs": {"ConfigMap": {"binary_data": {}}}}, "binaryData"),
        ({"lookups": {"ec2.get_subnet": {}}}, "ec2.getSubnet"),
        ({"lookups": {"ec2.getSubnet": {"vpc_id": "vpc-1"}}}, "vpcId"),
        ({"stacks": {"org/network/prd": {}}}, "org/network/prod"),
    ],
)
def test_an_answer_that_nothing_would_get_is_refused(options, meant):
    def program():
        kubernetes.core.v1.ConfigMap("settings")
        aws.ec2.get_subnet(id="subnet-1")
        pulumi.StackReference("org/network/prod")

    with pytest.raises(InputError, match=f"Did you mean `{meant}`"):
        plan(program, **options)
    plan(program, outputs={"s3.Bucket": {"arn": "a"}}, lookups={"ec2.getVpc": {}})


def test_a_misspelt_stack_is_refused(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: shop\n")
    (tmp_path / "Pulumi.prod.yaml").write_text("config: {}\n")
    (tmp_path / "__main__.py").write_text("")
    with pytest.raises(InputError, match="Did you mean `prod`"):
        plan_project(tmp_path, stack="prd")
    assert plan_project(tmp_path, stack="scratch", config={}).resources == []


def test_each_dynamic_resource_of_the_library_is_a_type_even_where_a_plan_has_none():
    sources = (file.read_text("utf-8") for file in (ROOT / "eks_components").rglob("*.py"))
    names = {name for text in sources for name in re.findall(r'module="eks-components", name="(\w+)"', text)}
    empty = plan(lambda: None)

    assert "Sweep" in names
    assert [name for name in names if empty.select(f"pulumi-python:dynamic/eks-components:{name}")] == []
