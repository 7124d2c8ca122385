"""Each rule, against a raw program with one mistake or one harmless variation."""

import json
from datetime import date

import pulumi_aws as aws
import pulumi_kubernetes as kubernetes
import pytest
from pulumi import Output
from pulumi_kubernetes.apiextensions import CustomResource

from eks_components.policy import RULES
from eks_components.testing import plan
from tests.policy.programs import ACCOUNT, SUBNETS, Program, node_rows, user_data
from tests.policy.support import TODAY, both_modes

ISSUER = "oidc.eks.eu-west-1.amazonaws.com/id/ABC"
CLUSTER_TAG = {"kubernetes.io/cluster/shop": "owned"}
BALANCER = "./aws-load-balancer-controller"
CONFIG_MAP_MODE = {"cluster": {"access_config": None}, "entry": None}


def found(program, preview=False, config=None, today=TODAY, **options):
    result = plan(program, preview=preview, **options)
    return [(v.policy, result[v.urn].name, v.message) for v in result.check(config, today=today)]


def change(name, /, **arguments):
    return Program({name: arguments})


def extra(cls, /, **arguments):
    return Program(extra=lambda program: program.add(cls, "extra", **arguments))


def endpoint(**settings):
    return change("cluster", vpc_config={"subnet_ids": SUBNETS, **settings})


def auth(**data):
    return change("aws-auth", data=data)


def irsa(condition):
    statement = {
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": f"{ACCOUNT}:oidc-provider/{ISSUER}"},
        "Condition": condition,
    }
    return extra(aws.iam.Role, assume_role_policy=json.dumps({"Statement": statement}))


def ingress(first, last, protocol="tcp", **source):
    return change(
        "extra-group", ingress=[{"from_port": first, "to_port": last, "protocol": protocol, **source}]
    )


