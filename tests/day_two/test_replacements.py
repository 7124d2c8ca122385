"""Things with fixed identities, which no generated name can help to replace."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

S3 = "AmazonS3ReadOnlyAccess"
TEMPLATE = "lt-0a1b2c3d4e5f60001"
GROUPS = {
    "a": {"role": {"policies": {"storage": S3}}},
    "b": SELF_MANAGED,
    "mine": {"launch_template": {"id": TEMPLATE, "version": 3}},
}


def created(sandbox):
    settings = {
        "auth_mode": "API_AND_CONFIG_MAP",
        "fargate_profiles": {"jobs": {"selectors": [{"namespace": "jobs"}]}},
    }
    return Live(sandbox, node_groups=GROUPS, **settings).created()


def group(live, key):
    node = live.nodes(key)[0]
    return live.eks.describe_nodegroup(clusterName=node.cluster, nodegroupName=node.group)["nodegroup"]


def policies(live, key):
    name = group(live, key)["nodeRole"].rpartition("/")[2]
    attached = live.sandbox.client("iam").list_attached_role_policies(RoleName=name)["AttachedPolicies"]
    return {policy["PolicyName"] for policy in attached}


def test_template_versions_are_numbers_so_a_second_preview_is_empty(live):
    assert [group(live, key)["launchTemplate"]["version"] for key in ("a", "mine")] == ["1", "3"]
    assert live.preview("--refresh").check().operations == []
    step = live.change(node_groups={"a": {"disk_gb": 50}})
    assert done(step) == ["update LaunchTemplate cluster-a", "update NodeGroup cluster-a"]
    assert group(live, "a")["launchTemplate"]["version"] == "2"
    assert "node_groups.mine.launch_template.version" in live.refusal(
        node_groups={"mine": {"launch_template": {"version": "$Latest"}}}
    )


def test_a_policy_that_moves_to_another_key_and_spelling_stays_attached(live):
    moved = {"storage": None, "files": f"arn:aws:iam::aws:policy/{S3}"}
    assert done(live.change(node_groups={"a": {"role": {"policies": moved}}})) == []
    assert S3 in policies(live, "a")


def test_new_node_roles_take_over_with_no_node_losing_its_policies_or_access(live):
    step = live.change(node_group_defaults={"role": {"path": "/nodes/"}})
    assert ":role/nodes/" in group(live, "a")["nodeRole"]
    assert {"node group a", "node group b"} <= set(step.replaced)
    assert all(node.ready for node in live.nodes())


def test_a_group_changes_its_kind_with_no_gap(live):
    step = live.change(node_groups={"a": SELF_MANAGED, "b": {"kind": "managed"}})
    assert [(node.kind, node.ready) for key in "ab" for node in live.nodes(key)] == [
        ("self_managed", True),
        ("managed", True),
    ]
    first = str(step.changes[0])
    assert first == "replaces node group a, because of node_groups.a.kind: managed -> self_managed"


def test_a_fargate_profile_is_replaced_by_creating_the_new_one_first(live):
    step = live.change(fargate_profiles={"jobs": {"selectors": [{"namespace": "batch"}]}})
    assert ends_before(step, "create-replacement FargateProfile *", "delete-replaced FargateProfile *")
    assert "because of fargate_profiles.jobs.selectors" in step.message


def test_encryption_and_logs_are_turned_on_in_place(live):
    created, nodes = live.cluster["createdAt"], live.instances()
    step = live.change(encryption=True, logs={"types": ["audit"]})
    assert step.replaced == []
    assert (live.cluster["createdAt"], live.instances()) == (created, nodes)
    assert live.cluster["encryptionConfig"][0]["provider"]["keyArn"].startswith("arn:aws:kms:")
    assert "EKS cannot turn encryption off" in live.refusal(encryption=False)


def test_a_cluster_with_logs_is_created_again_after_its_destroy(sandbox):
    live = Live(sandbox, name_prefix=None, name="shop", logs={"types": ["audit"]})
    for _ in range(2):
        live.created()
        (group,) = sandbox.client("logs").describe_log_groups()["logGroups"]
        assert (group["logGroupName"], group["retentionInDays"]) == ("/aws/eks/shop/cluster", 90)
        live.destroy()
