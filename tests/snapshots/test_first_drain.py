"""A stack that had no drain is drained in the very update that brings it one."""

import pytest

from tests.day_two.pods import BUDGET, hold, let_go
from tests.snapshots.stored import RELEASES, Stored
from tests.support.repository import stack_spec
from tests.support.specs import edited

pytestmark = pytest.mark.sandbox

DEV = Stored(RELEASES / "0.1.0", "dev")


@pytest.mark.parametrize(
    "groups",
    [
        pytest.param({"general": None, "main": {"desired_size": 2}}, marks=pytest.mark.long, id="renamed"),
        pytest.param({"general": {"instance_types": ["m5.large"]}}, marks=pytest.mark.soak, id="replaced"),
    ],
)
def test_a_group_that_goes_in_the_first_update_is_drained(sandbox, groups):
    stack, old = DEV.restore(sandbox), {node.instance_id for node in sandbox.cloud.nodes()}
    sandbox.kubectl("label", "nodes", "--all", "for=web", admin=True, check=True)
    hold(sandbox)
    spec = edited(stack_spec(DEV.stack, DEV.project), {"node_groups": groups})

    stack.set_config("cluster", edited(spec, {"node_group_defaults": {"drain_timeout": "6s"}}))
    assert BUDGET in stack.up("--continue-on-error").output
    assert old <= {node.instance_id for node in sandbox.cloud.nodes()}

    let_go(sandbox)
    stack.set_config("cluster", spec)
    assert "Draining node group cluster-general" in stack.up(check=True).output
    assert len(old & {node.instance_id for node in sandbox.cloud.nodes()}) == 1  # The other group's.
