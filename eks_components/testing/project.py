"""A Pulumi project on disk: its program and a stack's config."""

import runpy
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.errors import InputError
from eks_components.spec.reader import CONFIG_KEY
from eks_components.spec.stack_file import STACK_FILE, SUFFIXES
from eks_components.spec.stack_secrets import is_secure, with_placeholders
from eks_components.testing.spelling import suggestion


@dataclass(frozen=True)
class Project:
    root: Path
    settings: dict[str, Any]

    @classmethod
    def load(cls, directory: Path) -> "Project":
        file = _file(directory, "Pulumi")
        settings = _read(file)
        if "name" not in settings:
            raise InputError(f"{file}: has no `name`. Add the project's name.")
        runtime = settings.get("runtime", "python")
        if (language := runtime.get("name") if isinstance(runtime, dict) else runtime) != "python":
            raise InputError(f"{file}: the runtime is {language}. Only a Python program can be planned.")
        return cls(directory.resolve(), settings)

    @property
    def name(self) -> str:
        return str(self.settings["name"])

    @property
    def _config_directory(self) -> Path:
        return self.root / str(self.settings.get("stackConfigDir") or "")

    @property
    def stacks(self) -> list[str]:
        """Those that have a file."""
        names = (STACK_FILE.fullmatch(file.name) for file in self._config_directory.glob("Pulumi.*.*"))
        return sorted({name[1] for name in names if name})

    def stack_file(self, stack: str) -> Path:
        """It need not exist."""
        return _file(self._config_directory, f"Pulumi.{stack}")

    def check_stack(self, stack: str, needs_file: bool, other_way: str = ", or give `config=`") -> None:
        """A stack need not have a file, but a name that misses one would plan with no config."""
        stacks = self.stacks
        otherwise = f"Choose from {', '.join(stacks)}{other_way}." if stacks and needs_file else ""
        if stack not in stacks and (fix := suggestion(stack, stacks, otherwise=otherwise)):
            raise InputError(
                f"{self._config_directory}: there is no Pulumi.{stack}.yaml. {fix} Or create it."
            )

    def config(self, stack: str) -> dict[str, Any]:
        """The project's defaults, then the stack's file if there is one. Secrets get a placeholder."""
        config = {}
        for key, value in _config_in(self.settings, _file(self.root, "Pulumi")).items():
            default = value.get("value", value.get("default")) if isinstance(value, dict) else value
            if default is not None:
                config[key] = default
        if (file := self.stack_file(stack)).exists():
            config |= _config_in(_read(file), file)
        region = config.get("aws:region")
        for key in config.keys() & {CONFIG_KEY, f"{self.name}:{CONFIG_KEY}"}:
            if not is_secure(config[key]):  # Each of a spec's secrets has to suit its setting.
                config[key] = with_placeholders(config[key], region if isinstance(region, str) else None)
        return {key: _without_ciphertext(value) for key, value in config.items()}

    def run(self) -> None:
        main = self.root / str(self.settings.get("main") or "")
        script = main if main.is_file() else main / "__main__.py"
        if not script.is_file():
            raise InputError(f"{script}: is missing. Check `main` in the project's file.")
        loaded = set(sys.modules)
        sys.path.insert(0, str(script.parent))
        try:
            with chdir(script.parent):
                runpy.run_path(str(script), run_name="__main__")
        finally:
            sys.path.remove(str(script.parent))
            _forget_modules(set(sys.modules) - loaded, script.parent)


def _forget_modules(names: set[str], directory: Path) -> None:
    """The program's own modules make resources as they are imported, so the next plan imports them anew."""
    for name in names:
        top = name.partition(".")[0]
        if top != "eks_components" and ((directory / top).is_dir() or (directory / f"{top}.py").exists()):
            del sys.modules[name]


def _file(directory: Path, stem: str) -> Path:
    files = [directory / f"{stem}.{suffix}" for suffix in SUFFIXES]
    return next(filter(Path.is_file, files), files[0])


def _read(file: Path) -> dict[str, Any]:
    try:
        document = YAML(typ="safe").load(file)
    except (OSError, YAMLError) as error:
        raise InputError(f"{file}: cannot be read: {error}") from None
    if not isinstance(document, dict | None):
        raise InputError(f"{file}: is not a mapping of settings.")
    return document or {}


def _config_in(document: dict[str, Any], file: Path) -> dict[str, Any]:
    if not isinstance(config := document.get("config") or {}, dict):
        raise InputError(f"{file}: `config` is not a mapping. Write `key: value` pairs under it.")
    return {str(key): value for key, value in config.items()}


def _without_ciphertext(value: Any) -> Any:
    if isinstance(value, dict):
        return "secret" if set(value) == {"secure"} else {k: _without_ciphertext(v) for k, v in value.items()}
    return [_without_ciphertext(item) for item in value] if isinstance(value, list) else value
