import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eks_components.render import names
from tests.components.support import planned

quick = settings(derandomize=True, database=None, max_examples=200, deadline=None)


@quick
@given(st.text(min_size=1, max_size=300), st.sampled_from([63, 64, 80, 125, 255]))
def test_any_text_gives_a_legal_prefix(text, limit):
    prefix = names.prefix(text, limit)
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{2,}", prefix)
    assert len(prefix) + names.SUFFIX_LENGTH <= limit
    assert not prefix.lower().startswith("sg-")


@quick
@given(st.text(min_size=1, max_size=300))
def test_any_text_gives_a_legal_cluster_and_fargate_name(text):
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", names.cluster_name(text, "seed", 1))
    assert len(names.auto_nameable(text)) + 8 <= 100


@pytest.mark.parametrize("text", ["sg", "SG-a", "eks", "eks-jobs", "sg.x", "-eks-a", "eks.a"])
def test_reserved_starts_are_avoided(text):
    assert not names.prefix(text, 255).lower().startswith("sg-")
    assert not f"{names.auto_nameable(text)}-".startswith("eks-")


def test_generated_names_never_change():
    assert names.cluster_name("shop", "seed", 1) == "shop-f98f78"
    assert (
        names.prefix("cluster-memory-optimised-batch-workers-a", 63)
        == "cluster-memory-optimised-batc-4ab28b-"
    )
    assert names.arn_key("arn:aws:iam::111122223333:role/team/ops") == "ops-a2928a"


def test_long_names_fit_differ_and_repeat():
    def prefixes():
        groups = {f"memory-optimised-batch-workers-{c}": {} for c in "ab"} | {"0": {"kind": "self_managed"}}
        p = planned(name="analytics-platform-staging-eu-central-shared-services-01", node_groups=groups)
        return (
            [r.inputs["namePrefix"] for r in p.select("iam.Role")],
            [r.inputs["nodeGroupNamePrefix"] for r in p.select("eks.NodeGroup")],
        )

    roles, groups = prefixes()
    assert (len(set(roles)), len(set(groups))) == (4, 2)
    assert max(map(len, roles)) <= 38
    assert max(map(len, groups)) <= 37
    assert prefixes() == (roles, groups)
