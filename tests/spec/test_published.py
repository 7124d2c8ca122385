"""The JSON Schema and the reference, which are generated and committed."""

import ast
import inspect
import json
import re
from itertools import pairwise

import pytest
from jsonschema import Draft202012Validator

import eks_components
from eks_components.cli import schema
from eks_components.spec import ClusterSpec, parse_spec
from eks_components.spec.base import is_section, kinds_of_section
from eks_components.spec.scalars import leaf_types
from eks_components.spec.schema import json_schema
from tests.spec.cases import ACCEPTED
from tests.spec.reference import MARKER, reference
from tests.spec.support import assert_current, data, group
from tests.support.repository import ROOT

PAGE = ROOT / "docs" / "spec.md"


@pytest.fixture(scope="module")
def editor():
    Draft202012Validator.check_schema(json_schema())
    return Draft202012Validator(json_schema())


def test_the_command_prints_the_committed_schema(capsys):
    schema.command()
    printed = capsys.readouterr().out

    assert json.loads(printed) == json_schema()
    assert_current(ROOT / "docs" / "spec.schema.json", printed)


def test_the_schema_accepts_what_the_library_does(editor):
    unquoted = "version: 1.30, tags: {a: true}, x-anchors: [1], $schema: s.json"
    for line in [*ACCEPTED, unquoted, group("launch_template: {id: lt-1, version: 2}")]:
        assert [error.message for error in editor.iter_errors(data(line))] == [], line


@pytest.mark.parametrize(
    "line",
    [
        "nodegroups: {}",
        "logs: true",
        "node_group_defaults: {min: 1}",
        group("os: dos"),
        group("min_size: -1"),
        group("taints: [{key: k, effect: No_Schedule}]"),
        "access_entries: {a: {}}",
    ],
)
def test_the_schema_marks_mistakes(editor, line):
    assert not editor.is_valid(data(line))


@pytest.mark.parametrize("model", kinds_of_section(ClusterSpec))
def test_each_field_is_written_so_that_an_editor_shows_its_doc_and_default(model):
    (source,) = ast.parse(inspect.getsource(model)).body
    for line, following in pairwise([*source.body, None]):
        if isinstance(line, ast.AnnAssign) and (field := model.model_fields.get(line.target.id)):
            assert field.description == inspect.cleandoc(following.value.value)
            assert (line.value is None) == field.is_required()
            if line.target.id != "node_group_defaults" and not any(
                map(is_section, leaf_types(field.annotation))
            ):
                assert field.json_schema_extra, "Say what a change does: Updates[...], Rolls[...] and so on."


def test_the_reference_is_current():
    written = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]

    assert_current(PAGE, written + MARKER + reference())


def test_every_section_of_the_reference_can_be_imported_from_the_package():
    sections = re.findall(r"^### (\w+)$", reference(), re.MULTILINE)
    imported = {}
    exec("from eks_components import *", imported)

    assert len(sections) > 30
    assert {*sections, "Platform", "load_spec"} <= imported.keys() & set(dir(eks_components))
    assert not hasattr(eks_components, "NoSuchSpec")


def test_the_examples_of_the_page_load():
    examples = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)

    assert len(examples) >= 2
    assert all(parse_spec(example).node_groups for example in examples)
