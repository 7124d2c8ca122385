"""A group's tags are on all that is the group's, and on nothing else."""

import pytest

from eks_components import Cluster, ControlPlaneSpec, NodeGroupSpec, SelfManagedNodeGroup
from eks_components.testing import plan
from tests.components.support import planned, spec
from tests.support.specs import SELF_MANAGED, role

TAGS = {"tags": {"team": "batch"}, "resource_tags": {"audit": "yes"}}
BOTH = {"team": "batch", "audit": "yes"}
UNTAGGABLE = ("RolePolicyAttachment", "RolePolicy", "Tag")


def tags(resource):
    given = resource.inputs.get("tags") or {}
    return {tag["key"]: tag["value"] for tag in given} if isinstance(given, list) else given


def tagged(p, wanted=BOTH):
    """Whether each resource that can have tags has these, by kind and name."""
    kinds = {r.urn: r.type.rpartition(":")[2] for r in p.resources if r.type.startswith("aws:")}
    return {
        (kinds[r.urn], r.name): wanted.items() <= tags(r).items()
        for r in p.resources
        if kinds.get(r.urn) not in (None, *UNTAGGABLE)
    }


@pytest.mark.parametrize(
    ("settings", "has_entry"),
    [({}, False), (SELF_MANAGED, True), ({"os": "windows", "ami_id": "ami-0123456789abcdef0"}, True)],
)
def test_they_are_on_each_resource_of_the_group(settings, has_entry):
    group = {**settings, **TAGS, "ssh_from": ["10.0.0.0/8"], "placement": {"strategy": "spread"}}
    found = tagged(planned(node_groups={"tagged": group, "other": SELF_MANAGED}))
    assert found == {(kind, name): "tagged" in name for kind, name in found}
    kinds = {kind for (kind, _), has in found.items() if has}
    assert kinds >= {"Role", "SecurityGroupIngressRule"}
    assert ("AccessEntry" in kinds) == has_entry


def test_a_fargate_profiles_tags_are_on_its_role():
    profile = {"selectors": [{"namespace": "kube-system"}], "tags": BOTH}
    found = tagged(planned(fargate_profiles={"jobs": profile}))
    assert {kind for (kind, _), has in found.items() if has} == {"FargateProfile", "Role"}


def test_a_group_that_is_composed_by_hand_tags_its_role_and_entry():
    def program():
        cluster = Cluster("c", ControlPlaneSpec(**spec(cni="other")))
        SelfManagedNodeGroup("tagged", cluster.ref, NodeGroupSpec(**TAGS))

    found = tagged(plan(program))
    assert found == {(kind, name): "tagged" in name for kind, name in found}
    assert found["Role", "tagged-node"]
    assert found["AccessEntry", "tagged-node"]


@pytest.mark.parametrize("shared", [{"role_arn": role("nodes")}, {"role": {"name": "nodes"}}], ids=str)
def test_what_groups_share_has_the_tags_that_they_agree_on(shared):
    groups = {key: {**SELF_MANAGED, **shared, "tags": {"team": key, "cost": "42"}} for key in "ab"}
    assert tags(planned(node_groups=groups).one("eks.AccessEntry", type="EC2_LINUX")) == {"cost": "42"}


def test_a_roles_own_tags_win():
    p = planned(tags={"team": "core"}, node_groups={"a": {**TAGS, "role": {"tags": {"audit": "no"}}}})
    assert tags(p.one("iam.Role", "*-a-node")) == {"team": "batch", "audit": "no"}
