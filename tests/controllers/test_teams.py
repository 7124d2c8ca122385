"""A team is a namespace, access to it and a quota. A principal has one entry, whatever it is a part of."""

import pytest

from eks_components import InputError
from tests.components.support import DEPLOYER, planned
from tests.support.specs import role

ANN = role("ann")


def scopes(plan, principal):
    assert len(plan.select("eks.AccessEntry", principalArn=principal)) == 1
    return {
        each.inputs["policyArn"].rpartition("/AmazonEKS")[2]: each.inputs["accessScope"].get("namespaces")
        for each in plan.select("AccessPolicyAssociation", principalArn=principal)
    }


def test_a_team_gets_a_namespace_that_stays_and_a_quota_that_refuses_no_plain_pod():
    plan = planned(teams={"web": {"quota": {"cpu": 20, "pods": 100}, "labels": {"tier": "a"}}, "db": {}})
    namespace = plan.one("Namespace", metadata={"name": "web", "labels": {"tier": "a"}})
    assert namespace.retain_on_delete
    assert plan.one("ResourceQuota").inputs["spec"] == {"hard": {"cpu": "20", "pods": "100"}}
    assert plan.one("LimitRange").inputs["spec"]["limits"] == [
        {"type": "Container", "defaultRequest": {"cpu": "100m"}}
    ]
    plan.assert_before([namespace, plan.one("LimitRange")], plan.one("ResourceQuota"))


def test_a_principal_in_several_teams_has_one_entry():
    member = {"principals": [ANN]}
    plan = planned(teams={"a": member, "b": member, "c": member | {"access": "View"}})
    assert scopes(plan, ANN) == {"EditPolicy": ["a", "b"], "ViewPolicy": ["c"]}


def test_an_admin_who_joins_a_team_stays_an_admin():
    assert scopes(planned(teams={"a": {"principals": [DEPLOYER]}}), DEPLOYER) == {"ClusterAdminPolicy": None}


def test_a_team_adds_to_an_access_entry_and_a_move_between_the_two_replaces_nothing():
    def entry(*policies):
        return {"access_entries": {"ann": {"principal": ANN, "policies": list(policies)}}}

    team = {"teams": {"a": {"principals": [ANN]}}}
    assert scopes(planned(**team, **entry("View")), ANN) == {"ViewPolicy": None, "EditPolicy": ["a"]}
    in_team, listed = planned(**team), planned(**entry({"name": "Edit", "namespaces": ["a"]}))
    for kind in ("eks.AccessEntry", "AccessPolicyAssociation"):
        assert in_team.one(kind, principalArn=ANN).urn == listed.one(kind, principalArn=ANN).urn
    with pytest.raises(InputError, match="has Edit for other namespaces"):
        planned(**team, **entry({"name": "Edit", "namespaces": ["b"]}))
