"""Bytecode for what programs import: `python -m eks_components.sandbox.bytecode`.

Nothing in a sandbox writes bytecode, so that a user's project stays as it is. Where the installer wrote
none either (uv, `pip --no-compile`), every run would compile the SDKs again.
"""

import compileall
import os
import subprocess
import sys
from importlib.util import cache_from_source, find_spec
from pathlib import Path

_AWS_SERVICES = ("autoscaling", "cloudwatch", "ec2", "eks", "iam", "kms", "sqs", "ssm", "vpc")
_MODULES = (
    "pydantic.type_adapter",
    "ruamel.yaml.main",
    "tomli_w",
    "dill",
    "pulumi.dynamic",
    "pulumi_policy",
    *(f"pulumi_aws.{service}" for service in _AWS_SERVICES),
    "pulumi_kubernetes.core.v1",
    "pulumi_kubernetes.meta.v1",
    "awscli.clidriver",
    "awscli.handlers",
    "boto3",
    "rich.status",
)
# The SDKs' modules load on the first use of an attribute.
_IMPORT = "import importlib, sys\nfor name in sys.argv[1:]: hasattr(importlib.import_module(name), 'x')"


def prepare() -> None:
    """Costs a few seconds once for each environment, and next to nothing after."""
    compileall.compile_dir(Path(__file__).parents[1], quiet=2)
    if missing := list(filter(_lacks_bytecode, _MODULES)):
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
        # A module that cannot be imported is reported by whatever needs it.
        subprocess.run([sys.executable, "-P", "-c", _IMPORT, *missing], env=env, capture_output=True)


def _lacks_bytecode(module: str) -> bool:
    """Found by path, since importing its parents is the cost to avoid."""
    package, *rest = module.split(".")
    spec = find_spec(package)
    if not spec or not spec.submodule_search_locations:
        return False
    path = Path(next(iter(spec.submodule_search_locations)), *rest)
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return os.access(source.parent, os.W_OK) and not Path(cache_from_source(str(source))).exists()


if __name__ == "__main__":
    prepare()
