import time

import pytest

from tests.cloud.account import SUBNETS, client, encoded, name_of, refused, unique

pytestmark = pytest.mark.sandbox


def test_a_launch_template_reads_back_whole(aws):
    data = {
        "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"Encrypted": True, "Throughput": 200}}],
        "NetworkInterfaces": [{"InterfaceType": "efa", "NetworkCardIndex": 1, "Groups": ["sg-0a"]}],
        "CapacityReservationSpecification": {"CapacityReservationPreference": "none"},
        "TagSpecifications": [{"ResourceType": "volume", "Tags": [{"Key": "é", "Value": "<&>"}]}],
    }
    versions = aws.ec2.describe_launch_template_versions(LaunchTemplateId=aws.template(**data))
    assert [version["LaunchTemplateData"] for version in versions["LaunchTemplateVersions"]] == [data]


def test_user_data_is_base64_of_at_most_16_kb(aws):
    aws.template(UserData=encoded("x" * 16384))
    for data in (encoded("x" * 16385), "#!/bin/bash"):
        with refused("InvalidUserData.Malformed"):
            aws.template(UserData=data)


@pytest.mark.parametrize(
    ("path", "architecture"),
    [
        ("eks/optimized-ami/1.40/amazon-linux-2023/arm64/nvidia/recommended/image_id", "arm64"),
        ("eks/optimized-ami/1.32/amazon-linux-2-gpu/recommended/image_id", "x86_64"),
        ("bottlerocket/aws-k8s-1.34-fips/arm64/latest/image_id", "arm64"),
        ("bottlerocket/aws-k8s-1.34/x86_64/1.49.0/image_id", "x86_64"),
        ("ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.34/image_id", "x86_64"),
    ],
)
def test_a_public_parameter_names_an_image_that_exists(aws, path, architecture):
    id_ = aws.ssm.get_parameter(Name=f"/aws/service/{path}")["Parameter"]["Value"]
    assert aws.ec2.describe_images(ImageIds=[id_])["Images"][0]["Architecture"] == architecture


@pytest.mark.parametrize("path", ["1.33/amazon-linux-2", "1.34/amazon-linux-2023/arm64/neuron"])
def test_an_image_that_aws_does_not_publish_has_no_parameter(aws, path):
    with refused("ParameterNotFound"):
        aws.ssm.get_parameter(Name=f"/aws/service/eks/optimized-ami/{path}/recommended/image_id")


def test_a_rule_exists_once_and_keeps_the_group_that_it_names(aws):
    own, peer = aws.security_group(), aws.security_group()
    permission = {
        "IpProtocol": "tcp",
        "FromPort": 443,
        "ToPort": 443,
        "UserIdGroupPairs": [{"GroupId": peer}],
    }
    aws.ec2.authorize_security_group_ingress(GroupId=own, IpPermissions=[permission])
    with refused("InvalidPermission.Duplicate"):
        aws.ec2.authorize_security_group_ingress(
            GroupId=own, IpPermissions=[permission | {"IpProtocol": "6"}]
        )
    with refused("DependencyViolation", own):
        aws.ec2.delete_security_group(GroupId=peer)
    aws.ec2.revoke_security_group_ingress(GroupId=own, IpPermissions=[permission])
    assert aws.ec2.delete_security_group(GroupId=peer)["Return"]


def test_retrying_an_in_use_delete_in_a_quiet_cloud_ends_in_an_error_that_is_not_retried(aws):
    vpc = aws.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    group = aws.security_group(vpc)
    with refused("DependencyViolation", group):
        aws.ec2.delete_vpc(VpcId=vpc)
    time.sleep(0.3)
    with refused("RetriesExhausted", "DependencyViolation"):
        aws.ec2.delete_vpc(VpcId=vpc)


def test_an_auto_scaling_group_needs_sizes_in_order_and_a_template_that_launches(aws):
    def create(data, **changes):
        aws.autoscaling.create_auto_scaling_group(
            AutoScalingGroupName=unique("asg"),
            VPCZoneIdentifier=SUBNETS[0],
            LaunchTemplate={"LaunchTemplateId": aws.template(**good | data)},
            **{"MinSize": 0, "MaxSize": 2} | changes,
        )

    good = {"ImageId": aws.image(), "InstanceType": "m6i.large"}
    for data, changes, message in [
        ({}, {"DesiredCapacity": 3}, "must be between"),
        ({"InstanceType": "m7g.large"}, {}, "architecture"),
        ({"KeyName": "none"}, {}, "key pair"),
        ({"IamInstanceProfile": {"Name": "none"}}, {}, "Instance Profile"),
        ({"Placement": {"GroupName": "none"}}, {}, "placement group"),
        ({"SecurityGroupIds": ["sg-0none"]}, {}, "does not exist"),
    ]:
        with refused("ValidationError", message):
            create(data, **changes)


