"""`upgrade` writes one spec for each minor version, in the user's own text."""

import json
import subprocess

import pytest

from eks_components import cli, load_spec
from tests.support.repository import COMMAND
from tests.support.specs import SMALL, edited

SPEC = """\
# The shop.
name_prefix: shop   # Keep it short.
version: '1.32'  # Raised each spring.

node_groups:
    web: {max_size: 5}  # 1.32 was slow here.
"""
STACK = """\
config:
  aws:region: us-east-1  # Near the users.
  shop:cluster:
    name_prefix: shop
    version: "1.32"
    node_groups: {web: {}}
"""
IN_A_STRING = 'config:\n  shop:cluster: |\n    name_prefix: shop\n    version: "1.32"  # Now.\n'


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def steps(capsys, *arguments):
    assert cli.run(["upgrade", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)["steps"]


@pytest.mark.parametrize(
    "text",
    [SPEC, SPEC.replace("\n", "\r\n"), STACK, IN_A_STRING, '{"name_prefix": "shop", "version": "1.32"}'],
    ids=["spec", "CRLF", "stack file", "string", "JSON"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_version_changes_from_step_to_step(text, encoding, tmp_path, capsys):
    (tmp_path / "prod.yaml").write_bytes(text.encode(encoding))

    found = steps(capsys, "prod.yaml", "--to", "1.35", "--out", "path")

    assert [step["version"] for step in found] == ["1.33", "1.34", "1.35"]
    for step in found:
        written = (tmp_path / step["spec"]).read_bytes()
        assert written == text.replace("1.32", step["version"], 1).encode(encoding)
        assert load_spec(step["spec"]).version == step["version"]
    assert (tmp_path / "prod.yaml").read_bytes() == text.encode(encoding)


def test_without_out_nothing_is_written_and_json_holds_the_text(tmp_path, capsys):
    (tmp_path / "prod.yaml").write_text(SPEC)
    assert steps(capsys, "prod.yaml", "--to", "1.33") == [
        {"version": "1.33", "spec": SPEC.replace("1.32", "1.33", 1)}
    ]
    assert steps(capsys, "prod.yaml", "--to", "1.32") == []
    assert [path.name for path in tmp_path.iterdir()] == ["prod.yaml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "1.31"], "1.31 is older than 1.33/prod.yaml"),
        (["--to", "latest"], "'latest' is not a Kubernetes version"),
        (["--to", "1.99"], "1.99 is too new to be checked"),
        (["--to", "1.33", "--out", "."], "would be written over 1.33/prod.yaml"),
        (["--to", "1.33", "--out", "1.33/prod.yaml"], "Give another folder"),
        (["--to", "1.33", "--workloads", "none"], "none: cannot be read"),
    ],
)
def test_bad_input_is_refused_and_the_file_is_kept(arguments, message, tmp_path, capsys):
    (file := tmp_path / "1.33" / "prod.yaml").parent.mkdir()
    file.write_text(SPEC)
    assert cli.run(["upgrade", "1.33/prod.yaml", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert file.read_text() == SPEC


def test_a_step_that_was_edited_since_is_not_written_over(tmp_path, capsys):
    (tmp_path / "prod.yaml").write_text(SPEC)
    arguments = ["upgrade", "prod.yaml", "--to", "1.34", "--out", "path"]
    assert (cli.run(arguments), cli.run(arguments)) == (0, 0)
    (edited := tmp_path / "path/1.34/prod.yaml").write_text("# Mine.\n")
    assert cli.run(arguments) == 2
    assert "path/1.34/prod.yaml exists" in capsys.readouterr().err
    assert edited.read_text() == "# Mine.\n"


def test_an_inherited_version_is_overridden_and_a_written_step_still_finds_its_base(tmp_path, capsys):
    (base := tmp_path / "base.yaml").write_text(SPEC)
    (tmp_path / "Pulumi.prod.yaml").write_text(
        "config:\n  shop:cluster:\n    extends: base.yaml  # Shared.\n"
    )

    (step,) = steps(capsys, "Pulumi.prod.yaml", "--to", "1.33", "--out", "path")

    spec = load_spec(step["spec"])
    assert (spec.version, spec.node_groups["web"].max_size) == ("1.33", 5)
    assert "extends: ../../base.yaml  # Shared." in (tmp_path / step["spec"]).read_text()
    assert base.read_text() == SPEC


@pytest.mark.sandbox
@pytest.mark.soak
def test_the_path_is_rehearsed(tmp_path):
    (tmp_path / "prod.json").write_text(json.dumps(edited(SMALL, {"node_groups": {"web": {}}})))

    done = subprocess.run(
        [COMMAND, "upgrade", "prod.json", "--to", "1.34", "--rehearse", "--json"], capture_output=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    _, step = json.loads(done.stdout)["rehearsal"]["steps"]
    assert (step["spec"], "rolls node group web" in step["message"]) == ("prod.json at 1.34", True)


def test_a_chart_that_a_base_pins_is_overridden_and_a_local_chart_is_still_found(tmp_path, capsys):
    (tmp_path / "base.yaml").write_text(
        f"{SPEC}cluster_autoscaler: {{version: 9.45.0, namespace: scaling}}\n"
    )
    (tmp_path / "prod.yaml").write_text("charts: {a: {chart: ./a, namespace: a}}\nextends: [base.yaml]\n")

    assert cli.run(["upgrade", "prod.yaml", "--to", "1.33", "--out", "path"]) == 1

    spec = load_spec("path/1.33/prod.yaml")
    assert (spec.cluster_autoscaler.version, spec.cluster_autoscaler.namespace) == ("9.47.0", "scaling")
    assert spec.charts["a"].chart == "../../a"
