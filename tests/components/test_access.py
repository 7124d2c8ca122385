import json

import pytest

from eks_components import InputError
from tests.components.support import DEPLOYER, acting_as, aws_auth, planned, rows
from tests.support.specs import role

SELF = {"kind": "self_managed"}


def principals(plan):
    return sorted(entry.inputs["principalArn"] for entry in plan.select("eks.AccessEntry"))


def test_each_principal_has_one_entry_and_managed_groups_have_none_of_ours():
    shared = {**SELF, "role_arn": role("nodes")}
    entries = {"me": {"principal": DEPLOYER, "policies": ["ClusterAdmin"]}}
    p = planned(access_entries=entries, node_groups={"a": shared, "b": shared, "m": {}})
    assert principals(p) == [DEPLOYER, role("nodes")]
    without_a = planned(access_entries=entries, node_groups={"b": shared, "m": {}})
    assert (
        without_a.one("eks.AccessEntry", type="EC2_LINUX").urn
        == p.one("eks.AccessEntry", type="EC2_LINUX").urn
    )


def test_an_entry_keeps_its_resource_when_it_moves_in_the_spec():
    entry = {"principal": role("ops"), "policies": ["ClusterAdmin"]}
    plans = [
        planned(admins=[role("ops")]),
        *(planned(admins=[], access_entries={key: entry}) for key in "ab"),
    ]
    assert len({p.one("AccessPolicyAssociation").urn for p in plans}) == 1


def test_a_policy_can_be_scoped_to_namespaces_and_is_deleted_before_it_is_rescoped():
    entry = {"principal": role("dev"), "policies": [{"name": "View", "namespaces": ["apps"]}]}
    association = planned(access_entries={"dev": entry}).one(
        "AccessPolicyAssociation", principalArn=role("dev")
    )
    assert association.inputs["policyArn"] == "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
    assert association.inputs["accessScope"] == {"type": "namespace", "namespaces": ["apps"]}
    assert association.delete_before_replace


def test_the_first_deployer_is_remembered_with_its_path():
    first = planned(acting_as("aws-reserved/sso.amazonaws.com/admin"))
    second = planned({**acting_as("someone-else"), "previous": first})
    assert principals(first) == principals(second) == [role("aws-reserved/sso.amazonaws.com/admin")]


def test_on_leaving_config_map_the_creators_entry_is_left_to_eks():
    born = planned(auth_mode="CONFIG_MAP")
    moved = planned({"previous": born}, auth_mode="API_AND_CONFIG_MAP", admins=[DEPLOYER, role("ops")])
    assert principals(moved) == [role("ops")]
    for p in (born, moved):
        assert p.one("eks.Cluster", accessConfig={"bootstrapClusterCreatorAdminPermissions": True})
    entries = {"me": {"principal": DEPLOYER, "groups": ["ops"]}}
    with pytest.raises(InputError, match="EKS made its entry"):
        planned({"previous": born}, auth_mode="API_AND_CONFIG_MAP", access_entries=entries)


def test_aws_auth_has_a_row_for_each_kind_of_node():
    p = planned(
        auth_mode="CONFIG_MAP",
        node_groups={
            "linux": {"role_arn": role("path/linux")},
            "win": {**SELF, "os": "windows", "role_arn": role("win")},
        },
        fargate_profiles={"f": {"selectors": [{"namespace": "f"}], "role_arn": role("pods")}},
        aws_auth={"accounts": ["000000000000"]},
    )
    node, groups = "system:node:{{EC2PrivateDNSName}}", ["system:bootstrappers", "system:nodes"]
    assert rows(p) == [
        {"rolearn": role("linux"), "username": node, "groups": groups},
        {
            "rolearn": role("pods"),
            "username": "system:node:{{SessionName}}",
            "groups": [*groups, "system:node-proxier"],
        },
        {"rolearn": role("win"), "username": node, "groups": [*groups, "eks:kube-proxy-windows"]},
    ]
    assert rows(p, "mapAccounts") == ["000000000000"]
    assert p.select("eks.AccessEntry") == []


def test_aws_auth_is_an_upsert_that_is_never_deleted():
    p = planned(auth_mode="CONFIG_MAP")
    config_map = aws_auth(p)
    settings = p[config_map.provider].inputs
    flags = ("upsertExistingObjects", "enableConfigMapMutable", "enablePatchForce")
    assert [str(settings[flag]).lower() for flag in flags] == ["true"] * 3
    assert config_map.retain_on_delete
    assert p.one("ConfigMapPatch").retain_on_delete


@pytest.mark.parametrize(("public", "warned"), [(False, True), (True, False)])
def test_aws_auth_behind_a_private_endpoint_warns(public, warned):
    p = planned(auth_mode="CONFIG_MAP", endpoint={"public": public})
    assert any("private_cidrs" in warning for warning in p.warnings) == warned


