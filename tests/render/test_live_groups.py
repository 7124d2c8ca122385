"""A group finds its own among a cluster's live groups, however their names sort."""

from dataclasses import replace
from itertools import permutations

import pytest

from eks_components.render import names
from eks_components.render.live_groups import Declared, LiveGroup, Search
from eks_components.render.scaling import DESIRED_SIZE_TAG, GROUP_TAG, REPLACES_TAG
from eks_components.spec import NodeGroupSpec

OWN_TEMPLATE = {"launch_template": {"id": "lt-0abc", "version": 1}}


def declared(name="a", **settings):
    spec = NodeGroupSpec(**settings)
    naming = names.choose(spec.name, spec.name_prefix or "pool-", name, names.NODE_GROUP_LIMIT)
    return Declared(name, spec.kind, spec, naming)


def search(group, *others):
    return Search(group, "ours", [group, *others], [group, *others], "lt-0abc", "role")


def live(digit, desired, of=None, stack="ours", replaces=None, **facts):
    tags = {DESIRED_SIZE_TAG: "2", GROUP_TAG: of and f"{stack}/{of.key}", REPLACES_TAG: replaces}
    return LiveGroup(f"pool-{digit * 26}", "managed", desired, {k: v for k, v in tags.items() if v}, **facts)


A, B = declared(), declared("b")


@pytest.mark.parametrize("digits", list(permutations("123")), ids="".join)
def test_each_failure_is_answered_by_one_replacement_at_the_size_of_the_group_that_serves(digits):
    def failed(digit, replaces):
        return live(digit, 2, A, replaces=replaces, status="CREATE_FAILED")

    groups, sent = [live(digits[0], 8, A)], [None]
    for digit in digits[1:]:
        groups.append(failed(digit, sent[-1]))
        assert search(A).current(groups).desired == 8
        tag = search(A).replaces(groups)
        assert tag not in sent
        sent.append(tag)
    # The successor is up, and the deletions were interrupted after any of them.
    groups.append(live("0", 8, A, replaces=sent[-1]))
    for start in range(len(groups)):
        assert search(A).replaces(groups[start:]) == sent[-1]


def test_a_group_whose_wait_timed_out_counts_as_failed():
    assert search(A).replaces([live("2", 8, A), live("1", 8, A, status="CREATING")])


def test_a_failure_that_the_first_release_answered_is_not_answered_again():
    failed = live("2", 2, template_id="lt-0abc", status="CREATE_FAILED")
    assert (
        search(A).replaces([failed, live("1", 2, template_id="lt-0abc", replaces=failed.name)]) == failed.name
    )


@pytest.mark.parametrize(
    "other",
    [
        live("9", 9, B),
        live("9", 9, A, stack="theirs"),
        live("9", 9, B, template_id="lt-0abc"),
        live("9", 9, role_arn="another"),
        live("9", 9, template_name=f"xb-{'0' * 26}"),
    ],
)
def test_a_group_with_the_same_prefix_is_not_taken_for_its_own(other):
    assert search(A, B).own([other]) == []


def test_a_group_with_no_mark_yet_is_known_by_its_template_or_else_by_its_name():
    ours, other = live("1", 3, template_id="lt-0abc"), live("9", 9, template_id="lt-0def")
    assert search(declared(name_prefix="new-")).current([ours, other]) == ours
    assert search(declared(**OWN_TEMPLATE)).current([ours, other]) == ours
    assert search(A).current([other]) == other  # Adopted, and it keeps the template that it had.


def test_a_group_that_changes_its_kind_has_the_size_of_the_old_one():
    old, own = live("1", 8, A), search(declared(kind="self_managed"))
    assert (own.own([old]), own.current([old]), own.outsized_by([old])) == ([], old, [])


@pytest.mark.parametrize(
    ("settings", "sizes", "refused"),
    [
        ({}, [8], True),
        ({}, [2, 2], True),
        ({"kind": "self_managed"}, [3], True),
        ({}, [2], False),
        ({"min_size": 8}, [8], False),
        ({"desired_size": 2}, [8], False),
    ],
)
def test_a_new_key_may_be_smaller_than_what_goes_only_if_its_size_is_stated(settings, sizes, refused):
    gone = [live(str(n), size, declared(f"old{n}")) for n, size in enumerate(sizes)]
    assert bool(search(declared(**settings)).outsized_by(gone)) == refused


def test_nothing_is_refused_for_a_group_that_stays_or_is_anothers_or_where_no_group_is_new():
    big = live("9", 8, B)
    assert search(A, B).outsized_by([big]) == []
    assert search(A).outsized_by([live("9", 8, B, stack="theirs")]) == []
    assert search(A).outsized_by([replace(big, status="DELETING")]) == []
    assert search(A).outsized_by([big, live("1", 2, A)]) == []
