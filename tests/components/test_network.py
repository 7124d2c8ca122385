from ipaddress import ip_network
from itertools import combinations

import pytest

from eks_components import InputError, Network, NetworkSpec
from eks_components.testing import plan
from tests.components.support import addon_values, node_config, planned


def network(options=None, /, ip_family="ipv4", **settings):
    return plan(lambda: Network("net", NetworkSpec(**settings), ip_family=ip_family), **(options or {}))


@pytest.mark.parametrize("cidr", ["10.0.0.0/16", "10.1.4.0/22"])
def test_subnets_fill_each_zone_without_overlap(cidr):
    p = network(cidr=cidr, zones=[f"eu-west-1{z}" for z in "abcdef"], ip_family="ipv6")
    for key in ("cidrBlock", "ipv6CidrBlock"):
        ranges = [ip_network(s.inputs[key]) for s in p.select("ec2.Subnet")]
        assert len(ranges) == 12
        assert not any(a.overlaps(b) for a, b in combinations(ranges, 2))
    assert all(ip_network(s.inputs["cidrBlock"]).prefixlen <= 28 for s in p.select("ec2.Subnet"))
    assert len(p.select("ec2.Subnet", tags={"kubernetes.io/role/elb": "1"}, mapPublicIpOnLaunch=True)) == 6
    assert (
        len(p.select("ec2.Subnet", tags={"kubernetes.io/role/internal-elb": "1"}, mapPublicIpOnLaunch=False))
        == 6
    )
    assert len(p.select("ec2.Route", "*private*", destinationIpv6CidrBlock="::/0")) == 6


@pytest.mark.parametrize(("nat", "count"), [("single", 1), ("per_zone", 3), ("none", 0)])
def test_each_private_subnet_goes_out_through_its_gateway(nat, count):
    p = network(nat=nat)
    gateways = {gateway.id for gateway in p.select("NatGateway")}
    assert len(gateways) == count
    assert {route.inputs["natGatewayId"] for route in p.select("ec2.Route", "*private*")} == gateways


def test_with_no_nat_nodes_get_the_endpoints_that_they_need():
    p = network(nat="none")
    services = {
        e.inputs["serviceName"].removeprefix("com.amazonaws.eu-west-1."): e.inputs
        for e in p.select("VpcEndpoint")
    }
    assert {"ec2", "ecr.api", "ecr.dkr", "sts", "s3"} <= services.keys()
    assert len(services["s3"]["routeTableIds"]) == len(services["ec2"]["subnetIds"]) == 3
    assert p.one("SecurityGroupIngressRule", cidrIpv4="10.0.0.0/16", fromPort=443)


def test_a_zone_that_eks_excludes_is_passed_over():
    zones = {
        "names": ["us-east-1a", "us-east-1b", "us-east-1c"],
        "zoneIds": ["use1-az3", "use1-az1", "use1-az2"],
    }
    options = {"region": "us-east-1", "lookups": {"getAvailabilityZones": zones}}
    used = {s.inputs["availabilityZone"] for s in network(options, zones=2).select("ec2.Subnet")}
    assert used == {"us-east-1b", "us-east-1c"}
    with pytest.raises(InputError, match=r"network\.zones: 3 is more"):
        network(options, zones=3)


def test_prefix_delegation_sets_the_cni_and_max_pods():
    p = planned(prefix_delegation=True, node_groups={"a": {}, "b": {"max_pods": 200}})
    assert addon_values(p, "vpc-cni")["env"]["ENABLE_PREFIX_DELEGATION"] == "true"
    pods = [node_config(p.one("LaunchTemplate", f"*-{key}"))["kubelet"]["config"]["maxPods"] for key in "ab"]
    assert pods == [110, 200]


def test_custom_networking_gives_each_zone_a_subnet_and_lowers_max_pods():
    m5 = {"maximumNetworkInterfaces": 3, "maximumIpv4AddressesPerInterface": 10}
    p = planned(
        {"lookups": {"ec2.getInstanceType": m5}},
        network={"zones": 2, "pod_cidr": "100.64.0.0/16"},
        node_groups={"a": {}},
        addons={"vpc-cni": {"values": {"env": {"WARM_IP_TARGET": "2"}}}},
    )
    values = addon_values(p, "vpc-cni")
    assert values["env"].keys() == {
        "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG",
        "ENI_CONFIG_LABEL_DEF",
        "WARM_IP_TARGET",
    }
    subnets = {s.inputs["availabilityZone"]: s.id for s in p.select("ec2.Subnet", "*pods*")}
    assert {zone: config["id"] for zone, config in values["eniConfig"]["subnets"].items()} == subnets
    assert node_config(p.one("LaunchTemplate"))["kubelet"]["config"]["maxPods"] == 20


def test_ipv6_nodes_get_a_policy_of_their_own_and_the_ipv6_range():
    p = planned(network={}, ip_family="ipv6", node_groups={"a": {"kind": "self_managed"}})
    assert "ec2:AssignIpv6Addresses" in p.one("iam.RolePolicy", "*-a-self-node-cni").inputs["policy"]
    assert p.select("RolePolicyAttachment", "*CNI*") == []
    cidr = p.one("eks.Cluster").outputs["kubernetesNetworkConfig"]["serviceIpv6Cidr"]
    assert node_config(p.one("LaunchTemplate"))["cluster"]["cidr"] == cidr


def test_a_group_can_choose_public_subnets_and_a_zone():
    p = planned(network={}, node_groups={"a": {"public": True, "zones": ["eu-west-1b"]}})
    subnet = p.one("ec2.Subnet", "*public*", availabilityZone="eu-west-1b")
    assert p.one("eks.NodeGroup").inputs["subnetIds"] == [subnet.id]
    with pytest.raises(InputError, match="no subnet in eu-west-1f"):
        planned(network={}, node_groups={"a": {"zones": ["eu-west-1f"]}})
