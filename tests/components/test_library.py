"""The components in users' own programs."""

import json
import subprocess
import sys

import pulumi
import pulumi_aws as aws
import pytest

from eks_components import (
    Addon,
    AwsAuth,
    Cluster,
    ClusterRef,
    ClusterSpec,
    ControlPlaneSpec,
    InputError,
    Karpenter,
    ManagedNodeGroup,
    Network,
    NodeGroupSpec,
    NodeRole,
    Platform,
    SelfManagedNodeGroup,
)
from eks_components.testing import UNKNOWN, plan
from tests.components.support import node_config, planned, rows, spec
from tests.support.repository import ROOT
from tests.support.specs import role


def cluster(**settings):
    return Cluster("c", ControlPlaneSpec(**spec(**settings)))


def test_the_parts_compose_by_hand_in_the_right_order():
    def program():
        network = Network("net")
        c = Cluster(
            "c", ControlPlaneSpec(name="demo", version="1.34", auth_mode="CONFIG_MAP"), network=network
        )
        nodes = NodeRole("nodes", c.ref)
        auth = AwsAuth("aws-auth", c, node_roles=[nodes])
        Addon("cni", c.ref, "vpc-cni")
        ManagedNodeGroup("a", c.ref, role=nodes, aws_auth=auth)
        Addon("dns", c.ref, "coredns")

    p = plan(program)
    group = p.one("eks.NodeGroup")
    p.assert_before([p.one("ConfigMap", "aws-auth"), p.one("eks.Addon", "cni"), p.one("NatGateway")], group)
    p.assert_before(group, p.one("eks.Addon", "dns"))
    assert [row["rolearn"] for row in rows(p)] == [group.inputs["nodeRoleArn"]]


def with_cni(**settings):
    c = cluster(**settings)
    Addon("cni", c.ref, "vpc-cni")
    return c


def role_not_listed():
    c = with_cni(auth_mode="CONFIG_MAP")
    ManagedNodeGroup("a", c.ref, role=NodeRole("nodes"), aws_auth=AwsAuth("auth", c))


def early_addon_late():
    ref = with_cni().ref
    ManagedNodeGroup("a", ref)
    Addon("proxy", ref, "kube-proxy")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda: ManagedNodeGroup("a", with_cni(auth_mode="CONFIG_MAP").ref), "must wait for aws-auth"),
        (role_not_listed, "its role is not in aws-auth"),
        (lambda: ManagedNodeGroup("a", cluster().ref), "no CNI"),
        (early_addon_late, "Declare it first"),
        (lambda: Addon("dns", cluster().ref, "coredns"), "Declare a node group"),
        (lambda: AwsAuth("auth", cluster()), "ignores aws-auth"),
        (
            lambda: Cluster("c", ClusterSpec(**spec(node_groups={"a": {}}))),
            "node_groups: Cluster builds only",
        ),
        (lambda: ManagedNodeGroup("a", with_cni().ref, NodeGroupSpec(version="1.34")), r"1\.34"),
        (lambda: ManagedNodeGroup("a", with_cni().ref, NodeGroupSpec(kind="self_managed")), "other class"),
        (lambda: ManagedNodeGroup("a", with_cni().ref, role=NodeRole("r", kind="windows")), "kind='linux'"),
    ],
)
def test_a_composition_that_would_fail_on_aws_is_refused(program, message):
    with pytest.raises(InputError, match=message):
        plan(program)


@pytest.mark.parametrize("gated", [True, False])
@pytest.mark.parametrize("kind", [ManagedNodeGroup, SelfManagedNodeGroup])
def test_a_group_that_sends_no_version_is_still_held_back_by_the_check_of_it(monkeypatch, kind, gated):
    if not gated:
        monkeypatch.setattr(f"{kind.__module__}.gated", lambda value, *gates: value)
    made, too_new = [], NodeGroupSpec(os="al2023", ami_id="ami-1", version="1.34")
    groups = dict.fromkeys(("eks.NodeGroup", "autoscaling.Group"), made.append)
    exported = plan(lambda: pulumi.export("ref", cluster().ref.export())).outputs["ref"]
    with pytest.raises(InputError, match="newer than the control plane"):
        plan(lambda: kind("a", ClusterRef.from_export(exported), too_new), outputs=groups)
    assert bool(made) != gated


