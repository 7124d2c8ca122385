"""The settings by which an adopted cluster stays as it was, on specs written by hand."""

import pytest

from eks_components import SpecError
from eks_components.testing import plan_spec
from tests.support.specs import NETWORK

BASE = {"name": "shop", "version": "1.34", "network": NETWORK, "node_groups": {"a": {}}}
READ = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]}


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
