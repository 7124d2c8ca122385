"""Pulumi components for Amazon EKS. docs/library.md lists what is public.

The guards' process and the command line both import this package, and need no provider SDK. So the specs and
the components are imported when one of them is first asked for.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from eks_components.errors import InputError as InputError
from eks_components.errors import Problem as Problem

if TYPE_CHECKING:
    from eks_components.components.public import *  # noqa: F403
    from eks_components.spec import *  # noqa: F403
else:  # Out of a type checker's sight, so that it reports a name that does not exist.

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return __dir__()
        # Python asks here before it imports a subpackage, and tools probe for dunder names.
        if name.isidentifier() and not name.startswith("_") and not find_spec(f"{__name__}.{name}"):
            from eks_components import spec

            if name in spec.__all__:
                return getattr(spec, name)
            from eks_components.components import public

            if name in public.__all__:
                return getattr(public, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        from eks_components import spec
        from eks_components.components import public

        return sorted(["InputError", "Problem", *spec.__all__, *public.__all__])
