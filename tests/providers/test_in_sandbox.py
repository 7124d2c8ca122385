"""The adapters between the real engine, the real provider and a real API server."""

import json
import time
import uuid
from contextlib import closing

import pytest

from eks_components.sandbox import kubeconfig, tools
from eks_components.sandbox.providers.aws import renames, settings
from eks_components.sandbox.providers.aws.catalog import Catalog
from eks_components.sandbox.providers.aws.members import Members
from eks_components.sandbox.providers.aws.plugin import AwsPlugin
from eks_components.sandbox.providers.aws.pool import Pool
from eks_components.sandbox.providers.aws.schema import Schemas
from eks_components.sandbox.providers.kubernetes.plugin import KubernetesPlugin
from eks_components.sandbox.providers.plugin import (
    Engine,
    InvalidInputs,
    Options,
    PartialFailure,
    ProviderError,
    State,
    Urn,
)
from tests.cloud.account import NODE_POLICIES, SUBNETS, VPC

pytestmark = pytest.mark.sandbox

TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "eks.amazonaws.com"}}
        ],
    }
)
CLUSTER = Urn("aws:eks/cluster:Cluster", "cluster")
LOG_GROUP = Urn("aws:cloudwatch/logGroup:LogGroup", "logs")
CONFIG_MAP = Urn("kubernetes:core/v1:ConfigMap", "map")
PATCH = Urn("kubernetes:core/v1:ConfigMapPatch", "patch")


def create(plugin, urn, inputs, **options):
    return plugin.create(urn, plugin.check(urn, {}, inputs, b""), Options(**options))


def update(plugin, urn, state, inputs, **options):
    return plugin.update(urn, state, plugin.check(urn, state.inputs, inputs, b""), Options(**options))


def program(body):
    return f"import pulumi\nimport pulumi_aws as aws\nTRUST = {TRUST!r}\n{body}"


@pytest.fixture(scope="module")
def box(module_sandbox):
    return module_sandbox


@pytest.fixture(scope="module")
def pool(box, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("provider"))
        with closing(Pool(box.tools.provider, box.env["AWS_ENDPOINT_URL"])) as pool:
            yield pool


@pytest.fixture(scope="module")
def schemas(box, pool):
    return Schemas(box.tools.provider, tools.cache_dir(), pool.fetch_schemas)


@pytest.fixture(scope="module")
def catalog(schemas):
    return Catalog(schemas, Members(tools.cache_dir()))


@pytest.fixture(scope="module")
def aws(box, catalog, pool):
    plugin = AwsPlugin("aws", Engine(box.env, "/"), catalog, pool)
    plugin.configure({"defaultTags": '{"tags": {"team": "core"}}'})
    return plugin


def test_the_engine_creates_previews_nothing_and_keeps_secrets_and_each_providers_region(box):
    stack = box.stack(
        name="life",
        program=program("""
far = aws.Provider("far", region="us-west-2", default_tags={"tags": {"team": "core"}})
role = aws.iam.Role("role", assume_role_policy=TRUST)
note = aws.ssm.Parameter("note", type="String", value="sensitive-value", description=role.arn,
    opts=pulumi.ResourceOptions(provider=far))
pulumi.export("note", {"arn": note.arn, "tags": note.tags_all})

class Echo(pulumi.dynamic.ResourceProvider):
    def create(self, props):
        return pulumi.dynamic.CreateResult("echo", {})
class Echoed(pulumi.dynamic.Resource):
    pass
pulumi.export("dynamic", Echoed(Echo(), "echo", {}).id)
"""),
    )
    stack.up(check=True)
    outputs = stack.outputs()
    assert ":us-west-2:" in outputs["note"]["arn"]
    assert (outputs["note"]["tags"], outputs["dynamic"]) == ({"team": "core"}, "echo")
    note = next(item for item in stack.resources() if item["type"].startswith("aws:ssm"))
    assert "sensitive-value" not in json.dumps(note["outputs"])
    assert stack.preview("--refresh", check=True).changes == []


def test_the_engine_imports_what_the_program_matches_and_refuses_what_it_does_not(box):
    box.client("iam").create_role(RoleName="old", AssumeRolePolicyDocument=TRUST, Description="ours")
    source = """aws.iam.Role("old", name="old", assume_role_policy=TRUST, description=%r,
    opts=pulumi.ResourceOptions(import_="old"))"""
    stack = box.stack(name="import", program=program(source % "theirs"))
    assert "do not match" in stack.up().output
    stack.set_program(program(source % "ours"))
    assert [change.op for change in stack.up(check=True).changes] == ["import"]


