import pytest

from tests.cloud.account import ADMIN_POLICY, INVALID, SUBNETS, VPC, refused

pytestmark = pytest.mark.sandbox
AUTO_POLICIES = [
    f"AmazonEKS{n}Policy" for n in ("Cluster", "Compute", "BlockStorage", "LoadBalancing", "Networking")
]
AUTO_MODE = {
    "computeConfig": {"enabled": True},
    "storageConfig": {"blockStorage": {"enabled": True}},
    "kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": True}},
    "accessConfig": {"authenticationMode": "API"},
}


def vpc(**changes):
    return {"resourcesVpcConfig": {"subnetIds": SUBNETS, **changes}}


def remote(cidr, mode="API"):
    networks = {"remoteNodeNetworks": [{"cidrs": [cidr]}]}
    return {"remoteNetworkConfig": networks, "accessConfig": {"authenticationMode": mode}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "x" * 101}, "less than or equal to 100"),
        ({"name": "-x"}, "must match"),
        ({"version": "1.3"}, "unsupported Kubernetes version"),
        (vpc(subnetIds=SUBNETS[:1] * 2), "two different AZs"),
        (vpc(subnetIds=["subnet-0none", SUBNETS[0]]), "does not exist"),
        (vpc(securityGroupIds=["sg-0none"]), "not found"),
        (vpc(endpointPublicAccess=False), "cannot both be false"),
        (vpc(publicAccessCidrs=["10.0.0.0/8"]), "private"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.0.0.0/20"}}, "overlaps with the VPC"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "8.8.0.0/16"}}, "private range"),
        ({"kubernetesNetworkConfig": {"ipFamily": "ipv6"}}, "no IPv6 CIDR"),
        ({"accessConfig": {"bootstrapClusterCreatorAdminPermissions": False}}, "must be true"),
        ({"accessConfig": {"authenticationMode": "api"}}, "be one of"),
        ({"computeConfig": {"enabled": True}}, "fully enabled or fully disabled"),
        (AUTO_MODE | {"bootstrapSelfManagedAddons": True}, "must be set to false"),
        (AUTO_MODE, "AmazonEKSComputePolicy"),
        (remote("10.0.1.0/24"), "overlaps"),
        (remote("192.168.0.0/24", "CONFIG_MAP"), "access entries"),
    ],
)
def test_a_cluster_that_eks_would_refuse_is_refused(aws, settings, message):
    with refused(INVALID, message):
        aws.eks.create_cluster(**aws.cluster_settings(**settings))


def test_the_cluster_role_must_exist_trust_eks_and_have_its_policy(aws):
    for role, message in [
        ("arn:aws:iam::123456789012:role/nobody", "does not exist"),
        (aws.role("ec2", ["AmazonEKSClusterPolicy"]), "trusted entity"),
        (aws.role("eks", []), "AmazonEKSClusterPolicy"),
    ]:
        with refused(INVALID, message):
            aws.eks.create_cluster(**aws.cluster_settings(roleArn=role))


def test_a_name_is_used_once(aws, cluster):
    with refused("ResourceInUseException", "already exists"):
        aws.eks.create_cluster(**aws.cluster_settings(name=cluster.name))


def test_eks_makes_a_tagged_security_group_that_cannot_be_deleted(aws, cluster):
    config = cluster.describe()["resourcesVpcConfig"]
    [group] = aws.ec2.describe_security_groups(GroupIds=[config["clusterSecurityGroupId"]])["SecurityGroups"]
    assert {"Key": f"kubernetes.io/cluster/{cluster.name}", "Value": "owned"} in group["Tags"]
    assert group["VpcId"] == config["vpcId"] == VPC
    with refused("DependencyViolation", cluster.name):
        aws.ec2.delete_security_group(GroupId=group["GroupId"])
    with refused("DependencyViolation", cluster.name):
        aws.ec2.delete_subnet(SubnetId=SUBNETS[0])


def test_updates_come_one_at_a_time_and_one_kind_at_a_time(aws, cluster):
    with refused(INVALID, "Only one type"):
        cluster.configure(deletionProtection=True, zonalShiftConfig={"enabled": True})
    first = aws.eks.update_cluster_config(name=cluster.name, zonalShiftConfig={"enabled": True})
    with refused("ResourceInUseException", "in progress"):
        cluster.configure(upgradePolicy={"supportType": "STANDARD"})
    assert cluster.finish(first)["status"] == "Successful"
    cluster.configure(upgradePolicy={"supportType": "STANDARD"})
    assert cluster.describe()["upgradePolicy"] == {"supportType": "STANDARD"}


def test_new_subnets_keep_the_same_zones(cluster):
    with refused(INVALID, "must keep the set"):
        cluster.configure(resourcesVpcConfig={"subnetIds": SUBNETS[1:]})


def test_eks_makes_the_log_group_again_for_as_long_as_it_has_logs(aws, cluster):
    name = f"/aws/eks/{cluster.name}/cluster"
    for enabled in (True, False):
        cluster.configure(logging={"clusterLogging": [{"types": ["api"], "enabled": enabled}]})
        aws.logs.delete_log_group(logGroupName=name)
        assert bool(aws.logs.describe_log_groups(logGroupNamePrefix=name)["logGroups"]) == enabled


