"""What would change the cluster is carried over or refused. It never gets a mere note."""

import pytest

from eks_components.spec.error import SpecError
from eks_components.testing import plan_spec

ROLE = "arn:aws:iam::111122223333:role/a"
KEY = "arn:aws:kms:eu-west-1:111122223333:key/36c0b54e-64ed-4f2d-a1c7-96558764311e"
VPC = "vpc: {id: vpc-0a1b2c3d, subnets: {private: {a: {id: subnet-0a}, b: {id: subnet-0b}}}}\n"


def group(fields):
    return f"nodeGroups: [{{name: a, {fields}}}]"


@pytest.mark.parametrize(
    ("body", "key", "advice", "mended"),
    [
        (
            "vpc: {publicAccessCidrs: [198.51.100.7/32]}",
            "vpc.publicAccessCidrs",
            "is spelt `publicAccessCIDRs`",
            "vpc: {publicAccessCIDRs: [198.51.100.7/32]}",
        ),
        (
            "vpc: {clusterEndpoints: {PublicAccess: false, privateAccess: true}}",
            "vpc.clusterEndpoints.PublicAccess",
            "is spelt `publicAccess`",
            "vpc: {clusterEndpoints: {publicAccess: false, privateAccess: true}}",
        ),
        (
            "vpc: {publicAccessCIDRs: []}",
            "vpc.publicAccessCIDRs",
            "opens the endpoint to everyone",
            "vpc: {publicAccessCIDRs: [198.51.100.7/32]}",
        ),
        (
            group("iam: {withAddonPolicy: {ebs: true}}"),
            "nodeGroups[0].iam.withAddonPolicy",
            "Did you mean `withAddonPolicies`?",
            group("iam: {withAddonPolicies: {ebs: true}}"),
        ),
        (
            "managedNodeGroups: [{name: a, instanceSelector: {vCPUs: 16}}]",
            "managedNodeGroups[0].instanceSelector",
            "List them in `instanceTypes`",
            "managedNodeGroups: [{name: a, instanceSelector: {vCPUs: 16}, instanceTypes: [m5.4xlarge]}]",
        ),
        (
            group("overrideBootstrapCommand: /etc/eks/bootstrap.sh shop"),
            "nodeGroups[0].overrideBootstrapCommand",
            "`user_data_template`",
            group(""),
        ),
        (
            group("additionalVolumes: [{volumeName: /dev/xvdc, snapshotID: snap-0a1b2c3d}]"),
            "nodeGroups[0].additionalVolumes[0].snapshotID",
            "a `launchTemplate` of your own",
            "managedNodeGroups: [{name: a, launchTemplate: {id: lt-0a1b2c3d, version: 1}}]",
        ),
        (
            group("volumeEncrypted: true, volumeKmsKeyID: alias/disks"),
            "nodeGroups[0].volumeKmsKeyID",
            "Give the ARN",
            group(f"volumeEncrypted: true, volumeKmsKeyID: {KEY}"),
        ),
        (
            group("ssh: {publicKeyName: ops}"),
            "nodeGroups[0].ssh",
            "Add `sourceSecurityGroupIds`",
            group("ssh: {publicKeyName: ops, sourceSecurityGroupIds: [sg-0a1b2c3d]}"),
        ),
        (
            f"{VPC}privateCluster: {{enabled: true}}",
            "privateCluster.enabled",
            "`skipEndpointCreation: true`",
            f"{VPC}privateCluster: {{enabled: true, skipEndpointCreation: true}}",
        ),
        (
            "iam: {withOIDC: true, serviceAccounts: [{metadata: {name: web}}]}",
            "iam.serviceAccounts[0].roleOnly",
            "Add `roleOnly: true`",
            "iam: {withOIDC: true, serviceAccounts: [{metadata: {name: web}, roleOnly: true}]}",
        ),
        ("karpenter: {version: v0.20.0}", "karpenter.version", "too old", "karpenter: {version: v1.8.0}"),
        (
            "iam: {podIdentityAssociations: [{serviceAccountName: dns, createServiceAccount: true, "
            "wellKnownPolicies: {externalDNS: true}}]}",
            "iam.podIdentityAssociations[0].createServiceAccount",
            "`external_dns: {zones: [ID]}`",
            "",
        ),
        (
            f"addons: [{{name: adot, serviceAccountRoleARN: {ROLE}}}]",
            "addons[0].serviceAccountRoleARN",
            "Give it `podIdentityAssociations`",
            "addons: [{name: adot, podIdentityAssociations: [{serviceAccountName: adot}]}]",
        ),
        (
            "accessConfig: {bootstrapClusterCreatorAdminPermissions: false}",
            "accessConfig.bootstrapClusterCreatorAdminPermissions",
            "`authenticationMode: API`",
            "accessConfig: {bootstrapClusterCreatorAdminPermissions: false, authenticationMode: API}",
        ),
    ],
)
def test_a_field_with_an_effect_is_refused_with_a_way_forward(converted, body, key, advice, mended):
    nodes = "" if "odeGroups" in body else "\nmanagedNodeGroups: [{name: a, privateNetworking: true}]"
    with pytest.raises(SpecError) as caught:
        converted(body + nodes)
    assert [(problem.key, advice in problem.message) for problem in caught.value.problems] == [(key, True)]
    assert converted(mended + nodes)[0].node_groups


def test_ranges_names_and_spot_pools_reach_the_plan(converted):
    spec, notes = converted("""
vpc: {publicAccessCIDRs: [198.51.100.7/32], extraCIDRs: [10.9.0.0/16]}
nodeGroups:
  - name: a
    instancePrefix: team
    instanceName: web
    privateNetworking: true
    ssh: {publicKeyName: ops}
    instancesDistribution:
      {onDemandPercentageAboveBaseCapacity: 0, spotInstancePools: 3, capacityRebalance: false}
""")
    assert (spec.endpoint.private_cidrs, spec.node_groups["a"].ssh_from) == (
        ["10.9.0.0/16"],
        ["192.168.0.0/16"],
    )
    plan = plan_spec(spec)
    vpc, fleet = plan.one("eks.Cluster").inputs["vpcConfig"], plan.one("autoscaling.Group").inputs
    assert (vpc["publicAccessCidrs"], vpc["endpointPrivateAccess"]) == (["198.51.100.7/32"], True)
    assert fleet["mixedInstancesPolicy"]["instancesDistribution"]["spotInstancePools"] == 3
    assert fleet["capacityRebalance"] is False
    assert plan.one("ec2.LaunchTemplate").inputs["tagSpecifications"][0]["tags"]["Name"] == "team-web"
    assert notes == {}


def test_the_blanks_and_switches_that_a_dry_run_of_eksctl_prints_are_no_mistakes(converted):
    spec, _ = converted("""
accessConfig: {authenticationMode: API_AND_CONFIG_MAP}
addonsConfig: {}
cloudWatch: {clusterLogging: {}}
privateCluster: {enabled: false, skipEndpointCreation: false}
vpc: {autoAllocateIPv6: false, manageSharedNodeSecurityGroupRules: true, nat: {gateway: Single}}
managedNodeGroups:
  - name: a
    iam: {withAddonPolicies: {albIngress: false, appMesh: null, fsx: false}}
    instanceSelector: {}
    releaseVersion: ""
    securityGroups: {withLocal: null, withShared: null}
    ssh: {allow: false, publicKeyPath: ""}
""")
    assert list(spec.node_groups) == ["a"]
