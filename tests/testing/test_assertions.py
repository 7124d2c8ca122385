"""Selecting resources, asserting their order, and showing a plan."""

import pulumi
import pulumi_aws as aws
import pytest
from pulumi import ResourceOptions

from eks_components.testing import estimate, mermaid, plan, tree


def program():
    role = aws.iam.Role("role", name_prefix="shop-", assume_role_policy="{}")
    cluster = aws.eks.Cluster("cluster", name="shop", role_arn=role.arn, vpc_config={"subnet_ids": ["a"]})
    addons = pulumi.ComponentResource("my:index:Addons", 'add "ons"')
    cni = aws.eks.Addon(
        "cni", cluster_name=cluster.name, addon_name="vpc-cni", opts=ResourceOptions(parent=addons)
    )
    aws.eks.Addon(
        "proxy", cluster_name=cluster.name, addon_name="kube-proxy", opts=ResourceOptions(parent=addons)
    )
    provider = aws.Provider("late", opts=ResourceOptions(depends_on=[cni]))
    aws.eks.NodeGroup(
        "nodes",
        cluster_name=cluster.name,
        node_role_arn=role.arn,
        subnet_ids=["a"],
        scaling_config={"min_size": 1, "desired_size": 2, "max_size": 3},
        opts=ResourceOptions(provider=provider),
    )


@pytest.fixture(scope="module")
def result():
    return plan(program)


def names(resources):
    return [resource.name for resource in resources]


def test_resources_are_selected_by_type_name_ancestor_and_inputs(result):
    assert (
        names(result.select("eks.Addon")) == names(result.select("aws:eks/addon:Addon")) == ["cni", "proxy"]
    )
    assert names(result.select("Group")) == []
    assert names(result.select("", "c*")) == ["cluster", "cni"]
    assert names(result.select(under=result.one("Addons"), addonName="kube-proxy")) == ["proxy"]
    assert names(result.select(scalingConfig={"minSize": 1})) == ["nodes"]


def test_one_says_what_the_plan_has_instead(result):
    with pytest.raises(
        AssertionError, match=r"found 0\. The plan has: \[aws.eks.Addon 'cni', aws.eks.Addon 'proxy'"
    ):
        result.one("eks.Addon", addonName="coredns")
    with pytest.raises(AssertionError, match="found 2"):
        result.one("eks.Addon")


def test_a_path_of_any_length_counts_as_before(result):
    cni, nodes = result.one("Addon", "cni"), result.one("NodeGroup")
    result.assert_before(result.one("Role"), result.one("Addons"))
    assert names(result.path(cni, nodes)) == ["cni", "late", "nodes"]
    assert result.path(nodes, cni) is None
    assert result.path(cni, cni) is None


def test_a_missing_edge_is_named_with_its_fix(result):
    with pytest.raises(
        AssertionError, match=r"'nodes' does not wait for aws.eks.Addon 'proxy'.*Add 'proxy' to"
    ):
        result.assert_before(result.one("Addons"), result.one("NodeGroup"))


def test_the_reverse_order_is_shown_as_its_chain(result):
    with pytest.raises(
        AssertionError, match=r"the reverse: aws.iam.Role 'role' -> aws.eks.Cluster 'cluster'"
    ):
        result.assert_before(result.one("Addon", "cni"), result.one("Role"))


def test_an_unwanted_edge_is_shown_as_its_chain(result):
    result.assert_not_before(result.one("Addon", "proxy"), result.one("NodeGroup"))
    with pytest.raises(AssertionError, match=r"'cni' -> pulumi.providers.aws 'late' -> "):
        result.assert_not_before(result.select("Addon"), result.one("NodeGroup"))


def test_an_empty_selection_cannot_pass(result):
    with pytest.raises(AssertionError, match="would check nothing"):
        result.assert_before(result.select("FargateProfile"), result.one("NodeGroup"))


def test_a_broken_policy_fails_the_test_with_its_message(result):
    with pytest.raises(AssertionError, match=r"audit-log-enabled: aws.eks.Cluster 'cluster': .*Add `audit`"):
        result.assert_policies_pass()
    result.assert_policies_pass({"all": "advisory"})
    with pytest.raises(AssertionError, match="public-endpoint-restricted"):
        result.assert_policies_pass({"all": "advisory"}, strict=True)


def test_the_estimate_is_the_longest_chain_not_the_sum(result):
    duration = estimate(result)
    assert names(duration.chain) == ["role", "cluster", "cni", "late", "nodes"]
    assert duration.seconds == 1 + 600 + 25 + 180
    assert estimate(plan(lambda: None)).seconds == 0


def test_the_tree_has_a_line_for_each_type_of_resource(result):
    assert tree(result).splitlines() == [
        "iam.Role  shop-*",
        "eks.Cluster  shop",
        'Addons  add "ons"',
        "└─ eks.Addon x2  vpc-cni, kube-proxy",
        "eks.NodeGroup  1-3 nodes (2 at first)",
        "",
        "5 resources. Estimated first deploy: 14 min, from typical AWS durations.",
        "Longest chain: cluster (10 min) -> vpc-cni (25 s) -> nodes (3 min)",
    ]


def test_the_graph_leaves_out_implied_arrows_and_keeps_those_through_a_provider(result):
    lines = mermaid(result).splitlines()
    name = {f"r{result.position(resource)}": resource.name for resource in result.resources}
    arrows = {tuple(name[end.strip()] for end in line.split("-->")) for line in lines if "-->" in line}
    assert arrows == {("role", "cluster"), ("cluster", "cni"), ("cluster", "proxy"), ("cni", "nodes")}
    assert lines[0] == "flowchart TD"
    assert any(line.endswith('["Addons add #34;ons#34;"]') for line in lines)
