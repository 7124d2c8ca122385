"""What the package imports: what each way in loads, and that all of it is declared."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.install.environment import run
from tests.support.repository import PROJECT, ROOT

PACKAGE = ROOT / "eks_components"
# The files that only work with an extra.
FILES_OF_EXTRA = {
    "policy": r"policy/(directory|engine)\.py",
    "sandbox": r"sandbox/.*|rehearsal/(?!particulars|workloads/documents).*|cli/progress\.py",
}
# Two distributions share the name `google`.
SHARED_NAME = {"google.protobuf": "protobuf", "google.rpc": "googleapis-common-protos"}
COLLECTOR = "(gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())"


def after(code, expression):
    script = f"import gc, sys\n{code}\nprint({expression})"
    return run([sys.executable, "-c", script], cwd=ROOT).stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import eks_components.components.guards", {"pydantic", "pulumi_aws"}),
        ("from eks_components.components.actions import access_wait, sweep", {"pulumi_aws"}),
        ("import eks_components.cli", {"pulumi"}),
        ("from eks_components import ClusterSpec", {"pulumi_aws", "eks_components.cli"}),
    ],
)
def test_only_what_is_needed_is_loaded(code, unwanted):
    assert after(code, f"{unwanted} & set(sys.modules)") == "set()"


@pytest.mark.parametrize("setup", ["", "gc.disable()"])
def test_loading_leaves_the_collector_as_it_was(setup):
    code = f"{setup}\nbefore = {COLLECTOR}\nfrom eks_components import ClusterSpec, Platform, cli"

    assert after(code, f"{COLLECTOR} == before") == "True"


def modules_imported_by(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{name.name}" for name in node.names)


@pytest.fixture(scope="module")
def imported():
    """The distributions that the core (None) and each extra import."""
    providers, found = packages_distributions(), {extra: set() for extra in (None, *FILES_OF_EXTRA)}
    for file in PACKAGE.rglob("*.py"):
        path = file.relative_to(PACKAGE).as_posix()
        extra = next((name for name, files in FILES_OF_EXTRA.items() if re.fullmatch(files, path)), None)
        for module in modules_imported_by(file):
            top, *rest = module.split(".")
            is_plugins_host = (path, top) == ("rehearsal/plugin.py", "pytest")  # Only pytest loads that file.
            if top not in (*sys.stdlib_module_names, "eks_components") and not is_plugins_host:
                name = SHARED_NAME.get(".".join([top, *rest[:1]])) or providers[top][0]
                found[extra].add(canonicalize_name(name))
    return found


def declared(extra):
    lines = PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"]
    return {canonicalize_name(Requirement(line).name) for line in lines}


@pytest.mark.parametrize("extra", [None, *FILES_OF_EXTRA])
def test_what_is_imported_is_what_is_declared(imported, extra):
    assert imported[extra] - (declared(None) if extra else set()) == declared(extra)
