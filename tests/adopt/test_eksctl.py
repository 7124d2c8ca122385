import json

import pytest

from eks_components.adopt.convert import convert
from eks_components.errors import InputError
from eks_components.spec import parse_spec
from eks_components.testing import plan_spec
from tests.adopt.support import HEAD, SHARED, needs_shared, run

OWN_VPC = """
vpc:
  id: vpc-0a1b2c3d
  subnets:
    private: {eu-west-1a: {id: subnet-0a}, second: {id: subnet-0b, az: eu-west-1b}}
    public: {eu-west-1a: {id: subnet-1a}, eu-west-1b: {id: subnet-1b}}
"""
LOGIN = "{name: sso, issuerURL: 'https://sso.example.com', clientID: eks}"
ROLE = "arn:aws:iam::111122223333:role"


def test_a_bare_file_keeps_the_defaults_of_eksctl(converted):
    spec, notes = converted("managedNodeGroups: [{name: a}]")
    group = spec.node_groups["a"]
    assert (spec.name, spec.network.cidr, spec.auth_mode) == ("shop", "192.168.0.0/16", "API_AND_CONFIG_MAP")
    assert (spec.endpoint.public, spec.endpoint.private) == (True, False)
    assert (spec.logs.types, spec.encryption.enabled) == ([], False)
    assert (group.instance_types, group.disk_gb, group.disk.encrypted) == (["m5.large"], 80, False)
    assert (group.public, group.metadata.hop_limit, group.max_unavailable) == (True, 2, 1)
    assert list(group.role.policies.values()) == ["AmazonSSMManagedInstanceCore"]
    assert "metrics-server" in spec.addons
    assert notes == {}


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        ("", (2, 2, 2)),
        ("desiredCapacity: 5", (5, 5, 5)),
        ("desiredCapacity: 0", (0, 0, 1)),
        ("minSize: 1, maxSize: 4", (1, 1, 4)),
        ("maxSize: 1", (1, 1, 1)),
    ],
)
def test_sizes_that_are_left_out_follow_those_that_are_given(converted, given, sizes):
    group = converted(f"nodeGroups: [{{name: a, {given}}}]")[0].node_groups["a"]
    assert (group.min_size, group.desired_size, group.max_size) == sizes


def test_an_unquoted_version_and_account_id_keep_their_source_text(converted):
    spec, notes = converted(
        "iamIdentityMappings: [{account: 012345670123}, {account: 000000000000}]",
        "metadata: {name: shop, version: 1.30, tags: {release: 1.10, live: yes}}\n",
    )
    assert spec.version == "1.30"
    assert spec.aws_auth.accounts == ["012345670123", "000000000000"]
    assert spec.tags == {"release": "1.10", "live": "yes"}
    assert "EKS no longer supports 1.30" in notes["metadata.version"]