def test_a_resource_that_was_made_but_failed_stays_in_state(box):
    stack = box.stack(name="half", program=program('aws.cloudwatch.LogGroup("half", retention_in_days=7)'))
    box.cloud.fail("logs:PutRetentionPolicy")
    assert not stack.up().ok
    assert [item["initErrors"] for item in stack.resources() if item["type"].startswith("aws:")]
    stack.destroy(check=True)
    assert box.client("logs").describe_log_groups(logGroupNamePrefix="half")["logGroups"] == []


def test_a_killed_engines_provider_makes_no_further_call(box):
    stack = box.stack(name="kill", program=program('aws.cloudwatch.LogGroup("kill", retention_in_days=7)'))
    hold = box.cloud.hold("logs:CreateLogGroup", when="after")
    running = stack.start("up")
    assert hold.wait()
    running.kill()
    running.wait()
    stack.export()  # Gives a provider that lived on the time to be noticed.
    hold.release(proceed=True)
    stack.export()
    (group,) = box.client("logs").describe_log_groups(logGroupNamePrefix="kill")["logGroups"]
    assert "retentionInDays" not in group


def test_every_renamed_token_has_its_terraform_type(schemas, catalog):
    assert set(renames.MEMBERS.values()) <= {*schemas.names("resource"), *schemas.names("data")}
    assert catalog.shape("aws:autoscaling/tag:Tag").terraform_name == "aws_autoscaling_group_tag"
    assert catalog.shape("aws:index/getRegion:getRegion").terraform_name == "aws_region"
    with pytest.raises(ProviderError, match="no such type"):
        catalog.shape("aws:eks/nothing:Nothing")


@pytest.mark.parametrize("key", ["roleArn", "role_arn"])
def test_settings_take_either_spelling_and_can_name_no_endpoint_but_the_sandboxs(catalog, key):
    given = {"assumeRoles": json.dumps([{key: "arn"}]), "endpoints": '[{"eks": "http://127.0.0.1:2"}]'}
    config = settings.provider_config(catalog.provider(), given, "http://127.0.0.1:1")
    assert config["assume_role"][0]["role_arn"] == "arn"
    assert set(config["endpoints"][0].values()) == {"http://127.0.0.1:1"}


def test_a_new_region_replaces_the_provider_even_if_the_old_one_came_from_the_environment(aws):
    old = aws.check_config({})
    changes = aws.diff_config(old, aws.check_config({"region": "us-west-2", "profile": "ops"})).changes
    assert {change.path[0]: change.replaces for change in changes} == {"profile": False, "region": True}


def test_a_custom_timeout_reaches_the_provider(box, aws):
    unanswered = box.cloud.hold("sqs:GetQueueAttributes")
    with pytest.raises(PartialFailure, match=r"timeout while waiting|deadline exceeded"):
        create(aws, Urn("aws:sqs/queue:Queue", "slow"), {}, timeout=1)
    unanswered.release()


def test_the_providers_own_validation_names_the_property(aws):
    with pytest.raises(InvalidInputs, match=r"retentionInDays: .*got 2"):
        create(aws, LOG_GROUP, {"retentionInDays": 2})


def test_a_refresh_finds_drift_and_then_a_deletion(box, aws):
    state = create(aws, LOG_GROUP, {"retentionInDays": 7})
    box.client("logs").put_retention_policy(logGroupName=state.id, retentionInDays=30)
    drifted = aws.read(LOG_GROUP, state)
    (change,) = aws.diff(LOG_GROUP, drifted, state.inputs, Options()).changes
    assert change.path == ("retentionInDays",)
    assert not aws.diff(LOG_GROUP, drifted, state.inputs, Options(ignore_changes=(change.path,))).changes
    aws.delete(LOG_GROUP, state, Options())
    assert aws.read(LOG_GROUP, state) is None


@pytest.fixture(scope="module")
def cluster(box, aws):
    role = box.client("iam").create_role(RoleName="control", AssumeRolePolicyDocument=TRUST)["Role"]["Arn"]
    policy = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
    box.client("iam").attach_role_policy(RoleName="control", PolicyArn=policy)
    box.cloud.seed({"vpc_id": VPC, "subnet_ids": SUBNETS})
    access = {"authenticationMode": "API_AND_CONFIG_MAP", "bootstrapClusterCreatorAdminPermissions": True}
    state = create(
        aws, CLUSTER, {"roleArn": role, "vpcConfig": {"subnetIds": SUBNETS}, "accessConfig": access}
    )
    yield state
    aws.delete(CLUSTER, state, Options())
    assert aws.read(CLUSTER, state) is None


