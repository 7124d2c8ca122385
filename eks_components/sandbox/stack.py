"""A Pulumi stack in a sandbox."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypedDict, Unpack

from eks_components.sandbox.bases import read_anchored, with_bases
from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.engine import Run
from eks_components.sandbox.environment import CHART_ROOT_VARIABLE, Layout
from eks_components.sandbox.processes import Supervisor
from eks_components.sandbox.project import ROOT_VARIABLE, Project, find_project_file
from eks_components.sandbox.results import Event, Result
from eks_components.sandbox.yaml_nodes import read_mapping

Spec = Path | str | Mapping[str, Any]
"""A spec file, its text, or its content."""

PROJECT_NAME = "eks-components"

# The spec is read from a file and not from the stack's config, where Pulumi would turn 1.30 into 1.3.
_PLATFORM = """\
import pulumi

from eks_components import Platform, load_spec

platform = Platform("cluster", load_spec({path!r}))
pulumi.export("cluster_name", platform.name)
pulumi.export("kubeconfig", platform.kubeconfig)
"""


class Host(Protocol):
    """What a stack needs of its sandbox."""

    region: str
    layout: Layout
    cloud: CloudClient
    supervisor: Supervisor

    def env_for(self, role: str | None = None, region: str | None = None) -> dict[str, str]: ...


class RunOptions(TypedDict, total=False):
    role: str | None
    """Who deploys. The default is the sandbox's deployer."""
    check: bool
    """Raise if the command fails."""
    preview: bool
    """Let `up`, `refresh` or `destroy` run its own preview first."""
    on_event: Callable[[Event], object] | None
    kill_when: Callable[[Event], bool] | None
    """Kill the engine at the first event for which this is true."""


class Stack:
    """Made by `Sandbox.stack`. Nothing is ever written to a program's own directory."""

    def __init__(self, sandbox: Host, directory: Path, name: str, program: Path | str | None) -> None:
        self.name = name
        self.directory = directory
        self.chart_root = Path.cwd()
        """Where a chart's relative path starts, if the program has no directory of its own."""
        self.env: dict[str, str] = {}
        """More variables for the engine and the program."""
        self._sandbox = sandbox
        self._project = Project(sandbox.layout, sandbox.cloud, sandbox.region, directory)
        self._runs_platform = False
        config = b""
        if isinstance(program, Path) and (file := find_project_file(program)) and file.parent == program:
            if own := self._project.copy_settings(file).get(name):
                config = read_anchored(own)
        elif isinstance(program, Path):
            self._project.write_settings(PROJECT_NAME, program)
        else:
            self.set_program(program or "")
        self._project.add_stack(name, config)

    @property
    def region(self) -> str:
        return self._project.region_of(self.name)

    @property
    def spec_file(self) -> Path:
        """Where `set_spec` puts the spec. A program finds this path in the variable `SPEC_FILE`."""
        return self.directory / "spec.yaml"

    def set_spec(self, spec: Spec) -> None:
        """Deploy this spec from now on, and seed what it only names."""
        if isinstance(spec, Path):
            content = read_anchored(spec)
            if spec.is_file() and spec != self.spec_file:
                self.chart_root = spec.resolve().parent
        elif isinstance(spec, str):
            content = spec.encode()
        else:
            content = json.dumps(spec, ensure_ascii=False, indent=2).encode()
        self.spec_file.write_bytes(content)
        self._sandbox.cloud.seed(with_bases(read_mapping(content), self.directory), self.region)
        if self._runs_platform:
            self._write_program(_PLATFORM.format(path=str(self.spec_file)))

    def set_program(self, source: str) -> None:
        """With no source, the program is empty until `set_spec` makes it deploy `Platform`."""
        self._runs_platform = not source
        self._write_program(source)

    def _write_program(self, source: str) -> None:
        (self.directory / "__main__.py").write_text(source, encoding="utf-8")
        self._project.write_settings(self._project.name or PROJECT_NAME, self.directory)

    def set_config(self, key: str, value: Any) -> None:
        self._project.set_config(self.name, key, value)

    def preview(self, *flags: str, **options: Unpack[RunOptions]) -> Result:
        return self._deploy("preview", flags, options)

    def up(self, *flags: str, **options: Unpack[RunOptions]) -> Result:
        return self._deploy("up", flags, options)

    def refresh(self, *flags: str, **options: Unpack[RunOptions]) -> Result:
        return self._deploy("refresh", flags, options)

    def destroy(self, *flags: str, **options: Unpack[RunOptions]) -> Result:
        return self._deploy("destroy", flags, options)

    def _deploy(self, command: str, flags: tuple[str, ...], options: RunOptions) -> Result:
        run = self.start(command, *flags, role=options.get("role"), preview=options.get("preview", False))
        result = run.wait(options.get("on_event"), options.get("kill_when"))
        return result.check() if options.get("check") else result

    def start(self, command: str, *flags: str, role: str | None = None, preview: bool = False) -> Run:
        """Start `preview`, `up`, `refresh` or `destroy`, and return without waiting."""
        unasked = [] if command == "preview" else ["--yes"] if preview else ["--yes", "--skip-preview"]
        return self._run([command, *unasked, *flags], role)

    def pulumi(self, *arguments: str, role: str | None = None, check: bool = False) -> Result:
        """Run any other subcommand that takes `--stack`."""
        result = self._run(list(arguments), role).wait()
        return result.check() if check else result

    def _run(self, arguments: list[str], role: str | None) -> Run:
        layout = self._sandbox.layout
        env = self._sandbox.env_for(role, self.region) | self.env | {"SPEC_FILE": str(self.spec_file)}
        env[ROOT_VARIABLE] = str(self.directory)
        if (self.directory / "__main__.py").exists():
            env[CHART_ROOT_VARIABLE] = str(self.chart_root)
        locks = layout.state / ".pulumi" / "locks" / "organization" / self._project.name / self.name
        arguments = [*arguments, f"--stack={self.name}"]
        return Run(self._sandbox.supervisor, layout, arguments, self.directory, env, locks)

    def outputs(self) -> dict[str, Any]:
        return dict(json.loads(self.pulumi("stack", "output", "--json", "--show-secrets", check=True).stdout))

    def export(self) -> dict[str, Any]:
        return dict(json.loads(self.pulumi("stack", "export", check=True).stdout))

    def import_(self, deployment: Mapping[str, Any]) -> None:
        file = self.directory / "import.json"
        file.write_text(json.dumps(deployment))
        self.pulumi("stack", "import", f"--file={file}", check=True)

    def state(self) -> dict[str, Any]:
        """The latest checkpoint, read without the engine. Its secrets are still encrypted."""
        checkpoint = json.loads(self._project.state_file(self.name).read_bytes())["checkpoint"]
        # `pulumi stack import` writes the key with a capital.
        return dict(checkpoint.get("latest") or checkpoint.get("Latest") or {})

    def resources(self) -> list[dict[str, Any]]:
        return list(self.state().get("resources") or ())

    def rename(self, name: str) -> None:
        self.pulumi("stack", "rename", name, check=True)
        self.name = name
