"""A sandbox's stand-in for a Pulumi project.

Pulumi writes to a project's settings files, so it is given copies. The program runs where it is.
"""

import configparser
import hashlib
import json
import re
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import MappingNode, ScalarNode

from eks_components.errors import InputError
from eks_components.sandbox.bases import read_anchored, with_bases
from eks_components.sandbox.cloud.client import CloudClient, CloudError
from eks_components.sandbox.environment import Layout
from eks_components.sandbox.yaml_nodes import child, compose, edit, mappings, node_of, read_mapping, serialize

# Made by Pulumi from the sandbox's passphrase. With one salt, any sandbox reads another's exported state.
SALT = "v1:S6PIq6KSliA=:v1:Pe4BExSjoVb9wONl:bU1Iis6ZQ0Q5wYO9S10f8UGPPXHEjA=="
# The text `sandbox-secret`. It stands in for secrets that only the user's own key can decrypt.
_SECRET = "v1:PU7xYkkSWjrQXa0d:aiOZCzlBGKS9gLTSDk82JIlv4rZuUEkf0QQNi3lR"

# A program runs away from the stand-in, and this engine does not tell it where the stack's files are.
ROOT_VARIABLE = "PULUMI_ROOT_DIRECTORY"

_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
_STACK_FILE = re.compile(r"Pulumi\.(?P<stack>[\w.-]+)\.(yaml|yml|json)")


def find_project_file(start: Path) -> Path | None:
    files = (directory / name for directory in (start, *start.parents) for name in _PROJECT_FILES)
    return next(filter(Path.is_file, files), None)


