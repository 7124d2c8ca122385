import pytest

from eks_components.spec import parse_spec
from eks_components.spec.error import SpecError

START = {"name": "demo", "version": "1.34"}


def test_aliases_of_a_long_text_count_at_their_full_length():
    text = f"name: a\nversion: 1.34\nx-long: &a {'x' * 500_000}\nadmins: [{', '.join(['*a'] * 20_000)}]"

    with pytest.raises(SpecError, match="over 8 MiB of text, with aliases expanded"):
        parse_spec(text)


@pytest.mark.parametrize(
    ("defaults", "words"),
    [
        ({"labels": {f"l{n}": "x" for n in range(5000)}}, "over 100,000 values in 5,000 groups"),
        ({"pre_script": "x" * 10_000}, "over 8 MiB of text in 5,000 groups"),
    ],
)
def test_defaults_count_once_for_each_group(defaults, words):
    groups = {f"g{n}": {} for n in range(5000)}

    with pytest.raises(SpecError, match=f"node_group_defaults: make {words}"):
        parse_spec({**START, "node_group_defaults": defaults, "node_groups": groups})


def test_a_list_that_python_holds_many_times_counts_each_time():
    values = ["x"]
    for _ in range(30):
        values = [values, values]

    with pytest.raises(SpecError, match="over 100,000 values"):
        parse_spec({**START, "addons": {"coredns": {"values": {"many": values}}}})


def test_a_long_key_is_cut_in_each_mistake_under_it():
    with pytest.raises(SpecError) as caught:
        parse_spec({**START, "node_groups": {"k" * 100_000: {"os": "dos"}}})

    assert max(map(len, str(caught.value).splitlines())) < 1000


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {
                "fargate_profiles": {
                    "a": {"selectors": [{"namespace": "a", "labels": dict.fromkeys("abcdef", "x")}]}
                }
            },
            "has 6 entries. Keep at most 5.",
        ),
        ({"tags": {f"t{n}": "x" for n in range(60)}}, "has 60 entries. Keep at most 50."),
    ],
)
def test_too_many_entries_are_counted(settings, words):
    with pytest.raises(SpecError, match=words):
        parse_spec({**START, **settings})