@pytest.fixture(scope="module")
def kubernetes(box, cluster):
    arguments = ["eks", "get-token", "--cluster-name", cluster.id]
    command = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": arguments}
    authority = cluster.outputs["certificateAuthority"]["data"]
    document = kubeconfig.document("demo", cluster.outputs["endpoint"], authority, exec=command)

    def provider(role="deployer", **config):
        plugin = KubernetesPlugin("kubernetes", Engine(box.env_for(role=role), str(box.directory)))
        plugin.configure({"kubeconfig": json.dumps(document), **config})
        return plugin

    return provider


def test_a_create_collides_which_preview_hides_and_only_upsert_takes_the_object(kubernetes):
    plain, body = kubernetes(enablePatchForce="true"), {"metadata": {"name": "taken"}, "data": {"a": "1"}}
    create(plain, CONFIG_MAP, body)
    create(plain, CONFIG_MAP, body, preview=True)
    with pytest.raises(ProviderError, match='configmaps "taken" already exists'):
        create(plain, CONFIG_MAP, body)
    body["data"] = {"a": "2"}
    with pytest.raises(ProviderError, match="conflict"):
        create(kubernetes(upsertExistingObjects="true"), CONFIG_MAP, body)
    forced = kubernetes(upsertExistingObjects="true", enablePatchForce="true")
    assert create(forced, CONFIG_MAP, body).outputs["data"] == {"a": "2"}


def test_the_first_update_takes_over_the_fields_of_the_create(kubernetes):
    plugin = kubernetes()
    state = create(plugin, CONFIG_MAP, {"data": {"a": "1", "b": "1"}})
    update(plugin, CONFIG_MAP, state, {"data": {"a": "3"}}, preview=True)
    assert plugin.read(CONFIG_MAP, state).outputs["data"] == {"a": "1", "b": "1"}
    assert update(plugin, CONFIG_MAP, state, {"data": {"a": "2"}}).outputs["data"] == {"a": "2"}
    plugin.delete(CONFIG_MAP, state, Options())
    assert plugin.read(CONFIG_MAP, state) is None


def test_a_forced_patch_shows_as_drift_and_deleting_it_removes_its_field(kubernetes):
    plugin = kubernetes()
    state = create(plugin, CONFIG_MAP, {"metadata": {"name": "shared"}, "data": {"a": "1", "b": "1"}})
    metadata = {"name": "shared", "annotations": {"pulumi.com/patchForce": "true"}}
    patch = create(plugin, PATCH, {"metadata": metadata, "data": {"a": "2"}})
    assert plugin.read(CONFIG_MAP, state).inputs["data"] == {"a": "2", "b": "1"}
    plugin.delete(PATCH, patch, Options())
    imported = plugin.read(CONFIG_MAP, State("default/shared", {}, {}))
    assert imported.inputs["data"] == {"b": "1"}
    matching = plugin.check(CONFIG_MAP, {}, {"metadata": {"name": "shared"}, "data": {"b": "1"}}, b"")
    assert plugin.diff(CONFIG_MAP, imported, matching, Options()).changes == []


def test_an_update_conflicts_with_anothers_field_unless_it_is_ignored(kubernetes):
    plugin, metadata = kubernetes(), {"name": "scaled"}
    state = create(plugin, CONFIG_MAP, {"metadata": metadata, "data": {"size": "1"}})
    create(kubernetes(enablePatchForce="true"), PATCH, {"metadata": metadata, "data": {"size": "7"}})
    body = {"metadata": metadata, "data": {"size": "1", "new": "1"}}
    with pytest.raises(ProviderError, match="conflict"):
        update(plugin, CONFIG_MAP, state, body)
    updated = update(plugin, CONFIG_MAP, state, body, ignore_changes=(("data", "size"),))
    assert updated.outputs["data"] == {"size": "7", "new": "1"}


def test_a_custom_resource_follows_its_definition(kubernetes):
    plugin = kubernetes()
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Pool", "plural": "pools"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    definition = Urn("kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition", "pools")
    create(plugin, definition, {"metadata": {"name": "pools.example.com"}, "spec": spec})
    state = create(plugin, Urn("kubernetes:example.com/v1:Pool", "pool"), {"spec": {"size": 2}})
    assert (state.id[:5], state.outputs["spec"]) == ("pool-", {"size": 2})


