"""Nodes reach the API, pods reach pods, and the control plane gets zones that it can use."""

import pytest

from eks_components import FargateProfile, ManagedNodeGroup, SpecError
from eks_components.spec import FargateProfileSpec, NodeGroupSpec
from tests.components.another_stack import in_another_stack
from tests.components.support import OWN_VPC, planned
from tests.support.specs import edited

OFFICE = "192.0.2.0/24"
LIMITED = {"endpoint": {"public": True, "private": False, "public_cidrs": [OFFICE]}, "node_groups": {"a": {}}}
WITH_PRIVATE = {"endpoint": {"private": True}}
NO_NAT = {"ec2.getRouteTable": {"routes": [{"cidrBlock": "0.0.0.0/0", "transitGatewayId": "tgw-1"}]}}
ELSEWHERE = ["subnet-0a1b2c3d4e5f60009"]
JOBS = {"selectors": [{"namespace": "jobs"}]}


def callers(result):
    return result.one("eks.Cluster").inputs["vpcConfig"]["publicAccessCidrs"]


def test_the_addresses_of_our_nat_gateways_are_admitted():
    addresses = {"ec2.Eip": lambda eip: {"publicIp": f"198.51.100.{eip.name[-1]}"}}
    result = planned({"outputs": addresses}, **LIMITED, network={"zones": 2, "nat": "per_zone"})
    assert callers(result) == [OFFICE, "198.51.100.1/32", "198.51.100.2/32"]
    assert callers(planned({"preview": True}, **LIMITED, network={}))[0] == OFFICE
    assert callers(planned(**edited(LIMITED, WITH_PRIVATE), network={})) == [OFFICE]


def test_an_ipv6_cluster_admits_its_own_range_too():
    result = planned(**LIMITED, network={}, ip_family="ipv6")
    assert result.one("ec2.Vpc").outputs["ipv6CidrBlock"] in callers(result)


def test_the_gateways_of_a_users_vpc_are_looked_up_and_added_once():
    gateway = {"ec2.getNatGateway": {"secondaryAllocationIds": ["eipalloc-1"]}}
    result = planned({"lookups": gateway | {"ec2.getElasticIp": {"publicIp": "198.51.100.11"}}}, **LIMITED)
    assert callers(result) == [OFFICE, "198.51.100.10/32", "198.51.100.11/32"]
    covered = edited(LIMITED, {"endpoint": {"public_cidrs": ["198.51.100.0/24"]}})
    assert callers(planned(**covered)) == ["198.51.100.0/24"]


@pytest.mark.parametrize(
    ("edits", "lookups"),
    [
        ({}, NO_NAT),
        ({}, {"ec2.getNatGateway": {"publicIp": ""}}),
        ({}, {"ec2.getNatGateway": {"availabilityMode": "regional"}}),
        ({"node_groups": None, "fargate_profiles": {"jobs": JOBS}}, NO_NAT),
        ({"node_groups": None, "auto_mode": True}, NO_NAT),
        ({"network": {"zones": 2}, "node_groups": {"a": {"subnet_ids": ELSEWHERE}}}, NO_NAT),
        ({"network": {"zones": 2}, "node_groups": {"a": {"public": True}}}, {}),
        ({"endpoint": {"public_cidrs": [f"192.0.2.{n}/32" for n in range(40)]}}, {}),
    ],
)
def test_nodes_whose_addresses_cannot_be_listed_need_the_private_endpoint(edits, lookups):
    with pytest.raises(SpecError, match=r"endpoint\.private: true"):
        planned({"lookups": lookups}, **edited(LIMITED, edits))
    planned({"lookups": lookups}, **edited(edited(LIMITED, edits), WITH_PRIVATE))


def test_a_group_of_another_stack_is_refused_unless_its_way_out_is_admitted():
    def attach(ref):
        ManagedNodeGroup("more", ref, NodeGroupSpec(subnet_ids=ELSEWHERE))

    other_gateway = {"ec2.getNatGateway": {"publicIp": "203.0.113.9"}}
    in_another_stack(LIMITED, attach)
    with pytest.raises(SpecError, match=r"from 203\.0\.113\.9/32"):
        in_another_stack(LIMITED, attach, lookups=other_gateway)
    listed = edited(LIMITED, {"endpoint": {"public_cidrs": ["203.0.113.9/32"]}})
    in_another_stack(listed, attach, lookups=other_gateway)


def open_to_eks_group(result):
    eks = result.one("eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"]
    return result.select("SecurityGroupIngressRule", referencedSecurityGroupId=eks, ipProtocol="-1")


def test_pods_that_carry_the_group_of_eks_reach_pods_on_nodes():
    settings = {"node_security_group": True, "node_groups": {"a": {}}}
    assert open_to_eks_group(planned(**settings)) == []
    profiles = {"fargate_profiles": {"one": JOBS, "two": JOBS}}
    for more in (profiles, {"auto_mode": True}, profiles | {"auto_mode": True}):
        (rule,) = open_to_eks_group(result := planned(**settings, **more))
        assert rule.inputs["securityGroupId"] == result.one("ec2.SecurityGroup", "cluster-nodes").id
    result = planned(**settings, **profiles)
    assert open_to_eks_group(result)[0].urn in result.one("eks.FargateProfile", "*two").depends_on


def test_a_rule_that_the_user_wrote_for_fargate_is_not_made_twice():
    eks = planned().one("eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"]
    nodes = {"rules": {"mine": {"protocol": "all", "security_group": eks}}}
    result = planned(node_security_group=nodes, fargate_profiles={"jobs": JOBS})
    assert [rule.name for rule in open_to_eks_group(result)] == ["cluster-nodes-mine"]


def test_a_profile_of_another_stack_opens_the_nodes_to_its_pods():
    result = in_another_stack(
        {"node_security_group": True}, lambda ref: FargateProfile("jobs", ref, FargateProfileSpec(**JOBS))
    )
    rules = [rule.inputs for rule in result.select("SecurityGroupIngressRule")]
    assert {(r["ipProtocol"], r["fromPort"], r["toPort"]) for r in rules} == {
        ("tcp", 0, 65535),
        ("udp", 0, 65535),
    }


@pytest.mark.parametrize(
    ("zone", "reason"),
    [
        ("us-east-1-bos-1a", "Local or Wavelength Zone"),
        ("us-east-1e", "use1-az3, where EKS cannot"),
        ("us-east-1z", "no zone us-east-1z"),
    ],
)
def test_a_named_zone_that_holds_no_control_plane_is_refused(zone, reason):
    good = ["us-east-1a", "us-east-1b"]
    with pytest.raises(SpecError, match=reason):
        planned({"region": "us-east-1"}, network={"zones": [*good, zone]})
    planned({"region": "us-east-1"}, network={"zones": good})


def test_a_users_subnet_in_a_local_zone_is_kept_for_nodes_only():
    def local(lookup):
        return {"availabilityZone": "eu-west-1-ham-1a"} if lookup.args["id"] in ELSEWHERE else None

    network = OWN_VPC | {"subnet_ids": OWN_VPC["subnet_ids"] + ELSEWHERE}
    options = {"lookups": {"ec2.getSubnet": local}}
    with pytest.raises(SpecError, match="control_plane_subnet_ids"):
        planned(options, network=network)
    planned(options, network=network | {"control_plane_subnet_ids": OWN_VPC["subnet_ids"]})
