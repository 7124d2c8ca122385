"""A finished Platform can be added to, and the parts take whatever stands for a cluster or a spec."""

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s
import pytest

from eks_components import (
    AccessEntry,
    Addon,
    AwsAuth,
    Cluster,
    ClusterRef,
    FargateProfile,
    InputError,
    Karpenter,
    ManagedNodeGroup,
    Network,
    NodeGroup,
    NodeGroupSpec,
    NodeRole,
    Platform,
    Problem,
    Role,
    RoleSpec,
    SelfManagedNodeGroup,
    SpecError,
    WorkloadIdentity,
)
from eks_components.testing import plan
from tests.components.support import spec
from tests.support.specs import role

AGENT, EBS = "eks-pod-identity-agent", "aws-ebs-csi-driver"
APP = {"namespace": "shop", "service_account": "app"}
JOBS = {"selectors": [{"namespace": "jobs"}]}
ADDERS = {
    "node_groups": Platform.add_node_group,
    "fargate_profiles": Platform.add_fargate_profile,
    "addons": Platform.add_addon,
    "workload_identities": Platform.add_workload_identity,
    "access_entries": Platform.add_access_entry,
}


def platform(**settings):
    return Platform("p", spec(**{"node_groups": {"a": {}}, **settings}))


def in_aws(p):
    return {r.urn: r.inputs for r in p.resources if r.type.startswith("aws:")}


@pytest.mark.parametrize(
    ("section", "key", "part"),
    [
        ("node_groups", "b", {"max_size": 7, "after": ["a"]}),
        ("node_groups", "b", NodeGroupSpec(kind="self_managed")),
        ("fargate_profiles", "jobs", JOBS),
        ("addons", "metrics-server", {}),
        ("addons", EBS, None),
        ("addons", EBS, {"identity": {"service_account": "ebs"}}),
        ("workload_identities", "app", APP),
        ("access_entries", "ops", {"principal": role("ops"), "policies": ["View"]}),
    ],
)
def test_an_added_part_is_what_it_would_be_in_the_spec(section, key, part):
    base = {
        "node_groups": {"a": {}},
        "node_group_defaults": {"labels": {"team": "shop"}},
        "overrides": {"iam.Role/*": {"max_session_duration": 7200}},
    }
    written = plan(lambda: platform(**{**base, section: {**base.get(section, {}), key: part}}))
    added = plan(lambda: ADDERS[section](platform(**base), key, part))
    assert in_aws(added) == in_aws(written)
    assert in_aws(added).keys() > in_aws(plan(lambda: platform(**base))).keys()


@pytest.fixture(scope="module")
def grown():
    def program():
        login = {"sso": {"issuer_url": "https://login.example.com", "client_id": "eks"}}
        p = platform(auth_mode="API_AND_CONFIG_MAP", oidc_login=login)
        group = p.add_node_group("b", {"after": ["a"]})
        assert isinstance(group, NodeGroup)
        assert isinstance(group.role, Role)
        assert p.node_groups["b"] is group
        p.add_node_group("c", {"kind": "self_managed"})
        p.add_addon("metrics-server")
        p.add_workload_identity("app", APP)
        k8s.core.v1.Namespace("shop", opts=pulumi.ResourceOptions(provider=p.kubernetes_provider()))

    return plan(program)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (("ConfigMap", "*aws-auth"), ("eks.NodeGroup", "p-b")),
        (("eks.Addon", "*vpc-cni"), ("autoscaling.Group",)),
        (("eks.AccessEntry", "*c-self-node"), ("autoscaling.Group",)),
        (("IdentityProviderConfig",), ("eks.NodeGroup", "p-b")),
        (("eks.NodeGroup", "p-a"), ("eks.NodeGroup", "p-b")),
        (("eks.NodeGroup", "p-b"), ("eks.Addon", "*metrics-server")),
        (("autoscaling.Group",), ("Namespace",)),
        (("eks.Addon", "*metrics-server"), ("Namespace",)),
        (("eks.Addon", f"*{AGENT}"), ("Namespace",)),
        (("PodIdentityAssociation",), ("Namespace",)),
        (("Identity",), ("iam.Role", "p-b-node")),
        (("Lock", "p-node_groups.b-begun"), ("iam.Role", "p-b-node")),
        (("eks.NodeGroup", "p-b"), ("Lock", "p-node_groups.b-confirmed")),
    ],
)
def test_added_parts_take_their_place_in_the_order(grown, first, then):
    grown.assert_before(grown.select(*first), grown.select(*then))


