from concurrent.futures import ThreadPoolExecutor

import pytest

from eks_components.sandbox.cloud.client import CloudError
from tests.cloud.account import client, refused, unique

pytestmark = pytest.mark.sandbox
IAM = "arn:aws:iam::123456789012"
KEY = "arn:aws:kms:eu-west-1:123456789012:key/11111111-2222-3333-4444-555555555555"
SPEC = {
    "ip_family": "ipv6",
    "service_cidr": "10.0.0.0/20",
    "network": {"vpc_id": "vpc-0bbb", "subnet_ids": ["subnet-01", "subnet-02"]},
    "encryption": {"key_arn": KEY},
    "permissions_boundary": f"{IAM}:policy/team/boundary",
    "admins": [f"{IAM}:role/team/sre", f"{IAM}:user/ada", "arn:aws:iam::111122223333:role/foreign"],
    "addons": {"vpc-cni": {}},
    "tags": {"copied-from": "vpc-0ccc"},
    "node_group_defaults": {"instance_types": ["m7g.large"]},
    "node_groups": {
        "a": {"ami_id": "ami-0own", "ssh_key": "workers", "ssh_from": ["sg-0bastion"]},
        "b": {"launch_template": {"id": "lt-0own", "version": 3}, "placement": {"group_name": "rack"}},
        "c": {
            "instance_profile_arn": f"{IAM}:instance-profile/own",
            "capacity_reservation": {"id": "cr-0own"},
        },
    },
}


def test_the_deployer_is_a_session_of_a_role_with_a_path(cloud):
    name = "AWSReservedSSO_Deployer_0123456789abcdef"
    assert client(cloud, "sts").get_caller_identity()["Arn"].endswith(f":assumed-role/{name}/sandbox")
    assert cloud.role_arn() == f"{IAM}:role/aws-reserved/sso.amazonaws.com/{name}"


def test_an_existing_role_can_be_assumed(cloud):
    sts = client(cloud, "sts")
    keys = sts.assume_role(RoleArn=cloud.role_arn("other"), RoleSessionName="ci")["Credentials"]
    assumed = client(cloud, "sts", keys=[keys[k] for k in ("AccessKeyId", "SecretAccessKey", "SessionToken")])
    assert assumed.get_caller_identity()["Arn"].endswith(":assumed-role/other/ci")
    with refused("AccessDenied"):
        sts.assume_role(RoleArn=f"{IAM}:role/nobody", RoleSessionName="ci")


def test_seeding_makes_what_is_named_once_and_none_of_it_is_a_leftover(aws, cloud):
    before = cloud.leftovers()
    made = "\n".join(cloud.seed(SPEC))
    for name in (
        "role sre",
        "user ada",
        "policy boundary",
        "profile own",
        "key pair workers",
        "(rack)",
        "cr-0own",
    ):
        assert name in made
    for name in ("foreign", "vpc-cni", "vpc-0ccc"):
        assert name not in made
    assert (cloud.seed(SPEC), cloud.leftovers()) == ([], before)

    subnets = aws.ec2.describe_subnets(SubnetIds=SPEC["network"]["subnet_ids"])["Subnets"]
    assert len({subnet["AvailabilityZone"] for subnet in subnets}) == 2
    assert all(s["Ipv6CidrBlockAssociationSet"] and not s["CidrBlock"].startswith("10.0.") for s in subnets)
    [bastion] = aws.ec2.describe_security_groups(GroupIds=["sg-0bastion"])["SecurityGroups"]
    assert bastion["VpcId"] == "vpc-0bbb"
    assert aws.ec2.describe_images(ImageIds=["ami-0own"])["Images"][0]["Architecture"] == "arm64"
    [template] = aws.ec2.describe_launch_templates(LaunchTemplateIds=["lt-0own"])["LaunchTemplates"]
    assert template["LatestVersionNumber"] == 3
    assert aws.kms.describe_key(KeyId=KEY)["KeyMetadata"]["Enabled"]


@pytest.mark.parametrize("spec", [{}, {"a": ["arn:", "arn:aws:iam::123456789012:role/", None, 1.5, [[]]]}])
def test_seeding_ignores_what_it_does_not_recognise(cloud, spec):
    assert cloud.seed(spec) == []


def test_a_tag_left_on_a_seeded_subnet_is_a_leftover_and_a_dying_key_is_not(aws, cloud):
    before = set(cloud.leftovers())
    key = aws.kms.create_key()["KeyMetadata"]["KeyId"]
    aws.ec2.create_tags(Resources=["subnet-0a"], Tags=[{"Key": "discovery", "Value": "x"}])
    tag = "tag discovery on subnet subnet-0a in eu-west-1"
    assert set(cloud.leftovers()) - before == {f"KMS key {key} in eu-west-1", tag}
    aws.kms.schedule_key_deletion(KeyId=key, PendingWindowInDays=7)
    assert set(cloud.leftovers()) - before == {tag}


def test_throttling_and_failures_strike_as_often_as_asked_and_are_journalled(aws, cloud):
    start = len(cloud.journal())
    cloud.throttle("eks:List*", times=1)
    cloud.fail("logs:CreateLogGroup", match="doomed")
    with refused("ThrottlingException"):
        aws.eks.list_clusters()
    aws.eks.list_clusters()
    with refused("AccessDenied"):
        aws.logs.create_log_group(logGroupName="doomed")
    aws.logs.create_log_group(logGroupName="doomed", tags={"a": "b"})
    calls = cloud.journal(start)
    assert [(call.action, call.mutating, call.error) for call in calls] == [
        ("ListClusters", False, "ThrottlingException"),
        ("ListClusters", False, None),
        ("CreateLogGroup", True, "AccessDenied"),
        ("CreateLogGroup", True, None),
    ]
    assert {call.caller for call in calls} == {cloud.role_arn()}
    assert {"logs:CreateLogGroup", "logs:TagResource"} <= set(cloud.iam_actions())


@pytest.mark.parametrize(
    ("when", "proceed", "during", "afterwards"),
    [("before", False, False, False), ("before", True, False, True), ("after", False, True, True)],
)
def test_a_hold_pauses_one_call_before_or_after_its_effect(aws, cloud, when, proceed, during, afterwards):
    def exists():
        return f"log group {name} in eu-west-1" in cloud.leftovers()

    name = unique("held")
    hold = cloud.hold("logs:Create*", when, skip=1)
    aws.logs.create_log_group(logGroupName=unique("skipped"))
    assert not hold.wait(timeout=0)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(aws.logs.create_log_group, logGroupName=name)
        seen = (hold.wait(timeout=60), exists(), call.done())
        hold.release(proceed)
    assert (seen, exists()) == ((True, during, False), afterwards)


def test_a_call_that_the_sdk_sends_again_takes_effect_once(cloud):
    def same_invocation(request, **_):
        request.headers["amz-sdk-invocation-id"] = "again"

    ec2 = client(cloud, "ec2")
    ec2.meta.events.register("before-send", same_invocation)
    first, second = (ec2.create_vpc(CidrBlock="10.8.0.0/16")["Vpc"]["VpcId"] for _ in range(2))
    assert first == second


def test_what_is_not_modelled_says_so(aws, cloud):
    with refused("UnsupportedOperation", "eks:ListInsights"):
        aws.eks.list_insights(clusterName="any")
    with pytest.raises(CloudError, match="names 0 groups"):
        cloud.autoscale("none", 1)
