"""IAM compares the keys of a role's tags without case."""

import pytest

from eks_components import Cluster, ClusterSpec, ManagedNodeGroup, NodeGroupSpec, SpecError
from eks_components.testing import plan
from tests.components.support import planned, spec
from tests.support.specs import role

UPPER, LOWER = {"tags": {"Env": "x"}}, {"tags": {"env": "y"}}
BOTH = {"tags": {"Env": "x", "env": "y"}}
WEB = {"namespace": "apps", "service_account": "web"}
JOBS = {"selectors": [{"namespace": "jobs"}]}


@pytest.mark.parametrize(
    ("settings", "place"),
    [
        (BOTH, "tags.env"),
        (UPPER | {"resource_tags": {"env": "y"}}, "resource_tags.env"),
        (UPPER | {"role": LOWER}, "role.tags.env"),
        ({"node_groups": {"a": BOTH}}, "node_groups.a.tags.env"),
        (UPPER | {"node_groups": {"a": {"role": LOWER}}}, "node_groups.a.role.tags.env"),
        ({"fargate_profiles": {"a": JOBS | BOTH}}, "fargate_profiles.a.tags.env"),
        (
            UPPER | {"workload_identities": {"a": WEB | {"role": LOWER}}},
            "workload_identities.a.role.tags.env",
        ),
        (UPPER | {"auto_mode": {"role": LOWER}}, "auto_mode.role.tags.env"),
        ({"role": BOTH}, "role.tags.env"),
    ],
)
def test_keys_that_meet_on_a_role_and_differ_only_in_case_are_refused(settings, place):
    with pytest.raises(SpecError, match="differ only in case") as caught:
        ClusterSpec(**spec(**settings))
    assert [problem.key for problem in caught.value.problems] == [place]


@pytest.mark.parametrize(
    "settings",
    [
        BOTH | {"role_arn": role("cluster")},
        UPPER | {"node_groups": {"a": LOWER | {"role_arn": role("nodes")}}},
        UPPER | {"node_groups": {"a": {"tags": {"Env": "y"}}}},
        {"node_groups": {"a": UPPER, "b": LOWER}},
    ],
)
def test_keys_that_never_meet_or_are_spelt_alike_pass(settings):
    assert ClusterSpec(**spec(**settings)).version


@pytest.mark.parametrize(
    "settings",
    [
        UPPER | {"node_groups": {"a": LOWER}},
        UPPER | {"fargate_profiles": {"a": JOBS | LOWER}},
        {"node_groups": {"a": UPPER | {"role": LOWER}}},
    ],
)
def test_a_groups_key_replaces_the_clusters_and_gives_way_to_its_roles(settings):
    assert planned(**settings).one("iam.Role", "*-a-*").inputs["tags"] == LOWER["tags"]


def test_the_providers_default_tags_count_too():
    config = {"config": {"aws:defaultTags": UPPER}}
    with pytest.raises(SpecError, match='"Env" and "env" differ only in case'):
        planned(config, **LOWER)
    assert planned(config, tags={"Env": "y"}).one("iam.Role").inputs["tags"] == {"Env": "y"}


def test_parts_that_are_composed_by_hand_are_refused_too():
    def program():
        cluster = Cluster("demo", ClusterSpec(**spec(cni="other", **UPPER)).control_plane())
        ManagedNodeGroup("web", cluster.ref, NodeGroupSpec(role=LOWER))

    with pytest.raises(SpecError, match="differ only in case"):
        plan(program, lookups={"ec2.getSubnet": {"vpcId": spec()["network"]["vpc_id"]}})
