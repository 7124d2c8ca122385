"""A role that both kinds of group share has one row and one entry, and each goes with one of them."""

import pytest

from tests.day_two.live import Live
from tests.support.specs import SELF_MANAGED, role

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

SHARED = {"role_arn": role("nodes")}


@pytest.mark.parametrize(("mode", "going", "staying"), [("CONFIG_MAP", "m", "s"), ("API", "s", "m")])
def test_that_one_is_removed_only_once_the_other_has_another_role(sandbox, mode, going, staying):
    live = Live(sandbox, auth_mode=mode, node_groups={"m": SHARED, "s": SELF_MANAGED | SHARED}).created()
    assert f"First give cluster-{staying} another role" in live.refusal(node_groups={going: None})

    live.change(node_groups={staying: {"role_arn": None}})
    live.change(node_groups={going: None})
    assert [node.ready for node in live.nodes()] == [True]
