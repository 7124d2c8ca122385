"""What all commands share: help, mistyped arguments and the standard streams."""

import os
import signal
import subprocess
import tomllib

import pytest

from eks_components import cli
from eks_components.cli import sandbox
from tests.support.repository import COMMAND, ROOT

COMMANDS = (
    "init",
    "plan",
    "check",
    "diff",
    "policy",
    "sandbox",
    "rehearse",
    "upgrade",
    "recover",
    "adopt",
    "convert",
    "schema",
)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_listed_and_has_help(name, capsys):
    assert cli.run(["--help"]) == 0
    assert f"\n  {name} " in capsys.readouterr().out
    assert cli.run([name, "-h"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: eks-components {name} ")


def test_the_version_is_the_packages(capsys):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

    assert cli.run(["--version"]) == 0
    assert capsys.readouterr().out == f"eks-components {version}\n"


@pytest.mark.parametrize(("typed", "offered"), [("p", ["plan", "policy"]), ("check --str", ["--strict"])])
def test_a_shell_completes_commands_and_flags(typed, offered, monkeypatch, capsys):
    monkeypatch.setenv("_EKS_COMPONENTS_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"eks-components {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))

    assert cli.run([]) == 0
    assert capsys.readouterr().out.split() == offered


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage: eks-components [OPTIONS] COMMAND"),
        (["plna"], "No such command 'plna'. Did you mean 'plan'?"),
        (["plan"], "Missing argument 'SPEC'"),
        (["plan", "a.yaml", "b.yaml"], "(b.yaml)"),
        (["plan", "a.yaml", "--js"], "No such option: --js"),
        (["sandbox", "--regoin", "eu-west-1"], "No such option: --regoin"),
        (["sandbox", "--region", "Ireland"], "--region: 'Ireland' is not an AWS region"),
    ],
)
def test_a_mistyped_command_line_exits_2_and_says_why(arguments, message, capsys):
    assert cli.run(arguments) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err


def test_a_flag_may_stand_between_specs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    assert cli.run(["rehearse", "a.yaml", "--json", "b.yaml"]) == 2
    assert [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()] == ["a.yaml", "b.yaml"]


@pytest.mark.parametrize("dashes", [[], ["--"]])
def test_a_sandboxs_command_keeps_its_flags_and_gives_the_exit_code(monkeypatch, dashes):
    words, calls = ["aws", "--region", "us-west-2", "--help", "--", "x"], []
    monkeypatch.setattr(sandbox, "_run", lambda *given: calls.append(given) or 7)

    assert cli.run(["sandbox", "--region", "us-east-1", *dashes, *words]) == 7
    assert calls == [(words, {"region": "us-east-1"})]


def test_ctrl_c_exits_as_a_shell_reports_it(monkeypatch):
    monkeypatch.setattr(sandbox, "_run", lambda *_: signal.raise_signal(signal.SIGINT))

    assert cli.run(["sandbox"]) == 130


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
