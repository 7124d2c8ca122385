"""aws-auth through its life: an interrupted first write, others' rows, and the move to access entries."""

import json

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends
from tests.support.specs import SELF_MANAGED, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

ALREADY_EXISTS = 'configmaps "aws-auth" already exists'
OPS = {"arn": role("ops"), "username": "ops", "groups": ["system:masters"]}
DEV = {"arn": role("dev"), "username": "dev", "groups": ["dev"]}
CONFIG_MAP = "kubernetes:core/v1:ConfigMap"


def unborn(sandbox):
    groups = {"managed": {}, "own": SELF_MANAGED}
    return Live(sandbox, auth_mode="CONFIG_MAP", aws_auth={"roles": [OPS]}, node_groups=groups)


def created(sandbox):
    return unborn(sandbox).created()


@pytest.fixture
def killed(sandbox):
    """The engine died after the cluster took the write of aws-auth, and before its state recorded it."""
    live = unborn(sandbox)
    groups = live.spec["node_groups"]
    live.stack.set_spec(live.spec)
    # All else that could be under way waits, so the kill interrupts nothing but aws-auth.
    holds = [
        *(live.cloud.hold("eks:CreateAddon", match=addon) for addon in ("vpc-cni", "kube-proxy")),
        *(live.cloud.hold("ec2:CreateLaunchTemplate", match=f"cluster-{key}-") for key in groups),
        *(live.cloud.hold("iam:CreateInstanceProfile", match=f"cluster-{key}-") for key in groups),
    ]
    assert live.stack.up(kill_when=lambda event: ends(event, "create ConfigMap *")).killed
    for hold in holds:
        hold.release()
    assert "ops" in live.rows()
    # The window between the write and its record is too short to hit, so the record is taken out.
    state = live.stack.export()
    resources = state["deployment"]["resources"]
    resources[:] = [r for r in resources if r["type"] != CONFIG_MAP or r.get("external")]
    live.stack.import_(state)
    return live


def set_rows(live, rows):
    patch = {"data": {"mapRoles": json.dumps(list(rows))}}
    live.sandbox.kubectl("-n=kube-system", "patch", "cm/aws-auth", f"--patch={json.dumps(patch)}", check=True)


def test_the_retry_of_a_killed_update_converges_only_with_the_upsert(killed):
    with killed.configured(without="upsert"):
        assert ALREADY_EXISTS in killed.attempt().message
    live = killed.created()
    assert len(live.cloud.clusters()) == 1
    assert [node.ready for node in live.nodes()] == [True] * 2
    assert len(live.rows()) == 3
    assert live.can(role("ops"), "*", "*")


@pytest.mark.soak
def test_a_new_row_is_one_update_in_place_that_keeps_the_rows_of_others(live):
    foreign = [
        {
            "rolearn": role("fargate-exec"),
            "username": "system:node:{{SessionName}}",
            "groups": ["system:nodes"],
        },
        {"rolearn": role("other-team"), "username": "no", "groups": ["000000000000", "ü: #1"]},
    ]
    set_rows(live, [*live.rows().values(), *foreign])
    before, uid = live.rows(), live.sandbox.kube_get("configmap/aws-auth")["metadata"]["uid"]

    assert done(live.change(aws_auth={"roles": [OPS, DEV]})) == ["update ConfigMap cluster-aws-auth"]
    assert live.rows() == {**before, "dev": {"rolearn": role("dev"), "username": "dev", "groups": ["dev"]}}
    live.change("--refresh", aws_auth={"roles": [OPS]})
    assert live.rows() == before
    assert live.sandbox.kube_get("configmap/aws-auth")["metadata"]["uid"] == uid


@pytest.mark.soak
def test_without_mutable_config_maps_a_new_row_would_replace_aws_auth(live):
    with live.configured(without="mutable_config_map"):
        assert "replace ConfigMap cluster-aws-auth" in done(live.preview(aws_auth={"roles": [OPS, DEV]}))


def test_a_removed_group_keeps_its_row_until_its_nodes_are_gone(live):
    def has_row():
        return any(name.startswith("cluster-own-") for name in live.rows())

    live.change(node_groups={"own": None})
    assert has_row()
    live.change()
    assert not has_row()


def test_the_move_to_access_entries_goes_step_by_step_and_locks_nobody_out(live):
    nodes = live.instances()
    assert "Deploy API_AND_CONFIG_MAP first" in live.refusal(auth_mode="API", aws_auth=None)
    rows = live.rows()
    set_rows(live, [*rows.values(), {"rolearn": role("other-team"), "groups": ["other"]}])
    live.change(auth_mode="API_AND_CONFIG_MAP")
    with live.changing_nothing():
        output = live.attempt(auth_mode="API", aws_auth=None).output
    assert all(f"{role(name)} would lose access" in output for name in ("ops", "other-team"))

    set_rows(live, rows.values())
    entries = {"ops": {"principal": role("ops"), "policies": ["ClusterAdmin"]}}
    for edits in (
        {"auth_mode": "API_AND_CONFIG_MAP", "access_entries": entries},
        {"auth_mode": "API", "aws_auth": None},
    ):
        live.change(**edits)
        assert live.cluster["accessConfig"]["authenticationMode"] == edits["auth_mode"]
        assert live.instances() == nodes
        assert all(node.ready for node in live.nodes())
        assert live.can("deployer", "*", "*")
        assert live.can(role("ops"), "*", "*")
    assert not live.can(role("other-team"), "get", "pods")
    live.destroy()


@pytest.mark.soak
def test_nodes_with_no_entry_join_by_their_row_and_get_an_entry_before_api_mode(sandbox):
    settings = {"auth_mode": "API_AND_CONFIG_MAP", "aws_auth": {"node_rows": False}}
    live = Live(
        sandbox, **settings, node_groups={"own": SELF_MANAGED}, omit=["eks.AccessEntry/own-self-node"]
    )
    nodes = live.created().instances()
    assert not [arn for arn in live.entries() if "own-self-node" in arn]

    assert "would lose access" in live.refusal(auth_mode="API", aws_auth=None, omit=None)
    live.change(omit=None)
    live.change(auth_mode="API", aws_auth=None)
    assert {node.instance_id for node in live.nodes() if node.ready} == nodes
