"""What makes a command start quickly. docs/performance.md has the figures."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_PLUGIN_LOADER = "pydantic.plugin._loader"


def tune(*, offline: bool) -> None:
    # What imports make lives to the end, yet by default the collector rescans it, and again on the way out.
    gc.set_threshold(200_000, 20, 1000)
    if offline:
        gc.set_threshold(0)  # So does nearly all of a plan.
    atexit.register(gc.freeze)
    sys.modules.setdefault(_PLUGIN_LOADER, _NoPlugins(_PLUGIN_LOADER))


class _NoPlugins(ModuleType):
    """Stands in for pydantic's search for plugins, which reads every installed package.

    PYDANTIC_DISABLE_PLUGINS stops the search but not its imports, which are a twelfth of a refusal.
    """

    @staticmethod
    def get_plugins() -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> Any:
        """If a later pydantic wants more of the module, it gets the real one."""
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_PLUGIN_LOADER) is self:
            del sys.modules[_PLUGIN_LOADER]
        return getattr(import_module(_PLUGIN_LOADER), name)