def test_text_that_looks_like_a_number_is_quoted_for_the_stack_config(tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(HEAD + "metadata: {name: shop, version: 1.30, tags: {a: 012345670123, b: no, c: 1e3}}")
    text = convert(path).text
    assert all(f'"{value}"' in text for value in ("1.30", "012345670123", "no", "1e3"))


def test_logs_are_kept_for_ever_as_eksctl_keeps_them(converted):
    logs = converted("cloudWatch: {clusterLogging: {enableTypes: ['*']}}")[0].logs
    assert (len(logs.types), logs.retention_days) == (5, 0)


@pytest.mark.parametrize("body", ["vpc: {nat: {gateway: Disable}}", "privateCluster: {enabled: true}"])
def test_a_vpc_with_no_nat_gateway_gets_the_private_endpoint(converted, body):
    spec, _ = converted(body)
    assert (spec.network.nat, spec.endpoint.private) == ("none", True)


def test_a_patch_version_is_refused_at_its_own_line(converted):
    with pytest.raises(InputError, match=r"cluster.yaml:3: metadata.version: .*1\.30\.2"):
        converted("", "metadata: {name: shop, version: 1.30.2}\n")


@pytest.mark.parametrize(("family", "version"), [("AmazonLinux2023", "1.35"), ("AmazonLinux2", "1.32")])
def test_a_file_with_no_version_gets_a_stated_one_that_suits_its_nodes(converted, family, version):
    spec, notes = converted(f"nodeGroups: [{{name: a, amiFamily: {family}}}]", "metadata: {name: shop}\n")
    assert spec.version == version
    assert version in notes["metadata.version"]


def test_a_policy_list_without_the_node_policies_draws_a_warning(converted):
    ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
    spec, notes = converted(f"managedNodeGroups: [{{name: a, iam: {{attachPolicyARNs: [{ssm}]}}}}]")
    warning = notes["managedNodeGroups[0].iam.attachPolicyARNs"]
    assert "AmazonEKSWorkerNodePolicy and AmazonEKS_CNI_Policy" in warning
    assert not spec.node_groups["a"].role.default_policies


def test_a_complete_policy_list_draws_none(converted):
    arns = [
        f"arn:aws:iam::aws:policy/{name}" for name in ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy")
    ]
    assert converted(f"nodeGroups: [{{name: a, iam: {{attachPolicyARNs: {json.dumps(arns)}}}}}]")[1] == {}


def test_groups_find_their_subnets_in_an_existing_vpc(converted):
    spec, _ = converted(
        OWN_VPC
        + """
nodeGroups:
  - {name: public}
  - {name: private, privateNetworking: true}
  - {name: zonal, privateNetworking: true, availabilityZones: [eu-west-1b]}
  - {name: named, subnets: [second, subnet-1a]}
"""
    )
    assert spec.network.subnet_ids == ["subnet-0a", "subnet-0b"]
    assert {key: group.subnet_ids for key, group in spec.node_groups.items()} == {
        "public": ["subnet-1a", "subnet-1b"],
        "private": None,
        "zonal": ["subnet-0b"],
        "named": ["subnet-0b", "subnet-1a"],
    }


def test_a_spot_mix_and_both_forms_of_taints_are_carried_over(converted):
    spec, notes = converted("""
nodeGroups:
  - name: a
    taints: {batch: "true:NoSchedule"}
    instancesDistribution:
      {instanceTypes: [t3.small, t3.medium], onDemandPercentageAboveBaseCapacity: 25, maxPrice: 0.010}
  - {name: b, taints: [{key: batch, value: true, effect: NoSchedule}]}
""")
    a, b = spec.node_groups.values()
    assert (a.capacity, a.spot.on_demand_percent, a.spot.max_price) == ("spot", 25, "0.010")
    assert a.taints == b.taints
    assert (a.taints[0].value, notes) == ("true", {})


def test_add_on_values_keep_their_types_and_preserve_is_kept(converted):
    spec, _ = converted("""
managedNodeGroups: [{name: a}]
addons:
  - {name: coredns, resolveConflicts: preserve, configurationValues: '{"replicaCount": 3, "tag": "3"}'}
""")
    assert spec.addons["coredns"].values == {"replicaCount": 3, "tag": "3"}
    assert spec.addons["coredns"].conflicts == "preserve"


def test_identity_mappings_become_entries_where_there_is_no_aws_auth(converted):
    mapping = f"iamIdentityMappings: [{{arn: {ROLE}/ops, groups: [system:masters]}}]\n"
    for spec, _ in (
        converted(mapping + "accessConfig: {authenticationMode: API}"),
        converted(mapping, access_entries=True),
    ):
        assert spec.aws_auth.roles == []
        assert spec.access_entries["ops"].policies[0].name == "ClusterAdmin"


def test_a_namespace_scope_with_no_namespaces_is_not_widened_to_the_cluster(converted):
    with pytest.raises(InputError, match=r"accessPolicies\[0\].accessScope.type"):
        converted(f"""
accessConfig:
  accessEntries:
    - principalARN: {ROLE}/dev
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          accessScope: {{type: namespace}}
""")


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("addons: [{name: adot}, {name: adot}]", "addons[1].name"),
        (f"identityProviders: [{LOGIN}, {LOGIN}]", "identityProviders[1].name"),
        (
            "nodeGroups: [{name: a, additionalVolumes: [{volumeName: /dev/xvdc}, {volumeName: /dev/xvdc}]}]",
            "nodeGroups[0].additionalVolumes[1].volumeName",
        ),
    ],
)
def test_a_second_item_of_one_name_is_refused_and_does_not_replace_the_first(converted, body, key):
    with pytest.raises(InputError, match="is listed twice") as caught:
        converted(body)
    assert [problem.key for problem in caught.value.problems] == [key]


