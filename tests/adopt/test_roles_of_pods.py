"""IRSA and Pod Identity roles, and the policies that go with a role."""

import json

import pytest

from eks_components.testing import plan_spec
from tests.adopt.support import ACCOUNT, document, made

READ = {"Action": "s3:GetObject", "Resource": "*"}
PODS = {"Action": ["sts:AssumeRole", "sts:TagSession"], "Principal": {"Service": "pods.eks.amazonaws.com"}}


@pytest.mark.parametrize("accounts", [["apps:web"], ["apps:web", "jobs:batch"], ["apps:*"]])
def test_an_irsa_role_is_adopted_with_its_policy_and_admits_whom_it_did(new, accounts):
    role = new.add_role("web", new.irsa(*accounts))
    policy = new.add_policy("read", READ, role)
    found = new.adopt()
    plan = plan_spec(found.spec)
    assert found.spec["workload_identities"]["web"]["mode"] == "irsa"
    assert plan.one("iam.Role", "*-web").inputs["assumeRolePolicy"] == role["assume_role_policy"]
    assert plan.one("iam.Policy").import_id == policy["arn"]
    assert json.loads(plan.one("iam.Policy").inputs["policy"]) == json.loads(policy["policy"])
    assert (list(found.in_use), made(found.spec)) == (["aws_ssm_parameter.unrelated"], [])


@pytest.mark.parametrize(
    "other", [{"Federated": f"{ACCOUNT}:oidc-provider/other"}, {"AWS": f"{ACCOUNT}:root"}, {"Service": "ec2"}]
)
def test_a_role_that_others_may_assume_too_stays_with_its_policy(new, other):
    role = new.add_role("web", new.irsa("apps:web"))
    trust = json.loads(role["assume_role_policy"])
    trust["Statement"].append({"Effect": "Allow", "Action": "sts:*", "Principal": other})
    role["assume_role_policy"] = json.dumps(trust)
    new.add_policy("read", READ, role)
    found = new.adopt()
    assert list(found.spec["workload_identities"]) == ["reports"]
    assert {"aws_iam_role.web", "aws_iam_policy.read"} <= found.in_use.keys()


def test_an_irsa_role_stays_if_the_state_lacks_the_provider_that_it_trusts(new):
    new.add_role("web", new.irsa("apps:web"))
    new.drop("aws_iam_openid_connect_provider")
    assert "needs the OIDC provider" in new.adopt().in_use["aws_iam_role.web"]


@pytest.mark.parametrize("mode", ["irsa", "pod_identity"])
def test_the_role_of_an_add_on_becomes_its_identity(new, mode):
    role = new.add_role("dns", new.irsa("kube-system:coredns") if mode == "irsa" else PODS)
    new.values("aws_eks_addon", "coredns").update(
        {"service_account_role_arn": role["arn"]}
        if mode == "irsa"
        else {"pod_identity_association": [{"role_arn": role["arn"], "service_account": "coredns"}]}
    )
    spec = new.adopt().spec
    assert spec["addons"]["coredns"]["identity"].get("mode", "pod_identity") == mode
    assert spec["imports"]["iam.Role/coredns"] == "dns"
    assert "eks.Addon/coredns" not in spec["overrides"]


def test_associations_that_share_a_role_name_its_owner(new):
    first = new.values("aws_eks_pod_identity_association")
    new.add(
        "aws_eks_pod_identity_association", "b", first | {"service_account": "b", "association_id": "a-2"}
    )
    spec = new.adopt().spec
    assert spec["workload_identities"]["b"]["role_of"] == "reports"
    plan = plan_spec(spec)
    borrower, role = plan.one("eks.PodIdentityAssociation", "*-b"), plan.one("iam.Role", "*-reports")
    assert borrower.inputs["roleArn"] == role.outputs["arn"]
    assert role.urn in borrower.depends_on


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"attachment_count": 2}, "attached in more than one place"),
        ({"name": "AmazonEKS_CNI_IPv6_Policy"}, "every IPv6 cluster"),
        ({"policy": document(READ | {"Condition": {"StringLike": {"aws:Referer": "hunter2"}}})}, "a secret"),
        (None, "uses it too"),
    ],
)
def test_a_policy_that_cannot_go_with_one_role_is_named_by_its_arn(new, edit, reason):
    roles = [new.add_role(name, new.irsa(f"apps:{name}")) for name in (["a"] if edit else ["a", "b"])]
    policy = new.add_policy("read", READ, *roles)
    policy.update(edit or {})
    found = new.adopt()
    assert found.spec["workload_identities"]["a"]["role"]["policies"] == {"read": policy["arn"]}
    assert reason in found.in_use["aws_iam_policy.read"]
    assert "hunter2" not in found.text + found.report


def test_hybrid_nodes_keep_their_role_and_get_no_new_rule(new):
    role = new.add_role("hybrid", {"Action": "sts:AssumeRole", "Principal": {"Service": "ssm.amazonaws.com"}})
    entry = {"cluster_name": "modern", "principal_arn": role["arn"], "type": "HYBRID_LINUX"}
    new.add("aws_eks_access_entry", "hybrid", entry)
    remote = {"remote_node_networks": [{"cidrs": ["10.80.0.0/24"]}], "remote_pod_networks": []}
    new.values("aws_eks_cluster")["remote_network_config"] = [remote]
    spec = new.adopt().spec
    assert (spec["hybrid_nodes"]["role"]["name"], made(spec)) == ("hybrid", [])
