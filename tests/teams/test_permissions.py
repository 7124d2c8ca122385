"""The deployer's policy covers what a deploy calls, and IAM would take it."""

import json
import re

import botocore.session
import pytest

from tests.support.repository import ROOT
from tests.teams.permissions import EXPECTED, LOOKUPS, POLICY, allowed, record

MANAGED_POLICY_LIMIT = 6144  # Characters other than white space.


def test_the_policy_fits_in_one_managed_policy():
    assert len(json.dumps(json.loads(POLICY.read_text()), separators=(",", ":"))) <= MANAGED_POLICY_LIMIT


def test_every_action_is_one_that_aws_has():
    session = botocore.session.get_session()
    services = {action.partition(":")[0] for action in allowed()}
    models = {"elasticloadbalancing": "elbv2"}
    known = {
        f"{s}:{name}"
        for s in services
        for name in session.get_service_model(models.get(s, s)).operation_names
    }
    assert allowed() - known == {"iam:PassRole"}  # A permission with no call of its own.
    assert EXPECTED - allowed() == set()


def test_the_calls_of_every_lookup_in_the_components_are_known():
    sources = [path.read_text() for path in (ROOT / "eks_components" / "components").rglob("*.py")]
    used = {name for text in sources for name in re.findall(r"\baws\.((?:\w+\.)?get_\w+)", text)}
    assert {name.removesuffix("_output") for name in used} == set(LOOKUPS)


@pytest.mark.sandbox
@pytest.mark.soak
def test_no_stack_calls_what_the_policy_leaves_out():
    called, implied = record()
    assert (called | implied) - allowed() == set()
