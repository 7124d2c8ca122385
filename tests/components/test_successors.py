"""Which changes give a self-managed group a successor, and which settings of the drain are refused."""

import pytest

from eks_components import SpecError
from eks_components.errors import InputError
from tests.components.support import planned
from tests.support.specs import NETWORK, SELF_MANAGED

EXACT = SELF_MANAGED | {"name": "exact"}


@pytest.mark.parametrize(
    ("settings", "successor"), [({}, True), ({"drain": False}, False), ({"instance_refresh": False}, False)]
)
def test_a_new_template_replaces_the_group_only_where_its_nodes_are_to_be_drained(settings, successor):
    group = planned(node_groups={"a": SELF_MANAGED | settings}).one("autoscaling.Group")
    assert ("launchTemplate" in group.replace_on_changes) == successor


@pytest.fixture(scope="module")
def before():
    return {"previous": planned(node_groups={"a": EXACT})}


@pytest.mark.parametrize(
    "edit", [{"ssh_key": "new"}, {"capacity": "spot"}, {"subnet_ids": NETWORK["subnet_ids"][:1]}], ids=str
)
def test_a_group_with_an_exact_name_can_have_none(before, edit):
    with pytest.raises(InputError, match="cannot be named exact too"):
        planned(before, node_groups={"a": EXACT | edit})


@pytest.mark.parametrize("way_on", [{"name": "other"}, {"name": None}, {"drain": False}], ids=str)
def test_each_way_on_that_the_refusal_names_is_accepted(before, way_on):
    plan = planned(before, node_groups={"a": EXACT | {"ssh_key": "new"} | way_on})
    assert plan.one("ec2.LaunchTemplate").inputs["keyName"] == "new"


def test_a_change_that_rolls_nothing_is_accepted_with_an_exact_name(before):
    plan = planned(before, node_groups={"a": EXACT | {"max_size": 9, "resource_tags": {"team": "web"}}})
    assert plan.one("autoscaling.Group").inputs["maxSize"] == 9


def test_the_defaults_of_the_drain_outlive_the_last_group():
    drain = planned(node_group_defaults={"drain": False, "drain_timeout": "1h"}).one("Drain")
    assert drain.inputs["fallback"] == {"drain": False, "timeout": "1h"}


@pytest.mark.parametrize(("timeout", "message"), [("0s", "leaves no time"), ("15", "a duration")])
def test_a_timeout_must_be_some_time(timeout, message):
    with pytest.raises(SpecError, match=message):
        planned(node_groups={"a": {"drain_timeout": timeout}})
