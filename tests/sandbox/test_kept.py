"""`sandbox start`, `env`, `status` and `stop`, and the manual's steps for a teammate."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml

from eks_components import cli
from eks_components.sandbox import kept, tools
from tests.support.repository import COMMAND, examples
from tests.support.specs import SMALL, loadable

ADMIN = "arn:aws:iam::111122223333:role/platform"
ENTER = 'eval "$(eks-components sandbox env)"\n'
TOFU = """\
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A new shell for each call. A cache of its own keeps it from the sandbox of whoever runs the tests."""
    tools.install("tofu")
    (cache := tmp_path / "cache").mkdir()
    for entry in tools.cache_dir().iterdir():
        if entry.name != "kept":
            (cache / entry.name).symlink_to(entry)
    monkeypatch.setenv(tools.CACHE_VARIABLE, str(cache))
    env = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}", "AWS_PROFILE": "production"}
    yield lambda script: subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    if running := kept.current():
        kept.stop(running)


@pytest.mark.sandbox
def test_a_sandbox_lasts_across_shells_until_it_is_stopped(shell, tmp_path):
    assert shell("eks-components sandbox status").returncode == 1
    assert shell(f"{ENTER}echo went on").stdout == ""

    started = shell(f"eks-components sandbox start --deployer {ADMIN} --region us-east-2")
    assert f"in us-east-2, account 111122223333, for {ADMIN}" in started.stdout, started.stderr
    assert "running already" in shell("eks-components sandbox start").stderr
    (tmp_path / "main.tf").write_text(TOFU)
    first = shell(f"{ENTER}aws iam create-user --user-name kept; tofu init")
    assert first.returncode == 0, first.stderr
    second = shell(
        f"{ENTER}{ENTER}aws iam list-users; aws sts get-caller-identity; eks-components sandbox status"
    )
    for text in ("user/kept", "111122223333:assumed-role/platform/", "This shell is pointed at it."):
        assert text in second.stdout

    running = kept.current()
    servers = psutil.Process(running.pid).children(recursive=True)
    assert shell("eks-components sandbox stop").returncode == 0
    assert [server for server in servers if server.is_running()] == []
    assert (kept.current(), Path(running.variables["EKS_COMPONENTS_SANDBOX"]).exists()) == (None, False)


@pytest.mark.sandbox
@pytest.mark.long
def test_a_teammates_role_may_do_only_what_the_manual_says(shell, tmp_path):
    (access,) = [text for text in examples("docs/teams.md", "yaml") if "role/payments" in text]
    (commands,) = [text for text in examples("docs/teams.md", "sh") if "can-i" in text]
    spec = {key: value for key, value in loadable(SMALL).items() if key != "name_prefix"} | yaml.safe_load(
        access
    )
    assert cli.run(["init", str(tmp_path / "shop")]) == 0
    (tmp_path / "shop/Pulumi.dev.yaml").write_text(yaml.safe_dump({"config": {"shop:cluster": spec}}))
    steps = f"pulumi up --yes --skip-preview --stack dev >&2\nsleep 1\nkubectl auth can-i '*' '*'\n{commands}"
    (tmp_path / "steps.sh").write_text(steps)

    done = shell(f"cd shop; eks-components sandbox --deployer {ADMIN} -- sh -e ../steps.sh")

    answers = [line.split()[0] for line in done.stdout.splitlines() if "context" not in line]
    assert answers == ["yes", "yes", "no"], done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "--region", "us-east-1"], "--region: has no effect on `status`"),
        (["start", "--deployer", "me"], "'me' is not the ARN of a role or user"),
        (["--account", "1", "start"], "'1' is not an account id"),
    ],
)
def test_bad_options_are_refused(arguments, message, capsys):
    assert cli.run(["sandbox", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.sandbox
def test_after_two_dashes_a_verb_is_a_program(shell):
    assert "\nEKS_COMPONENTS_SANDBOX=" in shell("echo; eks-components sandbox -- env").stdout