def test_encryption_can_be_added_once_with_a_live_key_that_must_stay_live(aws, cloud, cluster):
    def encrypt(key):
        config = [{"resources": ["secrets"], "provider": {"keyArn": key}}]
        cluster.finish(cluster.associate_encryption_config(encryptionConfig=config))

    dead, live = (aws.kms.create_key()["KeyMetadata"]["Arn"] for _ in range(2))
    aws.kms.schedule_key_deletion(KeyId=dead, PendingWindowInDays=7)
    with refused("InvalidRequestException", "not enabled"):
        encrypt(dead)
    encrypt(live)
    with refused(INVALID, "already enabled"):
        encrypt(live)
    assert cluster.describe()["encryptionConfig"][0]["provider"]["keyArn"] == live
    assert cloud.violations() == []
    aws.kms.schedule_key_deletion(KeyId=live, PendingWindowInDays=7)
    assert [violation.invariant for violation in cloud.violations()] == ["encryption-key"]


def test_a_cluster_is_not_deleted_while_it_is_protected_or_has_compute(aws, cluster):
    cluster.configure(deletionProtection=True)
    with refused("InvalidRequestException", "deletion protection"):
        aws.eks.delete_cluster(name=cluster.name)
    cluster.configure(deletionProtection=False)
    cluster.group()
    with refused("ResourceInUseException", "nodegroups attached"):
        aws.eks.delete_cluster(name=cluster.name)


def test_versions_go_up_one_at_a_time_and_back_only_after_an_upgrade(cloud, cluster):
    for version in ("1.36", "1.34", "1.33"):
        with refused(INVALID, "Unsupported Kubernetes minor version update"):
            cluster.upgrade(version)
    cloud.fail_upgrade()
    assert (cluster.upgrade("1.35")["status"], cluster.describe()["version"]) == ("Failed", "1.34")
    assert (cluster.upgrade("1.35")["status"], cluster.describe()["version"]) == ("Successful", "1.35")
    cluster.group()
    with refused("InvalidStateException", "kubelet 1.35"):
        cluster.upgrade("1.34")
    assert cluster.upgrade("1.34", force=True)["type"] == "VersionRollback"


def test_an_upgrade_may_not_leave_nodes_four_versions_behind(cluster):
    cluster.group(version="1.31")
    with refused("InvalidStateException", "kubelet 1.31"):
        cluster.upgrade("1.35")


def test_the_life_of_a_cluster_that_starts_with_aws_auth_alone(aws, cloud):
    cluster = aws.cluster()
    with refused("InvalidRequestException", "authentication mode"):
        cluster.list_access_entries()
    node_role, own_role = aws.role(), aws.role()
    cluster.group("managed", nodeRole=node_role)
    cluster.self_managed(own_role)
    row = {"rolearn": own_role, "username": "system:node:{{EC2PrivateDNSName}}", "groups": ["system:nodes"]}
    cluster.map_roles(f"{cluster.map_roles()}- {row}\n")
    assert [node.ready for node in cluster.nodes()] == [True] * 4

    with refused(INVALID, "from CONFIG_MAP to API"):
        cluster.configure(accessConfig={"authenticationMode": "API"})
    cluster.configure(accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"})
    deployer = cloud.role_arn()
    assert cluster.list_access_entries()["accessEntries"] == [deployer, node_role]
    assert cluster.list_access_entries(associatedPolicyArn=ADMIN_POLICY)["accessEntries"] == [deployer]
    assert cloud.violations() == []

    cluster.configure(accessConfig={"authenticationMode": "API"})  # With no entry for the own role.
    assert {violation.invariant for violation in cloud.violations()} == {"node-access", "ready-nodes"}
    with refused(INVALID, "from API to API_AND_CONFIG_MAP"):
        cluster.configure(accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"})

    described = cluster.describe()
    aws.detach(described["roleArn"], "AmazonEKSClusterPolicy")
    cluster.delete()
    group = described["resourcesVpcConfig"]["clusterSecurityGroupId"]
    assert any(group in leftover for leftover in cloud.leftovers())


def test_auto_mode_admits_its_role_and_starts_nodes_for_pods(aws, cloud):
    node_role = aws.role("ec2", ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"])
    compute = {"enabled": True, "nodePools": ["general-purpose"], "nodeRoleArn": node_role}
    cluster = aws.cluster(**AUTO_MODE | {"computeConfig": compute}, roleArn=aws.role("eks", AUTO_POLICIES))
    assert cluster.describe_access_entry(principalArn=node_role)["accessEntry"]["type"] == "EC2"
    cluster.create_addon(addonName="metrics-server")
    assert cluster.describe_addon(addonName="metrics-server")["addon"]["status"] == "ACTIVE"
    assert cloud.violations() == []
    cluster.delete_access_entry(principalArn=node_role)
    assert [violation.invariant for violation in cloud.violations()] == ["node-access"]
    group = cluster.describe()["resourcesVpcConfig"]["clusterSecurityGroupId"]
    cluster.delete()
    assert not any(group in leftover for leftover in cloud.leftovers())