def test_a_caller_with_no_access_is_locked_out(kubernetes):
    with pytest.raises(ProviderError, match="asked for the client to provide credentials"):
        create(kubernetes(role="outsider"), CONFIG_MAP, {})


def make_admin(box, cluster, role, delay):
    box.cloud.delay_access(delay)
    eks, entry = box.client("eks"), {"clusterName": cluster.id, "principalArn": box.cloud.role_arn(role)}
    eks.create_access_entry(**entry)
    policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
    eks.associate_access_policy(**entry, policyArn=policy, accessScope={"type": "cluster"})


def test_a_new_access_entry_works_only_after_its_delay(box, cluster):
    make_admin(box, cluster, "late", delay=3600)
    make_admin(box, cluster, "soon", delay=1)
    time.sleep(1)
    assert box.kubectl("get", "namespaces", role="soon").returncode == 0
    assert "must be logged in" in box.kubectl("get", "namespaces", role="late").stderr


def test_a_provider_whose_one_probe_was_refused_stays_locked_out(box, cluster, kubernetes):
    too_early = kubernetes(role="newcomer")
    with pytest.raises(ProviderError, match="cluster is unreachable"):
        create(too_early, CONFIG_MAP, {})
    make_admin(box, cluster, "newcomer", delay=0)
    assert create(kubernetes(role="newcomer"), CONFIG_MAP, {}).id
    with pytest.raises(ProviderError, match="cluster is unreachable"):
        create(too_early, CONFIG_MAP, {})


def test_a_cut_endpoint_drops_all_but_the_admin_until_faults_are_cleared(box, kubernetes):
    box.cloud.cut_endpoint()
    with pytest.raises(ProviderError, match="cluster is unreachable"):
        create(kubernetes(), CONFIG_MAP, {})
    assert box.kube_get("namespaces")["items"]
    box.cloud.clear_faults()
    assert create(kubernetes(), CONFIG_MAP, {}).id


@pytest.fixture
def node(box, cluster):
    iam, eks = box.client("iam"), box.client("eks")
    trust = TRUST.replace("eks.amazonaws.com", "ec2.amazonaws.com")
    role = iam.create_role(RoleName="node", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    for policy in NODE_POLICIES:
        iam.attach_role_policy(RoleName="node", PolicyArn=f"arn:aws:iam::aws:policy/{policy}")
    group = {"clusterName": cluster.id, "nodegroupName": "one"}
    sizes = {"minSize": 1, "desiredSize": 1, "maxSize": 1}
    eks.create_nodegroup(**group, nodeRole=role, subnets=SUBNETS, scalingConfig=sizes)
    box.cloud.set_patience(0.5)
    yield
    box.cloud.set_patience(20)
    eks.delete_nodegroup(**group)


def workload(cpu="100m", annotations=None, **spec):
    container = {"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu}}}
    labels = {"app": uuid.uuid4().hex}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec |= {"selector": {"matchLabels": labels}, "template": template}
    return {"metadata": {"annotations": annotations or {}}, "spec": spec}


def test_a_workload_is_waited_for_and_one_that_cannot_run_fails_with_the_reason(box, kubernetes, node):
    plugin, deployment = kubernetes(), Urn("kubernetes:apps/v1:Deployment", "web")
    for kind, count in [("StatefulSet", "readyReplicas"), ("DaemonSet", "numberReady")]:
        assert (
            create(plugin, Urn(f"kubernetes:apps/v1:{kind}", "web"), workload()).outputs["status"][count] == 1
        )
    body = workload(replicas=2, minReadySeconds=1)
    state = create(plugin, deployment, body)
    assert state.outputs["status"]["availableReplicas"] == 2

    body["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "3"
    with pytest.raises(PartialFailure, match=r"(?s)updatedReplicas is 1, not 2.*Insufficient cpu") as failed:
        update(plugin, deployment, state, body)
    plugin.delete(deployment, failed.value.state, Options())
    selector = "--selector=app=" + body["spec"]["selector"]["matchLabels"]["app"]
    assert box.kubectl("get", "pods", selector, admin=True, check=True).stdout == ""

    assert create(plugin, deployment, workload("3", {"pulumi.com/skipAwait": "true"})).id
    seen = create(plugin, deployment, workload("3", {"pulumi.com/waitFor": "jsonpath={.status.replicas}=1"}))
    assert seen.outputs["status"]["replicas"] == 1
    with pytest.raises(PartialFailure, match="not condition=Available"):
        create(plugin, deployment, workload("3", {"pulumi.com/waitFor": "condition=Available"}))
