"""One base, many stacks: how settings merge, and where a mistake is reported."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from eks_components import ClusterSpec, load_spec, merge_specs, parse_spec
from eks_components.rehearsal.specs import SpecFile
from eks_components.spec.error import SpecError
from eks_components.spec.schema import json_schema
from eks_components.testing import plan_project
from tests.spec.cases import ACCEPTED
from tests.spec.support import data
from tests.support.repository import examples

BASE = """\
name: shop
version: 1.30
tags: {team: core, cost: "7"}
logs: {retention_days: 30}
node_groups:
  web: {instance_types: [m6i.large, m5.large], max_size: 4, labels: {a: b}}
  batch:
"""
PROGRAM = 'from eks_components import Platform, spec_from_config\nPlatform("cluster", spec_from_config())\n'


@pytest.fixture(autouse=True)
def with_base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("base.yaml", BASE)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def over(text):
    return load_spec(write("top.yaml", f"extends: base.yaml\n{text}"))


def refusal(read, *arguments):
    with pytest.raises(SpecError) as caught:
        read(*arguments)
    return str(caught.value)


def test_mappings_merge_lists_and_values_replace_and_null_removes():
    spec = over(
        "tags: {stage: prod, cost: null}\nlogs: null\n"
        "node_groups: {web: {instance_types: [c6i.large], max_size: 9}, batch: null, new: {}}"
    )
    web = {"instance_types": ["c6i.large"], "max_size": 9, "labels": {"a": "b"}}
    tags = {"team": "core", "stage": "prod"}
    assert spec == ClusterSpec(name="shop", version="1.30", tags=tags, node_groups={"web": web, "new": {}})


def test_a_null_that_takes_back_a_group_default_outlives_the_merge():
    spec = over("node_group_defaults: {labels: {all: x}}\nnode_groups: {web: {labels: {all: null}}}")
    assert [dict(group.labels) for group in spec.node_groups.values()] == [{"a": "b"}, {"all": "x"}]


def test_a_list_of_add_ons_in_the_base_is_not_lost_to_a_mapping():
    write("base.yaml", f"{BASE}addons: [metrics-server]")
    assert set(over("addons: {coredns: false}").addons) == {"metrics-server", "coredns"}


def test_paths_start_from_the_file_that_names_them_and_a_shared_base_counts_once():
    write("parts/big.yaml", "extends: ../base.yaml\nnode_groups: {web: {max_size: 20}}\ntags: {by: big}")
    write("parts/spot.yaml", "extends: ../base.yaml\nnode_groups: {web: {capacity: spot}}\ntags: {by: spot}")
    spec = load_spec(write("stacks/a/prod.yaml", "extends: [../../parts/big.yaml, ../../parts/spot.yaml]"))
    web = spec.node_groups["web"]
    assert (web.max_size, web.capacity, spec.tags["by"]) == (20, "spot", "spot")


def test_each_mistake_names_the_file_and_line_of_its_value():
    write("base.yaml", BASE.replace("labels", "lables"))
    lines = refusal(over, "node_groups:\n  web:\n    disk_gb: many").splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["base.yaml:6", "node_groups.web.lables"],
        ["top.yaml:4", "node_groups.web.disk_gb"],
    ]


@pytest.mark.parametrize(
    ("base", "top", "words"),
    [
        (BASE, "extends: gone.yaml", "top.yaml:1: extends: gone.yaml cannot be read: No such file"),
        (BASE, "extends: .", "top.yaml:1: extends: . cannot be read: Is a directory"),
        (BASE, "extends: top.yaml", "in a circle: top.yaml -> top.yaml"),
        ("extends: top.yaml", "extends: base.yaml", "in a circle: base.yaml -> top.yaml -> base.yaml"),
        (BASE, "extends: {file: base.yaml}", "is not a path"),
        (BASE, 'extends: [base.yaml, ""]', "is not a path"),
        (BASE, f"extends: [{'base.yaml, ' * 51}]", "over 50 bases"),
        ("[a]", "extends: base.yaml", "base.yaml is not a mapping"),
        ("a: [", "extends: base.yaml", "base.yaml:1: is not valid YAML"),
        (f"{BASE}name: b", "extends: base.yaml", "base.yaml:8: name: is given twice"),
        ("tags: {a: {secure: x}}", "extends: base.yaml", "base.yaml:1: tags.a: is a secret in a base"),
        (BASE, "extends: base.yaml\nnode_groups:\n  web:", "top.yaml:3: node_groups.web: has no value"),
        (BASE, "extends: base.yaml\nnode_groups:", "top.yaml:2: node_groups: has no value"),
        (BASE, "extends: base.yaml\nnode_groups: {wbe: null}", "node_groups.wbe: is null, but no base"),
    ],
)
def test_a_bad_base_or_a_doubtful_null_is_refused(base, top, words):
    write("base.yaml", base)
    assert words in refusal(load_spec, write("top.yaml", top))


def test_python_has_the_same_merge():
    layer = {"tags": {"cost": None}, "node_groups": {"web": {"max_size": 9}, "batch": None}}
    expected = over("\n".join(f"{key}: {json.dumps(value)}" for key, value in layer.items()))
    assert merge_specs("base.yaml", layer) == merge_specs(load_spec("base.yaml"), layer) == expected
    assert parse_spec({"extends": Path("base.yaml"), **layer}) == expected
    assert layer["node_groups"] == {"web": {"max_size": 9}, "batch": None}


def test_a_whole_spec_laid_over_a_base_keeps_its_groups():
    spec = parse_spec(data("node_group_defaults: {disk_gb: 50}, node_groups: {web: null}"))
    assert set(merge_specs("base.yaml", spec).node_groups) == {"web", "batch"}


def test_a_rehearsal_deploys_what_was_read_though_the_base_changes():
    for line in ACCEPTED:
        write("base.yaml", json.dumps(data(line)))
        file = SpecFile.parse("top.yaml", b"extends: base.yaml")
        Path("base.yaml").unlink()
        assert parse_spec(file.portable()).model_dump() == file.spec.model_dump(), line


def test_an_editor_asks_for_required_keys_only_in_a_whole_spec():
    editor = Draft202012Validator(json_schema())
    assert editor.is_valid({"extends": ["a"], "name": "a", "access_entries": {"a": {}, "b": None}})
    assert editor.is_valid({"tags": {"a": "b"}})
    assert not editor.is_valid({"name": "a"})


def groups_of(stack):
    """As a command reads the stack's file, and as the program reads its config."""
    read = set(load_spec(f"stacks/Pulumi.{stack}.yaml").node_groups)
    planned = plan_project(".", stack=stack).select("ManagedNodeGroup")
    assert {group.name.removeprefix("cluster-") for group in planned} == read
    return read


