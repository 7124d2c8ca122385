"""A sandbox's stand-in for a Pulumi project.

Pulumi writes to a project's settings files, so it is given copies. The program runs where it is.
"""

import configparser
import hashlib
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from eks_components.errors import InputError
from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.environment import Layout

# Made by Pulumi from the sandbox's passphrase. With one salt, any sandbox reads another's exported state.
SALT = "v1:S6PIq6KSliA=:v1:Pe4BExSjoVb9wONl:bU1Iis6ZQ0Q5wYO9S10f8UGPPXHEjA=="
# The text `sandbox-secret`. It stands in for secrets that only the user's own key can decrypt.
_SECRET = "v1:PU7xYkkSWjrQXa0d:aiOZCzlBGKS9gLTSDk82JIlv4rZuUEkf0QQNi3lR"

_PLUGIN = "pulumi-resource-"
_PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
_STACK_FILE = re.compile(r"Pulumi\.(?P<stack>[\w.-]+)\.(yaml|yml|json)")
_REAL_WORLD_KEYS = ("encryptedkey", "encryptionsalt", "environment", "secretsprovider")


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
        project = cls(layout, cloud, region, layout.root / "projects" / digest)
        for stack, config in project.copy_settings(file).items():
            # Only a changed file is copied, so that `pulumi config set` holds until the next edit.
            seen = project.directory / f".seen-{stack}"
            if not seen.exists() or seen.read_bytes() != config.read_bytes():
                project.add_stack(stack, config.read_bytes())
                seen.write_bytes(config.read_bytes())
        return project

    def copy_settings(self, file: Path) -> dict[str, Path]:
        """Copy a project file, and return its stacks' config files."""
        root = _compose(file.read_bytes())
        settings = read_mapping(file.read_bytes())
        if root is None or not isinstance(settings.get("name"), str):
            raise InputError(f"{file}: this is not a Pulumi project file. It must be YAML, with a `name`.")
        runtime = settings.get("runtime")
        # A runtime's options would have Pulumi make a virtual environment; programs run on ours.
        runtime = runtime.get("name") if isinstance(runtime, dict) else runtime
        main = (file.parent / str(settings.get("main", ""))).resolve()
        _edit(
            root,
            ("backend", "stackConfigDir"),
            main=str(main),
            runtime=str(runtime),
            plugins=_node(self._plugins()),
        )
        self.name = settings["name"]
        _write(self.directory / "Pulumi.yaml", _serialize(root))
        configs = (file.parent / str(settings.get("stackConfigDir", ""))).glob("Pulumi.*.*")
        return {
            match["stack"]: path for path in sorted(configs) if (match := _STACK_FILE.fullmatch(path.name))
        }

    def write_settings(self, name: str, main: Path) -> None:
        self.name = name
        settings = {"name": name, "runtime": "python", "main": str(main), "plugins": self._plugins()}
        _write(self.directory / "Pulumi.yaml", json.dumps(settings).encode())

    def _plugins(self) -> dict[str, Any]:
        """The engine would find these on PATH too, but warn about it on every run."""
        names = [path.name.removeprefix(_PLUGIN) for path in sorted(self._layout.bin.glob(f"{_PLUGIN}*"))]
        return {"providers": [{"name": name, "path": str(self._layout.bin)} for name in names]}

    @property
    def stacks(self) -> list[str]:
        return sorted(path.stem.removeprefix("Pulumi.") for path in self.directory.glob("Pulumi.*.yaml"))

    def config_file(self, stack: str) -> Path:
        return self.directory / f"Pulumi.{stack}.yaml"

    def add_stack(self, stack: str, config: bytes) -> None:
        """Make a stack ready to select: its config, an empty state, and all that the config only names."""
        self.write_config(self.config_file(stack), config)
        if not (state := self.state_file(stack)).exists():
            state.parent.mkdir(parents=True, exist_ok=True)
            _write(state, self._empty_state(stack))

    def write_config(self, target: Path, config: bytes) -> None:
        _write(target, _for_sandbox(config))
        values = read_mapping(config).get("config")
        if isinstance(values, dict):
            self._prepare_cloud(values)

    def drop_if_unused(self, stack: str) -> None:
        """Let `pulumi stack init` succeed on a stack that only we have made."""
        state = self.state_file(stack)
        if state.is_file() and state.read_bytes() == self._empty_state(stack):
            state.unlink()

    def set_config(self, stack: str, key: str, value: Any) -> None:
        """Set one value, and keep the source text of the others."""
        root = _compose(self.config_file(stack).read_bytes())
        assert root is not None
        config = _child(root, "config")
        if not isinstance(config, MappingNode):
            config = MappingNode("tag:yaml.org,2002:map", [])
        full_key = key if ":" in key else f"{self.name}:{key}"
        _edit(config, (full_key.removeprefix(f"{self.name}:"),), **{full_key: _node(value)})
        _edit(root, (), config=config)
        self.write_config(self.config_file(stack), _serialize(root))

    def region_of(self, stack: str) -> str:
        values = read_mapping(self.config_file(stack).read_bytes()).get("config") or {}
        return str(values.get("aws:region") or self._region)

    def _prepare_cloud(self, values: dict[str, Any]) -> None:
        region = str(values.get("aws:region") or self._region)
        spec = values.get(f"{self.name}:cluster", values.get("cluster"))
        if isinstance(spec, dict):
            self._cloud.seed(spec, region)
        for role in values.get("aws:assumeRoles") or ():
            if isinstance(role, dict) and "roleArn" in role:
                self._cloud.role_arn(role["roleArn"], region)  # Makes the role.
        if profile := values.get("aws:profile"):
            self._add_profile(str(profile), region)

    def _add_profile(self, profile: str, region: str) -> None:
        profiles = configparser.RawConfigParser()
        profiles.read(self._layout.aws_credentials, encoding="utf-8")
        if profile not in profiles:
            profiles[profile] = self._cloud.credentials(region=region)
            with self._layout.aws_credentials.open("w", encoding="utf-8") as file:
                profiles.write(file)

    def state_file(self, stack: str) -> Path:
        return self._layout.state / ".pulumi" / "stacks" / self.name / f"{stack}.json"

    def _empty_state(self, stack: str) -> bytes:
        """What `pulumi stack init` would write, at a thousandth of the cost."""
        return json.dumps(
            {"version": 3, "checkpoint": {"stack": f"organization/{self.name}/{stack}"}}
        ).encode()


