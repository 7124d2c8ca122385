import json

import pytest

from eks_components import InputError
from tests.components.support import OWN_VPC, addon_values, attached, planned
from tests.support.specs import role

KEY = "arn:aws:kms:eu-west-1:123456789012:key/11111111-2222-3333-4444-555555555555"


def test_the_defaults_are_secure():
    p = planned(node_groups={"a": {}})
    cluster, template = p.one("eks.Cluster").inputs, p.one("LaunchTemplate").inputs
    assert (cluster["vpcConfig"]["endpointPrivateAccess"], cluster["vpcConfig"]["endpointPublicAccess"]) == (
        True,
        False,
    )
    assert cluster["encryptionConfig"]["provider"]["keyArn"] == p.one("kms.Key").outputs["arn"]
    assert "audit" in cluster["enabledClusterLogTypes"]
    assert cluster["accessConfig"] == {
        "authenticationMode": "API",
        "bootstrapClusterCreatorAdminPermissions": False,
    }
    assert template["metadataOptions"]["httpTokens"] == "required"
    assert [disk["ebs"]["encrypted"] for disk in template["blockDeviceMappings"]] == ["true"]


def test_each_setting_reaches_the_cluster():
    p = planned(
        endpoint={"public": True, "public_cidrs": ["203.0.113.0/24"]},
        service_cidr="172.21.0.0/16",
        security_group_ids=["sg-0123456789abcdef0"],
        support="standard",
        zonal_shift=True,
        scaling_tier="tier-xl",
        deletion_protection=True,
        timeouts={"delete": "60m"},
        logs={"types": ["api"], "retention_days": 30, "keep": True, "kms_key_arn": KEY},
        oidc_login={
            "corp": {"issuer_url": "https://login.example.com", "client_id": "k8s", "groups_claim": "g"}
        },
        irsa=True,
    )
    cluster = p.one("eks.Cluster")
    assert p.select(
        "eks.Cluster",
        vpcConfig={"publicAccessCidrs": ["203.0.113.0/24"]},
        kubernetesNetworkConfig={"serviceIpv4Cidr": "172.21.0.0/16"},
        upgradePolicy={"supportType": "STANDARD"},
        zonalShiftConfig={"enabled": True},
        controlPlaneScalingConfig={"tier": "tier-xl"},
        deletionProtection=True,
        enabledClusterLogTypes=["api"],
    ) == [cluster]
    assert "sg-0123456789abcdef0" in cluster.inputs["vpcConfig"]["securityGroupIds"]
    assert cluster.protect
    assert cluster.timeouts["delete"] == "60m"
    assert p.one("LogGroup", name="/aws/eks/demo/cluster", retentionInDays=30, skipDestroy=True, kmsKeyId=KEY)
    assert p.one("IdentityProviderConfig", oidc={"identityProviderConfigName": "corp", "groupsClaim": "g"})
    assert (
        p.one("OpenIdConnectProvider").inputs["url"] == cluster.outputs["identities"][0]["oidcs"][0]["issuer"]
    )


def test_what_is_supplied_is_not_made():
    p = planned(
        role_arn=role("mine"), encryption={"key_arn": KEY}, security_group=False, logs={"manage_group": False}
    )
    assert p.one("eks.Cluster", roleArn=role("mine"), encryptionConfig={"provider": {"keyArn": KEY}})
    assert [
        t for t in ("iam.Role", "kms.Key", "ec2.SecurityGroup", "LogGroup", "ec2.Vpc") if p.select(t)
    ] == []


def test_protect_covers_the_cluster_its_key_and_a_guard_that_follows_everything():
    p = planned(protect=True, node_groups={"a": {}})
    last = p.one("Lock", "cluster-confirmed")
    assert [r for r in p.resources if r.protect] == [p.one("kms.Key"), p.one("eks.Cluster"), last]
    for resource in p.resources:
        if resource.type.startswith("aws:"):
            p.assert_before(resource, last)


def test_what_has_an_explicit_name_is_never_deleted_before_its_replacement():
    p = planned(node_groups={"a": {"name": "exact"}})
    kinds = (
        "eks.Cluster",
        "LogGroup",
        "RolePolicyAttachment",
        "iam.RolePolicy",
        "eks.NodeGroup",
        "eks.Addon",
    )
    assert {r.delete_before_replace for kind in kinds for r in p.select(kind)} == {False}


@pytest.mark.parametrize(
    ("region", "partition"), [("eu-west-1", "aws"), ("cn-north-1", "aws-cn"), ("us-gov-west-1", "aws-us-gov")]
)
def test_every_arn_is_of_the_regions_partition(region, partition):
    p = planned(
        {"region": region},
        node_groups={"a": {}},
        fargate_profiles={"f": {"selectors": [{"namespace": "f"}]}},
        karpenter=True,
        hybrid_nodes={"node_cidrs": ["192.168.0.0/24"]},
        auto_mode=True,
    )
    text = json.dumps([r.inputs for r in p.resources])
    assert {arn.partition(":")[0] for arn in text.split("arn:")[1:]} == {partition}
    trust = p.one("iam.Role", "*-a-node").inputs["assumeRolePolicy"]
    assert ("ec2.amazonaws.com.cn" in trust) == (partition == "aws-cn")


