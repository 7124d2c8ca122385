"""A policy's new scope is the one replacement that must delete first. Nothing else may go with it."""

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import role

pytestmark = pytest.mark.sandbox


def viewer(*namespaces):
    policy = {"name": "View", "namespaces": list(namespaces)} if namespaces else "View"
    return {"principal": role("dev"), "policies": [policy]}


def test_a_new_key_and_scope_touch_neither_aws_auth_nor_workloads_on_a_users_own_provider(sandbox):
    settings = {"auth_mode": "API_AND_CONFIG_MAP", "access_entries": {"dev": viewer("app")}}
    live = Live(sandbox, config={"workload": "own provider"}, **settings).created()
    assert not live.can(role("dev"), "list", "pods", "-n=kube-system")

    step = live.change(access_entries={"dev": None, "developers": viewer()})
    assert {line.split()[1] for line in done(step)} == {"AccessPolicyAssociation"}
    assert live.can(role("dev"), "list", "pods", "-n=kube-system")
    assert ends_before(live.destroy(), "delete Namespace app", "delete AccessPolicyAssociation *")