def _for_sandbox(config: bytes) -> bytes:
    """A stack's config with our key. Scalars keep their text, so Pulumi reads them as in the original."""
    root = _compose(config if config.strip() else b"config: {}")
    if root is None:
        return config  # Pulumi will say what is wrong with it.
    if getattr(_child(root, "encryptionsalt"), "value", None) != SALT:
        for mapping in _mappings(root, set()):
            if len(mapping.value) == 1 and isinstance(_child(mapping, "secure"), ScalarNode):
                _edit(mapping, (), secure=_SECRET)
    _edit(root, _REAL_WORLD_KEYS, encryptionsalt=SALT)
    return _serialize(root)


def _mappings(node: Node, seen: set[int]) -> Iterator[MappingNode]:
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, MappingNode):
        yield node
        for _, value in node.value:
            yield from _mappings(value, seen)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _mappings(item, seen)


def _compose(text: bytes) -> MappingNode | None:
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except YAMLError:
        return None
    return root if isinstance(root, MappingNode) else None


def read_mapping(text: bytes) -> dict[str, Any]:
    with suppress(YAMLError, ValueError):
        if isinstance(loaded := YAML(typ="safe", pure=True).load(text), dict):
            return loaded
    return {}


def _node(value: Any) -> Node:
    """By way of JSON, in which all text is quoted: Pulumi reads a bare `yes` or `1.30` as something else."""
    node: Node = YAML(typ="safe", pure=True).compose(json.dumps(value, ensure_ascii=False))
    return node


def _child(mapping: MappingNode, key: str) -> Node | None:
    return next((value for name, value in mapping.value if name.value == key), None)


def _edit(mapping: MappingNode, drop: tuple[str, ...], /, **values: str | Node) -> None:
    kept = [pair for pair in mapping.value if pair[0].value not in (*drop, *values)]
    added = [
        (_node(key), value if isinstance(value, Node) else _node(value)) for key, value in values.items()
    ]
    mapping.value = kept + added


def _serialize(root: Node) -> bytes:
    stream = io.BytesIO()
    YAML(typ="safe", pure=True).serialize(root, stream)
    return stream.getvalue()


def _write(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:  # Another `pulumi` may be reading it.
        path.write_bytes(content)
