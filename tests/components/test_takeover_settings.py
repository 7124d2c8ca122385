"""The settings by which an adopted cluster stays as it was, on specs written by hand."""

import pytest

from eks_components import InputError, SpecError
from eks_components.testing import plan_spec
from tests.components.support import rows
from tests.support.specs import NETWORK, SELF_MANAGED, edited

BASE = {"name": "shop", "version": "1.34", "network": NETWORK, "node_groups": {"a": {}}}
READ = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]}
NO_ENTRY = BASE | {
    "auth_mode": "API_AND_CONFIG_MAP",
    "node_groups": {"a": {}, "b": SELF_MANAGED},
    "omit": ["eks.AccessEntry/b-self-node"],
}


def test_nodes_wait_for_a_policy_that_is_made_for_their_role():
    plan = plan_spec(
        BASE | {"node_groups": {"a": {"role": {"managed_policies": {"read": {"document": READ}}}}}}
    )
    policy, attachment = plan.one("iam.Policy"), plan.one("iam.RolePolicyAttachment", "*-read")
    assert attachment.inputs["policyArn"] == policy.outputs["arn"]
    assert attachment.urn in plan.one("eks.NodeGroup").depends_on


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"omit": ["eks.Cluster"]}, "cannot do without eks.Cluster"),
        ({"tags": {"team": "a"}, "omit": ["ec2.Tag/eks-tean"]}, "Did you mean ec2.Tag/eks-team"),
    ],
)
def test_only_what_the_cluster_can_do_without_is_omitted(edit, message):
    with pytest.raises(SpecError, match=message):
        plan_spec(BASE | edit)


@pytest.mark.parametrize(("node_rows", "count"), [(True, 2), (False, 1)])
def test_nodes_whose_entry_is_omitted_have_a_row_and_wait_for_it(node_rows, count):
    plan = plan_spec(NO_ENTRY | {"aws_auth": {"node_rows": node_rows}})
    assert not plan.select("eks.AccessEntry", "*-node")
    assert len(rows(plan)) == count
    assert plan.one("iam.Role", "*-b-self-node").outputs["name"] in str(rows(plan))
    assert plan.one("ConfigMap", "cluster-aws-auth").urn in plan.one("autoscaling.Group").depends_on


@pytest.mark.parametrize("edit", [{"auth_mode": "API"}, {"aws_auth": False}])
def test_an_entry_is_not_omitted_where_no_row_could_stand_in(edit):
    with pytest.raises(SpecError, match=r"cannot do without eks\.AccessEntry/b-self-node"):
        plan_spec(NO_ENTRY | edit)


def test_an_entry_is_not_omitted_for_a_role_that_a_managed_group_has_too():
    shared = {key: {"role": {"name": "nodes"}} for key in "ab"}
    with pytest.raises(SpecError, match="cannot do without"):
        plan_spec(edited(NO_ENTRY, {"node_groups": shared, "omit": ["eks.AccessEntry/role-nodes"]}))


def test_nodes_get_their_omitted_entry_in_a_deploy_before_the_move_to_api_mode():
    before, both = plan_spec(NO_ENTRY), NO_ENTRY | {"omit": []}
    with pytest.raises(InputError, match=r"b-self-node.* would lose access"):
        plan_spec(both | {"auth_mode": "API"}, previous=before)
    moved = plan_spec(both | {"auth_mode": "API"}, previous=plan_spec(both, previous=before))
    assert moved.one("eks.AccessEntry", "*-b-self-node")


def test_a_rule_is_imported_by_what_it_allows_and_refused_if_the_group_has_no_such_rule():
    def plan(port):
        rule = {
            "isEgress": False,
            "ipProtocol": "tcp",
            "fromPort": 22,
            "toPort": 22,
            "cidrIpv4": "10.1.0.0/16",
        }
        spec = {
            "security_group": {"rules": {"a": {"port": port, "cidr": "10.1.0.0/16"}}},
            "imports": {
                "vpc.SecurityGroupIngressRule/control-plane-a": f"sg-1_ingress_tcp_{port}_{port}_10.1.0.0/16"
            },
        }
        lookups = {"vpc.getSecurityGroupRules": {"ids": ["sgr-1"]}, "vpc.getSecurityGroupRule": rule}
        return plan_spec(BASE | spec, lookups=lookups)

    assert plan(22).one("vpc.SecurityGroupIngressRule", "*-plane-a").import_id == "sgr-1"
    with pytest.raises(SpecError, match="sg-1 has no such rule"):
        plan(23)