def test_a_group_moves_from_a_launch_configuration_to_a_template(aws):
    scaling, name, data = aws.autoscaling, unique("old"), {"ImageId": aws.image(), "InstanceType": "m5.large"}
    group = {"AutoScalingGroupName": name}
    scaling.create_launch_configuration(LaunchConfigurationName=name, **data)
    scaling.create_auto_scaling_group(
        **group, LaunchConfigurationName=name, MinSize=1, MaxSize=1, VPCZoneIdentifier=SUBNETS[0]
    )
    with refused("ResourceInUse", name):
        scaling.delete_launch_configuration(LaunchConfigurationName=name)
    template = aws.template(**data | {"InstanceType": "m6i.large"})
    scaling.start_instance_refresh(
        **group, DesiredConfiguration={"LaunchTemplate": {"LaunchTemplateId": template}}
    )
    scaling.delete_launch_configuration(LaunchConfigurationName=name)
    assert [node.instance_type for node in aws.cloud.nodes() if node.group == name] == ["m6i.large"]
    with refused("ResourceInUse", "instances"):
        scaling.delete_auto_scaling_group(**group)
    scaling.delete_auto_scaling_group(**group, ForceDelete=True)


def test_a_deleted_nat_gateway_frees_its_address(aws):
    settings = {"SubnetId": SUBNETS[0], "AllocationId": aws.ec2.allocate_address()["AllocationId"]}
    for _ in range(2):
        gateway = aws.ec2.create_nat_gateway(**settings)["NatGateway"]
        aws.ec2.delete_nat_gateway(NatGatewayId=gateway["NatGatewayId"])
    [address] = aws.ec2.describe_addresses(AllocationIds=[settings["AllocationId"]])["Addresses"]
    assert not address.get("AssociationId")


def test_a_placement_group_s_tags_can_be_changed(aws):
    group = aws.ec2.create_placement_group(GroupName=unique("rack"), Strategy="cluster")["PlacementGroup"]
    ids, kept = [group["GroupId"]], {"Key": "b", "Value": "2"}
    aws.ec2.create_tags(Resources=ids, Tags=[{"Key": "a", "Value": "1"}, kept])
    aws.ec2.delete_tags(Resources=ids, Tags=[{"Key": "a"}])
    assert aws.ec2.describe_placement_groups(GroupIds=ids)["PlacementGroups"][0]["Tags"] == [kept]


def test_a_role_that_is_not_in_a_profile_cannot_be_removed_from_it(aws):
    name = name_of(aws.role("ec2", []))
    aws.iam.create_instance_profile(InstanceProfileName=name)
    with refused("NoSuchEntity", "not in instance profile"):
        aws.iam.remove_role_from_instance_profile(InstanceProfileName=name, RoleName=name)


def test_role_names_have_a_limit_and_ignore_case(aws):
    name = name_of(aws.role("ec2", []))
    for taken, code in [(name.upper(), "EntityAlreadyExists"), ("x" * 65, "ValidationError")]:
        with refused(code):
            aws.iam.create_role(RoleName=taken, AssumeRolePolicyDocument="{}")


def test_a_policy_that_aws_does_not_have_cannot_be_attached(aws):
    with refused("NoSuchEntity"):
        aws.attach(aws.role("ec2", []), "AmazonEBSCSIDriverPolicy")  # Its path is service-role/.


@pytest.mark.parametrize(("region", "partition"), [("cn-north-1", "aws-cn"), ("us-gov-west-1", "aws-us-gov")])
def test_other_partitions_have_their_own_roles_and_policies(cloud, region, partition):
    role = f"arn:{partition}:iam::123456789012:role/nodes"
    cloud.seed({"role_arn": role}, region)
    attached = client(cloud, "iam", region=region).list_attached_role_policies(RoleName="nodes")
    arns = [policy["PolicyArn"] for policy in attached["AttachedPolicies"]]
    assert f"arn:{partition}:iam::aws:policy/AmazonEKS_CNI_Policy" in arns


def test_s3_keeps_objects(cloud):
    s3 = client(cloud, "s3", region="us-east-1")
    s3.create_bucket(Bucket="state")
    s3.put_object(Bucket="state", Key=".pulumi/a b.json", Body=b"\x00\xff")
    assert s3.get_object(Bucket="state", Key=".pulumi/a b.json")["Body"].read() == b"\x00\xff"
    assert s3.head_object(Bucket="state", Key=".pulumi/a b.json")["ContentLength"] == 2
    assert s3.list_objects_v2(Bucket="state")["KeyCount"] == 1
    needed = {action for action in cloud.iam_actions() if action.startswith("s3:")}
    assert needed == {"s3:CreateBucket", "s3:PutObject", "s3:GetObject", "s3:ListBucket"}
