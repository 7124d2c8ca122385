"""Warm pools, hooks, requirements and edge subnets in the cloud's model."""

import base64

import pytest

from eks_components.sandbox.cloud.ec2.requirements import matching
from tests.cloud.account import INVALID, SUBNETS, VPC, encoded, refused

WAITS = """\
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: application/node.eks.aws

%s
--b
Content-Type: text/cloud-boothook

until imds latest/meta-data/autoscaling/target-lifecycle-state | grep InService; do sleep 1; done
--b--
"""


def test_requirements_match_by_every_attribute():
    wanted = {"VCpuCount": {"Min": 4, "Max": 4}, "MemoryMiB": {"Min": 16384, "Max": 16384}}
    assert {"m6i.xlarge", "g5.xlarge"} <= set(found := matching(wanted, "x86_64"))
    assert not {"t3.xlarge", "m7g.xlarge", "m6i.large"} & set(found)
    assert matching(wanted | {"AcceleratorNames": ["t4"], "ExcludedInstanceTypes": ["g5*"]}, "x86_64") == [
        "g4dn.xlarge"
    ]


def warm(aws, name):
    return {
        each["InstanceId"]
        for each in aws.autoscaling.describe_warm_pool(AutoScalingGroupName=name)["Instances"]
    }


@pytest.mark.sandbox
@pytest.mark.parametrize(("waits", "nodes"), [(True, 1), (False, 3)])
def test_a_warm_machine_joins_unless_it_waits(aws, cluster, waits, nodes):
    role = aws.role()
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    user_data = encoded(WAITS % base64.b64decode(cluster.node_config()).decode()) if waits else None
    name = cluster.self_managed(role, size=1, user_data=user_data)
    aws.autoscaling.put_warm_pool(AutoScalingGroupName=name, MaxGroupPreparedCapacity=3, PoolState="Running")
    pool = warm(aws, name)
    assert (len(pool), len(cluster.nodes(name))) == (2, nodes)

    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=3)
    assert pool < {node.instance_id for node in cluster.nodes(name)}
    assert warm(aws, name) == set()
    with refused("ValidationError", "30 to 7200"):
        aws.autoscaling.put_lifecycle_hook(
            AutoScalingGroupName=name,
            LifecycleHookName="up",
            LifecycleTransition="autoscaling:EC2_INSTANCE_LAUNCHING",
            HeartbeatTimeout=5,
        )


@pytest.mark.sandbox
def test_eks_keeps_the_pool_of_a_managed_group_out_of_the_cluster(aws, cluster):
    pool = {"enabled": True, "poolState": "RUNNING", "reuseOnScaleIn": True}
    group = cluster.group(scalingConfig={"minSize": 1, "desiredSize": 2, "maxSize": 3}, warmPoolConfig=pool)
    name, fleet = group["nodegroupName"], group["resources"]["autoScalingGroups"][0]["name"]
    first = {node.instance_id for node in cluster.nodes(name)}
    assert (len(first), len(warm(aws, fleet))) == (2, 1)
    cluster.configure_group(name, scalingConfig={"desiredSize": 1})
    assert (len(cluster.nodes(name)), len(warm(aws, fleet) & first)) == (1, 1)
    cluster.configure_group(name, warmPoolConfig={"enabled": False})
    assert warm(aws, fleet) == set()
    with refused(INVALID, "Bottlerocket"):
        cluster.start_group(amiType="BOTTLEROCKET_x86_64", warmPoolConfig=pool)


@pytest.mark.sandbox
def test_eks_keeps_off_an_outpost(aws, cluster):
    outpost = "arn:aws:outposts:eu-west-1:123456789012:outpost/op-0a1b2c3d4e5f60001"
    made = aws.ec2.create_subnet(
        VpcId=VPC, CidrBlock="10.0.231.0/24", AvailabilityZone="eu-west-1a", OutpostArn=outpost
    )
    subnets = [made["Subnet"]["SubnetId"]]
    with refused(INVALID, "Outpost"):
        cluster.start_group(subnets=subnets)
    with refused(INVALID, "Outpost"):
        aws.cluster(resourcesVpcConfig={"subnetIds": SUBNETS + subnets})
    with refused(INVALID, "Outpost"):
        cluster.create_fargate_profile(
            fargateProfileName="far",
            podExecutionRoleArn=aws.role(),
            subnets=subnets,
            selectors=[{"namespace": "a"}],
        )
    aws.ec2.delete_subnet(SubnetId=subnets[0])
