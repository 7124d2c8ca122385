"""Running programs offline: what is recorded, and how failures surface."""

import asyncio
import gc
import json
import weakref

import pulumi
import pulumi_aws as aws
import pytest
from pulumi import ResourceOptions, dynamic

from eks_components import ClusterRef, Platform
from eks_components.errors import InputError
from eks_components.testing import UNKNOWN, plan, plan_project


def cluster_program():
    role = aws.iam.Role("role", name_prefix="shop-", assume_role_policy="{}")
    attachment = aws.iam.RolePolicyAttachment("attachment", role=role.name, policy_arn="arn:policy")
    cluster = aws.eks.Cluster(
        "cluster",
        role_arn=role.arn,
        vpc_config={"subnet_ids": ["subnet-1", "subnet-2"]},
        opts=ResourceOptions(depends_on=[attachment]),
    )
    template = aws.ec2.LaunchTemplate(
        "template", vpc_security_group_ids=[cluster.vpc_config.cluster_security_group_id]
    )
    aws.eks.NodeGroup(
        "nodes",
        cluster_name=cluster.name,
        node_role_arn=role.arn,
        subnet_ids=["subnet-1"],
        scaling_config={"min_size": 1, "desired_size": 2, "max_size": 3},
        launch_template={"id": template.id, "version": template.latest_version.apply(str)},
    )
    pulumi.export("endpoint", cluster.endpoint)


def test_inputs_are_as_the_provider_gets_them():
    nodes = plan(cluster_program).one("eks.NodeGroup")
    assert json.dumps(nodes.inputs["scalingConfig"]) == '{"desiredSize": 2, "maxSize": 3, "minSize": 1}'
    assert nodes.inputs["launchTemplate"]["version"] == "1"
    assert nodes.inputs["nodeRoleArn"].startswith("arn:aws:iam::123456789012:role/shop-2026")


def test_dependencies_are_both_implicit_and_explicit():
    result = plan(cluster_program)
    cluster = result.one("aws:eks/cluster:Cluster")
    assert {result[urn].name for urn in cluster.depends_on} == {"role", "attachment"}
    assert cluster.property_dependencies == {"roleArn": (result.one("iam.Role").urn,)}


def test_two_plans_of_one_program_are_the_same():
    first, second = plan(cluster_program), plan(cluster_program)
    assert [(r.urn, r.inputs, r.outputs) for r in first.resources] == [
        (r.urn, r.inputs, r.outputs) for r in second.resources
    ]


def test_a_first_preview_knows_inputs_and_auto_names_but_nothing_computed():
    result = plan(cluster_program, preview=True)
    nodes = result.one("eks.NodeGroup")
    assert nodes.inputs["clusterName"].startswith("cluster-")
    assert nodes.inputs["nodeRoleArn"] == UNKNOWN
    assert result.one("LaunchTemplate").inputs["vpcSecurityGroupIds"] == [UNKNOWN]
    assert result.outputs == {"endpoint": UNKNOWN}
    assert [(r.urn, r.depends_on) for r in result.resources] == [
        (r.urn, r.depends_on) for r in plan(cluster_program).resources
    ]


@pytest.mark.parametrize(
    ("region", "partition", "suffix"),
    [
        ("us-east-1", "aws", ".com"),
        ("cn-north-1", "aws-cn", ".com.cn"),
        ("us-gov-west-1", "aws-us-gov", ".com"),
    ],
)
def test_placeholders_follow_the_region(region, partition, suffix):
    result = plan(cluster_program, region=region)
    assert result.one("eks.Cluster").outputs["arn"].startswith(f"arn:{partition}:eks:{region}:")
    assert result.outputs["endpoint"].endswith(f"{region}.eks.amazonaws{suffix}")


def test_an_explicit_provider_decides_the_region_and_is_waited_for():
    def program():
        provider = aws.Provider("china", region="cn-north-1")
        aws.kms.Key("key", opts=ResourceOptions(provider=provider))
        pulumi.export("partition", aws.get_partition(opts=pulumi.InvokeOptions(provider=provider)).partition)

    result = plan(program)
    provider, key = result.one("pulumi:providers:aws"), result.one("kms.Key")
    assert key.outputs["arn"].startswith("arn:aws-cn:kms:cn-north-1:")
    assert key.provider == result.lookups[0].provider == provider.urn
    assert result.outputs == {"partition": "aws-cn"}
    result.assert_before(provider, key)


