"""What the real engine refuses on a live cluster, and the ways forward that it allows."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done
from tests.support.specs import role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

OTHER_KEY = "arn:aws:kms:eu-west-1:123456789012:key/0a1b2c3d-0000-4000-8000-000000000001"
OTHER_RANGE = "10.200.0.0/16"


def created(sandbox):
    settings = {"encryption": True, "auth_mode": "API_AND_CONFIG_MAP", "service_cidr": "172.20.0.0/16"}
    return Live(sandbox, node_groups={"a": {}}, **settings).created()


def test_a_preview_names_each_setting_that_would_replace_the_cluster(live):
    message = live.refusal(
        name_prefix="other", service_cidr=OTHER_RANGE, role_arn=role("mine"), encryption=False
    )
    assert (
        f"service_cidr: changing it from 172.20.0.0/16 to {OTHER_RANGE} would replace the cluster" in message
    )
    assert "name_prefix: changing it" in message
    assert "role_arn: changing it" in message
    assert "EKS cannot turn encryption off" in message
    assert "raise `generation`" in message


def test_a_preview_refuses_a_skipped_version_and_an_auth_mode_that_goes_back(live):
    message = live.refusal(version="1.35", auth_mode="CONFIG_MAP")
    assert "Deploy 1.34 first" in message
    assert "EKS cannot go back from API_AND_CONFIG_MAP to CONFIG_MAP" in message


def test_without_the_guards_such_a_preview_passes_and_plans_a_new_cluster(live):
    with live.configured(without="guards"):
        result = live.preview(service_cidr=OTHER_RANGE, encryption=False, version="1.35")
    assert result.ok, result.output
    assert {"delete-replaced Cluster cluster", "delete Key cluster"} <= set(done(result))


def test_a_preview_refuses_nodes_newer_than_the_control_plane(live):
    assert "node_groups.a.version" in live.refusal(node_groups={"a": {"version": "1.34"}})


def test_with_no_preview_a_new_key_or_a_skipped_version_is_refused_before_anything_changes(live):
    with live.changing_nothing():
        step = live.attempt(encryption={"key_arn": OTHER_KEY}, node_groups={"a": None, "b": {}})
    assert step.result == "failed"
    assert f"EKS cannot move to {OTHER_KEY}" in step.message
    with live.changing_nothing():
        step = live.attempt(version="1.35", node_groups={"a": None})
    assert (step.result, "Deploy 1.34 first" in step.message) == ("failed", True)


@pytest.mark.soak
def test_renaming_the_stack_changes_nothing_and_the_guards_still_hold(live):
    live.stack.rename("renamed")
    with live.changing_nothing():
        assert done(live.change()) == []
    assert "would replace the cluster" in live.refusal(service_cidr=OTHER_RANGE)


@pytest.mark.soak
def test_a_failed_upgrade_is_not_taken_for_done_and_can_be_reverted_after_a_refresh(live):
    nodes = live.instances()
    live.cloud.fail_upgrade()
    failed = live.attempt(version="1.34")
    assert (failed.result, done(failed)) == ("failed", ["update Cluster cluster"])
    # The state now says 1.34, so a retry has nothing to send to EKS.
    with live.changing_nothing():
        assert "--refresh" in "\n".join(live.stack.up().errors)
    with live.changing_nothing():
        assert live.rehearsal.deploy(live.spec).result == "ok"
    assert (live.cluster["version"], live.instances()) == ("1.33", nodes)


def test_protect_keeps_the_cluster_and_its_key_from_a_destroy_and_a_new_generation(live):
    live.change(protect=True)
    protected = {resource["type"] for resource in live.stack.resources() if resource.get("protect")}
    assert protected >= {"aws:eks/cluster:Cluster", "aws:kms/key:Key"}
    assert "protect" in live.refusal(generation=2)
    with live.changing_nothing():
        result = live.stack.destroy(preview=True)
    assert not result.ok
    assert "protected" in result.output
