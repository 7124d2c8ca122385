"""The types, functions and fields that exist, read from the Pulumi SDKs that are installed."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args, get_type_hints

import pulumi
from pydantic.alias_generators import to_pascal

from eks_components.testing.records import is_token

# Each SDK lists its classes as JSON in its `__init__.py`. Reading that imports none of its modules.
_MODULE = re.compile(r'"fqn": "([\w.]+)",\s+"classes": \{(.*?)\}', re.DOTALL)
_CLASS = re.compile(r'"([^"]+)": "(\w+)"')
_PROVIDER = re.compile(r'"token": "(pulumi:providers:[^"]+)",\s+"fqn": "([\w.]+)"')
_WIRE_NAME = re.compile(r'@pulumi\.getter\(name="([^"]+)"\)')
_INVOKE = re.compile(r"pulumi\.runtime\.invoke\('([^']+)'")
_OWN_DYNAMIC = (
    "AccessWait",
    "Applied",
    "Cleanup",
    "Drain",
    "DrainCheck",
    "Identity",
    "Lock",
    "Pin",
    "Sweep",
    "Uncordon",
)


@cache
def _sdks() -> dict[str, Path]:
    names = sorted(module.name for module in pkgutil.iter_modules() if module.name.startswith("pulumi_"))
    return {name: Path(spec.origin) for name in names if (spec := find_spec(name)) and spec.origin}


@cache
def _classes() -> dict[str, tuple[str, str]]:
    """The module and class of each type token."""
    found: dict[str, tuple[str, str]] = {}
    for file in _sdks().values():
        source = file.read_text("utf-8")
        for module, classes in _MODULE.findall(source):
            found |= {token: (module, name) for token, name in _CLASS.findall(classes)}
        found |= {token: (module, "Provider") for token, module in _PROVIDER.findall(source)}
    return found


def resource_types() -> list[str]:
    """The tokens of this library and of the SDKs."""
    from eks_components.components import public
    from eks_components.components.core.base import Component

    exported = (getattr(public, name) for name in public.__all__)
    components = (each for each in exported if isinstance(each, type) and issubclass(each, Component))
    kinds = (each.kind for each in components if hasattr(each, "kind"))  # A base class has none.
    return [
        *(f"eks-components:index:{kind}" for kind in kinds),
        *(f"pulumi-python:dynamic/eks-components:{name}" for name in _OWN_DYNAMIC),
        *_classes(),
    ]


def own_class_names(base: type = pulumi.Resource) -> Iterator[str]:
    """Of the resource classes that the user's code has defined. Their tokens cannot be known."""
    subclasses: list[type] = base.__subclasses__()
    for cls in subclasses:
        if not cls.__module__.startswith(("pulumi.", "pulumi_", "eks_components.")):
            yield cls.__name__
        yield from own_class_names(cls)


@cache
def _function_files() -> dict[str, list[tuple[str, Path]]]:
    """The modules that each hold a function, by its name in lower case with no `_`."""
    found: dict[str, list[tuple[str, Path]]] = {}
    for package, init in _sdks().items():
        for file in sorted((*init.parent.glob("get_*.py"), *init.parent.glob("*/get_*.py"))):
            module = ".".join((package, *file.relative_to(init.parent).with_suffix("").parts))
            found.setdefault(file.stem.replace("_", ""), []).append((module, file))
    return found


def functions_like(wanted: str) -> dict[str, str]:
    """The module of each function whose name is near the end of `wanted`, by token."""
    files, name = _function_files(), re.split(r"[.:]", wanted)[-1].replace("_", "").lower()
    near = [name] if name in files else get_close_matches(name, files)
    return {
        token: module
        for each in near
        for module, file in files[each]
        for token in _INVOKE.findall(file.read_text("utf-8"))
    }


def resource_class(token: str) -> type | None:
    """Its properties are the outputs."""
    if token not in _classes():
        return None
    module, name = _classes()[token]
    found: type = getattr(import_module(module), name)
    return found


def arguments_class(token: str) -> type | None:
    if (cls := resource_class(token)) is None:
        return None
    module = import_module(cls.__module__)
    return getattr(module, f"{cls.__name__}InitArgs", None) or getattr(module, f"{cls.__name__}Args", None)


def result_class(token: str) -> type | None:
    modules = [module for each, module in functions_like(token).items() if is_token(each, token)]
    if not modules:
        return None
    name = f"{to_pascal(modules[0].rpartition('.')[2])}Result"
    return getattr(import_module(modules[0]), name, None)


@cache
def fields(cls: type) -> dict[str, property]:
    """By the names that the engine uses."""
    found = {}
    for name, member in inspect.getmembers(cls, lambda member: isinstance(member, property)):
        wire_name = _WIRE_NAME.search(inspect.getsource(member.fget))
        found[wire_name[1] if wire_name else name] = member
    return found


def block_of(field: property) -> type | None:
    """The class of a field that has fields of its own, alone or in a list."""
    try:
        hint = get_type_hints(field.fget, localns={"Output": pulumi.Output, "T": Any}).get("return")
    except (NameError, AttributeError):
        return None
    return next(_blocks(hint), None)


def _blocks(hint: Any) -> Iterator[type]:
    arguments = get_args(hint)
    if len(arguments) == 2 and arguments[0] is str and "Mapping" in str(hint).partition("[")[0]:
        return  # The keys are the user's.
    if isinstance(hint, type) and hint.__module__.endswith(("._inputs", ".outputs")):
        yield hint
    for argument in arguments:
        yield from _blocks(argument)
