"""smoke/real_account.py, run against the sandbox so that it is known to work before anyone pays for it."""

import sys

import pytest

from tests.support.repository import ROOT
from tests.teams.permissions import allowed


def smoke(sandbox, tmp_path, account):
    options = ["--account", account, "--region", "us-east-2", "--range", "198.51.100.7/32"]
    argv = [sys.executable, ROOT / "smoke" / "real_account.py", *options]
    return sandbox.run(argv, cwd=tmp_path, env={"CI": "", "TMPDIR": str(tmp_path)})


def test_nothing_starts_the_smoke_test_unasked():
    scripts = [path.name for path in (ROOT / "smoke").glob("*.py")]
    assert scripts == ["real_account.py"]  # Not a name that pytest collects.
    assert [name for name in ("Makefile", ".ci/run") if "smoke" in (ROOT / name).read_text()] == []


@pytest.mark.sandbox
def test_it_makes_nothing_in_an_account_other_than_the_one_named(module_sandbox, tmp_path):
    start = len(module_sandbox.cloud.journal())
    run = smoke(module_sandbox, tmp_path, "111122223333")
    assert (run.returncode, "not 111122223333. Nothing was made." in run.stderr) == (1, True)
    assert [call.action for call in module_sandbox.cloud.journal(start)] == ["GetCallerIdentity"]


@pytest.mark.sandbox
@pytest.mark.soak
def test_it_builds_a_cluster_looks_at_it_and_leaves_nothing(module_sandbox, tmp_path):
    cloud = module_sandbox.cloud
    run = smoke(module_sandbox, tmp_path, module_sandbox.account)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("condition met") == 2
    assert "Passed, and destroyed." in run.stdout
    assert [call.region for call in cloud.journal() if call.action == "CreateCluster"] == ["us-east-2"]
    assert (cloud.leftovers(), module_sandbox.refused_connections) == ([], [])
    assert set(cloud.iam_actions()) - allowed() == set()