def test_an_added_group_is_guarded_against_a_replacement_under_its_exact_name():
    def program(**settings):
        return lambda: platform().add_node_group("b", {"name": "exact", **settings})

    first = plan(program())
    with pytest.raises(InputError, match="cannot be named exact too"):
        plan(program(capacity="spot"), previous=first)


def test_a_destroy_cannot_start_on_what_was_added_to_a_protected_cluster():
    p = plan(lambda: platform(protect=True).add_node_group("b"))
    assert "protected cluster" in p.one("Lock", "p-node_groups.b-confirmed").inputs["refusal_to_go"]


@pytest.mark.parametrize(
    ("compute", "values"),
    [
        (lambda p: p.add_node_group("a"), "{}"),
        (lambda p: p.add_fargate_profile("jobs", JOBS), '{"computeType": "Fargate"}'),
    ],
)
def test_the_advice_for_a_platform_with_no_compute_of_its_own_works(compute, values):
    advice = '`addons: {coredns: false}`, and call `add_addon("coredns")`'
    assert any(advice in warning for warning in plan(lambda: platform(node_groups={})).warnings)

    def program():
        p = platform(node_groups={}, addons={"coredns": False})
        compute(p)
        p.add_addon("coredns")

    p = plan(program)
    dns = p.one("eks.Addon", addonName="coredns")
    p.assert_before([*p.select("eks.NodeGroup"), *p.select("eks.FargateProfile")], dns)
    assert (dns.inputs["configurationValues"], p.warnings) == (values, [])


def after_provider(add):
    p = platform()
    p.kubernetes_provider()
    add(p)


def identity_by_hand(p):
    Addon("agent", p, AGENT)
    WorkloadIdentity("app", p, APP)


LISTED = {"auth_mode": "CONFIG_MAP", "aws_auth": {"node_roles": [{"arn": role("nodes")}]}}
WINDOWS = {"os": "windows"}


@pytest.mark.parametrize(
    ("mistake", "advice", "mended"),
    [
        (
            lambda: platform(**LISTED).add_node_group("b"),
            "give it a `role_arn` that the spec's `aws_auth.node_roles` has",
            lambda: platform(**LISTED).add_node_group("b", {"role_arn": role("nodes")}),
        ),
        (
            lambda: platform(**LISTED).add_node_group("b", {"role_arn": pulumi.Output.concat(role("other"))}),
            "other is not in the cluster's aws-auth",
            lambda: platform(**LISTED).add_node_group("b", {"role_arn": pulumi.Output.concat(role("nodes"))}),
        ),
        (
            lambda: platform().add_node_group("win", WINDOWS),
            "Put the first Windows group in the Platform's spec",
            lambda: platform(node_groups={"a": {}, "first": WINDOWS}).add_node_group("win", WINDOWS),
        ),
        (
            lambda: WorkloadIdentity("app", platform(), APP),
            f"Declare `Addon.*{AGENT}",
            lambda: identity_by_hand(platform()),
        ),
        (
            lambda: platform(addons={"kube-proxy": False}).add_addon("kube-proxy"),
            "List it in the Platform's `addons`",
            lambda: platform(addons={"kube-proxy": {}}),
        ),
        (
            lambda: after_provider(lambda p: p.add_workload_identity("app", APP)),
            "Move this call above.*Or declare a WorkloadIdentity",
            lambda: after_provider(identity_by_hand),
        ),
        (
            lambda: AwsAuth("mine", platform(auth_mode="CONFIG_MAP"), LISTED["aws_auth"]),
            "Put these rows in the Platform's `aws_auth`",
            lambda: platform(**LISTED),
        ),
    ],
)
def test_what_cannot_be_added_is_refused_with_advice_that_works(mistake, advice, mended):
    with pytest.raises(SpecError, match=advice):
        plan(mistake)
    assert plan(mended).one("eks.Cluster")