def test_options_are_recorded_and_inherited():
    def program():
        first = aws.kms.Key("first")
        outer = pulumi.ComponentResource(
            "my:index:Outer",
            "outer",
            opts=ResourceOptions(protect=True, retain_on_delete=True, depends_on=[first]),
        )
        inner = pulumi.ComponentResource("my:index:Inner", "inner", opts=ResourceOptions(parent=outer))
        options = ResourceOptions(
            parent=inner,
            delete_before_replace=False,
            ignore_changes=["key_usage"],
            replace_on_changes=["policy"],
            aliases=[pulumi.Alias(name="old", parent=None)],
            import_="key-1",
            deleted_with=first,
            custom_timeouts=pulumi.CustomTimeouts(delete="60m"),
        )
        aws.kms.Key("key", description=pulumi.Output.secret("hush"), opts=options)

    result = plan(program, project="p")
    key, first = result.one("kms.Key", "key"), result.one("kms.Key", "first")
    assert key.urn == "urn:pulumi:dev::p::my:index:Outer$my:index:Inner$aws:kms/key:Key::key"
    assert (key.protect, key.retain_on_delete, key.delete_before_replace) == (True, True, False)
    assert (first.protect, first.retain_on_delete, first.delete_before_replace) == (False, False, None)
    assert (key.ignore_changes, key.replace_on_changes) == (("keyUsage",), ("policy",))
    assert key.aliases == ("urn:pulumi:dev::p::aws:kms/key:Key::old",)
    assert (key.import_id, key.id, key.timeouts) == ("key-1", "key-1", {"delete": "60m"})
    assert (key.deleted_with, key.depends_on) == (first.urn, (first.urn,))
    assert (key.inputs, key.secret_inputs) == ({"description": "hush"}, ("description",))


def test_transforms_run_on_children_and_on_the_whole_stack():
    def tag(args):
        return pulumi.ResourceTransformResult({**args.props, "tags": {"team": "core"}}, args.opts)

    def retain(args):
        options = ResourceOptions.merge(args.opts, ResourceOptions(retain_on_delete=args.custom))
        return pulumi.ResourceTransformResult(args.props, options)

    def pin(args):
        return pulumi.InvokeTransformResult({**args.args, "region": "us-east-2"}, args.opts)

    def program():
        pulumi.runtime.register_resource_transform(tag)
        pulumi.runtime.register_invoke_transform(pin)
        first = aws.kms.Key("first", description=aws.get_region().region)
        parent = pulumi.ComponentResource("my:index:Box", "box", opts=ResourceOptions(transforms=[retain]))
        aws.kms.Key("key", opts=ResourceOptions(parent=parent, depends_on=[first], ignore_changes=["policy"]))

    result = plan(program)
    key, first = result.one("Key", "key"), result.one("Key", "first")
    assert first.inputs == {"description": "us-east-2", "tags": {"team": "core"}}
    assert (key.retain_on_delete, first.retain_on_delete) == (True, False)
    assert (key.depends_on, key.ignore_changes) == ((first.urn,), ("policy",))


def test_subnets_are_in_different_zones_unless_the_test_says_otherwise():
    def program():
        pulumi.export("zones", [aws.ec2.get_subnet(id=f"subnet-{n}").availability_zone for n in (1, 2, 1)])

    assert plan(program).outputs["zones"] == ["eu-west-1a", "eu-west-1b", "eu-west-1a"]
    overridden = plan(program, lookups={"ec2.getSubnet": lambda call: {"availabilityZone": call.args["id"]}})
    assert overridden.outputs["zones"] == ["subnet-1", "subnet-2", "subnet-1"]


def test_the_deployer_resolves_to_its_role():
    def program():
        caller = aws.get_caller_identity_output()
        pulumi.export("role", aws.iam.get_session_context_output(arn=caller.arn).issuer_arn)

    result = plan(program, account="111122223333", preview=True)
    assert result.outputs == {"role": "arn:aws:iam::111122223333:role/deployer"}


def test_overridden_outputs_are_laid_over_the_placeholders():
    result = plan(cluster_program, outputs={"eks.Cluster": {"vpcConfig": {"clusterSecurityGroupId": "sg-1"}}})
    assert result.one("LaunchTemplate").inputs["vpcSecurityGroupIds"] == ["sg-1"]
    assert result.one("eks.Cluster").outputs["vpcConfig"]["subnetIds"] == ["subnet-1", "subnet-2"]


def test_other_stacks_and_existing_resources_are_known_in_a_preview():
    def program():
        pulumi.export("vpc", pulumi.StackReference("org/net/prod").require_output("vpc"))
        pulumi.export("role", aws.iam.Role.get("existing", "ops").arn)

    result = plan(program, preview=True, stacks={"org/net/prod": {"vpc": "vpc-1"}})
    assert result.outputs == {"vpc": "vpc-1", "role": "arn:aws:iam::123456789012:role/ops"}
    assert ([read.name for read in result.reads], result.resources) == (["existing", "org/net/prod"], [])


def test_order_passes_through_a_read():
    def program():
        read = aws.kms.Key.get("read", "key-1", opts=ResourceOptions(depends_on=[aws.kms.Key("key")]))
        aws.kms.Alias("alias", target_key_id=read.arn)

    result = plan(program)
    assert result.one("kms.Alias").depends_on == (result.one("kms.Key").urn,)


