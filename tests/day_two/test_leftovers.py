"""What a cluster leaves in its VPC blocks neither its replacement nor a destroy."""

import shlex

import pytest

from eks_components.components.actions.sweep import SweepProvider, is_leaked
from tests.components.support import planned
from tests.day_two.live import Live

OF_THE_CNI = "cluster.k8s.amazonaws.com/name"
OWN_VPC = {"vpc_id": None, "subnet_ids": None, "zones": 2}


def leave_interface(sandbox, description, *, tagged):
    """As the CNI leaves one: detached, with the security groups of its node."""
    eks, ec2 = sandbox.client("eks"), sandbox.client("ec2")
    (name,) = eks.list_clusters()["clusters"]
    vpc = eks.describe_cluster(name=name)["cluster"]["resourcesVpcConfig"]
    made = ec2.create_network_interface(
        SubnetId=vpc["subnetIds"][0], Groups=[vpc["clusterSecurityGroupId"]], Description=description
    )["NetworkInterface"]["NetworkInterfaceId"]
    if tagged:
        ec2.create_tags(Resources=[made], Tags=[{"Key": OF_THE_CNI, "Value": name}])
    return made


def interfaces(sandbox):
    found = sandbox.client("ec2").describe_network_interfaces()["NetworkInterfaces"]
    return {each["NetworkInterfaceId"] for each in found}


@pytest.mark.sandbox
@pytest.mark.long
def test_a_destroy_removes_leaked_interfaces_and_the_group_that_they_held(sandbox):
    live = Live(sandbox, network=OWN_VPC).created()
    leave_interface(sandbox, "aws-K8S-i-0a1b2c3d", tagged=True)
    leave_interface(sandbox, "aws-K8S-i-1a2b3c4d", tagged=False)
    assert "warning: what" not in live.destroy().output
    assert interfaces(sandbox) == set()


@pytest.mark.sandbox
@pytest.mark.soak
def test_a_replacement_is_swept_too_and_an_interface_of_others_is_named_with_its_remedy(sandbox):
    live = Live(sandbox, network=OWN_VPC).created()
    leaked = leave_interface(sandbox, "aws-K8S-i-0a1b2c3d", tagged=True)
    live.change(generation=2)
    assert leaked not in interfaces(sandbox)

    foreign = leave_interface(sandbox, "a database", tagged=False)
    blocked = live.stack.destroy()
    assert (blocked.ok, foreign in interfaces(sandbox)) == (False, True)
    lines = dict.fromkeys(line for line in blocked.output.splitlines() if "un: aws ec2 delete-" in line)
    for command in dict.fromkeys(line.partition("un: ")[2] for line in lines):
        sandbox.run(shlex.split(command), check=True)
    live.destroy()


@pytest.mark.parametrize(
    ("interface", "leaked"),
    [
        ({"TagSet": [{"Key": OF_THE_CNI, "Value": "shop"}]}, True),
        ({"Description": "aws-K8S-i-1", "Groups": [{"GroupId": "sg-own"}]}, True),
        ({"Description": "Amazon EKS shop"}, True),
        ({"Description": "aws-K8S-i-1", "Groups": [{"GroupId": "sg-shared"}]}, False),
        ({"Description": "a database", "Groups": [{"GroupId": "sg-own"}]}, False),
        ({"TagSet": [{"Key": OF_THE_CNI, "Value": "shop-2"}]}, False),
        ({"TagSet": [{"Key": OF_THE_CNI, "Value": "shop"}], "Status": "in-use"}, False),
    ],
)
def test_only_a_detached_interface_that_is_provably_the_clusters_counts_as_leaked(interface, leaked):
    assert is_leaked({"Status": "available"} | interface, "shop", {"sg-own"}) is leaked


def test_with_no_aws_cli_the_sweep_says_so_and_fails_no_destroy(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    SweepProvider().delete("sweep", {"cluster": "shop", "vpc_id": "vpc-1", "login": {"region": "eu-west-1"}})
    assert "aws ec2 describe-network-interfaces" in capsys.readouterr().err


def test_the_sweep_stands_between_the_network_and_the_cluster():
    plan = planned(network={"zones": 2, "pod_cidr": "100.64.0.0/16"}, node_security_group=True)
    sweep = plan.one("Sweep")
    for resource in (*plan.select("ec2.Subnet"), *plan.select("ec2.SecurityGroup")):
        plan.assert_before(resource, sweep)
    plan.assert_before(sweep, plan.one("eks.Cluster"))
