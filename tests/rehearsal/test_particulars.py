"""A report says who and how much, the most disruptive change first."""

import pytest

from eks_components.facts import tokens
from eks_components.rehearsal import Rehearsal
from eks_components.rehearsal.particulars import particulars
from tests.support.specs import SMALL, edited, role


def aws_auth(roles):
    return {"metadata": {"name": "aws-auth"}, "data": {"mapRoles": roles}}


@pytest.mark.parametrize(
    ("type_", "old", "new", "lines"),
    [
        (
            tokens.CONFIG_MAP,
            aws_auth("- {rolearn: ops, groups: [viewers]}"),
            aws_auth("- {rolearn: ops, groups: [system:masters]}\n- {rolearn: n, groups: [system:nodes]}"),
            ["ops joins the group system:masters", "ops leaves the group viewers"],
        ),
        (tokens.CONFIG_MAP, {}, aws_auth("{"), []),
        (tokens.ACCESS_ENTRY, {}, {"principalArn": "nodes", "type": "EC2_LINUX"}, []),
        (tokens.ACCESS_ENTRY, {"principalArn": {"ciphertext": "x"}}, {}, ["[secret] may no longer sign in"]),
        (
            tokens.CLUSTER,
            {"vpcConfig": {"endpointPublicAccess": False}},
            {"vpcConfig": {"endpointPublicAccess": True}},
            ["opens the public endpoint to 0.0.0.0/0"],
        ),
        (
            tokens.SECURITY_GROUP,
            {},
            {"ingress": [{"protocol": "udp", "fromPort": 1.0, "toPort": 90.0, "ipv6CidrBlocks": ["::/0"]}]},
            ["opens udp ports 1-90 to ::/0 (it)"],
        ),
        (
            tokens.SECURITY_GROUP_RULE,
            {"type": "egress", "protocol": "-1", "self": True},
            {},
            ["closes all ports outwards to a security group (it)"],
        ),
    ],
)
def test_only_what_differs_is_told(type_, old, new, lines):
    assert particulars(type_, "it", old, new) == lines


@pytest.mark.sandbox
@pytest.mark.long
def test_a_real_step_names_principals_ranges_and_nodes_and_puts_the_loss_of_nodes_first(sandbox):
    def entry(name, **policy):
        return {"principal": role(name), "policies": [policy | {"name": "Edit"}]}

    old = edited(
        SMALL,
        {
            "security_group": True,
            "node_groups": {"a": {}, "b": {}},
            "access_entries": {"dev": entry("dev", namespaces=["shop"])},
        },
    )
    edits = {
        "node_groups": {"b": None, "c": {"instance_types": ["m7g.large"], "desired_size": 2}},
        "access_entries": {"dev": entry("dev"), "sre": entry("sre", namespaces=["a", "b"])},
        "endpoint": {"private_cidrs": ["10.8.0.0/16"]},
    }
    rehearsal = Rehearsal(sandbox)
    first = rehearsal.deploy(old, preview=False)
    step = rehearsal.deploy(edited(old, edits), preview=False)
    print(first, step, sep="\n")
    assert step.message.startswith("deletes node group b; ")
    assert {
        "node group b: 1 node of m6i.large",
        "node group c: 2 nodes of m7g.large",
        f"{role('dev')} gets AmazonEKSEditPolicy on the whole cluster",
        f"{role('dev')} loses AmazonEKSEditPolicy in namespace shop",
        f"{role('sre')} gets AmazonEKSEditPolicy in namespaces a, b",
    } <= set(map(str.strip, step.message.splitlines()))
    assert "opens tcp port 443 to 10.8.0.0/16" in step.message
    assert first.minutes > 13 > step.minutes >= 6  # A cluster and then a group; one group and then another.