def test_an_explicit_provider_serves_every_resource_and_lookup():
    def program():
        far = aws.Provider("far", region="ap-south-1")
        settings = spec(network={}, node_groups={"a": {}, "b": {"kind": "self_managed"}}, karpenter=True)
        platform = Platform("p", ClusterSpec(**settings), opts=pulumi.ResourceOptions(provider=far))
        SelfManagedNodeGroup("later", platform.ref)  # No options: it follows its cluster.

    p = plan(program)
    far = p.one("pulumi:providers:aws").urn
    assert {r.provider for r in p.resources if r.type.startswith("aws:")} == {far}
    assert {lookup.provider for lookup in p.lookups if lookup.token.startswith("aws:")} == {far}


def test_the_callers_edges_reach_every_child():
    def program():
        first = aws.sqs.Queue("first")
        Platform(
            "p", ClusterSpec(**spec(node_groups={"a": {}})), opts=pulumi.ResourceOptions(depends_on=[first])
        )

    p = plan(program)
    p.assert_before(p.one("sqs.Queue"), p.one("Platform"))


def kubeconfig(provider=None, config=None, **settings):
    def program():
        opts = pulumi.ResourceOptions(provider=aws.Provider("mine", **provider)) if provider else None
        output = Platform("p", ClusterSpec(**spec(**settings)), opts=opts).kubeconfig
        pulumi.export("text", output)
        pulumi.export("secret", pulumi.Output.from_input(output.is_secret()))

    outputs = plan(program, config=config or {}).outputs
    (user,) = json.loads(outputs["text"])["users"]
    assert list(user["user"]) == ["exec"]
    return user["user"]["exec"], outputs["secret"]


GET_TOKEN = ["eks", "get-token", "--cluster-name", "demo", "--region", "eu-west-1", "--output", "json"]
ASSUMED = [*GET_TOKEN, "--role-arn", role("ci"), "--profile", "staging"]


@pytest.mark.parametrize(
    ("options", "args"),
    [
        ({}, GET_TOKEN),
        ({"kubeconfig": {"role_arn": role("ci"), "profile": "staging"}}, ASSUMED),
        (
            {
                "provider": {
                    "region": "eu-west-1",
                    "profile": "staging",
                    "assume_roles": [{"role_arn": role("ci")}],
                }
            },
            ASSUMED,
        ),
        (
            {"config": {"aws:profile": "staging", "aws:assumeRoles": json.dumps([{"roleArn": role("ci")}])}},
            ASSUMED,
        ),
    ],
)
def test_the_kubeconfig_acts_as_the_provider_and_stores_no_token(options, args):
    command, secret = kubeconfig(**options)
    assert (command["command"], command["args"], secret) == ("aws", args, False)


def test_a_kubeconfig_that_carries_the_providers_keys_is_secret():
    command, secret = kubeconfig(
        provider={"region": "eu-west-1", "access_key": "dummy", "secret_key": "dummy"}
    )
    assert [variable["name"] for variable in command["env"]] == ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    assert secret


def test_the_exported_provider_knows_its_cluster_and_forces_nothing():
    p = plan(lambda: Platform("p", ClusterSpec(**spec())).kubernetes_provider())
    inputs = p.one("pulumi:providers:kubernetes").inputs
    assert inputs["clusterIdentifier"] == p.one("eks.Cluster").outputs["endpoint"]
    assert not {"upsertExistingObjects", "enablePatchForce", "enableConfigMapMutable"} & inputs.keys()


def test_values_unknown_at_preview_change_no_resource_name():
    def program():
        vpc, policy = aws.ec2.Vpc("vpc"), aws.iam.Policy("policy", policy="{}")
        settings = spec(
            network={"vpc_id": vpc.id, "subnet_ids": [aws.ec2.Subnet(n, vpc_id=vpc.id).id for n in "ab"]},
            node_groups={"a": {"role": {"policies": {"storage": policy.arn}}, "tags": {"vpc": vpc.id}}},
            addons={"coredns": {"values": {"replicaCount": policy.arn.apply(len)}}},
            access_entries={"ops": {"principal": aws.iam.Role("ops", assume_role_policy="{}").arn}},
            auth_mode="API_AND_CONFIG_MAP",
        )
        Platform("p", ClusterSpec(**settings))

    preview, update = plan(program, preview=True), plan(program)
    assert {r.urn for r in preview.resources} == {r.urn for r in update.resources}
    assert preview.one("RolePolicyAttachment", "*-storage").inputs["policyArn"] == UNKNOWN
    assert "Output" not in repr([r.inputs for r in update.resources])


