"""Every use of a name that Pulumi's SDK or Python does not export, for what has no public way.

Any release may change these names. tests/install/test_internals.py then says which one.
"""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pulumi import Output, Resource
from pulumi.runtime import Settings
from pulumi.runtime._callbacks import _CallbackServicer
from pulumi.runtime.config import CONFIG
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.settings import SETTINGS, get_monitor
from pulumi.runtime.sync_await import _sync_await

T = TypeVar("T")


def block_on(awaitable: Awaitable[T]) -> T:
    """Wait from ordinary code while the event loop runs on, as the SDK does for each lookup."""
    return _sync_await(awaitable)


def replace_output(resource: Resource, name: str, output: Output[Any]) -> None:
    """Have the resource's property `name`, which has no setter, give `output`."""
    vars(resource)[name] = output


def kept_on(resource: Resource | None, make: Callable[[], T]) -> T:
    """The one result of `make` for `resource`, which goes when that does.

    A WeakKeyDictionary never lets go of a value that leads back to its key, as any resource or Output does.
    """
    kept: dict[Any, T] = vars(resource).setdefault("_eks_components", {})
    if make not in kept:
        kept[make] = make()
    return kept[make]


def under_mocks() -> bool:
    """Whether the program runs under `pulumi.runtime.set_mocks`."""
    return isinstance(get_monitor(), MockMonitor)


def whole_config() -> dict[str, Any]:
    """Every key of the running program's configuration."""
    return dict(CONFIG.get())


class LocalCallbacks(_CallbackServicer):
    """The SDK's registry of a program's transforms and hooks, without the gRPC server that it starts."""

    def __init__(self, monitor: Any) -> None:
        self._callbacks, self._transforms, self._state_migrations = {}, {}, {}
        self._monitor, self._loop, self._target = monitor, asyncio.get_running_loop(), "offline"

    def install(self) -> None:
        """Have the running program register its callbacks here."""
        SETTINGS.callbacks = self

    async def call(self, token: str, request: Any) -> Any:
        """The answer of the callback that was registered under `token`."""
        return await self._callbacks[token](request.SerializeToString())


@contextmanager
def restoring_sdk_state() -> Iterator[None]:
    """Undo what running a program does to the whole process."""
    # A setting that was None in its context also becomes the default of every other context.
    settings: list[Any] = [each for each in vars(Settings).values() if hasattr(each, "fset")]
    before = [(setting, setting.fget()) for setting in settings]
    # Each dynamic resource wraps this method once more, until a long test run overflows the stack.
    pickler: Any = pickle._Pickler
    batch_setitems = pickler._batch_setitems
    try:
        yield
    finally:
        pickler._batch_setitems = batch_setitems
        for setting, value in before:
            setting.fset(None)
            setting.fset(value)
