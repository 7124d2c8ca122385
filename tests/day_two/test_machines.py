"""Launches that EC2 would fail, in an account whose default puts tags in the instance metadata."""

import pytest

from tests.day_two.live import Live
from tests.support.specs import NETWORK, SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

ONE_ZONE = {"subnet_ids": NETWORK["subnet_ids"][:1]}
B300 = {"instance_types": ["p6-b300.48xlarge"], "efa": True, **ONE_ZONE}


def test_nodes_of_both_kinds_join_with_their_efas_whatever_the_account_puts_in_the_metadata(sandbox):
    sandbox.client("ec2").modify_instance_metadata_defaults(InstanceMetadataTags="enabled")
    live = Live(sandbox, node_groups={"a": B300, "b": SELF_MANAGED}).created()
    assert sorted(node.instance_type for node in live.nodes()) == ["m6i.large", "p6-b300.48xlarge"]
    assert live.preview().operations == []
