import base64
import gzip
from email.message import EmailMessage

import pytest

from tests.cloud.account import INVALID, NODE_POLICIES, PUBLIC_SUBNET, VPC, encoded, name_of, refused

pytestmark = pytest.mark.sandbox


def issue(group):
    [found] = group["health"]["issues"]
    return group["status"], found["code"], found["message"]


def test_a_group_brings_ready_nodes_a_row_an_entry_and_an_auto_scaling_group(aws, cluster):
    role = aws.role()
    group = cluster.group(nodeRole=role, labels={"tier": "web"})
    assert [(node.ready, node.labels["tier"]) for node in cluster.nodes()] == [(True, "web")] * 2
    assert role in cluster.map_roles()
    names = [item["name"] for item in group["resources"]["autoScalingGroups"]]
    [scaling] = aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=names)["AutoScalingGroups"]
    assert len(scaling["Instances"]) == 2

    cluster.delete_nodegroup(nodegroupName=group["nodegroupName"])
    assert role not in cluster.map_roles()
    assert cluster.describe_access_entry(principalArn=role)["accessEntry"]["type"] == "EC2_LINUX"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "x" * 64}, "at most 63"),
        ({"scalingConfig": {"minSize": 3, "desiredSize": 2, "maxSize": 4}}, "Minimum capacity 3"),
        ({"scalingConfig": {"minSize": 1, "desiredSize": 5, "maxSize": 4}}, "max size 4"),
        ({"labels": {"kubernetes.io/role": "x"}}, "reserved prefixes"),
        ({"labels": {"empty": ""}}, "greater than or equal to 1"),
        ({"taints": [{"key": "k", "effect": "NoSchedule"}]}, "NO_SCHEDULE"),
        ({"version": "1.35"}, "not supported by a cluster at 1.34"),
        ({"amiType": "AL2_x86_64"}, "1.32 or earlier"),
        ({"amiType": "CUSTOM"}, "image id"),
        ({"releaseVersion": "1.33.1-20261201"}, "not valid for kubernetes version 1.34"),
        ({"updateConfig": {"maxUnavailable": 1, "maxUnavailablePercentage": 5}}, "Only one of"),
        ({"launchTemplate": {"id": "lt-0none"}}, "could not be found"),
    ],
)
def test_a_group_that_eks_would_refuse_is_refused(cluster, settings, message):
    with refused(INVALID, message):
        cluster.start_group(**settings)
    assert cluster.list_nodegroups()["nodegroups"] == []


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ({"IamInstanceProfile": {"Name": "x"}}, {}, "instance profile"),
        ({"NetworkInterfaces": [{"SubnetId": "subnet-0a"}]}, {}, "a subnet"),
        ({"InstanceInitiatedShutdownBehavior": "stop"}, {}, "shutdown"),
        ({"InstanceMarketOptions": {"MarketType": "spot"}}, {}, "Spot"),
        ({"InstanceType": "m5.large"}, {"instanceTypes": ["m5.large"]}, "instance type"),
        ({}, {"diskSize": 50}, "diskSize"),
        ({}, {"remoteAccess": {"ec2SshKey": "k"}}, "remoteAccess"),
        ({"ImageId": "ami-0any"}, {"version": "1.34"}, "image id"),
        ({"ImageId": "ami-0any"}, {"amiType": "AL2023_x86_64_STANDARD"}, "image id"),
        ({"UserData": encoded("#!/bin/bash\n")}, {}, "MIME multipart"),
        ({"UserData": encoded("not toml")}, {"amiType": "BOTTLEROCKET_x86_64"}, "TOML"),
    ],
)
def test_what_a_managed_template_may_not_hold_is_refused(aws, cluster, data, settings, message):
    with refused(INVALID, message):
        cluster.start_group(launchTemplate={"id": aws.template(**data)}, **settings)


def test_instance_types_must_exist_and_fit_the_image(cluster):
    for name, message in [("m7g.large", "architecture"), ("m6i.enormous", "does not exist")]:
        with refused("InvalidRequestException", message):
            cluster.start_group(instanceTypes=[name])
    assert cluster.group(instanceTypes=["m19g.large"], amiType="AL2023_ARM_64_STANDARD")["status"] == "ACTIVE"


