"""The nodes of a self-managed group follow its settings, also when an update stopped halfway."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done
from tests.support.specs import NETWORK, SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

FIRST, SECOND = NETWORK["subnet_ids"]
GROUP = {**SELF_MANAGED, "instance_types": ["m6i.large", "m5.large"], "subnet_ids": [FIRST], "drain": False}
SPOT = {"capacity": "spot"}


def created(sandbox):
    return Live(sandbox, node_groups={"a": GROUP}).created()


def machine(live):
    (reservation,) = live.sandbox.client("ec2").describe_instances()["Reservations"]
    (found,) = reservation["Instances"]
    return {key: found.get(key) for key in ("InstanceLifecycle", "SubnetId", "KeyName")}


@pytest.mark.soak
def test_the_nodes_change_with_their_capacity_spot_settings_and_subnets(live):
    for edit, lifecycle, subnet in (
        (SPOT, "spot", FIRST),
        ({"spot": {"on_demand_base": 1}}, None, FIRST),
        ({"subnet_ids": [SECOND]}, None, SECOND),
    ):
        assert live.change(node_groups={"a": edit}).rolled == ["node group a"]
        assert machine(live) == {"InstanceLifecycle": lifecycle, "SubnetId": subnet, "KeyName": None}


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        ({"ssh_key": "new"}, {"KeyName": "new"}),
        pytest.param(SPOT, {"InstanceLifecycle": "spot"}, marks=pytest.mark.soak),
        pytest.param({"subnet_ids": [SECOND]}, {"SubnetId": SECOND}, marks=pytest.mark.soak),
    ],
    ids=str,
)
def test_a_roll_that_failed_to_start_is_started_by_the_next_update(live, edit, wanted):
    nodes = live.instances()
    for _ in range(2):
        live.cloud.fail("autoscaling:StartInstanceRefresh")
        assert live.attempt("--refresh", node_groups={"a": edit}).result != "ok"
        assert live.instances() == nodes
    live.change("--refresh", node_groups={"a": edit})
    assert wanted.items() <= machine(live).items()
    assert done(live.change()) == []


@pytest.mark.soak
def test_with_a_drain_each_such_change_gives_a_successor_as_do_nodes_that_were_left_behind(live):
    live.change(node_groups={"a": {"instance_refresh": False, "ssh_key": "new"}})
    for edit, wanted in (
        ({"drain": None, "instance_refresh": None}, {"KeyName": "new"}),
        (SPOT, {"InstanceLifecycle": "spot"}),
        ({"subnet_ids": [SECOND]}, {"SubnetId": SECOND}),
    ):
        assert "Draining node group cluster-a" in live.change(node_groups={"a": edit}).output
        assert wanted.items() <= machine(live).items()
    assert done(live.change()) == []
