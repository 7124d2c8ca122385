"""EKS Capabilities: their order, their access, and what is refused."""

import pytest

from eks_components import InputError
from tests.components.support import planned
from tests.controllers.support import GROUP, LOCAL_CHART
from tests.day_two.live import Live
from tests.support.features import ARGO_CD, PERSON
from tests.support.specs import role

OTHER = PERSON.replace("1", "2")
PRIVATE = ARGO_CD | {"vpc_endpoint_ids": ["vpce-0a1b"]}


def policies(plan):
    found = plan.select("AccessPolicyAssociation", "*-capability-*")
    return {
        p.inputs["policyArn"].rpartition("/")[2]: p.inputs["accessScope"].get("namespaces") for p in found
    }


def test_a_new_role_has_its_entry_before_the_capability_and_no_permission_in_aws():
    plan = planned(capabilities={"kro": {"access": ["Edit"]}, "argocd": ARGO_CD | {"namespace": "cd"}})
    assert policies(plan) == {
        "AmazonEKSKROPolicy": None,
        "AmazonEKSEditPolicy": None,
        "AmazonEKSArgoCDClusterPolicy": None,
        "AmazonEKSArgoCDPolicy": ["cd"],
    }
    plan.assert_before(plan.select("AccessPolicyAssociation", "*-kro-*"), plan.one("Capability", type="KRO"))
    assert not plan.select("RolePolicyAttachment", "*-capability-*")
    assert "capabilities.eks" in plan.one("iam.Role", "*-kro").inputs["assumeRolePolicy"]


def test_a_role_of_the_users_gets_its_access_once_eks_has_made_its_entry():
    plan = planned(capabilities={"ack": {"role_arn": role("ack"), "access": ["View"]}})
    assert policies(plan) == {"AmazonEKSViewPolicy": None}
    assert not plan.select("eks.AccessEntry", "*-capability-*")
    plan.assert_before(plan.one("Capability"), plan.one("AccessPolicyAssociation", "*-ack-*"))


def test_it_comes_after_the_controllers_and_before_the_charts():
    plan = planned(
        **GROUP, load_balancer_controller=True, capabilities={"kro": True}, charts={"web": LOCAL_CHART}
    )
    plan.assert_before(plan.one("Release", name="aws-load-balancer-controller"), plan.one("Capability"))
    plan.assert_before(plan.one("Capability"), plan.one("Release", name="web"))


def test_a_new_cluster_leaves_the_old_one_its_capability():
    settings = {"name_prefix": "shop", "capabilities": {"kro": True}}
    old = planned(**settings)
    new = planned({"previous": old}, **settings, generation=2)
    assert new.one("Capability").urn != old.one("Capability").urn


def test_argo_cd_is_not_left_private_in_silence():
    old = planned(capabilities={"argocd": PRIVATE})
    with pytest.raises(InputError, match="vpc_endpoint_ids: the provider cannot"):
        planned({"previous": old}, capabilities={"argocd": ARGO_CD})
    assert not planned({"previous": old}).select("Capability")


@pytest.mark.sandbox
@pytest.mark.soak
def test_capabilities_are_added_changed_replaced_and_destroyed(sandbox):
    live = Live(sandbox, capabilities={"kro": True}).created()
    name = live.cluster["name"]

    def argo_cd():
        found = live.eks.describe_capability(clusterName=name, capabilityName="argocd")
        return found["capability"]["configuration"]["argoCd"]

    people = {"admins": {"users": [PERSON, OTHER]}, "viewers": {"groups": [OTHER]}}
    live.change(capabilities={"argocd": PRIVATE | people, "ack": {"access": ["View"]}})
    assert sandbox.kube_get("crd/applications.argoproj.io")
    assert live.preview("--refresh").check().operations == []

    edit = {"admins": {"users": [PERSON]}, "viewers": None, "role": {"name": "other"}}
    live.change(capabilities={"argocd": edit, "kro": {"name": "composer"}, "ack": None})
    assert argo_cd()["rbacRoleMappings"] == [
        {"role": "ADMIN", "identities": [{"id": PERSON, "type": "SSO_USER"}]}
    ]
    assert not [entry for entry in live.entries() if "-ack" in entry]
    live.change(capabilities={"argocd": {"namespace": "cd"}})
    assert argo_cd()["namespace"] == "cd"
    assert live.preview("--refresh").check().operations == []
    live.destroy()
