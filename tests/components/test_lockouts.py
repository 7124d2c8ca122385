"""Edits that would take away the access of the deployer, of people or of nodes, and the way round each."""

import json

import pulumi
import pytest

from eks_components import (
    AccessEntry,
    AccessEntrySpec,
    Addon,
    AwsAuth,
    AwsAuthSpec,
    Cluster,
    ControlPlaneSpec,
    InputError,
    ManagedNodeGroup,
    NodeRole,
    SelfManagedNodeGroup,
)
from eks_components.testing import plan
from tests.components.support import DEPLOYER, acting_as, planned, spec
from tests.support.specs import SELF_MANAGED, role

OPS = role("ops")
BOTH = "API_AND_CONFIG_MAP"
SUPPLIED = {"role_arn": role("cluster"), "encryption": False}


def deployed(*steps):
    last = None
    for settings in steps:
        last = planned({"previous": last} if last else {}, **settings)
    return last


@pytest.mark.parametrize(
    "edit",
    [
        {"admins": [OPS]},
        {"admins": []},
        {"access_entries": {"me": {"principal": DEPLOYER, "policies": ["View"]}}},
    ],
)
def test_the_deployer_is_not_locked_out_unless_they_hand_over(edit):
    first = planned()
    with pytest.raises(InputError, match=f"lock out the deployer: {DEPLOYER} .* `hand_over: true`"):
        planned({"previous": first}, **edit)
    handed_over = planned({"previous": first}, **edit, hand_over=True)
    assert not planned({"previous": handed_over}, **edit).select(
        "AccessPolicyAssociation", "*deployer*ClusterAdmin*"
    )


@pytest.mark.parametrize("mode", ["API", BOTH])
def test_an_admin_may_remove_another_but_not_themselves(mode):
    both = deployed({"auth_mode": mode}, {"auth_mode": mode, "admins": [DEPLOYER, OPS]})
    as_ops = {**acting_as("ops"), "previous": both}
    assert planned(as_ops, auth_mode=mode, admins=[OPS]).one("eks.AccessEntry", principalArn=OPS)
    with pytest.raises(InputError, match=f"lock out the deployer: {OPS}"):
        planned(as_ops, auth_mode=mode)


def test_the_role_of_the_kubeconfig_counts_as_the_deployer():
    through_ops = {"kubeconfig": {"role_arn": OPS}}
    moved = deployed({}, {**through_ops, "admins": [OPS]})
    with pytest.raises(InputError, match=f"lock out the deployer: {OPS}"):
        planned({"previous": moved}, **through_ops, admins=[role("other")])


@pytest.mark.parametrize(
    ("rows", "lost"),
    [
        ({"roles": [{"arn": OPS, "groups": ["ops"]}]}, OPS),
        ({"users": [{"arn": "arn:aws:iam::111122223333:user/zoe"}]}, "user/zoe"),
        ({"accounts": ["111122223333"]}, "account 111122223333"),
        ({"node_roles": [{"arn": role("far")}]}, f"Nodes with the role {role('far')}"),
    ],
)
def test_api_mode_is_refused_until_a_row_with_no_entry_has_been_removed(rows, lost):
    groups = {"node_groups": {"m": {}, "s": SELF_MANAGED}}
    listed = planned(auth_mode=BOTH, aws_auth=rows, **groups)
    with pytest.raises(InputError, match=f"{lost} would lose access"):
        planned({"previous": listed}, **groups)
    removed = planned({"previous": listed}, auth_mode=BOTH, **groups)
    assert not planned({"previous": removed}, **groups).select("ConfigMap")


def test_a_person_may_get_their_entry_with_the_move_and_nodes_need_theirs_before():
    person = {"ops": {"principal": role("path/ops"), "groups": ["ops"]}}
    moved = deployed({"auth_mode": BOTH, "aws_auth": {"roles": [{"arn": OPS}]}}, {"access_entries": person})
    assert not planned({"previous": moved}).select("eks.AccessEntry", "*-ops-*")

    listed = {"auth_mode": BOTH, "aws_auth": {"node_roles": [{"arn": role("far")}]}}
    nodes = {"access_entries": {"far": {"principal": role("far"), "type": "EC2_LINUX"}}}
    with pytest.raises(InputError, match="Nodes with the role"):
        deployed(listed, nodes)
    deployed(listed, listed | nodes, nodes)


def test_a_cluster_whose_rows_were_never_recorded_deploys_once_before_it_moves():
    cluster = {"version": "1.33", "accessConfigs": [{"authenticationMode": BOTH}]}
    live = {"lookups": {"eks.getClusters": {"names": ["demo"]}, "eks.getCluster": cluster}}
    with pytest.raises(InputError, match="First deploy once in API_AND_CONFIG_MAP"):
        planned(live, **SUPPLIED)


def test_a_row_that_others_wrote_counts_too():
    data = {"mapRoles": json.dumps([{"rolearn": role("theirs"), "groups": ["dev"]}])}

    def live(resource):
        return {"data": data} if resource.name.endswith("-live") else None

    listed = planned({"outputs": {"ConfigMap": live}}, auth_mode=BOTH)
    with pytest.raises(InputError, match="theirs would lose access"):
        planned({"previous": listed})


