"""Nodes reach an endpoint that is public only, and limited, from their NAT gateway's address."""

import pytest

from tests.day_two.live import Live

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

OFFICE = "203.0.113.0/24"
LIMITED = {"public": True, "private": False, "public_cidrs": [OFFICE]}


@pytest.mark.parametrize("own_vpc", [True, pytest.param(False, marks=pytest.mark.soak)])
def test_nodes_join_only_while_their_gateway_is_on_the_list(sandbox, own_vpc):
    network = {} if own_vpc else {"vpc_id": None, "subnet_ids": None, "zones": 2}
    live = Live(sandbox, endpoint=LIMITED, network=network, node_groups={"a": {}}).created()
    (gateway,) = sandbox.client("ec2").describe_nat_gateways()["NatGateways"]
    address = gateway["NatGatewayAddresses"][0]["PublicIp"]
    assert set(live.cluster["resourcesVpcConfig"]["publicAccessCidrs"]) == {OFFICE, f"{address}/32"}
    assert live.preview().changes == []

    without = {"eks.Cluster": {"vpc_config": {"public_access_cidrs": [OFFICE]}}}
    step = live.attempt(overrides=without, node_groups={"b": {}})
    assert step.result != "ok"
    assert f"from {address}, which is not in publicAccessCidrs" in step.output