def test_a_permissions_boundary_reaches_every_role():
    boundary = "arn:aws:iam::123456789012:policy/boundary"
    p = planned(permissions_boundary=boundary, node_groups={"a": {}}, karpenter=True, auto_mode=True)
    assert [r.inputs["permissionsBoundary"] for r in p.select("iam.Role")] == [boundary] * 5


def test_subnets_in_one_zone_are_refused_by_name():
    with pytest.raises(InputError, match=r"60001, subnet-\w+60002 are all in eu-west-1a"):
        planned({"lookups": {"ec2.getSubnet": {"availabilityZone": "eu-west-1a"}}})


def test_a_group_may_have_a_single_subnet():
    one = OWN_VPC["subnet_ids"][:1]
    assert planned(node_groups={"a": {"subnet_ids": one}}).one("eks.NodeGroup").inputs["subnetIds"] == one


def test_a_zone_that_eks_excludes_is_refused():
    with pytest.raises(InputError, match="use1-az3"):
        planned({"lookups": {"ec2.getSubnet": {"availabilityZoneId": "use1-az3"}}})


def test_a_service_range_inside_a_supplied_vpc_is_refused():
    with pytest.raises(InputError, match=r"service_cidr: 10.9.0.0/20 overlaps"):
        planned({"lookups": {"ec2.getVpc": {"cidrBlock": "10.9.0.0/16"}}}, service_cidr="10.9.0.0/20")


def test_auto_mode_turns_on_its_three_parts_and_needs_no_addon():
    p = planned(auto_mode=True)
    on = {"enabled": True}
    assert p.one(
        "eks.Cluster",
        computeConfig={**on, "nodeRoleArn": p.one("iam.Role", "*auto-mode").outputs["arn"]},
        storageConfig={"blockStorage": on},
        kubernetesNetworkConfig={"elasticLoadBalancing": on},
        bootstrapSelfManagedAddons=False,
    )
    assert p.select("eks.Addon") == p.select("eks.AccessEntry", type="EC2") == []


def test_auto_mode_with_no_pools_gets_the_entry_that_eks_would_not_make():
    p = planned(auto_mode={"node_pools": []})
    assert p.one("eks.Cluster").inputs["computeConfig"] == {"enabled": True}
    entry = p.one("eks.AccessEntry", type="EC2")
    policy = p.one("AccessPolicyAssociation", principalArn=entry.inputs["principalArn"])
    assert policy.inputs["policyArn"].endswith("/AmazonEKSAutoNodePolicy")


def test_a_feature_that_is_dropped_is_turned_off_in_so_many_words():
    before = planned(auto_mode=True, zonal_shift=True, scaling_tier="tier-xl", support="standard")
    assert planned({"previous": before}).one(
        "eks.Cluster",
        computeConfig={"enabled": False},
        zonalShiftConfig={"enabled": False},
        controlPlaneScalingConfig={"tier": "standard"},
        upgradePolicy={"supportType": "EXTENDED"},
    )


def test_hybrid_nodes_get_networks_a_role_an_entry_and_the_port():
    p = planned(hybrid_nodes={"node_cidrs": ["192.168.0.0/24"], "pod_cidrs": ["192.168.8.0/22"]})
    assert p.one("eks.Cluster", remoteNetworkConfig={"remotePodNetworks": {"cidrs": ["192.168.8.0/22"]}})
    hybrid = p.one("iam.Role", "*hybrid")
    assert "ssm.amazonaws.com" in hybrid.inputs["assumeRolePolicy"]
    assert p.one("eks.AccessEntry", type="HYBRID_LINUX", principalArn=hybrid.outputs["arn"])
    assert p.one("SecurityGroupIngressRule", cidrIpv4="192.168.0.0/24", fromPort=443)


def test_windows_gets_address_management_and_its_policy():
    p = planned(node_groups={"linux": {}, "win": {"os": "windows"}})
    assert addon_values(p, "vpc-cni") == {"enableWindowsIpam": "true"}
    assert "arn:aws:iam::aws:policy/AmazonEKSVPCResourceController" in attached(p, "cluster")


def test_rules_are_keyed_by_name_and_may_name_their_peers():
    rules = {
        "vpn": {"port": 443, "cidr": "10.8.0.0/16"},
        "out": {"direction": "egress", "protocol": "all", "security_group": "nodes"},
    }
    p = planned(security_group={"rules": rules})
    nodes = p.one("eks.Cluster").outputs["vpcConfig"]["clusterSecurityGroupId"]
    assert p.one("SecurityGroupIngressRule", "*-vpn", fromPort=443, toPort=443, cidrIpv4="10.8.0.0/16")
    assert p.one("SecurityGroupEgressRule", "*-out", ipProtocol="-1", referencedSecurityGroupId=nodes)
