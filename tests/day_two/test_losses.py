"""Edits and flags that would lose the cluster, its key, its logs or a policy."""

import re
import shlex

import pytest

from tests.day_two.live import Live
from tests.support.runs import done
from tests.support.specs import NETWORK

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

LOGS = {"types": ["audit"], "retention_days": 365}


def created(sandbox):
    return Live(sandbox, encryption=True, logs=LOGS, node_groups={"a": {}}).created()


def urn(live, ending):
    (found,) = (resource["urn"] for resource in live.stack.resources() if resource["urn"].endswith(ending))
    return found


def retentions(live):
    groups = live.sandbox.client("logs").describe_log_groups(logGroupNamePrefix="/aws/eks/")["logGroups"]
    return [group.get("retentionInDays") for group in groups]


def test_another_region_is_refused_even_with_no_preview(live):
    region = live.stack.region
    live.stack.set_config("aws:region", "eu-central-1")
    try:
        with live.changing_nothing():
            assert f"aws:region: changing it from {region} to eu-central-1" in live.attempt().message
    finally:
        live.stack.set_config("aws:region", region)
    assert done(live.preview().check()) == []


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("Key::cluster", "make its encryption key anew"),
        ("role:Role::cluster", "make its role anew"),
        ("cluster:Cluster::cluster", "make the cluster itself anew"),
        ("a-node-AmazonEKS_CNI_Policy", "takes the policy from the role"),
        ("RolePolicy::cluster-encryption", "takes the policy from the role"),
    ],
)
def test_replacing_on_request_is_refused_where_it_would_lose_something(live, ending, message):
    assert message in live.refusal(f"--replace={urn(live, ending)}")


@pytest.mark.soak
@pytest.mark.parametrize("without", ["", "deleting_first"])
def test_what_a_create_overwrites_is_still_there_after_it_was_replaced_on_request(sandbox, without):
    group = {"labels": {"pool": "a"}, "autoscaler_tags": True}
    settings = {"karpenter": True, "tags": {"team": "core"}, "node_groups": {"a": group}}
    live = Live(sandbox, {"without": without}, **settings).created()
    kinds = ("aws:ec2/tag:Tag", "aws:autoscaling/tag:Tag", "aws:cloudwatch/eventTarget:EventTarget")
    urns = [r["urn"] for r in live.stack.resources() if r["type"] in kinds]
    assert len(urns) > len(kinds)
    live.change(*(f"--replace={each}" for each in urns))
    lost = [line for line in done(live.preview("--refresh").check()) if line.startswith("create")]
    assert len(lost) == (len(urns) if without else 0)


@pytest.mark.soak
def test_a_policy_that_was_detached_by_hand_is_attached_again(live):
    (attachment,) = (r["outputs"] for r in live.stack.resources() if r["urn"].endswith("EKS_CNI_Policy"))
    live.sandbox.client("iam").detach_role_policy(
        RoleName=attachment["role"], PolicyArn=attachment["policyArn"]
    )
    live.stack.set_spec(live.spec)
    result = live.stack.up("--refresh", preview=True, check=True)
    assert "create RolePolicyAttachment cluster-a-node-AmazonEKS_CNI_Policy" in done(result)


def test_a_renamed_component_is_refused_every_time_and_an_alias_keeps_its_cluster(live):
    with live.configured(name="renamed"), live.changing_nothing():
        for _ in range(2):
            assert "Pulumi would delete that cluster" in live.attempt().message
    assert done(live.change()) == []
    with live.configured(name="renamed", aliases=["cluster"]):
        planned = done(live.preview().check())
    assert [line for line in planned if line.split()[1] in ("Cluster", "Key", "LogGroup")] == []


@pytest.mark.soak
def test_a_component_moved_under_a_parent_is_refused_and_an_alias_keeps_all_of_it(live):
    with live.configured(parent=True):
        assert "Pulumi would delete that cluster" in live.refusal()
    with live.configured(parent=True, was_at_root=True):
        assert done(live.preview().check()) == []


@pytest.mark.soak
def test_a_cluster_declared_before_the_others_is_let_in_by_the_flag_that_its_refusal_gives(live):
    with live.configured(cluster_before=True):
        flag = shlex.split(re.search(r"`(--replace .*?)`", live.refusal())[1])
        planned = done(live.preview(*flag).check())
    assert ("create Cluster before" in planned, {line.split()[0] for line in planned}) == (True, {"create"})