@pytest.mark.parametrize("stand_in", [lambda p: p, lambda p: p.cluster, lambda p: p.ref])
def test_every_part_takes_a_platform_a_cluster_or_a_reference_and_a_dict(stand_in):
    def program():
        cluster = stand_in(platform(addons={AGENT: {}}))
        nodes = NodeRole("nodes", cluster, {"description": "ours"})
        ManagedNodeGroup("managed", cluster, {"max_size": 7}, role=nodes)
        SelfManagedNodeGroup("own", cluster, {"instance_refresh": False})
        FargateProfile("jobs", cluster, JOBS)
        Karpenter("karpenter", cluster, {"namespace": "scaling"})
        Addon("metrics", cluster, "metrics-server", {"keep": False})
        WorkloadIdentity("app", cluster, APP)
        AccessEntry("ops", cluster, {"principal": role("ops")})

    p = plan(program)
    assert p.one("iam.Role", "nodes", description="ours")
    assert p.one("eks.NodeGroup", "managed", scalingConfig={"maxSize": 7})
    assert "instanceRefresh" not in p.one("autoscaling.Group").inputs
    assert p.one("eks.FargateProfile", selectors=JOBS["selectors"])
    assert {a.inputs["namespace"] for a in p.select("PodIdentityAssociation")} == {"scaling", "shop"}
    assert p.one("eks.Addon", "metrics", preserve=False)
    assert p.one("eks.AccessEntry", principalArn=role("ops"))


@pytest.mark.parametrize("stand_in", [lambda cluster: cluster, lambda cluster: cluster.ref])
def test_compute_finds_the_aws_auth_of_its_cluster(stand_in):
    def program():
        settings = {"name": "demo", "version": "1.34", "auth_mode": "CONFIG_MAP", "cni": "other"}
        cluster = stand_in(Cluster("c", settings, network=Network("net", {"zones": 2})))
        nodes = NodeRole("nodes", cluster)
        AwsAuth("aws-auth", cluster, {"accounts": ["111122223333"]}, node_roles=[nodes])
        ManagedNodeGroup("a", cluster, role=nodes)

    p = plan(program)
    p.assert_before(p.one("ConfigMap", "aws-auth"), p.one("eks.NodeGroup"))


def another_clusters_aws_auth():
    other = Platform("other", spec(name_prefix="other", auth_mode="CONFIG_MAP"))
    ManagedNodeGroup("b", platform(), aws_auth=other.aws_auth)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda: ManagedNodeGroup("b", "demo"), "b: its cluster must be a Platform.* not a str"),
        (lambda: ManagedNodeGroup("b", NodeGroupSpec()), "not a NodeGroupSpec. The cluster comes right"),
        (lambda: Addon("b", None, "coredns"), "not None"),
        (lambda: Addon("b", platform().cluster.resource, "coredns"), r"not a pulumi_aws\.eks\.Cluster"),
        (lambda: Karpenter("b", platform().ref.export()), r"ClusterRef\.from_export"),
        (lambda: ClusterRef.from_pulumi_eks(platform(), auth_mode="API"), "needs no conversion"),
        (lambda: Addon("b", platform(), {"version": "latest"}), "the add-on's name as plain text"),
        (lambda: ManagedNodeGroup("b", platform(), {"max_sise": 3}), r"b\.max_sise.*max_size"),
        (lambda: ManagedNodeGroup("b", platform(), RoleSpec()), "a dict or a NodeGroupSpec, not a RoleSpec"),
        (
            lambda: ManagedNodeGroup("b", platform(), role=role("nodes")),
            "`role` must be a NodeRole, not a str",
        ),
        (lambda: ManagedNodeGroup("b", platform(), aws_auth=True), "`aws_auth` must be an AwsAuth"),
        (another_clusters_aws_auth, "another cluster's"),
        (lambda: NodeGroup("b", platform()), "Make a ManagedNodeGroup"),
        (lambda: FargateProfile("b", platform(), None), r"b\.selectors: is missing"),
        (lambda: NodeRole("b", kind="mac"), "`kind` is 'mac'. Use one of linux"),
        (lambda: NodeRole("b", arn="nodes"), r"b\.role_arn"),
        (lambda: Network("b", ip_family="ipv5"), "Use one of ipv4, ipv6"),
        (lambda: Cluster("c", spec(), network=aws.ec2.Vpc("vpc")), "`network` must be a Network"),
        (lambda: Cluster("c", spec(node_groups={"a": {}})), r"c\.node_groups"),
        (lambda: AwsAuth("b", Cluster("c", spec(auth_mode="CONFIG_MAP")), node_roles=["x"]), "a NodeRole"),
        (lambda: Platform("p", "prod.yaml"), "a dict or a ClusterSpec, not a str"),
        (lambda: platform(node_groups={"a": {"min_size": 9, "max_size": 3}}), r"node_groups\.a\.min_size"),
        (lambda: platform().add_node_group("a"), r"node_groups\.a: the Platform has this key already"),
        (lambda: platform().add_node_group({"max_size": 3}), "the key comes first"),
        (lambda: platform().add_node_group("b", {"version": "1.34"}), r"node_groups\.b\.version"),
        (lambda: platform().add_addon("coredns"), "already has coredns"),
        (
            lambda: platform().add_access_entry("me", {"principal": role("deployer")}),
            "an access entry already",
        ),
    ],
)
def test_a_wrong_argument_is_refused_by_name(program, message):
    with pytest.raises(SpecError, match=message) as refusal:
        plan(program)
    assert all(isinstance(problem, Problem) for problem in refusal.value.problems)