def test_a_group_s_role_cannot_be_deleted(aws, cluster):
    role = aws.role("ec2", [])
    cluster.start_group(nodeRole=role)
    with refused("DeleteConflict", "instance profile"):
        aws.iam.delete_role(RoleName=name_of(role))


def test_a_private_endpoint_needs_the_vpc_s_dns_hostnames(aws, cluster):
    cluster.configure(resourcesVpcConfig={"endpointPublicAccess": False})
    aws.ec2.modify_vpc_attribute(VpcId=VPC, EnableDnsHostnames={"Value": False})
    group = cluster.group()
    aws.ec2.modify_vpc_attribute(VpcId=VPC, EnableDnsHostnames={"Value": True})
    cluster.configure(resourcesVpcConfig={"endpointPublicAccess": True})
    assert "DNS hostnames" in issue(group)[2]


def test_a_name_is_used_once_in_a_cluster(cluster):
    cluster.group("twice")
    with refused("ResourceInUseException"):
        cluster.start_group("twice")


def test_a_group_whose_nodes_cannot_join_fails_with_their_reason(aws, cluster):
    wrong_ca = aws.template(ImageId=aws.image(), UserData=cluster.node_config(certificateAuthority="eA=="))
    status, code, message = issue(cluster.group(launchTemplate={"id": wrong_ca}))
    assert (status, code) == ("CREATE_FAILED", "NodeCreationFailure")
    reason = cluster.nodes()[0].reason
    assert reason
    assert reason in message

    own_group = aws.template(SecurityGroupIds=[aws.security_group()])
    assert "do not admit port 443" in issue(cluster.group(launchTemplate={"id": own_group}))[2]
    without_cni = aws.role("ec2", NODE_POLICIES[:2])
    assert "lacks AmazonEKS_CNI_Policy" in issue(cluster.group(nodeRole=without_cni))[2]


def test_nodes_join_once_what_they_waited_for_arrives(aws, cluster):
    role = aws.role("ec2", NODE_POLICIES[1:])
    name = cluster.start_group(nodeRole=role)
    assert not any(node.ready for node in cluster.nodes())
    aws.attach(role, NODE_POLICIES[0])
    assert cluster.settled(name)["status"] == "ACTIVE"


def test_nodes_need_a_way_out_of_their_subnet(aws, cluster):
    made = aws.ec2.create_subnet(VpcId=VPC, CidrBlock="10.0.200.0/24", AvailabilityZone="eu-west-1a")
    subnet, table = made["Subnet"]["SubnetId"], aws.ec2.create_route_table(VpcId=VPC)["RouteTable"]
    aws.ec2.associate_route_table(RouteTableId=table["RouteTableId"], SubnetId=subnet)
    assert "no VPC endpoint for ec2, ecr.api, ecr.dkr, s3" in issue(cluster.group(subnets=[subnet]))[2]
    assert cluster.group(subnets=[PUBLIC_SUBNET])["status"] == "ACTIVE"


def test_a_malformed_aws_auth_stops_creation_and_deletion(cluster):
    cluster.group("first")
    rows = cluster.map_roles()
    cluster.map_roles("- rolearn: [")
    assert issue(cluster.group())[:2] == ("CREATE_FAILED", "AccessDenied")
    cluster.delete_nodegroup(nodegroupName="first")
    assert issue(cluster.settled("first"))[:2] == ("DELETE_FAILED", "AccessDenied")
    cluster.map_roles(rows)


def test_a_new_template_version_rolls_the_nodes_and_a_bad_one_leaves_them(aws, cloud, cluster):
    template = aws.template(ImageId=aws.image(), UserData=cluster.node_config())
    group = cluster.group("rolled", launchTemplate={"id": template, "version": "$Latest"})
    assert (group["launchTemplate"]["version"], group["amiType"]) == ("1", "CUSTOM")
    old = {node.instance_id for node in cluster.nodes()}
    for data in ({"UserData": encoded("nonsense")}, {"EbsOptimized": True}):
        aws.ec2.create_launch_template_version(
            LaunchTemplateId=template, SourceVersion="1", LaunchTemplateData=data
        )

    failed = cluster.roll("rolled", launchTemplate={"id": template, "version": "2"})
    assert (failed["status"], failed["errors"][0]["errorCode"]) == ("Failed", "NodeCreationFailure")
    assert {node.instance_id for node in cluster.nodes()} == old
    assert cluster.roll("rolled", launchTemplate={"id": template, "version": "3"})["status"] == "Successful"
    assert [node.ready for node in cluster.nodes() if node.instance_id not in old] == [True, True]
    assert cloud.violations() == []


