import pytest

from tests.cloud.account import ADMIN_POLICY, NODE_POLICIES, name_of

pytestmark = pytest.mark.sandbox
OLD, NEW = "web-20261225140218571500000002", "web-2026122515000000000000000a"


def broken(cloud, **options):
    return sorted({violation.invariant for violation in cloud.violations(**options)})


def test_a_replacement_that_comes_up_first_is_no_outage(cloud, cluster):
    cluster.group(OLD)
    cluster.group(NEW)
    cluster.delete_nodegroup(nodegroupName=OLD)
    assert broken(cloud) == []


def test_a_replacement_that_deletes_first_is_an_outage(cloud, cluster):
    cluster.group("other")
    cluster.group(OLD)
    cluster.delete_nodegroup(nodegroupName=OLD)
    assert broken(cloud) == []  # So far it may have been removed on purpose.
    cluster.group(NEW)
    assert [str(item) for item in cloud.violations()] == [
        f"Group web had no Ready nodes after eks:DeleteNodegroup {OLD}."
    ]
    cloud.begin_step()
    assert broken(cloud) == []


def test_the_caller_can_say_which_groups_stand_for_each_other(cloud, cluster):
    cluster.group("blue")
    cluster.delete_nodegroup(nodegroupName="blue")
    cluster.group("green")
    assert broken(cloud) == []
    assert broken(cloud, groups={"blue": "web", "green": "web"}) == ["ready-nodes"]


def test_scaling_to_zero_is_no_outage(cloud, cluster):
    cluster.group("batch", scalingConfig={"minSize": 0, "desiredSize": 1, "maxSize": 2})
    cloud.autoscale("batch", 0)
    cloud.autoscale("batch", 1)
    assert broken(cloud) == []


@pytest.mark.parametrize(
    ("preferences", "expected"), [({}, ["ready-nodes"]), ({"MinHealthyPercentage": 100}, [])]
)
def test_refreshing_a_group_of_one_is_an_outage_unless_it_launches_first(
    aws, cloud, cluster, preferences, expected
):
    role = aws.role()
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    name = cluster.self_managed(role, size=1)
    [old] = cluster.nodes()
    aws.autoscaling.start_instance_refresh(AutoScalingGroupName=name, Preferences=preferences)
    [new] = cluster.nodes()
    assert (new.ready, new.instance_id == old.instance_id) == (True, False)
    assert broken(cloud) == expected


def test_nodes_that_lose_their_entry_are_reported_even_in_a_destroy(aws, cloud, cluster):
    role = aws.role()
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    name = cluster.self_managed(role)
    cluster.delete_access_entry(principalArn=role)
    cluster.empty()
    [violation] = cloud.violations(destroying=True)
    assert violation.invariant == "node-access"
    assert name in violation.message
    assert "eks:DeleteAccessEntry" in violation.message


def test_a_deployer_that_is_locked_out_for_a_moment_is_reported(cloud, cluster):
    own = {"principalArn": cloud.role_arn(), "policyArn": ADMIN_POLICY}
    cluster.disassociate_access_policy(**own)
    cluster.associate_access_policy(**own, accessScope={"type": "cluster"})
    assert broken(cloud) == ["deployer-access"]
    assert broken(cloud, destroying=True) == []


def test_a_role_may_swap_a_policy_for_an_equal_one_but_not_lose_it(aws, cloud, cluster):
    role = aws.role()
    cluster.group(nodeRole=role)
    aws.attach(role, "AmazonEC2ContainerRegistryReadOnly")
    aws.detach(role, "AmazonEC2ContainerRegistryPullOnly")
    assert broken(cloud) == []
    aws.detach(role, "AmazonEKS_CNI_Policy")
    [violation] = cloud.violations()
    assert violation.invariant == "role-policies"
    assert "lost AmazonEKS_CNI_Policy" in violation.message


def test_in_a_destroy_every_policy_must_outlast_the_nodes(aws, cloud, cluster):
    role = aws.role("ec2", [*NODE_POLICIES, "AmazonSSMManagedInstanceCore"])
    cluster.group(nodeRole=role)
    aws.detach(role, "AmazonSSMManagedInstanceCore")
    assert broken(cloud) == []
    cluster.empty()
    for policy in NODE_POLICIES:
        aws.detach(role, policy)
    aws.iam.delete_role(RoleName=name_of(role))
    assert broken(cloud, destroying=True) == ["role-policies"]


def test_a_new_cluster_s_group_stands_in_for_the_old_cluster_s(aws, cloud):
    old = aws.cluster()
    old.group(OLD)
    cloud.begin_step()
    new = aws.cluster()
    old.delete()
    new.group(NEW)
    assert broken(cloud) == ["ready-nodes"]
    new.delete()
