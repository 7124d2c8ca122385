"""Add-ons of a live cluster: what stays when compute goes, their roles, and the types of their values."""

import pytest
from botocore.exceptions import ClientError

from tests.day_two.live import Live
from tests.snapshots.stored import RELEASES, Stored
from tests.support.repository import stack_spec
from tests.support.runs import done
from tests.support.specs import edited

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

AGENT, EBS = "eks-pod-identity-agent", "aws-ebs-csi-driver"
CORE = {"coredns", "kube-proxy", "vpc-cni"}


def addons(sandbox):
    (cluster,) = sandbox.cloud.clusters()
    eks = sandbox.client("eks")
    names = eks.list_addons(clusterName=cluster.name)["addons"]
    return {name: eks.describe_addon(clusterName=cluster.name, addonName=name)["addon"] for name in names}


def test_an_addon_gains_its_role_in_place_and_what_was_implied_outlives_the_last_group(sandbox):
    cni = {"values": {"env": {"WARM_IP_TARGET": 5}, "enableNetworkPolicy": True}}
    live = Live(sandbox, node_groups={"a": {}}, addons={"vpc-cni": cni, EBS: {"default_role": False}})
    assert live.attempt().result == "ok"
    assert addons(sandbox)[EBS]["status"] == "DEGRADED"
    with pytest.raises(ClientError, match="integer found, string expected"):
        live.eks.update_addon(
            clusterName=live.cluster["name"], addonName="vpc-cni", configurationValues='{"env": {"X": 5}}'
        )

    assert f"update Addon cluster-{EBS}" in done(live.change(addons={EBS: {"default_role": None}}))
    assert addons(sandbox)[EBS]["status"] == "ACTIVE"

    empty = {"node_groups": None, "node_group_defaults": None}
    assert live.attempt(**empty, addons=None).result == "ok"
    assert addons(sandbox).keys() == {*CORE, AGENT}
    assert live.preview(**empty, addons=None).changes == []
    assert live.attempt(**empty, addons={EBS: None, AGENT: False, "coredns": False}).result == "ok"
    assert addons(sandbox).keys() == CORE - {"coredns"}


@pytest.mark.soak
def test_coredns_that_a_failed_first_deploy_never_made_is_not_waited_for(sandbox):
    live = Live(sandbox, node_groups={"a": {}})
    sandbox.cloud.fail("CreateNodegroup")
    assert live.attempt().result != "ok"
    assert live.attempt(node_groups=None, node_group_defaults=None).result == "ok"
    assert addons(sandbox).keys() == CORE - {"coredns"}


@pytest.mark.soak
@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("dev", {"node_groups": None}),
        ("fargate", {"fargate_profiles": None, "workload_identities": None}),
        ("auto", {"karpenter": None}),
    ],
)
def test_the_first_update_of_a_released_stack_can_remove_its_last_compute(sandbox, name, edits):
    stored = Stored(RELEASES / "0.1.0", name)
    stack = stored.restore(sandbox)

    def facts():
        kept = ("addonArn", "addonVersion", "configurationValues")
        return {name: [addon[key] for key in kept] for name, addon in addons(sandbox).items()}

    before = facts()
    stack.set_config("cluster", edited(stack_spec(name, stored.project), edits))
    result = stack.up(check=True)
    assert facts() == before
    assert "delete FargateProfile cluster-coredns" not in done(result)
    later = done(stack.preview(check=True))  # A removed group's row goes one update after it.
    assert later == (["update ConfigMap cluster-aws-auth"] if name == "dev" else [])
