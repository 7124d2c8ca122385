import time

import pytest

from tests.cloud.account import ADMIN_POLICY, INVALID, name_of, refused

pytestmark = pytest.mark.sandbox


def state(cluster, name):
    addon = cluster.describe_addon(addonName=name)["addon"]
    return addon["status"], [issue["code"] for issue in addon["health"]["issues"]]


def test_an_addon_is_degraded_until_its_pods_can_run_and_fails_if_they_never_can(cloud, cluster):
    cloud.set_patience(60)
    cluster.create_addon(addonName="metrics-server")
    waiting = state(cluster, "metrics-server")
    cloud.set_patience(0.2)
    assert waiting == ("DEGRADED", ["InsufficientNumberOfReplicas"])
    time.sleep(0.3)
    assert state(cluster, "metrics-server")[0] == "CREATE_FAILED"
    cluster.group()
    assert state(cluster, "metrics-server") == ("ACTIVE", [])


def test_an_addon_conflicts_with_its_self_managed_twin_unless_it_overwrites(cluster):
    cluster.create_addon(addonName="vpc-cni")
    assert state(cluster, "vpc-cni") == ("CREATE_FAILED", ["ConfigurationConflict"])
    with refused("ResourceInUseException"):
        cluster.create_addon(addonName="vpc-cni", resolveConflicts="OVERWRITE")
    cluster.delete_addon(addonName="vpc-cni")
    cluster.create_addon(addonName="vpc-cni", resolveConflicts="OVERWRITE")
    assert state(cluster, "vpc-cni") == ("ACTIVE", [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"addonName": "core-dns"}, "not supported"),
        ({"addonName": "coredns", "addonVersion": "latest"}, "version specified"),
        ({"addonName": "kube-proxy", "addonVersion": "v1.35.0-eksbuild.1"}, "version specified"),
        ({"addonName": "coredns", "resolveConflicts": "PRESERVE"}, "NONE or OVERWRITE"),
        ({"addonName": "coredns", "configurationValues": "{"}, "JSON or YAML"),
        ({"addonName": "vpc-cni", "configurationValues": '{"env": {"A": true}}'}, "$.env.A: boolean found"),
        ({"addonName": "vpc-cni", "configurationValues": '{"env": ["A"]}'}, "$.env: array found"),
    ],
)
def test_an_addon_that_eks_would_refuse_is_refused(cluster, settings, message):
    with refused(INVALID, message):
        cluster.create_addon(**settings)


def test_a_published_release_becomes_the_default_and_changes_no_installed_addon(aws, cloud, cluster):
    def default():
        [addon] = aws.eks.describe_addon_versions(addonName="adot", kubernetesVersion="1.34")["addons"]
        return [
            v["addonVersion"] for v in addon["addonVersions"] if v["compatibilities"][0]["defaultVersion"]
        ]

    installed = cluster.create_addon(addonName="adot")["addon"]["addonVersion"]
    assert default() == [installed]
    cloud.publish_addon("adot")
    assert default() > [installed]
    assert cluster.describe_addon(addonName="adot")["addon"]["addonVersion"] == installed


def test_a_service_account_has_one_identity_and_an_addon_s_goes_with_it(aws, cluster):
    identity = {"serviceAccount": "ebs-csi-controller-sa", "roleArn": aws.role("pods.eks", [])}
    cluster.create_addon(addonName="aws-ebs-csi-driver", podIdentityAssociations=[identity])
    with refused("ResourceInUseException"):
        cluster.create_pod_identity_association(namespace="kube-system", **identity)
    cluster.delete_addon(addonName="aws-ebs-csi-driver")
    assert cluster.list_pod_identity_associations(namespace="kube-system")["associations"] == []


def test_a_pod_identity_s_role_must_allow_session_tags(aws, cluster):
    role = aws.role("pods.eks", [], actions=["sts:AssumeRole"])
    with refused(INVALID, "sts:TagSession"):
        cluster.create_pod_identity_association(namespace="a", serviceAccount="b", roleArn=role)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"principalArn": "arn:aws:iam::123456789012:role/nobody"}, "invalid principal"),
        ({"principalArn": "arn:aws:iam::111122223333:role/x", "type": "EC2_LINUX"}, "cluster's account"),
        ({"kubernetesGroups": ["system:masters"]}, "cannot start with system:"),
        ({"username": "eks:me"}, "must not start"),
        ({"username": "me{{SessionName}}"}, "colon"),
        ({"type": "EC2_LINUX", "kubernetesGroups": ["g"]}, "cannot have"),
        ({"type": "LINUX"}, "must be one of"),
    ],
)
def test_an_entry_that_eks_would_refuse_is_refused(aws, cluster, settings, message):
    with refused(INVALID, message):
        cluster.create_access_entry(**{"principalArn": aws.role("ec2", [])} | settings)


def test_the_creator_has_an_entry_already(cloud, cluster):
    with refused("ResourceInUseException", "already in use"):
        cluster.create_access_entry(principalArn=cloud.role_arn())


def test_policies_need_a_standard_entry_and_go_with_it(aws, cluster):
    grant = {"policyArn": ADMIN_POLICY, "accessScope": {"type": "cluster"}}
    node, person = aws.role(), "arn:aws:iam::111122223333:user/ada"
    cluster.create_access_entry(principalArn=node, type="EC2_LINUX")
    with refused(INVALID, "cannot have access policies"):
        cluster.associate_access_policy(principalArn=node, **grant)
    cluster.create_access_entry(principalArn=person)
    with refused("ResourceNotFoundException", "policyArn"):
        cluster.associate_access_policy(principalArn=person, **grant | {"policyArn": f"{ADMIN_POLICY}X"})
    cluster.associate_access_policy(principalArn=person, **grant)
    cluster.delete_access_entry(principalArn=person)
    cluster.create_access_entry(principalArn=person)
    assert cluster.list_associated_access_policies(principalArn=person)["associatedAccessPolicies"] == []


def test_an_entry_is_bound_to_the_role_s_id_not_its_name(aws, cluster):
    role = aws.role("ec2", [])
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    aws.iam.delete_role(RoleName=name_of(role))
    aws.cloud.seed({"role_arn": role})
    cluster.self_managed(role, size=1)
    assert [node.ready for node in cluster.nodes()] == [False]
    cluster.delete_access_entry(principalArn=role)
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    assert [node.ready for node in cluster.nodes()] == [True]


def test_tags_are_added_and_removed_by_arn(aws, cluster):
    arn = cluster.create_addon(addonName="adot", tags={"a": "1", "b": "2"})["addon"]["addonArn"]
    aws.eks.tag_resource(resourceArn=arn, tags={"c": "3"})
    aws.eks.untag_resource(resourceArn=arn, tagKeys=["a"])
    assert cluster.describe_addon(addonName="adot")["addon"]["tags"] == {"b": "2", "c": "3"}
