import json

import pytest

from eks_components.spec import load_spec, parse_spec
from eks_components.spec.document import MAX_BYTES
from eks_components.spec.error import SpecError
from tests.spec.support import data, problems
from tests.support.repository import ROOT

HEAD = "name: demo\nversion: 1.30\n"
CLEAN = f"""{HEAD}tags: {{city: Zürich}}
node_groups:
  a:
    min_size: 2
    pre_script: |
      echo 🙂
      ls
"""
AS_DATA = {
    "name": "demo",
    "version": "1.30",
    "tags": {"city": "Zürich"},
    "node_groups": {"a": {"min_size": 2, "pre_script": "echo 🙂\nls\n"}},
}
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16-le": f"\ufeff{CLEAN}".encode("utf-16-le"),
    "utf-16-be": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "markers": f"---\n# A comment.\n{CLEAN}...\n---\n".encode(),
    "json": json.dumps(AS_DATA, separators=(",", ":")).encode(),
    "json with tabs": json.dumps({"$schema": "s.json", **AS_DATA}, indent="\t").encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "spec").write_bytes(SAVED[saved])

    assert load_spec(tmp_path / "spec") == parse_spec(AS_DATA)


def test_unquoted_text_is_kept_as_written():
    spec = parse_spec(
        f"{HEAD}tags: {{a: yes, b: 1.0, c: 010, d: 2026-01-02, e: 1e3, 5: True}}\n"
        "auth_mode: CONFIG_MAP\naws_auth: {accounts: [000000000000, 012345670123]}\nnode_groups: {0: }"
    )

    assert spec.version == "1.30"
    assert spec.tags == {"a": "yes", "b": "1.0", "c": "010", "d": "2026-01-02", "e": "1e3", "5": "True"}
    assert spec.aws_auth.accounts == ["000000000000", "012345670123"]
    assert {type(text) for text in (spec.version, *spec.tags.values(), *spec.node_groups)} == {str}


def test_free_form_values_get_their_types():
    spec = parse_spec(f"{HEAD}addons: {{vpc-cni: {{values: {{a: [1, 0.5, true, '1', null, 012, 1.2.3]}}}}}}")

    assert json.dumps(spec.addons["vpc-cni"].values) == '{"a": [1, 0.5, true, "1", null, "012", "1.2.3"]}'


@pytest.mark.parametrize(("text", "other"), [("1.30", "1.3"), ("yes", "true")])
def test_a_free_form_value_that_could_be_either_is_not_guessed(text, other):
    (problem,) = problems(f"{HEAD}overrides:\n  eks.Cluster:\n    a: {text}")

    assert (problem.line, problem.key) == (5, "overrides.eks.Cluster.a")
    assert f"Quote it, or write {other}." in problem.message


@pytest.mark.parametrize("line", ["version: 1.30", "tags: {a: 1.0}", "tags: {a: true}", "name: 7"])
def test_a_number_that_was_parsed_elsewhere_is_not_taken_for_text(line):
    (problem,) = problems(data(line))

    assert "Quote it" in problem.message


def test_anchors_and_merge_keys_work_and_a_mistake_in_one_has_its_line():
    text = f"""{HEAD}x-big: &big
  disk_gb: 99
  max_size: 7
x-spot: &spot {{capacity: spot, max_size: 8}}
node_groups:
  a: {{<<: [*big, *spot], disk_gb: 50}}
  b: *big
"""
    a, b = parse_spec(text).node_groups.values()

    assert (a.disk_gb, a.max_size, a.capacity, b.disk_gb) == (50, 7, "spot", 99)
    assert {p.line for p in problems(text.replace("7", "x"))} == {5}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))
UNREADABLE = {
    "is empty": b"# Nothing.\n",
    "is not a mapping": b"- a\n",
    "Save it as UTF-8": CLEAN.replace("🙂", "").encode("cp1252"),
    "Use spaces, not tabs": b"tags:\n\ta: b\n",
    "starts on line 1": b'name: "demo\nversion: 1.30\n',
    "non-breaking space": "name:\xa0demo\nversion: 1.30\n".encode(),
    "Markdown fence": f"```yaml\n{HEAD}```".encode(),
    "Start a comment with #": b'// Ours.\n{"name": "demo"}\nversion: 1',
    "second document": f"{HEAD}---\n{HEAD}".encode(),
    "no finished anchor": b"a: &a [*a]",
    "merges only mappings": b"<<: [1]",
    "key is not plain text": b"name: {{cluster}}",
    "is not supported": b"name: !Ref x",
    "surrogate": b'name: "\\ud83d"',
    "not valid YAML": b'name: "\\UFFFFFFFF"',
    "larger than 1024 KiB": b"#" * (MAX_BYTES + 1),
    "over 100,000 values": BOMB.encode(),
    "over 40 levels deep": b"[" * 100_000,
    "is nested over 40": CHAIN.encode(),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_cannot_be_read_gets_a_message_with_the_cause(cause):
    (problem,) = problems(UNREADABLE[cause], "a.yaml")

    assert problem.source == "a.yaml"
    assert cause in problem.message


def test_a_path_that_is_no_file_is_named(tmp_path):
    with pytest.raises(SpecError, match=r"none\.yaml: cannot be read: No such file"):
        load_spec(tmp_path / "none.yaml")
    with pytest.raises(SpecError, match="Is a directory"):
        load_spec(tmp_path)


def test_a_stack_file_is_read_as_pulumi_would_read_it():
    text = "config:\n  aws:region: eu-west-1\n  app:cluster:\n    name: demo\n    version: '1.30'\n"

    assert parse_spec(text) == parse_spec(HEAD)
    assert [(p.line, p.key) for p in problems(text.replace("'", ""))] == [(5, "version")]


@pytest.mark.parametrize("name", ["private-spot", "reference"])
def test_the_sample_inputs_load(name):
    path = ROOT.parent / "shared" / "inputs" / f"{name}.yaml"
    if not path.exists():
        pytest.skip("The sample inputs are not here.")
    assert load_spec(path).version == "1.34"