def nodes_elsewhere(group, **settings):
    exported = plan(
        lambda: pulumi.export("cluster", Platform("p", ClusterSpec(**spec(**settings))).ref.export())
    )

    def program():
        ref = ClusterRef.from_export(pulumi.StackReference("org/p/s").get_output("cluster"))
        SelfManagedNodeGroup("far", ref, NodeGroupSpec(**group))

    return exported, plan(program, stacks={"org/p/s": exported.outputs})


def test_nodes_join_a_cluster_in_another_stack():
    first, second = nodes_elsewhere({}, tags={"team": "core"}, prefix_delegation=True)
    config = node_config(second.one("LaunchTemplate", tags={"team": "core"}))
    assert config["cluster"]["apiServerEndpoint"] == first.one("eks.Cluster").outputs["endpoint"]
    assert config["kubelet"]["config"]["maxPods"] == 110
    second.assert_before(second.one("eks.AccessEntry", type="EC2_LINUX"), second.one("autoscaling.Group"))


def test_nodes_in_another_stack_need_their_row_in_config_map_mode():
    settings = {"auth_mode": "CONFIG_MAP", "aws_auth": {"node_roles": [{"arn": role("far")}]}}
    assert nodes_elsewhere({"role_arn": role("far")}, **settings)[1].one("autoscaling.Group")
    with pytest.raises(InputError, match="other is not in the cluster's aws-auth"):
        nodes_elsewhere({"role_arn": role("other")}, **settings)


def test_something_else_than_an_exported_reference_is_refused():
    with pytest.raises(InputError, match="not an exported ClusterRef"):
        plan(lambda: ClusterRef.from_export({"name": "demo"}))


def test_karpenter_alone_tags_what_it_discovers_and_gives_the_charts_values():
    def program():
        ref = with_cni().ref
        Addon("agent", ref, "eks-pod-identity-agent")
        pulumi.export("values", Karpenter("k", ref).values)

    p = plan(program)
    assert len(p.select("ec2.Tag", key="karpenter.sh/discovery")) == 3
    assert p.outputs["values"]["settings"]["interruptionQueue"] == p.one("sqs.Queue").outputs["name"]


def test_an_override_sets_any_provider_argument():
    overrides = {
        "ec2.LaunchTemplate/*": {
            "cpu_options": {"threads_per_core": 1},
            "metadata_options": {"instance_metadata_tags": "enabled"},
        }
    }
    assert planned(node_groups={"a": {}}, overrides=overrides).one(
        "LaunchTemplate",
        cpuOptions={"threadsPerCore": 1},
        metadataOptions={"httpTokens": "required", "instanceMetadataTags": "enabled"},
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"eks.Clustre": {"name": "x"}}, r"Did you mean eks\.Cluster"),
        ({"eks.Cluster": {"verion": "1"}}, "Did you mean version"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        planned(overrides=overrides)


def loaded_by(auth_mode):
    """The modules in a process that has declared a whole Platform."""
    code = (
        "import sys; from tests.components.on_plain_mocks import main; "
        f"main({spec(auth_mode=auth_mode, node_groups={'a': {}})!r}, {{}}, False); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=ROOT)
    return set(done.stdout.splitlines()[-1].split())


def test_a_platform_loads_no_tooling_and_in_api_mode_no_kubernetes_resource_class():
    in_api_mode, with_aws_auth = loaded_by("API"), loaded_by("CONFIG_MAP")
    config_map = "pulumi_kubernetes.core.v1.ConfigMap"
    assert (config_map in in_api_mode, config_map in with_aws_auth) == (False, True)
    tooling = {f"eks_components.{part}" for part in ("adopt", "cli", "policy", "sandbox", "testing")}
    assert not (tooling | {"pulumi_eks"}) & with_aws_auth
