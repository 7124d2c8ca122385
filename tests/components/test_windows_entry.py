"""What a managed Windows group does about the access entry that its role has."""

import pytest

from eks_components import InputError
from eks_components.components.compute.windows_entry import OURS_TAG
from tests.components.support import planned

STOCK = {"os": "windows"}
OWN = {**STOCK, "ami_id": "ami-0123456789abcdef0"}
TEMPLATE = {**STOCK, "launch_template": {"id": "lt-0abc", "version": 1, "has_image": True}}
RUNNING = {
    "eks.getNodeGroups": {"names": [f"cluster-w-{'0' * 26}"]},
    "eks.getNodeGroup": {"scalingConfigs": [{"desiredSize": 2}]},
}


def with_entry(group, entry, lookups=(), **options):
    lookups = {"eks.getAccessEntry": entry, **dict(lookups)}
    return planned({"run_dynamic": True, "lookups": lookups, **options}, node_groups={"a": {}, "w": group})


@pytest.mark.parametrize(
    ("group", "entry", "declared"),
    [
        (OWN, {}, True),
        (TEMPLATE, {}, True),
        (STOCK, {}, False),
        (OWN, {"type": "EC2_WINDOWS"}, False),
        (STOCK, {"type": "EC2_WINDOWS", "tags": {OURS_TAG: "true"}}, True),
    ],
)
def test_an_entry_is_declared_where_eks_would_make_the_wrong_one_or_it_is_ours(group, entry, declared):
    p = with_entry(group, entry)
    entries = p.select("eks.AccessEntry", type="EC2_WINDOWS")
    assert [each.urn in p.one("eks.NodeGroup", "*-w").depends_on for each in entries] == [True] * declared


def test_a_linux_entry_is_refused_except_under_a_group_that_has_always_had_it():
    linux = {"type": "EC2_LINUX"}
    with pytest.raises(InputError, match="aws eks delete-access-entry"):
        with_entry(OWN, linux)
    with pytest.raises(InputError, match="aws eks delete-access-entry"):
        with_entry(OWN, linux, RUNNING, previous=with_entry(OWN, {}))
    p = with_entry(OWN, linux, RUNNING)
    assert p.select("eks.AccessEntry", type="EC2_WINDOWS") == []
    assert any("aws eks delete-access-entry" in warning for warning in p.warnings)
