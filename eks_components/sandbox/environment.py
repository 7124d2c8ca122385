"""The environment of all that runs in a sandbox. It leaves no way to a real account."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

DIRECTORY_VARIABLE = "EKS_COMPONENTS_SANDBOX"
CHARTS_VARIABLE = "EKS_COMPONENTS_CHARTS"
CHART_ROOT_VARIABLE = "EKS_COMPONENTS_CHART_ROOT"
PASSPHRASE = "sandbox"

_REPLACED = re.compile(
    r"(AWS|BOTO|HELM|MOTO|OTEL|PULUMI|TF|TOFU)_.*|KUBE.*|.*_PROXY|BASH_ENV|ENV|PYTHONDONTWRITEBYTECODE",
    re.IGNORECASE,
)
_SHIMS = ("aws", "kubectl", "pulumi")


def is_replaced(variable: str) -> bool:
    """Whether the caller's value of it is kept out of a sandbox."""
    return bool(_REPLACED.fullmatch(variable))


@dataclass(frozen=True)
class Layout:
    """Where a sandbox keeps its files."""

    root: Path

    @classmethod
    def current(cls) -> "Layout":
        return cls(Path(os.environ[DIRECTORY_VARIABLE]))

    @property
    def bin(self) -> Path:
        return self.root / "bin"

    @property
    def tools(self) -> Path:
        """A link to the installed programs."""
        return self.root / "tools"

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    @property
    def projects(self) -> Path:
        return self.root / "projects"

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def aws_credentials(self) -> Path:
        return self.root / "aws" / "credentials"

    @property
    def newest_kubeconfig(self) -> Path:
        return self.root / "kubectl" / "newest"

    @property
    def stand_ins(self) -> Path:
        """A line for each time that a chart was not at hand."""
        return self.root / "stand-ins"

    def program(self, name: str) -> Path:
        """The real one, which the script of that name in `bin` hides."""
        return self.tools / "bin" / name

    def state_of(self, project: str, stack: str) -> Path:
        return self.state / ".pulumi" / "stacks" / project / f"{stack}.json"

    def kubeconfig_of(self, region: str, cluster: str) -> Path:
        return self.root / "kubectl" / f"{region}.{cluster}"

    def create(self, tools: Path) -> None:
        for name in ("aws", "bin", "kubectl", "pulumi", "state/.pulumi", "tmp"):
            (self.root / name).mkdir(parents=True)
        self.tools.symlink_to(tools)
        self.stand_ins.touch()
        (self.state / ".pulumi" / "meta.yaml").write_text("version: 1\n")
        (self.root / "aws" / "config").write_text("[default]\ns3 =\n  addressing_style = path\n")
        self._mirror_providers(tools / "plugins")
        python = shlex.quote(sys.executable)
        for name in _SHIMS:
            self._script(name, f'exec {python} -P -m eks_components.sandbox.shims.{name} "$@"')
        # Before each run the engine asks pip which plugins to download: none, so spare it the second.
        self._script(
            "pulumi-python",
            f"""case "$*" in "-m pip list"*) echo '[]'; exit;; esac\nexec {python} "$@\"""",
        )
        # Pulumi's own launcher would run a policy pack in the virtual environment that the pack names.
        self._script("pulumi-analyzer-policy-python", f'exec {python} -u -m pulumi.policy "$1" "$2"')

    def _mirror_providers(self, installed: Path) -> None:
        """To OpenTofu, `hashicorp/aws` is in its own registry. It follows a link only at the last level."""
        for build in installed.glob("registry.terraform.io/*/*/*/*"):
            link = self.root.joinpath("plugins", "registry.opentofu.org", *build.parts[-4:])
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(build)
        paths = (json.dumps(str(path)) for path in (installed, self.root / "plugins"))
        mirrors = "".join(f"  filesystem_mirror {{\n    path = {path}\n  }}\n" for path in paths)
        (self.root / "tofurc").write_text(f"provider_installation {{\n{mirrors}}}\n", encoding="utf-8")

    def _script(self, name: str, body: str) -> None:
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
        (self.bin / name).chmod(0o755)

    def variables(self, caller: Mapping[str, str], region: str) -> dict[str, str]:
        """The caller's environment with our settings in place of theirs, but for endpoint and credentials."""
        path = [self.bin, self.tools / "bin", Path(sys.executable).parent, caller.get("PATH", os.defpath)]
        ours = {
            DIRECTORY_VARIABLE: self.root,
            "PATH": os.pathsep.join(map(str, path)),
            "AWS_CONFIG_FILE": self.root / "aws" / "config",
            "AWS_DEFAULT_REGION": region,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_REGION": region,
            "AWS_SHARED_CREDENTIALS_FILE": self.aws_credentials,
            "BOTO_CONFIG": os.devnull,
            **{f"HELM_{kind}_HOME": self.root / "helm" for kind in ("CACHE", "CONFIG", "DATA")},
            "KUBECACHEDIR": self.root / "kubectl" / "cache",
            # `aws eks update-kubeconfig` writes to the first, and its choice of context then wins.
            "KUBECONFIG": f"{self.root / 'kubectl' / 'config'}{os.pathsep}{self.newest_kubeconfig}",
            "KUBERC": "off",
            # A state's file is replaced in one step. A kill could leave that of its metadata empty.
            "PULUMI_BACKEND_URL": f"{self.state.as_uri()}?metadata=skip",
            "PULUMI_CONFIG_PASSPHRASE": PASSPHRASE,
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS": "true",
            "PULUMI_HOME": self.root / "pulumi",
            "PULUMI_PYTHON_CMD": self.bin / "pulumi-python",
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "TF_CLI_CONFIG_FILE": self.root / "tofurc",
        }
        kept = {name: value for name, value in caller.items() if not is_replaced(name)}
        return kept | {name: str(value) for name, value in ours.items()}
