"""What all commands share: help, mistyped arguments and the standard streams."""

import os
import subprocess
from pathlib import Path

import pytest

from eks_components import cli
from eks_components.cli import rehearse, sandbox
from tests.support.repository import COMMAND


def exit_code(arguments):
    try:
        return cli.run(arguments)
    except SystemExit as exit_:
        return exit_.code


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_each_command_is_listed_and_has_help(name, capsys):
    assert exit_code(["--help"]) == 0
    assert f"\n  {name} " in capsys.readouterr().out
    assert exit_code([name, "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"usage: eks-components {name} ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage: eks-components COMMAND"),
        (["plna"], "'plna' is not a command. Did you mean `plan`?"),
        (["plan"], "required: SPEC"),
        (["plan", "a.yaml", "b.yaml"], "unrecognized arguments: b.yaml"),
        (["plan", "a.yaml", "--js"], "unrecognized arguments: --js"),
        (["sandbox", "--regoin", "eu-west-1"], "unrecognized arguments: --regoin"),
        (["sandbox", "--region", "Ireland"], "--region: 'Ireland' is not an AWS region"),
    ],
)
def test_a_mistyped_command_line_exits_2_and_says_why(arguments, message, capsys):
    assert exit_code(arguments) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err


def received(monkeypatch, module, arguments):
    got = {}
    monkeypatch.setattr(module, "command", lambda **given: got.update(given) or 0)
    assert cli.run(arguments) == 0
    return got


def test_a_flag_may_stand_between_specs(monkeypatch):
    got = received(monkeypatch, rehearse, ["rehearse", "a", "--json", "b"])
    assert (got["specs"], got["as_json"]) == ([Path("a"), Path("b")], True)


@pytest.mark.parametrize("dashes", [[], ["--"]])
def test_the_flags_after_a_sandboxs_command_are_the_commands(monkeypatch, dashes):
    words = ["aws", "--region", "us-west-2", "--help", "--", "x"]
    got = received(monkeypatch, sandbox, ["sandbox", "--region", "us-east-1", *dashes, *words])
    assert (got["region"], got["argv"][-len(words) :]) == ("us-east-1", words)


def test_a_reader_that_leaves_early_causes_no_traceback():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([COMMAND, "schema"], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_spec_keeps_its_characters_with_no_locale(tmp_path):
    (tmp_path / "auth.yaml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: aws-auth, namespace: kube-system}\n"
        "data:\n  mapUsers: '[{userarn: \"arn:aws:iam::111122223333:user/zoe\", username: Zoë}]'\n",
        encoding="utf-8",
    )
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([COMMAND, "convert", "auth.yaml"], cwd=tmp_path, env=env, capture_output=True)
    assert "Zoë" in done.stdout.decode()