def test_a_deployer_who_could_not_write_aws_auth_is_refused():
    with pytest.raises(InputError, match=f"admins: .*{DEPLOYER} has no access"):
        planned(auth_mode="API_AND_CONFIG_MAP", admins=[role("ops")])


def test_someone_with_no_access_may_deploy_but_not_change_aws_auth():
    settings = {"auth_mode": "API_AND_CONFIG_MAP"}
    later = {**acting_as("visitor"), "previous": planned(**settings)}
    assert "data" in aws_auth(planned(later, **settings, tags={"new": "tag"})).ignore_changes
    with pytest.raises(InputError, match="visitor has no access"):
        planned(later, **settings, aws_auth={"accounts": ["111122223333"]})


def test_irsa_trusts_one_service_account():
    identity = {"namespace": "apps", "service_account": "web", "mode": "irsa"}
    p = planned(irsa=True, workload_identities={"web": identity})
    (statement,) = json.loads(p.one("iam.Role", "*-web").inputs["assumeRolePolicy"])["Statement"]
    issuer = p.one("OpenIdConnectProvider").inputs["url"].removeprefix("https://")
    assert statement["Condition"] == {
        "StringEquals": {
            f"{issuer}:sub": "system:serviceaccount:apps:web",
            f"{issuer}:aud": "sts.amazonaws.com",
        }
    }
    assert p.select("PodIdentityAssociation") == []


def test_pod_identity_brings_its_agent():
    identity = {"namespace": "apps", "service_account": "web", "target_role_arn": role("far")}
    p = planned(workload_identities={"web": identity})
    own = p.one("iam.Role", "*-web")
    assert "sts:TagSession" in own.inputs["assumeRolePolicy"]
    assert p.one("PodIdentityAssociation", roleArn=own.outputs["arn"], targetRoleArn=role("far"))
    assert role("far") in p.one("iam.RolePolicy", "*-chain").inputs["policy"]
    assert p.one("eks.Addon", addonName="eks-pod-identity-agent")


def test_a_policy_keeps_its_attachment_when_its_key_changes():
    arn = "arn:aws:iam::123456789012:policy/mine"

    def attachment(policies):
        return planned(role={"policies": policies}).one("RolePolicyAttachment", policyArn=arn).urn

    assert attachment({"old": arn}) == attachment({"new": arn})


def test_a_group_that_changes_its_kind_gets_another_role():
    roles = [planned(node_groups={"a": group}).one("iam.Role", "*-a-*").urn for group in ({}, SELF)]
    assert roles[0] != roles[1]


def test_a_managed_group_waits_for_the_entry_of_a_role_that_both_kinds_share():
    p = planned(node_groups={"m": {"role_arn": role("nodes")}, "s": {**SELF, "role_arn": role("nodes")}})
    p.assert_before(p.one("eks.AccessEntry", type="EC2_LINUX"), p.one("eks.NodeGroup"))


@pytest.mark.parametrize(
    ("principal", "username"),
    [
        ("aws:iam::111122223333:role/team/dev", "aws:sts::111122223333:assumed-role/dev/{{SessionName}}"),
        ("aws-cn:iam::111122223333:role/dev", "aws-cn:sts::111122223333:assumed-role/dev/{{SessionName}}"),
        ("aws:iam::111122223333:user/team/zoe", "aws:iam::111122223333:user/team/zoe"),
    ],
)
def test_an_entry_with_no_username_sends_the_default_so_that_removing_one_counts(principal, username):
    plan = planned(access_entries={"dev": {"principal": f"arn:{principal}"}})
    entry = plan.one("eks.AccessEntry", principalArn=f"arn:{principal}")
    assert entry.inputs["userName"] == f"arn:{username}"


def test_a_session_policy_needs_the_session_tags_off():
    web = {
        "namespace": "apps",
        "service_account": "web",
        "session_policy": {"Statement": [{"Effect": "Deny"}]},
    }
    with pytest.raises(InputError, match="Set `session_tags: false`"):
        planned(node_groups={"a": {}}, workload_identities={"web": web})
    p = planned(node_groups={"a": {}}, workload_identities={"web": web | {"session_tags": False}})
    sent = p.one("PodIdentityAssociation").inputs
    assert (sent["disableSessionTags"], sent["policy"]) == (True, '{"Statement": [{"Effect": "Deny"}]}')


@pytest.mark.parametrize(
    "extra", [{"target_role_arn": role("far")}, {"session_policy": {"Statement": [{"a": "b"}]}}], ids=str
)
def test_what_eks_would_keep_on_an_association_cannot_be_dropped(extra):
    def plan_of(previous, **more):
        web = {"namespace": "apps", "service_account": "web", "session_tags": False} | more
        return planned({"previous": previous}, other_nodes=True, workload_identities={"web": web})

    old = plan_of(None, **extra)
    with pytest.raises(InputError, match=f"cannot take `{next(iter(extra))}` away"):
        plan_of(old)
    assert plan_of(old, service_account="other").one("PodIdentityAssociation")