def binding(subject):
    return extra(
        kubernetes.rbac.v1.ClusterRoleBinding,
        role_ref={"api_group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
        subjects=[{"kind": "Group", "name": subject}],
    )


def patch(after):
    metadata = {"name": "aws-auth", "namespace": "kube-system"}
    return extra(kubernetes.core.v1.ConfigMapPatch, metadata=metadata, data={"mapUsers": "[]"}, after=after)


def beside(chart, cls, /, *, edge=False, **arguments):
    """A release of `chart`, and `extra` in the same cluster. With `edge`, that waits for the release."""

    def add(program):
        options = {"provider": program["kubernetes"]}
        program.add(kubernetes.helm.v3.Release, "release", chart=chart, options=options)
        program.add(cls, "extra", **arguments, after=["release"] * edge, options=options)

    return Program(extra=add)


def custom(kind, **spec):
    group = "karpenter.sh" if kind == "NodePool" else "karpenter.k8s.aws"
    return {"api_version": f"{group}/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec}


def node_class(**spec):
    return extra(CustomResource, **custom("EC2NodeClass", **spec))


def pool(after):
    def add(program):
        program.add(kubernetes.helm.v3.Release, "release", chart="./karpenter")
        program.add(CustomResource, "class", **custom("EC2NodeClass"), after=["release"])
        template = {"spec": {"nodeClassRef": {"name": "a"}}}
        program.add(CustomResource, "extra", **custom("NodePool", template=template), after=after)

    return Program(extra=add)


def with_role(after):
    def add(program):
        program.role("pods", "pods.eks.amazonaws.com", "ReadOnlyAccess")
        account = {"namespace": "web", "service_account": "web", "role_arn": program["pods-role"].arn}
        program.add(aws.eks.PodIdentityAssociation, "identity", cluster_name=program["cluster"].id, **account)
        values = {"serviceAccount": {"name": "web"}}
        program.add(
            kubernetes.helm.v3.Release, "extra", chart="./web", namespace="web", values=values, after=after
        )

    return Program(extra=add)


def fargate(after):
    return extra(
        aws.eks.FargateProfile,
        cluster_name="shop",
        pod_execution_role_arn=f"{ACCOUNT}:role/pods",
        selectors=[{"namespace": "jobs"}],
        after=after,
    )


def outside_role(program):
    program.add(aws.iam.RolePolicyAttachment, "extra", role="nodes", policy_arn="arn:aws:iam::aws:policy/X")


def only_extra_group(program):
    return [program["extra-group"].id]


def unknown(value):
    return lambda program: program["key"].arn.apply(lambda _: value)


def case(rule, culprit, fix, program):
    return pytest.param(rule, culprit, fix, program, id=f"{rule}-{culprit}")


OWN_WITHOUT = {
    name: [other for other in ("aws-auth", "cni", "own-policy", "entry") if other != name]
    for name in ("aws-auth", "cni", "own-policy", "entry")
}

# fmt: off
MISTAKES = [
    case("services-wait-for-load-balancer-controller", "extra", "blocks the VPC",
         beside(BALANCER, kubernetes.networking.v1.Ingress, spec={"ingress_class_name": "alb"})),
    case("services-wait-for-load-balancer-controller", "extra", "webhook may refuse",
         beside(BALANCER, kubernetes.core.v1.Service, spec={"type": "ClusterIP"})),
    case("node-pools-wait-for-karpenter", "extra", "Add `release`",
         beside("./karpenter-1.14.1.tgz", CustomResource, **custom("EC2NodeClass"))),
    case("node-pools-wait-for-karpenter", "extra", "Add `class`", pool(after=["release"])),
    case("releases-wait-for-their-role", "extra", "Add `identity`", with_role(after=[])),
    case("releases-wait-for-their-role", "extra", "Add `pods-policy`", with_role(after=["identity"])),
    case("pinned-chart-version", "extra", "Set its `version`",
         extra(kubernetes.helm.v3.Release, chart="oci://example.com/web", version="^1.2")),
    case("pinned-node-image", "extra", "Name a release",
         node_class(amiSelectorTerms=[{"alias": "al2023@latest"}])),
    case("node-class-hardened", "extra", "IMDSv1", node_class(metadataOptions={"httpTokens": "optional"})),
    case("node-class-hardened", "extra", "not encrypted", node_class(blockDeviceMappings=[{"ebs": {}}])),
    case("volumes-encrypted", "extra", "not encrypted",
         extra(kubernetes.storage.v1.StorageClass, provisioner="ebs.csi.aws.com")),
    case("compute-waits-for-aws-auth", "managed", "Add `aws-auth` to its depends_on",
         change("managed", after=["cni", "managed-policy"])),
    case("compute-waits-for-aws-auth", "own", "Add `aws-auth`", change("own", after=OWN_WITHOUT["aws-auth"])),
    case("compute-waits-for-aws-auth", "extra", "Add `aws-auth`", fargate(after=[])),
    case("compute-waits-for-aws-auth", "own", "Add `extra`", patch(after=["managed"])),
    case("nodes-wait-for-access-entry", "own", "Add `entry`", change("own", after=OWN_WITHOUT["entry"])),
    case("cni-before-nodes", "managed", "Add `cni`", change("managed", after=["aws-auth", "managed-policy"])),
    case("cni-before-nodes", "own", "Add `cni`", change("own", after=OWN_WITHOUT["cni"], tags=None)),
    case("coredns-after-compute", "dns", "Add `managed`", change("dns", after=[])),
    case("cluster-waits-for-policies", "cluster", "Add `cluster-policy`", change("cluster", after=["logs"])),
    case("nodes-wait-for-policies", "managed", "Add `managed-policy`",
         change("managed", after=["aws-auth", "cni"])),
    case("nodes-wait-for-policies", "own", "Add `own-policy`",
         change("own", after=OWN_WITHOUT["own-policy"])),
    case("nodes-wait-for-policies", "managed", "Add `extra`",
         Program({"managed": {"node_role_arn": f"{ACCOUNT}:role/team/nodes"}}, outside_role)),
    case("log-group-before-cluster", "cluster", "Add `logs`", change("cluster", after=["cluster-policy"])),
    case("log-group-before-cluster", "cluster", "stop `extra` from depending on it",
         extra(aws.cloudwatch.LogGroup,
               name=lambda p: Output.format("/aws/eks/{0}/cluster", p["cluster"].name))),
    case("node-role-authorised", "own", "Add an access entry", Program({"entry": None})),
    case("node-role-authorised", "own", "Set the entry's type", change("entry", type=None)),
    case("node-role-authorised", "own", "Add a row", Program(CONFIG_MAP_MODE)),
    case("node-role-authorised", "managed", "Add its row",
         Program(CONFIG_MAP_MODE | {"aws-auth": {"data": node_rows("own-role")}})),
    case("node-role-authorised", "own", "Add an access entry",
         Program({"cluster": {"access_config": {"authentication_mode": "API"}}, "entry": None,
                  "aws-auth": {"data": node_rows("own-role")}})),
    case("one-access-entry-per-principal", "extra", "Merge",
         Program({"entry": {"principal_arn": f"{ACCOUNT}:role/ops"}, "own": None},
                 lambda p: p.add(aws.eks.AccessEntry, "extra", cluster_name="shop",
                                 principal_arn=f"{ACCOUNT}:role/ops"))),
    case("aws-auth-updated-in-place", "aws-auth", "enable_config_map_mutable=True",
         change("kubernetes", enable_config_map_mutable=None)),
    case("aws-auth-well-formed", "aws-auth", "Write it with a YAML library", auth(mapRoles="- a: [")),
    case("aws-auth-well-formed", "aws-auth", "Write it with a YAML library",
         auth(mapRoles="- rolearn: x\n  username: {{SessionName}}")),
    case("aws-auth-well-formed", "aws-auth", "Start each row", auth(mapUsers="userarn: x")),
    case("aws-auth-well-formed", "aws-auth", "Add the ARN", auth(mapRoles="- arn: x")),
    case("aws-auth-well-formed", "aws-auth", "Keep ids as strings", auth(mapAccounts="- 0")),
    case("aws-auth-well-formed", "aws-auth", "Spell it `mapRoles`", auth(maproles="[]")),
    case("aws-auth-well-formed", "aws-auth", "in one column",
         auth(mapUsers="- userarn: x\n  groups:\n    - a\n     - b")),
    case("aws-auth-well-formed", "aws-auth", f"Write it as {ACCOUNT}:role/ops",
         auth(mapRoles=f"- rolearn: {ACCOUNT}:role/sso/eu/ops")),
    case("no-stored-token", "kubernetes", "aws eks get-token",
         change("kubernetes", kubeconfig="users: [{user: {token: k8s-aws-v1.aHR0}}]")),
    case("no-system-masters", "aws-auth", "ClusterAdmin",
         auth(mapUsers=f"- {{UserARN: '{ACCOUNT}:user/ann', Groups: ['system:masters']}}")),
    case("no-anonymous-access", "extra", "Bind the role to", binding("system:unauthenticated")),
    case("irsa-trust-scoped", "extra", "StringEquals",
         irsa({"StringEquals": {f"{ISSUER}:aud": "sts.amazonaws.com"}})),
    case("irsa-trust-scoped", "extra", "StringEquals",
         irsa({"StringLike": {f"{ISSUER}:sub": ["system:serviceaccount:a:b", "system:serviceaccount:*"]}})),
    case("irsa-trust-scoped", "extra", "StringEquals",
         irsa({"StringNotEquals": {f"{ISSUER}:sub": "system:serviceaccount:a:b"}})),
    case("replaceable-node-group-names", "managed", "name prefix", change("managed", node_group_name="a")),
    case("replaceable-node-group-names", "own", "name prefix", change("own", name=unknown("a"))),
    case("replaceable-node-group-names", "own", "Remove that option",
         change("own", options={"delete_before_replace": True})),
    case("pinned-launch-template-version", "managed", "latest_version",
         change("managed", launch_template={"id": "lt-1", "version": "$Default"})),
    case("pinned-launch-template-version", "own", "latest_version",
         change("own", launch_template=None, mixed_instances_policy=lambda p: {"launch_template": {
             "launch_template_specification": {
                 "launch_template_id": p["own-template"].id, "version": "$Latest"}}})),
    case("node-version-skew", "managed", "from 1.32 to 1.35", change("managed", version="1.36")),
    case("node-version-skew", "managed", "from 1.32 to 1.35", change("managed", version="1.31")),
    case("one-tagged-security-group", "managed", "Remove the tag", change("extra-group", tags=CLUSTER_TAG)),
    case("one-tagged-security-group", "managed", "Remove the tag",
         extra(aws.ec2.Tag, resource_id=lambda p: p["extra-group"].id, key="kubernetes.io/cluster/shop",
               value="owned")),
    case("one-tagged-security-group", "own", "Tag one",
         change("own-template", vpc_security_group_ids=None,
                network_interfaces=lambda p: [{"security_groups": only_extra_group(p)}])),
    case("imdsv2-required", "own-template", "http_tokens", change("own-template", metadata_options=None)),
    case("imdsv2-required", "own-template", "http_tokens",
         change("own-template", metadata_options={"http_tokens": "optional"})),
    case("disks-encrypted", "own-template", "`encrypted`",
         change("own-template", block_device_mappings=None)),
    case("disks-encrypted", "own-template", "`encrypted`",
         change("own-template",
                block_device_mappings=[{"device_name": "/dev/xvdb", "ebs": {"encrypted": "false"}}])),
    case("disks-encrypted", "managed", "ebs.encrypted", change("managed", launch_template=None)),
    case("disks-encrypted", "extra", "`encrypted`",
         extra(aws.ec2.LaunchConfiguration, image_id="ami-1", instance_type="m6i.large",
               metadata_options={"http_tokens": "required"})),
    case("no-ssh-from-anywhere", "extra-group", "bastion", ingress(0, 1024, cidr_blocks=["0.0.0.0/0"])),
    case("no-ssh-from-anywhere", "extra-group", "bastion", ingress(0, 0, "-1", ipv6_cidr_blocks=["::/0"])),
    case("no-ssh-from-anywhere", "extra", "bastion",
         extra(aws.vpc.SecurityGroupIngressRule, security_group_id=lambda p: p["extra-group"].id,
               ip_protocol="tcp", from_port=3389, to_port=3389, cidr_ipv4="0.0.0.0/0")),
    case("no-ssh-from-anywhere", "managed", "source_security_group_ids",
         change("managed", remote_access={"ec2_ssh_key": "ops"})),
    case("supported-node-os", "managed", "Move to AL2023", change("managed", ami_type="AL2_x86_64")),
    case("public-endpoint-restricted", "cluster", "Turn public access off", endpoint()),
    case("public-endpoint-restricted", "cluster", "Turn public access off",
         endpoint(endpoint_public_access=True, public_access_cidrs=["0.0.0.0/1", "128.0.0.0/1"])),
    case("secrets-encrypted", "cluster", "Turn encryption on", change("cluster", encryption_config=None)),
    case("audit-log-enabled", "cluster", "Add `audit`", change("cluster", enabled_cluster_log_types=["api"])),
    case("supported-version", "cluster", "Upgrade it", change("cluster", version="1.31")),
    case("supported-version", "cluster", "Upgrade it", change("cluster", version="1.9")),
    case("supported-version", "cluster", "turn extended support on",
         change("cluster", version="1.34", upgrade_policy={"support_type": "STANDARD"})),
]

HARMLESS = {
    "the sound program": Program(),
    "a Fargate profile that waits for aws-auth": fargate(after=["aws-auth"]),
    "a patch of aws-auth after all compute": patch(after=["managed", "own"]),
    "aws-auth that EKS ignores":
        Program({"cluster": {"access_config": {"authentication_mode": "API"}},
                 "managed": {"after": ["cni", "managed-policy"]}}),
    "both roles in aws-auth":
        Program(CONFIG_MAP_MODE | {"aws-auth": {"data": node_rows("managed-role", "own-role")}}),
    "CoreDNS under Auto Mode":
        Program({"cluster": {"compute_config": {"enabled": True}}, "dns": {"after": []}}),
    "a policy that names the cluster":
        extra(aws.iam.RolePolicy, role=lambda p: p["cluster-role"].id, policy=lambda p: p["cluster"].arn),
    "an Auto Scaling group of web servers":
        extra(aws.autoscaling.Group, name="web", min_size=1, max_size=1,
              launch_template={"id": "lt-1", "version": "$Latest"}),
    "a name prefix": change("managed", node_group_name_prefix="a-"),
    "an auto-name as the engine shows it": change("managed", node_group_name="managed-0a1b2c3"),
    "nodes three versions behind": change("managed", version="1.32"),
    "our own tagged group alone":
        Program({"extra-group": {"tags": CLUSTER_TAG},
                 "managed-template": {"vpc_security_group_ids": only_extra_group}}),
    "a group's id passed along with the cluster's outputs":
        Program({"extra-group": {"tags": CLUSTER_TAG}, "managed-template": {"vpc_security_group_ids":
                 lambda p: [Output.all(p["extra-group"].id, p["cluster"].arn)[0]]}}),
    "a security group from elsewhere": change("managed-template", vpc_security_group_ids=["sg-elsewhere"]),
    "no metadata service": change("own-template", metadata_options={"http_endpoint": "disabled"}),
    "SSH from a private range": ingress(22, 22, cidr_blocks=["10.0.0.0/8"]),
    "HTTPS from anywhere": ingress(443, 443, cidr_blocks=["0.0.0.0/0"]),
    "all traffic out":
        extra(aws.ec2.SecurityGroupRule, type="egress", security_group_id="sg-1", protocol="-1", from_port=0,
              to_port=0, cidr_blocks=["0.0.0.0/0"]),
    "a public endpoint for one office": endpoint(public_access_cidrs=["203.0.113.0/24"]),
    "extended support": change("cluster", version="1.32"),
    "a version newer than the calendar": change("cluster", version="1.99"),
    "account ids with and without quotes": auth(mapAccounts='- "000000000000"\n- 012345670123'),
    "a Service after the controller": beside(BALANCER, kubernetes.core.v1.Service, edge=True),
    "an Ingress of another class": beside(BALANCER, kubernetes.networking.v1.Ingress),
    "a pool after its class": pool(after=["class"]),
    "a release after its role": with_role(after=["identity", "pods-policy"]),
    "a named group": binding("viewers"),
    "one service account": irsa({"StringEquals": {f"{ISSUER}:sub": "system:serviceaccount:a:b"}}),
}
# fmt: on


@both_modes
@pytest.mark.parametrize(("rule", "culprit", "fix", "program"), MISTAKES)
def test_a_mistake_breaks_its_rule_and_no_other_and_the_message_has_the_fix(
    rule, culprit, fix, program, preview
):
    violations = found(program, preview)
    assert [violation[:2] for violation in violations] == [(rule, culprit)]
    assert fix in violations[0][2]


@both_modes
@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_variation_passes_every_rule(name, preview):
    assert found(HARMLESS[name], preview) == []


def test_every_rule_has_a_failing_test():
    assert {mistake.values[0] for mistake in MISTAKES} | {"required-tags"} == {rule.name for rule in RULES}


@pytest.mark.parametrize(
    ("name", "argument", "value", "rule"),
    [
        ("cluster", "version", "1.31", "supported-version"),
        ("cluster", "enabled_cluster_log_types", ["api"], "audit-log-enabled"),
        ("cluster", "vpc_config", {"subnet_ids": SUBNETS}, "public-endpoint-restricted"),
        ("own-template", "metadata_options", {"http_tokens": "optional"}, "imdsv2-required"),
        ("own-template", "block_device_mappings", [{"ebs": {"volume_size": 20}}], "disks-encrypted"),
        ("extra-group", "tags", CLUSTER_TAG, "one-tagged-security-group"),
        ("entry", "type", "STANDARD", "node-role-authorised"),
        ("aws-auth", "data", {"mapRoles": "- {rolearn: x, groups: ['system:masters']}"}, "no-system-masters"),
    ],
)
def test_an_unknown_value_is_judged_once_it_is_known(name, argument, value, rule):
    program = change(name, **{argument: unknown(value)})
    assert found(program, preview=True) == []
    assert [violation[0] for violation in found(program)] == [rule]


@both_modes
def test_the_nodes_of_one_cluster_need_not_wait_for_the_add_ons_of_another(preview):
    def second(program):
        other = program.add(
            aws.eks.Cluster,
            "other",
            role_arn=f"{ACCOUNT}:role/other",
            vpc_config={"subnet_ids": SUBNETS, "endpoint_public_access": False},
            encryption_config={"provider": {"key_arn": "arn"}, "resources": ["secrets"]},
            enabled_cluster_log_types=["audit"],
        )
        program.add(aws.eks.Addon, "other-cni", cluster_name=other.id, addon_name="vpc-cni")

    assert found(Program(extra=second), preview) == []


@both_modes
def test_a_self_managed_group_is_recognised_by_its_user_data_alone(preview):
    program = Program({"own-template": {"user_data": user_data("x")}, "own": {"tags": None, "name": "fixed"}})
    assert [v[:2] for v in found(program, preview)] == [("replaceable-node-group-names", "own")]


def test_support_ends_on_its_day():
    program = change("cluster", version="1.34")
    assert found(program, today=date(2027, 12, 1)) == []
    assert [v[0] for v in found(program, today=date(2027, 12, 2))] == ["supported-version"]
    later = {"supported-version": {"asOf": "2028-01-01"}}
    assert [v[0] for v in found(program, config=later)] == ["supported-version"]


@both_modes
def test_required_tags_may_come_from_the_resource_or_its_provider(preview):
    def program():
        tagging = aws.Provider("tagging", default_tags={"tags": {"team": "core"}})
        maker = Program()
        maker.add(aws.kms.Key, "own", tags={"team": "core"})
        maker.add(aws.kms.Key, "inherited", options={"provider": tagging})
        maker.add(aws.kms.Key, "computed", tags=maker["own"].arn.apply(lambda arn: {"team": arn}))
        maker.add(aws.kms.Key, "bare")

    def check(**options):
        result = plan(program, preview=preview, **options)
        return [(result[v.urn].name, v.message) for v in result.check({"required-tags": {"tags": ["team"]}})]

    assert check() == [("bare", "It lacks the tags team. Add them to its tags.")]
    assert check(config={"aws:defaultTags": {"tags": {"team": "core"}}}) == []