@pytest.mark.parametrize("keyword", ["value", "default"])
def test_a_stack_has_its_own_spec_or_else_the_projects(keyword):
    shared = f"{{cluster: {{{keyword}: {{extends: base.yaml, node_groups: {{shared: {{}}}}}}}}}}"
    write("Pulumi.yaml", f"name: shop\nruntime: python\nstackConfigDir: stacks\nconfig: {shared}")
    write("__main__.py", PROGRAM)
    write("base.yaml", BASE.replace("1.30", "1.35"))
    write(
        "stacks/Pulumi.own.yaml", "config:\n  shop:cluster: {extends: ../base.yaml, node_groups: {web: null}}"
    )
    write("stacks/Pulumi.text.yaml", "config:\n  shop:cluster: |\n    extends: ../base.yaml")
    write("stacks/Pulumi.other.yaml", "config: {aws:region: eu-west-1}")
    write("stacks/Pulumi.empty.yaml", "")
    assert (groups_of("own"), groups_of("text")) == ({"batch"}, {"web", "batch"})
    assert groups_of("other") == groups_of("empty") == {"web", "batch", "shared"}


@pytest.mark.parametrize("config", ["", "config: {shop:cluster: {name: a}}"])
def test_a_stack_that_needs_its_environment_is_told_how_to_pass_it_in(config):
    message = refusal(load_spec, write("Pulumi.prod.yaml", f"environment: [shop/prod]\n{config}"))
    assert "Pulumi.prod.yaml:1: environment: a Pulumi ESC environment cannot be read" in message
    assert "pulumi config get cluster --stack prod" in message


def test_the_manuals_examples_do_what_it_says():
    for example in examples("docs/stacks.md", "yaml"):
        write(example.split()[1], example)
    spec, scope = load_spec("Pulumi.prod.yaml"), {}
    assert (list(spec.node_groups), spec.tags) == (["web"], {"team": "core", "stage": "prod"})
    exec(examples("docs/stacks.md", "python")[0], scope)
    assert list(scope["spec"].node_groups) == ["web"]


@pytest.mark.sandbox
@pytest.mark.parametrize("file", ["Pulumi.test.yaml", "Pulumi.yaml"])
def test_the_real_engine_gives_the_program_the_spec_that_a_command_reads(module_sandbox, tmp_path, file):
    own = "{extends: base.yaml, tags: {cost: null}, node_groups: {batch: null, web: {max_size: 9}, new: }}"
    project = "name: app\nruntime: python\nmain: src/\nconfig:\n  app:cluster:\n    value: "
    write("Pulumi.yaml", project + (own if file == "Pulumi.yaml" else "{irsa: true}"))
    write("Pulumi.test.yaml", "" if file == "Pulumi.yaml" else f"config:\n  app:cluster: {own}")
    program = "import pulumi, eks_components\nspec = eks_components.spec_from_config()\n"
    write("src/__main__.py", program + 'pulumi.export("spec", spec.model_dump_json())')
    stack = module_sandbox.stack(program=tmp_path)
    stack.up(check=True)
    assert set(load_spec("Pulumi.test.yaml").node_groups) == {"web", "new"}
    assert json.loads(stack.outputs()["spec"]) == load_spec("Pulumi.test.yaml").model_dump(mode="json")
