"""Runs a local copy of terraform-aws-eks in a sandbox, with OpenTofu. The benchmark and a test use it."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from eks_components.sandbox import Sandbox

VARIABLE = "TERRAFORM_AWS_EKS"
NOT_SET = f"{VARIABLE} is not set. It names a local copy of terraform-aws-eks: see docs/contributing.md."

_PARTS = {
    "eks/CHANGELOG.md": "terraform-aws-eks",
    "kms/main.tf": "the release of terraform-aws-kms that the module calls",
    "plugins/registry.terraform.io/hashicorp": "the providers that the module needs",
}
_KMS_FROM_THE_REGISTRY = re.compile(r'source\s*=\s*"terraform-aws-modules/kms/aws"\s*version\s*=.*')


@dataclass(frozen=True)
class LocalCopy:
    folder: Path

    @classmethod
    def named_by_variable(cls) -> "LocalCopy | None":
        if not os.environ.get(VARIABLE):
            return None
        folder = Path(os.environ[VARIABLE]).resolve()
        for part, what in _PARTS.items():
            if not (folder / part).exists():
                raise ValueError(f"{VARIABLE}: {folder} has no {part}, for {what}. See docs/contributing.md.")
        return cls(folder)

    @property
    def version(self) -> str:
        changes = self.folder / "eks" / "CHANGELOG.md"
        newest = re.search(r"^#+ \[v?(\d+\.\d+\.\d+)\]", changes.read_text("utf-8"), re.MULTILINE)
        if not newest:
            raise ValueError(f"{VARIABLE}: {changes} names no release.")
        return newest[1]

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])


class Root:
    """A root configuration, copied into a sandbox and initialised. It finds the module in `../eks`."""

    def __init__(
        self, sandbox: Sandbox, copy: LocalCopy, configuration: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self._sandbox, self._program = sandbox, sandbox.tool("tofu")
        self.env = env or {}
        home = sandbox.directory / "terraform"
        self.directory = Path(shutil.copytree(configuration, home / "root"))
        self.state = self.directory / "terraform.tfstate"
        for module in ("eks", "kms"):
            shutil.copytree(copy.folder / module, home / module, ignore=shutil.ignore_patterns(".*"))
        main = home / "eks" / "main.tf"
        main.write_text(_KMS_FROM_THE_REGISTRY.sub('source = "../kms"', main.read_text("utf-8")), "utf-8")
        _link_providers(home / "plugins", sandbox.tools.prefix / "plugins", copy.folder / "plugins")
        self._flags = {
            "TF_CLI_ARGS": "-no-color",
            "TF_CLI_ARGS_init": shlex.quote(f"-plugin-dir={home / 'plugins'}"),
        }
        self.run("init")

    def run(self, *arguments: str) -> str:
        env = {**self._flags, **self.env}
        return self._sandbox.run([self._program, *arguments], cwd=self.directory, env=env, check=True).stdout


def _link_providers(mirror: Path, *sources: Path) -> None:
    """To OpenTofu, `hashicorp/aws` is in its own registry. Of two copies of a release, the first counts."""
    for source in sources:
        for build in source.glob("registry.terraform.io/*/*/*/*"):
            link = mirror.joinpath("registry.opentofu.org", *build.parts[-4:])
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(build.resolve())