def test_a_published_image_reaches_a_group_only_through_an_update(aws, cloud, cluster):
    release, image = cluster.group("web")["releaseVersion"], aws.image()
    cloud.publish_ami()
    assert aws.image() != image
    assert {node.image_id for node in cluster.nodes()} == {image}
    cluster.roll("web")
    assert {node.image_id for node in cluster.nodes()} == {aws.image()}
    assert cluster.settled("web")["releaseVersion"] > release


def test_the_autoscaler_s_size_is_the_group_s_size(cloud, cluster):
    def resize(**sizes):
        cluster.configure_group("web", scalingConfig=sizes)
        return cluster.settled("web")["scalingConfig"]["desiredSize"], len(cluster.nodes())

    cluster.group("web", scalingConfig={"minSize": 1, "desiredSize": 1, "maxSize": 5})
    cloud.autoscale("web", 4)
    assert resize(maxSize=6) == (4, 4)
    with refused(INVALID, "max size 3"):
        resize(maxSize=3)


def test_labels_change_on_running_nodes(cluster):
    cluster.group("web", labels={"old": "x"})
    before = [node.instance_id for node in cluster.nodes()]
    cluster.configure_group("web", labels={"addOrUpdateLabels": {"new": "y"}, "removeLabels": ["old"]})
    assert [n.instance_id for n in cluster.nodes() if "new" in n.labels and "old" not in n.labels] == before


def test_an_injected_failure_strikes_once(cloud, cluster):
    cloud.fail_node_group("doomed")
    assert cluster.group("spared")["status"] == "ACTIVE"
    assert issue(cluster.group("doomed-1"))[:2] == ("CREATE_FAILED", "NodeCreationFailure")
    assert cluster.group("doomed-2")["status"] == "ACTIVE"


def test_self_managed_nodes_join_when_their_role_is_let_in(aws, cluster):
    role = aws.role()
    cluster.self_managed(role)
    assert [node.ready for node in cluster.nodes()] == [False, False]
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    assert [node.ready for node in cluster.nodes()] == [True, True]


def in_base64_part(config):
    message = EmailMessage()
    message.add_attachment(config, "application", "node.eks.aws", cte="base64")
    return bytes(message)


@pytest.mark.soak
@pytest.mark.parametrize("pack", [gzip.compress, in_base64_part])
def test_packed_user_data_does_not_get_nodes_past_aws_s_conditions(aws, cluster, pack):
    role = aws.role("ec2", NODE_POLICIES[1:])
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    packed = pack(base64.b64decode(cluster.node_config()))
    name = cluster.self_managed(role, size=1, user_data=base64.b64encode(packed).decode())
    [node] = [node for node in aws.cloud.nodes() if node.group == name]
    assert (node.ready, node.cluster) == (False, cluster.name)
    assert f"lacks {NODE_POLICIES[0]}" in node.reason
    aws.attach(role, NODE_POLICIES[0])
    assert [node.ready for node in cluster.nodes()] == [True]


def test_fargate_refuses_reserved_names_public_subnets_and_other_roles(aws, cluster):
    role = aws.role("eks-fargate-pods", ["AmazonEKSFargatePodExecutionRolePolicy"])
    good = {"fargateProfileName": "jobs", "podExecutionRoleArn": role, "selectors": [{"namespace": "jobs"}]}
    for changes, message in [
        ({"fargateProfileName": "eks-jobs"}, "reserved prefix"),
        ({"subnets": [PUBLIC_SUBNET]}, "not a private subnet"),
        ({"podExecutionRoleArn": aws.role()}, "eks-fargate-pods"),
        ({"selectors": good["selectors"] * 6}, "1 to 5 selectors"),
    ]:
        with refused(INVALID, message):
            cluster.create_fargate_profile(**good | changes)
    cluster.create_fargate_profile(**good)
    assert role in cluster.map_roles()
    with refused("ResourceInUseException", "Fargate"):
        aws.eks.delete_cluster(name=cluster.name)
