"""What each way in loads. Start-up time is mostly imports."""

import sys

import pytest

from tests.install.environment import run
from tests.support.repository import ROOT


def after(code, expression):
    script = f"import gc, sys\n{code}\nprint({expression})"
    return run([sys.executable, "-c", script], cwd=ROOT).stdout.strip()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import eks_components.components.guards", {"pydantic", "pulumi_aws"}),
        ("import eks_components.cli", {"pydantic", "pulumi"}),
        ("from eks_components import ClusterSpec", {"pulumi", "eks_components.cli"}),
    ],
)
def test_only_what_is_needed_is_loaded(code, unwanted):
    assert after(code, f"{unwanted} & set(sys.modules)") == "set()"


@pytest.mark.parametrize(("before", "enabled"), [("", "True"), ("gc.disable()", "False")])
def test_loading_leaves_the_collector_as_it_was(before, enabled):
    assert after(f"{before}\nfrom eks_components import ClusterSpec", "gc.isenabled()") == enabled