def test_a_nested_null_is_absent_and_hides_no_placeholder():
    def program():
        network = {"ip_family": "ipv4", "service_ipv4_cidr": None}
        aws.eks.Cluster("c", role_arn="arn", vpc_config={"subnet_ids": []}, kubernetes_network_config=network)

    cluster = plan(program).one("eks.Cluster")
    assert cluster.inputs["kubernetesNetworkConfig"] == {"ipFamily": "ipv4"}
    assert cluster.outputs["kubernetesNetworkConfig"]["serviceIpv4Cidr"] == "172.20.0.0/16"


def test_warnings_are_collected():
    def program():
        pulumi.warn("plain")
        pulumi.warn("on a resource", aws.kms.Key("key"))

    assert plan(program).warnings == ["plain", "on a resource"]


def refuse(_=None):
    raise InputError("size: 5 is too many.")


@pytest.mark.parametrize(
    "program",
    [
        refuse,
        lambda: aws.kms.Key("key").arn.apply(refuse),
        lambda: aws.kms.Alias("alias", target_key_id=aws.kms.Key("key").id.apply(refuse)),
        lambda: pulumi.error("size: 5 is too many."),
    ],
)
def test_an_input_error_surfaces_as_itself_and_the_next_plan_is_clean(program, capfd):
    with pytest.raises(InputError, match=r"^size: 5 is too many\.$"):
        plan(program)
    assert plan(lambda: None).resources == []
    assert capfd.readouterr().err == ""


def test_two_resources_with_one_name_are_refused_as_by_the_engine():
    with pytest.raises(InputError, match="Duplicate resource URN"):
        plan(lambda: [aws.kms.Key("key"), aws.kms.Key("key")])


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="'regoin'"):
        plan(cluster_program, regoin="us-east-1")


def test_a_plan_leaves_the_sdk_unconfigured_and_works_inside_an_event_loop():
    async def main():
        return plan(cluster_program, preview=True)

    assert len(asyncio.run(main()).resources) == 5
    assert pulumi.runtime.settings.get_monitor() is None
    assert not pulumi.runtime.is_dry_run()


class Ratchet(dynamic.ResourceProvider):
    def check(self, olds, news):
        lowered = news["level"] < olds.get("level", 0)
        return dynamic.CheckResult(news, [dynamic.CheckFailure("level", "It cannot go down.")] * lowered)

    def create(self, props):
        return dynamic.CreateResult("ratchet", {"level": props["level"], "first": props["level"]})

    def update(self, _id, olds, news):
        return dynamic.UpdateResult({"level": news["level"], "first": olds["first"]})


class Remembered(dynamic.Resource):
    pass


def ratchet(level):
    return lambda: pulumi.export("first", Remembered(Ratchet(), "r", {"level": level, "first": None}).first)


def test_a_plan_lets_go_of_its_program():
    stacks = []

    def program():
        stacks.append(weakref.ref(pulumi.runtime.get_root_resource()))
        groups = {"a": {"pre_script": pulumi.Output.secret("echo hidden")}, "b": {"os": "windows"}}
        platform = Platform("shop", {"name_prefix": "shop", "version": "1.35", "node_groups": groups})
        ClusterRef.from_export(platform.ref.export())

    plan(program)
    plan(lambda: None)  # The SDK remembers its last stack.
    gc.collect()
    assert stacks[0]() is None


def test_a_programs_own_dynamic_provider_runs_only_on_request():
    assert plan(ratchet(2)).outputs == {}
    assert plan(ratchet(2), run_dynamic=True).outputs == {"first": 2}
    assert plan(ratchet(2), run_dynamic=True, preview=True).outputs == {"first": UNKNOWN}


def test_a_dynamic_provider_meets_the_previous_plan_as_its_state():
    before = plan(ratchet(2), run_dynamic=True)
    assert plan(ratchet(3), run_dynamic=True, previous=before).outputs == {"first": 2}
    with pytest.raises(InputError, match=r"^It cannot go down\.$"):
        plan(ratchet(1), run_dynamic=True, previous=before, preview=True)


def test_a_project_is_planned_with_its_stacks_config_again_and_again(tmp_path):
    (tmp_path / "infra").mkdir()
    (tmp_path / "Pulumi.yaml").write_text("name: shop\nruntime: python\nmain: infra/\nconfig: {size: 1}\n")
    (tmp_path / "Pulumi.prod.yaml").write_text("config: {aws:region: us-east-1, shop:tags: {team: core}}\n")
    (tmp_path / "infra/__main__.py").write_text("import shop_keys\n")
    (tmp_path / "infra/shop_keys.py").write_text(
        "import pulumi, pulumi_aws as aws\n"
        "config = pulumi.Config()\n"
        "aws.kms.Key('key', tags=config.require_object('tags'), description=config.require('size'))\n"
    )
    key = plan_project(tmp_path, stack="prod").one("kms.Key")
    assert key.inputs == {"description": "1", "tags": {"team": "core"}}
    assert ":us-east-1:" in key.outputs["arn"]
    assert (
        plan_project(tmp_path, stack="prod", config={"size": 2}).one("kms.Key").inputs["description"] == "2"
    )


def test_a_directory_with_no_project_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Pulumi\.yaml: cannot be read"):
        plan_project(tmp_path)
