"""Dumps and copies of a spec, and of its errors."""

import copy
import json
import pickle

import pulumi
import pytest

from eks_components.errors import Problem
from eks_components.spec import ClusterSpec, NodeGroupSpec, parse_spec
from eks_components.spec.error import SpecError

TEXT = """\
name: demo
version: 1.34
node_group_defaults: {disk_gb: 30, labels: {team: a, tier: web}, kubelet: {config: {podPidsLimit: 99}}}
node_groups:
  plain:
  own: {disk_gb: 40, max_size: 5, labels: {tier: null}}
"""
WRITTEN = {
    "name": "demo",
    "version": "1.34",
    "node_group_defaults": {
        "disk_gb": 30,
        "labels": {"team": "a", "tier": "web"},
        "kubelet": {"config": {"podPidsLimit": 99}},
    },
    "node_groups": {"plain": None, "own": {"disk_gb": 40, "max_size": 5, "labels": {"tier": None}}},
}
COPIES = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


def disks(spec):
    return [group.disk_gb for group in spec.node_groups.values()]


@pytest.mark.parametrize("copied", [lambda spec: spec, ClusterSpec.model_validate, *COPIES])
def test_a_dump_of_what_was_set_gives_back_what_was_written(copied):
    spec = copied(parse_spec(TEXT))

    assert spec == parse_spec(TEXT)
    assert spec.model_dump(exclude_unset=True) == WRITTEN
    assert json.loads(spec.model_dump_json(exclude_unset=True)) == WRITTEN


@pytest.mark.parametrize("option", ["exclude_unset", "exclude_defaults"])
def test_a_default_that_is_changed_in_a_dump_reaches_the_groups(option):
    dump = parse_spec(TEXT).model_dump(**{option: True})
    dump["node_group_defaults"]["disk_gb"] = 70

    assert disks(parse_spec(dump)) == [70, 40]


def test_a_dump_leaves_out_what_it_is_told_to():
    spec = parse_spec(TEXT)

    assert spec.model_dump(exclude_unset=True, include={"name"}) == {"name": "demo"}
    assert spec.model_dump(exclude_unset=True, exclude={"node_groups"}).keys() == WRITTEN.keys() - {
        "node_groups"
    }
    assert "node_group_defaults" in spec.model_dump(exclude_defaults=True, exclude={"name"})


def test_a_copy_merges_its_defaults_anew():
    spec = parse_spec(TEXT)
    more = spec.model_copy(update={"node_groups": {**spec.node_groups, "new": {}}})

    assert disks(
        more.model_copy(update={"node_group_defaults": WRITTEN["node_group_defaults"] | {"disk_gb": 70}})
    ) == [70, 40, 70]
    assert more.node_groups["own"].labels == {"team": "a"}


@pytest.mark.parametrize(
    "derive",
    [
        lambda spec, changes: spec.model_copy(update=changes),
        lambda spec, changes: spec.copy(update=changes),
        lambda spec, changes: type(spec).model_construct(**spec.model_dump(exclude_unset=True) | changes),
    ],
)
@pytest.mark.parametrize(
    ("spec", "changes", "words"),
    [
        (parse_spec(TEXT), {"verison": "1.35"}, "Did you mean `version`"),
        (parse_spec(TEXT), {"name_prefix": "too"}, "name_prefix"),
        (NodeGroupSpec(max_size=3), {"min_size": 5}, "above max_size"),
    ],
)
def test_every_way_to_derive_a_spec_checks_it(derive, spec, changes, words):
    with pytest.raises(SpecError, match=words):
        derive(spec, changes)


@pytest.mark.parametrize("copied", [lambda spec: spec, *COPIES])
@pytest.mark.parametrize(
    "edit",
    [
        lambda spec: spec.node_groups.__setitem__("new", NodeGroupSpec()),
        lambda spec: spec.node_group_defaults.update(disk_gb=1),
        lambda spec: spec.node_groups["own"].kubelet.config.pop("podPidsLimit"),
        lambda spec: spec.logs.types.append("everything"),
        lambda spec: spec.tags.setdefault("aws:reserved", "x"),
    ],
)
def test_a_spec_takes_no_edit_in_place(copied, edit):
    with pytest.raises(TypeError, match="model_copy"):
        edit(copied(parse_spec(TEXT)))


@pytest.mark.parametrize("copied", COPIES)
def test_an_error_can_be_copied_and_pickled(copied):
    with pytest.raises(pulumi.RunError) as caught:
        parse_spec("name: a\nversion: 7\nlables: {}")
    problems = [Problem(("a", 0), "is wrong.", "spec.yaml", 3)]

    for error in (caught.value, SpecError(problems)):
        twin = copied(error)
        assert (type(twin), twin.problems, str(twin)) == (type(error), error.problems, str(error))
