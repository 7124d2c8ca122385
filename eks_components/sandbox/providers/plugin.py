"""What an adapter implements: Pulumi's provider protocol, in plain Python values."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from eks_components.sandbox.providers.values import Path, Properties, format_path

ChangeKind = Literal["ADD", "DELETE", "UPDATE"]


class ProviderError(Exception):
    """A failure that the engine shows to the user."""


class InvalidInputs(ProviderError):
    """Inputs that a check refuses, each as its path and the reason."""

    def __init__(self, *failures: tuple[Path, str]) -> None:
        self.failures = failures
        super().__init__("; ".join(f"{format_path(p)}: {why}" if p else why for p, why in failures))


@dataclass(frozen=True)
class State:
    """A resource as the engine records it."""

    id: str
    outputs: Properties
    inputs: Properties


class PartialFailure(ProviderError):
    """The operation failed but the resource exists, so the engine must keep it in state."""

    def __init__(self, message: str, state: State) -> None:
        self.state = state
        super().__init__(message)


@dataclass(frozen=True)
class Urn:
    token: str
    name: str

    @classmethod
    def parse(cls, urn: str) -> "Urn":
        _, _, types, name = urn.split("::", 3)
        return cls(types.rpartition("$")[2], name)


@dataclass(frozen=True)
class Options:
    preview: bool = False
    timeout: float = 0
    """Seconds, from `custom_timeouts`. Zero means the resource's default."""
    ignore_changes: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Change:
    path: Path
    kind: ChangeKind
    replaces: bool = False

    @classmethod
    def between(cls, path: Path, old: object, new: object, replaces: bool = False) -> "Change":
        return cls(path, "ADD" if old is None else "DELETE" if new is None else "UPDATE", replaces)


@dataclass(frozen=True)
class Diff:
    changes: list[Change] = field(default_factory=list)
    delete_first: bool = False


class Engine:
    """The `pulumi` process that started a plugin. Once it is gone, the plugin's work must stop."""

    def __init__(self, env: Mapping[str, str], cwd: str) -> None:
        self.env = env
        self.cwd = cwd
        self._gone = threading.Event()
        self._lock = threading.Lock()
        self._cancels: set[Callable[[], object]] = set()

    def leave(self) -> None:
        with self._lock:
            self._gone.set()
            for cancel in self._cancels:
                cancel()

    def check(self) -> None:
        if self._gone.is_set():
            raise ProviderError("the engine has exited")

    def sleep(self, seconds: float) -> None:
        """Wait, and fail at once if the engine goes."""
        self._gone.wait(seconds)
        self.check()

    @contextmanager
    def cancelling(self, cancel: Callable[[], object]) -> Iterator[None]:
        """Call `cancel` if the engine goes while the block runs."""
        with self._lock:
            self._cancels.add(cancel)
            if self._gone.is_set():
                cancel()
        try:
            yield
        finally:
            with self._lock:
                self._cancels.discard(cancel)


class Plugin:
    """One provider instance of one engine run. By itself, it refuses every resource."""

    def __init__(self, package: str, engine: Engine) -> None:
        self.package = package
        self.engine = engine

    def unsupported(self, token: str) -> ProviderError:
        return ProviderError(
            f"the sandbox cannot run {token}: it needs Pulumi's own {self.package} plugin. "
            "Test that part of the program on Pulumi's mocks, or against AWS."
        )

    def check_config(self, config: Properties) -> Properties:
        """The settings with their defaults. Raises InvalidInputs for one that cannot take effect."""
        return config

    def diff_config(self, old: Properties, new: Properties) -> Diff:
        return Diff()

    def configure(self, config: Properties) -> None:
        """Called once, before any resource operation, and only with known values."""

    def close(self) -> None:
        """Release what `configure` took."""

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        raise self.unsupported(urn.token)

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        raise self.unsupported(urn.token)

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        raise self.unsupported(urn.token)

    def read(self, urn: Urn, state: State) -> State | None:
        raise self.unsupported(urn.token)

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        raise self.unsupported(urn.token)

    def delete(self, urn: Urn, state: State, options: Options) -> None:
        raise self.unsupported(urn.token)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        raise self.unsupported(token)

    def construct(self, urn: Urn) -> Properties:
        """The outputs of a component. It gets no children."""
        raise self.unsupported(urn.token)

    @property
    def takes_secrets(self) -> bool:
        """If not, the engine itself carries secrecy from inputs to outputs, but asks for no component."""
        return type(self) is Plugin


def name_suffix(seed: bytes, length: int) -> str:
    """The hex digits of a generated name. The engine gives a seed, so that a plan and its update agree."""
    return hashlib.sha256(seed or os.urandom(32)).hexdigest()[:length]


def changed_settings(old: Properties, new: Properties, replacing: set[str]) -> Diff:
    """The difference between two configurations of a provider."""
    return Diff(
        [
            Change.between((key,), old.get(key), new.get(key), key in replacing)
            for key in sorted(old.keys() | new.keys())
            if old.get(key) != new.get(key) and not key.startswith("__")
        ]
    )