@pytest.mark.soak
def test_a_key_replaced_with_no_preview_stays_in_use_and_the_manual_mends_the_state(live):
    key = live.cluster["encryptionConfig"][0]["provider"]["keyArn"]
    assert "make its encryption key anew" in live.attempt(f"--replace={urn(live, 'Key::cluster')}").message
    assert not live.stack.up().ok

    state = live.stack.export()
    resources = state["deployment"]["resources"]
    for old in [each for each in resources if each.get("delete")]:
        first, second = (index for index, each in enumerate(resources) if each["urn"] == old["urn"])
        resources[first]["delete"] = old.pop("delete")
        resources[first], resources[second] = resources[second], resources[first]
    live.stack.import_(state)
    assert "delete-replaced Key cluster" in done(live.stack.up(check=True))
    assert live.sandbox.client("kms").describe_key(KeyId=key)["KeyMetadata"]["KeyState"] == "Enabled"
    assert done(live.preview().check()) == []


def test_a_rollback_is_refused_before_the_clusters_step_under_any_flag(live):
    for flags in ((), (f"--target={urn(live, 'cluster:Cluster::cluster')}",)):
        with live.changing_nothing():
            assert "allow_rollback" in live.attempt(*flags, version="1.32").message


def test_no_edit_of_logs_deletes_or_shortens_them_unasked(live):
    for logs in ({"retention_days": None}, {"types": []}, {"types": ["audit"], "manage_group": False}):
        live.change(logs=logs)
        assert retentions(live) == [365]
    live.change(logs={"manage_group": None, "retention_days": 30})
    assert retentions(live) == [30]


@pytest.mark.soak
def test_an_override_goes_only_where_its_value_does_or_is_kept(live):
    session = {"iam.Role": {"max_session_duration": 7200}}
    live.change(overrides={**session, "eks.Cluster": {"upgrade_policy": {"support_type": "STANDARD"}}})
    refusal = live.refusal(overrides=None)
    assert "keep: {eks.Cluster: [upgrade_policy.support_type]}" in refusal
    assert "max_session_duration" not in refusal
    step = live.change(overrides=None, keep={"eks.Cluster": ["upgrade_policy.support_type"]})
    assert done(step) == ["update Role cluster"]
    assert done(live.change(keep=None)) == []


def test_a_protected_cluster_loses_nothing_to_a_destroy_with_no_preview(live):
    live.change(protect=True)
    with live.changing_nothing():
        assert "protected" in live.stack.destroy().output
    live.change(protect=None)
    live.destroy()


@pytest.mark.soak
def test_without_the_protected_guard_a_destroy_takes_the_nodes(sandbox):
    live = Live(sandbox, {"without": "protected_guard"}, protect=True, node_groups={"a": {}}).created()
    assert not live.stack.destroy().ok
    assert live.nodes() == []


@pytest.mark.soak
def test_parts_composed_by_hand_can_be_removed_from_a_protected_cluster_but_not_destroyed(sandbox):
    program = f"""\
from eks_components import Addon, Cluster, ControlPlaneSpec
cluster = Cluster("shop", ControlPlaneSpec(name="shop", version="1.33", protect=True, network={NETWORK!r}))
for name in {{}}:
    Addon(name, cluster.ref, name)
"""
    sandbox.cloud.seed({"network": NETWORK}, sandbox.region)
    stack = sandbox.stack(program=program.replace("{}", "['vpc-cni', 'kube-proxy']"))
    stack.up(check=True)
    result = stack.destroy()
    assert ("protected" in "".join(result.errors), done(result)) == (True, []), result.output
    stack.set_program(program.replace("{}", "['vpc-cni']"))
    stack.set_config("edited", True)  # Which gives the guards' provider new settings.
    assert done(stack.up(check=True)) == ["delete Addon kube-proxy"]


@pytest.mark.soak
def test_a_generation_can_be_taken_back_only_while_its_cluster_never_came_up(sandbox):
    live = Live(sandbox).created()
    first = live.cluster["name"]
    live.cloud.fail("eks:CreateCluster")
    assert live.attempt(generation=2).result == "failed"
    live.change()
    assert live.cluster["name"] == first

    live.change(generation=2)
    with live.changing_nothing():
        assert "generation: lowering it would replace" in live.attempt(generation=None).message
    assert done(live.change()) == []


@pytest.mark.soak
def test_a_log_group_that_eks_made_again_is_taken_over_with_its_history(sandbox):
    live = Live(sandbox, name_prefix=None, name="shop", logs={"types": ["audit"]})
    sandbox.client("logs").create_log_group(logGroupName="/aws/eks/shop/cluster")
    assert "import LogGroup cluster" in done(live.change())
    live.change()
    assert retentions(live) == [None]
    live.destroy()
