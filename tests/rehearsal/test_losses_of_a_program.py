"""An update that Pulumi calls a success, and that loses logs, DNS and nodes, does not rehearse clean."""

import pytest

from tests.support.specs import NETWORK

PROGRAM = """\
import pulumi
import pulumi_aws as aws

from tests.support.by_hand import roles

config = pulumi.Config()
subnets, is_edited = config.require_object("cluster")["subnet_ids"], config.get_bool("edited")
(cluster_role, cluster_needs), (node_role, node_needs) = roles.for_cluster(), roles.for_nodes()
if not is_edited:
    cluster_needs.append(aws.cloudwatch.LogGroup("logs", name="/aws/eks/own/cluster"))
cluster = aws.eks.Cluster(
    "cluster",
    name="own",
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": subnets},
    enabled_cluster_log_types=["audit"],
    opts=pulumi.ResourceOptions(depends_on=cluster_needs),
)
web = aws.eks.NodeGroup(
    "web",
    cluster_name=cluster.name,
    node_role_arn=node_role.arn,
    subnet_ids=subnets,
    instance_types=["m6i.xlarge" if is_edited else "m6i.large"],
    scaling_config={"min_size": 1, "desired_size": 1, "max_size": 5},
    opts=pulumi.ResourceOptions(depends_on=node_needs),
)
if not is_edited:
    aws.eks.Addon(
        "coredns",
        cluster_name=web.cluster_name,
        addon_name="coredns",
        resolve_conflicts_on_create="OVERWRITE",
    )
"""


@pytest.mark.sandbox
def test_lost_logs_dns_and_capacity_are_findings(rehearse):
    rehearsal = rehearse(PROGRAM, config={"cluster": NETWORK})
    first = rehearsal.deploy(preview=False)
    assert (first.result, first.violations) == ("ok", []), first
    rehearsal.sandbox.cloud.autoscale("web", 4)

    step = rehearsal.deploy(config={"edited": True}, preview=False)
    assert step.result == "ok", step
    assert {each.invariant: each.message for each in step.violations} == {
        "capacity": "Group web went from 4 nodes to 1, and no edit of its sizes asks for that.",
        "dns": "CoreDNS was removed from cluster own, so no name resolves in it.",
        "logs": "The logs of cluster own were deleted, though it remains.",
    }