class Project:
    def __init__(self, layout: Layout, cloud: CloudClient, region: str, directory: Path) -> None:
        self.directory = directory
        self.name = ""
        self._layout = layout
        self._cloud = cloud
        self._region = region
        directory.mkdir(parents=True, exist_ok=True)

    @classmethod
    def standing_in_for(cls, file: Path, layout: Layout, cloud: CloudClient, region: str) -> "Project":
        """The stand-in for a project, with all its stacks, up to date with any edits to its files."""
        digest = hashlib.sha256(bytes(file)).hexdigest()[:12]
        project = cls(layout, cloud, region, layout.projects / digest)
        for stack, config in project.copy_settings(file).items():
            # Only a changed file is copied, so that `pulumi config set` holds until the next edit.
            if _write(project.directory / f".copied-{stack}", content := read_anchored(config)):
                project.add_stack(stack, content)
        for stack in project.stacks:
            project._seed(project.config_file(stack))  # `pulumi config set` may have named more.
        return project

    def copy_settings(self, file: Path) -> dict[str, Path]:
        """Copy a project file, and return its stacks' config files."""
        root, settings = compose(read_anchored(file)), read_mapping(file.read_bytes())
        runtime = settings.get("runtime")
        # A runtime's options would have Pulumi make a virtual environment; programs run on ours.
        runtime = runtime.get("name") if isinstance(runtime, dict) else runtime
        if root is None or not isinstance(settings.get("name"), str) or not isinstance(runtime, str):
            raise InputError(f"{file}: a Pulumi project file must be YAML with a `name` and a `runtime`.")
        self.name = settings["name"]
        main = (file.parent / str(settings.get("main") or "")).resolve()
        ours = {"main": str(main), "runtime": runtime, "plugins": self._plugins()}
        edit(root, ours, drop=("backend", "stackConfigDir"))
        _write(self.directory / "Pulumi.yaml", serialize(root))
        configs = file.parent / str(settings.get("stackConfigDir") or "")
        files = filter(Path.is_file, sorted(configs.glob("Pulumi.*.*")))
        return {match["stack"]: path for path in files if (match := _STACK_FILE.fullmatch(path.name))}

    def write_settings(self, name: str, main: Path) -> None:
        self.name = name
        settings = {"name": name, "runtime": "python", "main": str(main), "plugins": self._plugins()}
        _write(self.directory / "Pulumi.yaml", serialize(node_of(settings)))

    def _plugins(self) -> dict[str, Any]:
        """The engine would find these on PATH too, but warn about it on every run."""
        directory = self._layout.bin
        return {
            key: [
                {"name": path.name.removeprefix(prefix), "path": str(directory)}
                for path in sorted(directory.glob(f"{prefix}*"))
            ]
            for key, prefix in {"providers": "pulumi-resource-", "analyzers": "pulumi-analyzer-"}.items()
        }

    @property
    def stacks(self) -> list[str]:
        return sorted(path.stem.removeprefix("Pulumi.") for path in self.directory.glob("Pulumi.*.yaml"))

    def config_file(self, stack: str) -> Path:
        return self.directory / f"Pulumi.{stack}.yaml"

    def state_file(self, stack: str) -> Path:
        return self._layout.state_of(self.name, stack)

    def add_stack(self, stack: str, config: bytes) -> None:
        """Make a stack ready to select: its config, an empty state, and all that the config only names."""
        self.write_config(self.config_file(stack), config)
        if not (state := self.state_file(stack)).exists():
            state.parent.mkdir(parents=True, exist_ok=True)
            state.write_bytes(self._empty_state(stack))

    def drop_if_unused(self, stack: str) -> None:
        """Let `pulumi stack init` succeed on a stack that only we have made."""
        state = self.state_file(stack)
        if state.is_file() and state.read_bytes() == self._empty_state(stack):
            state.unlink()

    def _empty_state(self, stack: str) -> bytes:
        """What `pulumi stack init` would write, without the cost of starting it for each stack."""
        checkpoint = {"stack": f"organization/{self.name}/{stack}"}
        return json.dumps({"version": 3, "checkpoint": checkpoint}).encode()

    def write_config(self, target: Path, config: bytes) -> None:
        _write(target, config_for_sandbox(config))
        self._seed(target)

    def set_config(self, stack: str, key: str, value: Any) -> None:
        """Set one value, and keep the source text of the others."""
        root = compose(self.config_file(stack).read_bytes())
        if root is None:
            raise InputError(f"Pulumi.{stack}.yaml: this is not a YAML mapping, so {key} cannot be set.")
        config = child(root, "config")
        if not isinstance(config, MappingNode):
            config = MappingNode("tag:yaml.org,2002:map", [])
        full_key = key if ":" in key else f"{self.name}:{key}"
        edit(config, {full_key: value}, drop=(full_key.removeprefix(f"{self.name}:"),))
        edit(root, {"config": config})
        self.write_config(self.config_file(stack), serialize(root))

    def region_of(self, stack: str) -> str:
        return self._region_in(_values(self.config_file(stack)))

    def _region_in(self, values: dict[str, Any]) -> str:
        return str(values.get("aws:region") or self._region)

    def _spec_in(self, values: dict[str, Any]) -> dict[str, Any]:
        """A stack's spec or, if it has none, the project's."""
        keys, settings = (f"{self.name}:cluster", "cluster"), self.directory / "Pulumi.yaml"
        declared = _values(settings) if settings.exists() else {}
        shared = {
            k: v.get("default", v.get("value")) if isinstance(v, dict) else v for k, v in declared.items()
        }
        spec = next((found[key] for found in (values, shared) for key in keys if key in found), None)
        return with_bases(
            spec if isinstance(spec, dict) else read_mapping(str(spec).encode()), self.directory
        )

    def _seed(self, config: Path) -> None:
        values = _values(config)
        region, spec = self._region_in(values), self._spec_in(values)
        if not _write(self.directory / f".seeded-{config.name}", repr((values, spec)).encode()):
            return
        try:
            self._cloud.seed(spec, region)
            for role in values.get("aws:assumeRoles") or ():
                self._cloud.role_arn(role["roleArn"], region)  # This makes the role.
            if profile := values.get("aws:profile"):
                add_profile(self._layout, self._cloud, str(profile), region)
        except (CloudError, KeyError, TypeError, ValueError) as error:  # The other stacks can still be used.
            print(f"warning: {config.name}: cannot make what it names: {error}", file=sys.stderr)


def add_profile(layout: Layout, cloud: CloudClient, profile: str, region: str) -> None:
    """One that signs in as the deployer."""
    profiles = configparser.RawConfigParser()
    profiles.read(layout.aws_credentials, encoding="utf-8")
    if profile not in profiles:
        profiles[profile] = cloud.credentials(region=region)
        with layout.aws_credentials.open("w", encoding="utf-8") as file:
            profiles.write(file)


def config_for_sandbox(config: bytes) -> bytes:
    """A stack's config with our key. Scalars keep their text, so Pulumi reads them as in the original."""
    root = compose(config) or compose(config + b"\nconfig: {}")  # The second, if it holds only comments.
    if root is None:
        return config  # Pulumi will say what is wrong with it.
    if getattr(child(root, "encryptionsalt"), "value", None) != SALT:
        for mapping in mappings(root):
            if len(mapping.value) == 1 and isinstance(child(mapping, "secure"), ScalarNode):
                edit(mapping, {"secure": _SECRET})
    edit(root, {"encryptionsalt": SALT}, drop=("encryptedkey", "environment", "secretsprovider"))
    return serialize(root)


def _values(config: Path) -> dict[str, Any]:
    values = read_mapping(config.read_bytes()).get("config")
    return values if isinstance(values, dict) else {}


def _write(path: Path, content: bytes) -> bool:
    """Write only what differs, since another `pulumi` may be reading, and say whether it did."""
    if path.exists() and path.read_bytes() == content:
        return False
    path.write_bytes(content)
    return True