def test_a_policy_of_your_own_does_not_hide_the_one_of_aws_with_its_name(converted):
    own = "arn:aws:iam::111122223333:policy/AWSXRayDaemonWriteAccess"
    iam = {"attachPolicyARNs": [own], "withAddonPolicies": {"xRay": True}}
    spec, _ = converted(f"managedNodeGroups: [{{name: a, iam: {json.dumps(iam)}}}]")
    assert list(spec.node_groups["a"].role.policies.values()) == [own, "AWSXRayDaemonWriteAccess"]


def test_a_policy_given_by_its_arn_and_by_two_short_names_is_attached_once(converted):
    arn = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
    iam = {"attachPolicyARNs": [arn], "withAddonPolicies": {"ebs": True, "ebsCSIController": True}}
    spec, _ = converted(f"managedNodeGroups: [{{name: a, iam: {json.dumps(iam)}}}]")
    assert list(spec.node_groups["a"].role.policies.values()) == [arn]


def test_of_two_fields_for_one_setting_the_one_that_loses_is_reported(converted):
    spec, notes = converted("""
nodeGroups:
  - {name: a, clusterDNS: 10.100.0.53, kubeletExtraConfig: {clusterDNS: [10.100.0.10]}}
  - name: b
    amiFamily: Bottlerocket
    ssh: {publicKeyName: ops, sourceSecurityGroupIds: [sg-0a1b2c3d]}
    bottlerocket: {enableAdminContainer: true, settings: {host-containers: {admin: {enabled: false}}}}
""")
    a, b = spec.node_groups.values()
    assert a.kubelet.config == {"clusterDNS": ["10.100.0.53"]}
    assert b.bottlerocket_settings == {"host-containers": {"admin": {"enabled": False}}}
    assert [key for key, message in notes.items() if "not carried over" in message] == [
        "nodeGroups[0].kubeletExtraConfig.clusterDNS",
        "nodeGroups[1].bottlerocket.enableAdminContainer",
    ]


def test_all_wrong_types_are_reported_at_once(converted):
    with pytest.raises(InputError) as caught:
        converted("nodeGroups: [{name: a, minSize: two, ssh: [x], privateNetworking: maybe}]\naddons: 3")
    keys = {"addons", *(f"nodeGroups[0].{key}" for key in ("minSize", "ssh", "privateNetworking"))}
    assert {problem.key for problem in caught.value.problems} == keys