def test_an_entry_that_is_composed_by_hand_stands_for_its_row():
    def program(mode, with_entry):
        def build():
            cluster = Cluster("c", ControlPlaneSpec(**spec(auth_mode=mode)))
            if with_entry:
                AccessEntry("ops", cluster.ref, AccessEntrySpec(principal=OPS, groups=["ops"]))
            if mode != "API":
                opts = pulumi.ResourceOptions(depends_on=[cluster])
                AwsAuth("auth", cluster, AwsAuthSpec(roles=[{"arn": OPS}]), opts=opts)

        return build

    plan(program("API", True), previous=plan(program(BOTH, True)))
    with pytest.raises(InputError, match="ops would lose access"):
        plan(program("API", False), previous=plan(program(BOTH, False)))


def test_the_cluster_waits_for_these_guards():
    p = planned()
    p.assert_before([p.one("Lock", "*-deployer"), p.one("Lock", "*-rows")], p.one("eks.Cluster"))


SHARED = {"role_arn": role("nodes")}
MANAGED, OWN = {"m": SHARED}, {"s": SELF_MANAGED | SHARED}
MANAGED_APART, OWN_APART = {"m": {}}, {"s": SELF_MANAGED}


@pytest.mark.parametrize(
    ("mode", "before", "after", "first"),
    [
        ("CONFIG_MAP", MANAGED | OWN, OWN, MANAGED | OWN_APART),
        ("CONFIG_MAP", MANAGED | OWN, MANAGED_APART | OWN, MANAGED | OWN_APART),
        ("CONFIG_MAP", MANAGED | OWN, OWN_APART, MANAGED | OWN_APART),
        ("CONFIG_MAP", MANAGED, {"m": OWN["s"]}, MANAGED_APART),
        (BOTH, MANAGED | OWN, MANAGED, MANAGED_APART | OWN),
        ("API", MANAGED | OWN, MANAGED, MANAGED_APART | OWN),
        ("API", OWN, {"s": SHARED}, OWN_APART),
    ],
)
def test_a_role_keeps_its_access_when_one_kind_of_user_leaves_it(mode, before, after, first):
    start = planned(auth_mode=mode, node_groups=before)
    with pytest.raises(InputError, match=r"First give .* another role"):
        planned({"previous": start}, auth_mode=mode, node_groups=after)
    apart = planned({"previous": start}, auth_mode=mode, node_groups=first)
    planned({"previous": apart}, auth_mode=mode, node_groups={key: first[key] for key in after})


@pytest.mark.parametrize(("mode", "after"), [("CONFIG_MAP", MANAGED), ("API", OWN), ("API", {})])
def test_the_user_that_the_access_does_not_go_with_may_leave(mode, after):
    p = deployed({"auth_mode": mode, "node_groups": MANAGED | OWN}, {"auth_mode": mode, "node_groups": after})
    assert len(p.select("LaunchTemplate")) == len(after)


def test_karpenter_and_nodes_elsewhere_are_users_of_a_role_too():
    for others in ({"karpenter": SHARED}, {"aws_auth": {"node_roles": [{"arn": role("nodes")}]}}):
        settings = {"auth_mode": "CONFIG_MAP", **others}
        with pytest.raises(InputError, match="EKS removes a role's row"):
            deployed(settings | {"node_groups": MANAGED}, settings | {"node_groups": MANAGED_APART})


def test_a_second_entry_for_a_role_that_eks_gave_one_is_refused():
    shared = {"node_groups": MANAGED | OWN}
    with pytest.raises(InputError, match="EKS makes the access entry"):
        deployed({"node_groups": MANAGED}, shared)
    with pytest.raises(InputError, match="EKS makes the access entry"):
        deployed({"auth_mode": "CONFIG_MAP", **shared}, {"auth_mode": BOTH, **shared})


def test_the_entry_that_eks_made_for_a_shared_role_can_be_imported():
    named = {"role": {"name": "nodes"}}
    shared = {"node_groups": {"m": named, "s": SELF_MANAGED | named}}
    imports = {"eks.AccessEntry/role-nodes": f"demo:{role('nodes')}"}
    p = deployed({"auth_mode": "CONFIG_MAP", **shared}, {"auth_mode": BOTH, "imports": imports, **shared})
    assert p.one("eks.AccessEntry", type="EC2_LINUX").name.endswith("role-nodes")


@pytest.mark.parametrize(
    ("mode", "kinds"),
    [
        ("CONFIG_MAP", [ManagedNodeGroup, SelfManagedNodeGroup]),
        ("API", [SelfManagedNodeGroup, ManagedNodeGroup]),
    ],
)
def test_groups_composed_by_hand_are_guarded_too(mode, kinds):
    def program(*kinds):
        def build():
            cluster = Cluster("c", ControlPlaneSpec(**spec(auth_mode=mode)))
            nodes = NodeRole("nodes", cluster.ref)
            auth = None if mode == "API" else AwsAuth("auth", cluster, node_roles=[nodes])
            Addon("cni", cluster.ref, "vpc-cni")
            for kind in kinds:
                kind(kind.group_kind, cluster.ref, role=nodes, aws_auth=auth)

        return build

    with pytest.raises(InputError, match="First give"):
        plan(program(kinds[1]), previous=plan(program(*kinds)))
    with pytest.raises(InputError, match="Declare it before"):
        plan(program(*reversed(kinds)))
