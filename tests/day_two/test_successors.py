"""A group that takes another's place starts at its size, and the old one stays until then."""

import pytest

from tests.day_two.live import Live
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

SIZES = {"min_size": 1, "desired_size": None, "max_size": 6}
KINDS = {"managed": {}, "own": SELF_MANAGED}


def created(sandbox):
    return Live(sandbox, node_groups={"base": {"max_size": 1}}, node_group_defaults=SIZES).created()


def add(live, **groups):
    """Deploys these groups beside the base, at a size that the spec then stops stating."""
    live.change(node_groups={key: {"desired_size": 2, **group} for key, group in groups.items()})
    for group in live.spec["node_groups"].values():
        group.pop("desired_size", None)


def names(live, prefix):
    return [node.group for node in live.cloud.nodes() if node.group.startswith(prefix) and node.ready]


def test_a_new_name_prefix_or_kind_keeps_the_live_size_and_a_shared_prefix_does_not_mix_sizes(live):
    add(live, **{key: {**kind, "name": f"first-{key}"} for key, kind in KINDS.items()}, twin={})
    for name, size in (("first-managed", 4), ("first-own", 3), ("cluster-twin-", 1)):
        live.cloud.autoscale(name, size)

    def sizes():
        keys = {r["outputs"]["name"]: r["urn"] for r in live.stack.resources() if is_group(r)}
        found = [keys[name].rpartition("::cluster-")[2] for name in names(live, "")]
        return [found.count(key) for key in ("managed", "own", "twin")]

    prefixes = {"managed": "cluster-twin-", "own": "pool-"}
    live.change(node_groups={key: {"name": None, "name_prefix": prefixes[key]} for key in KINDS})
    assert (sizes(), len(names(live, "cluster-twin-")), len(names(live, "pool-"))) == ([4, 3, 1], 5, 3)
    live.change(node_groups={"managed": SELF_MANAGED, "own": {"kind": "managed"}, "twin": {"max_size": 5}})
    assert sizes() == [4, 3, 1]


def is_group(resource):
    return resource["type"].startswith("eks-components:") and resource["type"].endswith("NodeGroup")


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["managed", "own"])
def test_a_new_key_is_refused_while_it_would_shrink_the_group(live, kind):
    add(live, **{f"{kind}-old": KINDS[kind]})
    live.cloud.autoscale(f"cluster-{kind}-old-", 4)
    renamed = {f"{kind}-old": None, "new": KINDS[kind]}
    assert "which has 4. State the `desired_size`" in live.refusal(node_groups=renamed)
    live.change(node_groups={**renamed, "new": {**KINDS[kind], "desired_size": 4}})
    assert (len(names(live, "cluster-new-")), names(live, f"cluster-{kind}-old-")) == (4, [])


def jobs(namespace):
    return {"selectors": [{"namespace": namespace}]}


@pytest.mark.parametrize(
    ("kind", "fails"),
    [
        ("managed", None),
        pytest.param("managed", "eks:CreateNodegroup", marks=pytest.mark.soak),
        pytest.param("managed", "iam:CreateRole", marks=pytest.mark.soak),
        pytest.param("own", "autoscaling:CreateAutoScalingGroup", marks=pytest.mark.soak),
    ],
)
def test_continuing_on_error_keeps_the_group_whose_successor_failed(live, kind, fails):
    add(live, before=KINDS[kind])
    nodes, renamed = live.instances("before"), {"before": None, "later": KINDS[kind]}
    live.cloud.fail(fails) if fails else live.cloud.fail_node_group()
    step = live.attempt("--continue-on-error", node_groups=renamed)
    assert step.result != "ok"
    assert (live.instances("before"), step.violations) == (nodes, [])
    assert "integrity" not in step.output
    live.change(node_groups=renamed)
    assert (len(names(live, "cluster-later-")), live.nodes("before")) == (2, [])


@pytest.mark.soak
def test_continuing_on_error_keeps_the_profile_whose_successor_failed(live):
    def profiles():
        found = live.eks.list_fargate_profiles(clusterName=live.cluster["name"])["fargateProfileNames"]
        return [name.split("-")[1] for name in found]

    live.change(fargate_profiles={"a": jobs("jobs")})
    renamed = {"a": None, "b": jobs("jobs")}
    live.cloud.fail("eks:CreateFargateProfile")
    assert live.attempt("--continue-on-error", fargate_profiles=renamed).result != "ok"
    assert profiles() == ["a"]
    live.change(fargate_profiles=renamed)
    assert profiles() == ["b"]


@pytest.mark.soak
def test_a_new_group_that_a_target_leaves_out_is_no_failure(live):
    (base,) = (r["urn"] for r in live.stack.resources() if r["type"] == "aws:eks/nodeGroup:NodeGroup")
    step = live.attempt(f"--target={base}", node_groups={"base": {"node_repair": True}, **KINDS})
    assert (step.result, len(live.nodes())) == ("ok", 1)