def test_the_command_prints_a_spec_that_plans_and_its_notes_apart(tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(
        HEAD
        + """
metadata: {name: shop, region: eu-west-1}
iam: {withOIDC: true}
managedNodeGroups: [{name: a, nodeRepairConfig: {enabled: true, maxParallelNodesRepairedCount: 2}}]
nodeGroups: [{name: b, instanceType: t3.large, cpuCredits: unlimited, maxInstanceLifetime: 86400}]
"""
    )
    result = run("convert", path)
    planned = plan_spec(parse_spec(result.stdout))
    assert result.exit_code == 0
    assert "pulumi config set aws:region eu-west-1" in result.stderr
    assert planned.one("eks.NodeGroup").inputs["nodeRepairConfig"]["maxParallelNodesRepairedCount"] == 2
    assert planned.one("autoscaling.Group").inputs["maxInstanceLifetime"] == 86400
    assert planned.one("ec2.LaunchTemplate", "*-b").inputs["creditSpecification"] == {
        "cpuCredits": "unlimited"
    }


def test_karpenter_and_the_controllers_with_a_service_account_are_installed(converted):
    spec, notes = converted("""
managedNodeGroups: [{name: a, privateNetworking: true}]
karpenter: {version: v1.8.0, createServiceAccount: true}
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: balancers, namespace: edge}
      wellKnownPolicies: {awsLoadBalancerController: true}
      roleName: balancers
      attachPolicyARNs: ["arn:aws:iam::aws:policy/AWSWAFReadOnlyAccess"]
  podIdentityAssociations:
    - {serviceAccountName: scaler, createServiceAccount: true, wellKnownPolicies: {autoScaler: true}}
""")
    balancers, scaler = spec.load_balancer_controller, spec.cluster_autoscaler
    assert (balancers.namespace, balancers.service_account, balancers.mode) == ("edge", "balancers", "irsa")
    assert (balancers.role.name, list(balancers.role.policies)) == ("balancers", ["AWSWAFReadOnlyAccess"])
    assert (scaler.service_account, scaler.role.inline_policies, spec.workload_identities) == (
        "scaler",
        {},
        {},
    )
    assert "installs the controller too" in notes["iam.serviceAccounts[0].wellKnownPolicies"]
    releases = {r.inputs["name"]: r.inputs for r in plan_spec(spec).resources if r.type.endswith(":Release")}
    assert (releases["karpenter"]["version"], releases["karpenter"]["namespace"]) == ("1.8.0", "karpenter")
    assert {"aws-load-balancer-controller", "cluster-autoscaler"} < releases.keys()


def test_a_role_for_a_controller_that_you_install_gets_only_its_policy(converted):
    spec, _ = converted("""
managedNodeGroups: [{name: a, iam: {withAddonPolicies: {albIngress: true}}}]
iam:
  withOIDC: true
  serviceAccounts:
    - {metadata: {name: balancers}, roleOnly: true, wellKnownPolicies: {awsLoadBalancerController: true}}
""")
    assert spec.load_balancer_controller is None
    for role in (spec.node_groups["a"].role, spec.workload_identities["balancers"].role):
        assert "elasticloadbalancing:CreateLoadBalancer" in str(role.inline_policies)


REFUSED = {
    "02-custom-vpc-cidr-no-nodes.yaml": "vpc.autoAllocateIPv6",
    "10-encrypted-volumes.yaml": "a key is not looked up",
    "13-iamserviceaccounts.yaml": "Add `roleOnly: true`",
    "17-permissions-boundary.yaml": "Add `roleOnly: true`",
    "20-bottlerocket.yaml": "names nobody who may connect",
    "24-nodegroup-subnets.yaml": "a subnet is not looked up",
    "29-cluster-with-karpenter.yaml": "karpenter.version",
    "32-windows-nodes-with-containerd.yaml": "overrideBootstrapCommand",
    "35-iamidentitymappings.yaml": "needs a Kubernetes Role",
    "35-outposts.yaml": "does not support a control plane on AWS Outposts",
    "37-outposts-fully-private.yaml": "does not support a control plane on AWS Outposts",
    "38-cluster-subnets-sgs.yaml": "belongs to an existing VPC",
}


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("public/eksctl/*.yaml")), ids=lambda path: path.stem)
def test_each_example_of_eksctl_plans_or_is_told_what_is_not_supported(path):
    result = run("convert", path)
    if path.name in REFUSED:
        assert (result.exit_code, result.stdout) == (2, "")
        assert REFUSED[path.name] in result.stderr
    else:
        assert result.exit_code == 0, result.stderr
        region = result.stderr.partition("aws:region ")[2].partition("`")[0]
        assert plan_spec(parse_spec(result.stdout), region=region).one("aws.eks.Cluster")


def test_capabilities_namespaces_and_sessions_are_carried(converted):
    person = "11111111-1111-1111-1111-111111111111"
    spec, _ = converted(f"""
managedNodeGroups: [{{name: a}}]
addons: [{{name: kube-state-metrics, namespaceConfig: {{namespace: watch}}}}]
iam:
  podIdentityAssociations:
    - {{serviceAccountName: web, disableSessionTags: true, policy: '{{"Statement": [{{"Effect": "Deny"}}]}}'}}
capabilities:
  - {{name: kro, type: KRO}}
  - name: cd
    type: ARGOCD
    configuration:
      argocd:
        awsIdc: {{idcInstanceArn: "arn:aws:sso:::instance/ssoins-0123456789abcdef"}}
        rbacRoleMappings: [{{role: EDITOR, identities: [{{id: {person}, type: SSO_GROUP}}]}}]
""")
    web, argo_cd = spec.workload_identities["web"], spec.capabilities.argocd
    assert spec.addons["kube-state-metrics"].namespace == "watch"
    assert (web.session_tags, web.session_policy) == (False, {"Statement": [{"Effect": "Deny"}]})
    assert (list(spec.capabilities.chosen()), argo_cd.name) == (["argocd", "kro"], "cd")
    assert argo_cd.editors.groups == [person]
