"""Stacks that add groups to one cluster tell their own groups from each other's."""

import pytest

from eks_components import ClusterRef, InputError, ManagedNodeGroup, NodeGroupSpec
from eks_components.render.scaling import GROUP_TAG
from eks_components.testing import plan

EXPORTED = {
    "format": 1,
    "logical_name": "cluster",
    "name": "demo",
    "version": "1.33",
    "endpoint": "https://demo.example.com",
    "certificate_authority": "Y2E=",
    "service_cidr": "172.20.0.0/16",
    "security_group_id": "sg-0a",
    "control_plane_security_group_id": "sg-0b",
    "vpc_id": "vpc-0a",
    "subnet_ids": ["subnet-0a"],
    "ip_family": "ipv4",
    "auth_mode": "API",
    "generation": 1,
    "defaults": {},
}


def nodes(name="workers", live=None, **options):
    """`live` is the plan whose group the cluster has, grown to 8."""

    def program():
        ManagedNodeGroup(name, ClusterRef.from_export(EXPORTED), NodeGroupSpec(max_size=10))

    lookups = live and {
        "eks.getNodeGroups": {"names": [f"workers-{'0' * 26}"]},
        "eks.getNodeGroup": {"scalingConfigs": [{"desiredSize": 8}], "tags": group(live)["tags"]},
    }
    return plan(program, run_dynamic=True, lookups=lookups or {}, **options)


def group(p):
    return p.one("eks.NodeGroup").inputs


def test_the_same_name_in_another_stack_is_another_group():
    blue = nodes(stack="blue")
    again, green = nodes(stack="blue", live=blue, previous=blue), nodes(stack="green", live=blue)
    assert group(green)["tags"][GROUP_TAG] != group(blue)["tags"][GROUP_TAG]
    assert [group(p)["scalingConfig"]["desiredSize"] for p in (again, green)] == [8, 2]


@pytest.mark.parametrize("preview", [False, True])
def test_a_new_name_is_refused_only_in_the_stack_that_drops_the_old_one(preview):
    blue = nodes(stack="blue")
    with pytest.raises(InputError, match="which has 8"):
        nodes("renamed", stack="blue", live=blue, previous=blue, preview=preview)
    assert nodes("renamed", stack="green", live=blue, preview=preview).one("eks.NodeGroup")


def test_the_first_preview_of_such_a_stack_looks_up_no_group():
    assert [each for each in nodes(preview=True).lookups if "NodeGroup" in each.token] == []
