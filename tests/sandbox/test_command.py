"""`eks-components sandbox`, run as a user runs it."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import takewhile
from pathlib import Path

import psutil
import pytest

from eks_components.sandbox import tools
from tests.support.repository import COMMAND, ROOT

pytestmark = pytest.mark.sandbox

SANDBOX = [COMMAND, "sandbox"]
# It leaves an orphan behind, says where its sandbox is, and waits.
LINGER = '(sleep 600 & echo $!); echo "$EKS_COMPONENTS_SANDBOX"; read line'


def sandbox(script, **options):
    return subprocess.run([*SANDBOX, "--", "sh", "-ec", script], capture_output=True, text=True, **options)


def content_of(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


class Lingering:
    def __init__(self, cwd, script=LINGER):
        argv = [*SANDBOX, "--", "sh", "-c", script]
        self.process = subprocess.Popen(
            argv, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def started(self):
        orphan = psutil.Process(int(self.process.stdout.readline()))
        self.directory = Path(self.process.stdout.readline().strip())
        self.family = {orphan, *psutil.Process(self.process.pid).children(recursive=True)}
        assert self.directory.is_dir()
        return self


def running(processes):
    alive = []
    for process in processes:
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process.cmdline())
        except psutil.NoSuchProcess:
            continue
    return alive


def test_a_users_project_deploys_and_stays_unchanged(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text(
        "name: shop\nruntime: {name: python, options: {virtualenv: venv}}\nbackend: {url: 'file://./state'}\n"
    )
    (tmp_path / "Pulumi.prod.yaml").write_text(
        "secretsprovider: awskms://alias/ours\nencryptedkey: AAAA\nconfig:\n"
        "  aws:profile: production\n  version: 1.30\n  password: {secure: AAAA}\n"
        "  cluster: {node_groups: {a: {ssh_key: workers}}}\n"
    )
    (tmp_path / "helper.py").write_text("import pulumi\nconfig = pulumi.Config()\n")
    (tmp_path / "__main__.py").write_text(
        "import pulumi, sys\nfrom helper import config\npulumi.export('python', sys.prefix)\n"
        "for key in ('version', 'password', 'added'): pulumi.export(key, config.get(key))\n"
    )
    pack = tmp_path / "docs" / "pack"
    pack.mkdir(parents=True)
    (pack / "PulumiPolicy.yaml").write_text("runtime: {name: python, options: {virtualenv: venv}}\n")
    (pack / "__main__.py").write_text(
        "from pulumi_policy import *\n"
        "PolicyPack('ours', [StackValidationPolicy('a', 'a', lambda _, report: report('the pack ran'))])\n"
    )
    before = content_of(tmp_path)
    result = sandbox(
        """aws ec2 describe-key-pairs --key-names workers --profile production >&2
        pulumi stack init prod >&2
        pulumi config set added later >&2
        pulumi config set --path cluster.node_groups.b.ssh_key added >&2
        pulumi up --yes --skip-preview --policy-pack pack >&2
        aws ec2 describe-key-pairs --key-names added >&2
        pulumi -C .. stack export --file state.json; rm ../state.json
        pulumi stack output --json --show-secrets; exit 42""",
        cwd=tmp_path / "docs",
    )
    assert result.returncode == 42, result.stderr
    assert "the pack ran" in result.stderr
    assert "$PATH" not in result.stderr
    outputs = {"python": sys.prefix, "version": "1.3", "password": "sandbox-secret", "added": "later"}
    assert json.loads(result.stdout) == outputs
    assert content_of(tmp_path) == before


@pytest.mark.soak
def test_the_repositorys_private_stack_comes_up_and_a_killed_sandbox_takes_its_cluster_along(tmp_path):
    shutil.copy(ROOT / "Pulumi.yaml", tmp_path)
    shutil.copytree(ROOT / "stacks", tmp_path / "stacks")
    before = content_of(tmp_path)
    show = "kubectl wait --for condition=Ready nodes --all; kubectl -n kube-system get cm/aws-auth -o yaml"
    box = Lingering(tmp_path, f"pulumi up --yes --stack private >&2; {LINGER}; {show}; echo end; read line")
    box.started().process.stdin.write("\n")
    box.process.stdin.flush()
    shown = "".join(takewhile("end\n".__ne__, box.process.stdout))
    assert shown.count("condition met") == 2
    assert re.search(r"- ['\"]000000000000['\"]", shown)
    assert content_of(tmp_path) == before

    assert {"etcd", "kube-apiserver"} <= {process.name() for process in box.family}
    box.process.kill()
    box.process.wait()
    deadline = time.monotonic() + 60  # The guardian is at work.
    while running(box.family) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert (running(box.family), box.directory.exists()) == ([], False)
    box.process.communicate()


def test_an_edit_reaches_the_next_command_and_one_broken_stack_spoils_no_other(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: shop\nruntime: python\n")
    (tmp_path / "Pulumi.empty.yaml").write_text("# Nothing yet.\n")
    (tmp_path / "Pulumi.garbled.yaml").write_bytes(b"config: [\xff")
    (tmp_path / "Pulumi.odd.yaml").write_text("config: {cluster: &a {self: *a}, aws:assumeRoles: 1}")
    script = "echo 'config: {size: 2}' >> Pulumi.empty.yaml; pulumi config get size --stack empty"
    result = sandbox(script, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "2\n")
    assert result.stderr.startswith("warning: Pulumi.odd.yaml: ")


def test_the_callers_settings_are_neither_used_nor_changed(tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        "[real]\naws_access_key_id = real\naws_secret_access_key = real\n"
    )
    (tmp_path / ".bashrc").write_text("export AWS_PROFILE=real\n")
    names = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL_STS", "KUBECONFIG", "PULUMI_ACCESS_TOKEN")
    cache = str(tools.cache_dir())
    env = (
        os.environ
        | dict.fromkeys(names, "the-callers")
        | {"HOME": str(tmp_path), tools.CACHE_VARIABLE: cache}
    )
    before = content_of(tmp_path)
    script = "env; aws sts get-caller-identity; pulumi whoami -v; aws s3 ls --profile real; kubectl get nodes"
    result = subprocess.run(SANDBOX, input=script, capture_output=True, text=True, env=env, cwd=tmp_path)
    assert "the-callers" not in result.stdout
    assert "arn:aws:sts::123456789012:assumed-role/" in result.stdout
    assert "Backend URL: file://" in result.stdout
    assert "profile (real) could not be found" in result.stderr
    assert "no cluster yet" in result.stderr
    assert content_of(tmp_path) == before


def test_a_missing_command_is_reported_as_a_shell_would(tmp_path):
    result = subprocess.run([*SANDBOX, "--", "no-such-command"], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 127
    assert result.stderr == "Cannot run 'no-such-command': No such file or directory.\n"


def test_a_broken_project_file_is_refused(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: [")
    result = sandbox("true", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith(f"{tmp_path / 'Pulumi.yaml'}: ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda n: n.name)
def test_nothing_is_left_after_a_signal(number, tmp_path):
    box = Lingering(tmp_path).started()
    box.process.send_signal(number)
    box.process.wait()
    box.process.communicate()
    assert box.process.returncode == 128 + number
    assert running(box.family) == []
    assert not box.directory.exists()


def test_ctrl_c_in_the_shell_stops_a_command_and_not_the_sandbox(tmp_path):
    terminal, its_end = pty.openpty()
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    argv, env = [sys.executable, "-c", take_terminal, *SANDBOX], os.environ | {"SHELL": "bash"}
    with subprocess.Popen(argv, stdin=its_end, cwd=tmp_path, env=env) as process:
        os.close(its_end)

        def answer(keys, expected):
            os.write(terminal, keys.encode())
            seen = ""
            while not (found := re.search(expected, seen)):
                seen += os.read(terminal, 4096).decode()
            return found

        answer("", r"\(sandbox\) \$ ")
        orphan = psutil.Process(int(answer("(sleep 600 & echo pid $!)\n", r"pid (\d+)\s")[1]))
        answer("sh -c 'echo sleeping $((1 + 1)); exec sleep 600'\n", "sleeping 2")
        answer("\x03", r"\(sandbox\) \$ ")
        answer("aws sts get-caller-identity\n", "assumed-role")
        os.write(terminal, b"exit 5\n")
    os.close(terminal)
    assert (process.returncode, running([orphan])) == (5, [])


def test_two_sandboxes_run_at_once_and_share_nothing(tmp_path):
    script = (
        f"aws ec2 create-key-pair --key-name once >/dev/null || exit 9; {LINGER}; aws ec2 describe-key-pairs"
    )
    first, second = [box.started() for box in (Lingering(tmp_path, script), Lingering(tmp_path, script))]
    for box in (first, second):  # The second goes on working after the first has ended.
        assert len(json.loads(box.process.communicate("\n")[0])["KeyPairs"]) == 1
        assert (box.process.returncode, running(box.family)) == (0, [])
