import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from eks_components import InputError
from eks_components.render.aws_auth import Content, Rows, merge, node_row, role_row, roles_on_their_way_out
from tests.support.specs import role

EMPTY = Content({}, {})
NODES, DEV = node_row(role("nodes"), "linux"), role_row(role("dev"), "dev", ["dev"])
FOREIGN = f"- rolearn: {role('other-team')}\n  username: other\n  groups: [a]\n"


def read(content, section="mapRoles"):
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)  # As the authenticator reads it.
    return yaml.load(content.data[section])


def arns(content):
    return [row["rolearn"].rpartition("/")[2] for row in read(content)]


def test_rows_of_others_are_kept_and_only_ours_are_removed():
    ours = merge(Rows(nodes=[NODES]), EMPTY)
    live = Content({"mapRoles": ours.data["mapRoles"] + FOREIGN}, ours.annotations)
    added = merge(Rows(nodes=[NODES], roles=[DEV]), live)
    assert arns(added) == ["nodes", "dev", "other-team"]
    assert read(added)[2] == {"rolearn": role("other-team"), "username": "other", "groups": ["a"]}
    assert arns(merge(Rows(nodes=[NODES]), added)) == ["nodes", "other-team"]


def test_a_removed_groups_row_outlives_it_by_one_update():
    once = merge(Rows(), merge(Rows(nodes=[NODES]), EMPTY))
    assert arns(once) == ["nodes"]
    assert arns(merge(Rows(), once)) == []


@pytest.mark.parametrize("origin", ["made", "lent"])
def test_the_row_of_a_groups_role_stays_while_the_role_is_needed(origin):
    content = merge(Rows(nodes=[NODES], **{origin: [role("path/nodes")]}), EMPTY)
    for _attempt in range(3):
        assert roles_on_their_way_out(Rows(), content, origin) == ["nodes"]
        content = merge(Rows(), content, ["Nodes"])
        assert arns(content) == ["nodes"]
    content = merge(Rows(), content, [])
    assert (arns(content), roles_on_their_way_out(Rows(), content, origin)) == ([], [])


def test_writing_again_changes_nothing():
    rows = Rows(nodes=[NODES], roles=[DEV], accounts=["000000000000"])
    first = merge(rows, Content({"mapRoles": FOREIGN, "mapAccounts": "- 012345670123\n"}, {}))
    assert merge(rows, first) == first
    assert read(first, "mapAccounts") == ["000000000000", "012345670123"]


def test_a_row_that_eks_wrote_for_our_role_is_not_doubled():
    live = Content({"mapRoles": f"- roleARN: {role('NODES')}\n  username: x\n"}, {})
    assert read(merge(Rows(nodes=[NODES]), live)) == [NODES]


def test_the_last_row_of_a_section_is_really_removed():
    assert read(merge(Rows(), merge(Rows(accounts=["111122223333"]), EMPTY)), "mapAccounts") == []


@pytest.mark.parametrize("text", ["- a: [", "rolearn: x"])
def test_rows_that_cannot_be_read_are_not_overwritten(text):
    with pytest.raises(InputError, match="mapRoles cannot be read"):
        merge(Rows(), Content({"mapRoles": text}, {}))


def test_one_principal_twice_is_refused():
    with pytest.raises(InputError, match="role/nodes has two rows"):
        merge(Rows(nodes=[NODES], roles=[role_row(role("path/nodes"), "admin", [])]), EMPTY)


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(st.text(min_size=1) | st.sampled_from(["no", "0123", "1e3", "~", "{{SessionName}}", "a: b", "#"]))
def test_users_text_stays_text(text):
    row = role_row(role("dev"), text, [text])
    assert read(merge(Rows(roles=[row]), EMPTY)) == [row]
