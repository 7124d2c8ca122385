"""The deployer's way into the cluster: an entry that takes a moment, and an address that changes."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done
from tests.support.specs import SMALL, loadable, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

OFFICE, HOME = "203.0.113.0/24", "198.51.100.0/24"
SSO = "AWSReservedSSO_Ops_0123456789abcdef"
DELAY = 8  # Seconds: ample for a plugin that does not wait to be configured.
NO_WAIT = """
import os, pulumi
from eks_components import Platform, load_spec

def expect_nothing(args):
    if args.type_.endswith(":AccessWait"):
        return pulumi.ResourceTransformationResult(args.props | {"expects": "nothing"}, args.opts)

pulumi.runtime.register_stack_transformation(expect_nothing)
Platform("cluster", load_spec(os.environ["SPEC_FILE"]))
"""
SETTINGS = {"auth_mode": "API_AND_CONFIG_MAP", "endpoint": {"public": True, "public_cidrs": [OFFICE]}}


def created(sandbox):
    return Live(sandbox, **SETTINGS).created()


def test_the_first_deploy_waits_until_its_entry_works(sandbox):
    sandbox.cloud.delay_access(DELAY)
    live = Live(sandbox, config={"kubernetes:strictMode": True}, **SETTINGS).created()
    assert live.sandbox.kube_get("configmap/aws-auth")["data"]["mapRoles"]


@pytest.mark.soak
def test_without_the_wait_it_loses_the_race(sandbox):
    sandbox.cloud.delay_access(300)
    result = sandbox.stack(spec=loadable(SMALL | SETTINGS), program=NO_WAIT).up()
    assert "asked for the client to provide credentials" in result.output
    assert not result.ok


@pytest.mark.parametrize("flags", [["--refresh"], pytest.param(["--refresh=false"], marks=pytest.mark.soak)])
def test_a_deployer_whose_address_changed_can_let_themselves_in_and_do_nothing_else(live, flags):
    row = {"aws_auth": {"roles": [{"arn": role("dev"), "groups": ["dev"]}]}}
    live.cloud.call_from("198.51.100.7")
    assert "If your address has changed" in live.refusal(*flags, **row)
    edits = {"endpoint": {"public_cidrs": [OFFICE, HOME]}, **row}
    preview = live.preview(*flags, **edits)
    assert preview.ok, preview.output
    assert done(live.change(*flags, **edits)) == [
        "update Cluster cluster",
        "update ConfigMap cluster-aws-auth",
    ]
    assert "dev" in live.rows()


@pytest.mark.soak
def test_an_entry_for_a_role_that_is_named_without_its_path_gets_the_path(live):
    full = [role(f"aws-reserved/sso.amazonaws.com/{SSO}"), role("teams/web")]
    for arn in full:
        live.cloud.role_arn(arn)
    entries = {name: {"principal": role(name), "policies": ["View"]} for name in (SSO, "web")}
    live.change(access_entries=entries)
    assert set(full) <= set(live.entries())
    assert live.can(full[0], "list", "pods")
    assert done(live.preview(access_entries={SSO: {"principal": full[0]}})) == []


@pytest.mark.soak
def test_a_cluster_that_the_deployer_cannot_reach_deploys_and_can_be_handed_over(sandbox):
    sandbox.cloud.call_from("198.51.100.7")
    live = Live(sandbox, node_groups={"a": {}}).created()
    with live.changing_nothing():
        assert "lock out the deployer" in live.attempt(admins=[role("ops")]).output
    assert live.attempt(admins=[role("ops")], hand_over=True).result == "ok"
    assert sandbox.cloud.role_arn() not in live.entries()