@pytest.mark.parametrize("own_group", [True, False])
def test_a_platform_has_the_values_that_other_resources_need(own_group):
    def program():
        p = platform(node_security_group=own_group)
        groups = ("cluster_security_group_id", "control_plane_security_group_id", "node_security_group_id")
        for name in ("arn", "version", "vpc_id", "oidc_issuer", *groups):
            pulumi.export(name, getattr(p, name))

    p = plan(program)
    cluster = p.one("eks.Cluster").outputs
    eks_group = cluster["vpcConfig"]["clusterSecurityGroupId"]
    assert p.outputs == {
        "arn": cluster["arn"],
        "version": "1.33",
        "vpc_id": spec()["network"]["vpc_id"],
        "oidc_issuer": cluster["identities"][0]["oidcs"][0]["issuer"],
        "cluster_security_group_id": eks_group,
        "control_plane_security_group_id": p.one("ec2.SecurityGroup", "*control-plane").id,
        "node_security_group_id": p.one("ec2.SecurityGroup", "*nodes").id if own_group else eks_group,
    }


PROGRAM = """\
from eks_components import Platform

parts = {parts!r}
settings = {{"name": "demo", "version": "1.34", "network": {{"zones": 2}}, "node_groups": {{"a": {{}}}}}}
if {added}:
    platform = Platform("p", settings)
    for key, group in parts["node_groups"].items():
        platform.add_node_group(key, group)
    for key, identity in parts["workload_identities"].items():
        platform.add_workload_identity(key, identity)
else:
    Platform("p", settings | parts | {{"node_groups": settings["node_groups"] | parts["node_groups"]}})
"""


@pytest.mark.sandbox
@pytest.mark.soak
def test_added_parts_deploy_and_move_into_the_spec_and_back_with_no_change_in_aws(sandbox):
    parts = {"node_groups": {"b": {"kind": "self_managed"}}, "workload_identities": {"app": APP}}
    stack = sandbox.stack(program=PROGRAM.format(parts=parts, added=True))
    stack.up(check=True)
    groups = {node.group for node in sandbox.cloud.nodes() if node.ready}
    assert len(groups) == 2
    for added in (False, True):
        stack.set_program(PROGRAM.format(parts=parts, added=added))
        assert [change for change in stack.up(check=True).changes if change.type.startswith("aws:")] == []
    stack.destroy(check=True)
    assert (sandbox.cloud.leftovers(), sandbox.cloud.violations(destroying=True)) == ([], [])
