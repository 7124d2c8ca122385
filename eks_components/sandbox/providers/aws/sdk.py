"""Property names and types, from the type hints of the installed pulumi_aws."""

import inspect
import pkgutil
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import pulumi

PROVIDER = "aws:index/provider:Provider"

_SCALARS = {str: "string", bool: "bool", int: "number", float: "number"}
_COLLECTIONS = {Sequence: "list", Mapping: "map"}
_WRAPPERS = (Union, UnionType, pulumi.Output)
# `pulumi.Input` names these in a forward reference.
_INPUT_NAMES = {"Output": pulumi.Output, "T": Any}
_PROPERTIES: "dict[type, dict[str, Annotation]]" = {}  # Some types hold themselves.


@dataclass(frozen=True)
class Annotation:
    kind: str
    """string, number, bool, list, map, object or any."""
    element: "Annotation | None" = None
    properties: "dict[str, Annotation]" = field(default_factory=dict)
    """Of an object."""


@dataclass(frozen=True)
class Member:
    """A resource or a function."""

    properties: dict[str, Annotation]
    optional_inputs: frozenset[str] = frozenset()


def squash(name: str) -> str:
    """One spelling for `open_id`, `openId` and `openid`."""
    return name.replace("_", "").lower()


def camel(name: str) -> str:
    """A name as it is on the wire. The SDK ends a name that is a keyword of Python with an underscore."""
    return re.sub(r"_(.)", lambda match: match[1].upper(), name.rstrip("_"))


def split_token(token: str) -> tuple[str, str]:
    """`aws:eks/nodeGroup:NodeGroup` is module `eks` and member `NodeGroup`."""
    _, path, member = token.split(":")
    return path.partition("/")[0], member


def member(token: str) -> Member | None:
    """For one thread at a time: the SDK loads its modules lazily, and another could see one half loaded."""
    if token == PROVIDER:
        return Member(_properties(import_module("pulumi_aws.provider").ProviderArgs))
    module, name = split_token(token)
    if name[0].islower():
        result = _class(module, f"{name[0].upper()}{name[1:]}Result")
        return Member(_properties(result)) if result else None
    arguments = _class(module, f"{name}InitArgs") or _class(module, f"{name}Args")
    resource = _class(module, name)
    if resource is None or arguments is None:
        return None
    parameters = inspect.signature(arguments).parameters.values()
    optional = frozenset(camel(each.name) for each in parameters if each.default is None)
    return Member(_properties(arguments) | _properties(resource), optional)


@cache
def _packages() -> dict[str, str]:
    modules = pkgutil.iter_modules(import_module("pulumi_aws").__path__)
    return {squash(each.name): f".{each.name}" for each in modules}


def _class(module: str, name: str) -> type | None:
    if (package := "." if module == "index" else _packages().get(module)) is None:
        return None
    return getattr(import_module(package, "pulumi_aws"), name, None)


def _properties(class_: type) -> dict[str, Annotation]:
    if class_ not in _PROPERTIES:
        found = _PROPERTIES[class_] = {}
        for name, value in vars(class_).items():
            if isinstance(value, property):
                found[camel(name)] = _annotation(get_type_hints(value.fget, localns=_INPUT_NAMES)["return"])
    return _PROPERTIES[class_]


def _annotation(hint: Any) -> Annotation:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in _WRAPPERS:  # The plain form of a value comes first.
        return _annotation(next(each for each in arguments if each is not NoneType))
    if origin in _COLLECTIONS:
        return Annotation(_COLLECTIONS[origin], _annotation(arguments[-1]))
    if hint in _SCALARS:
        return Annotation(_SCALARS[hint])
    if inspect.isclass(hint) and hint.__module__.startswith("pulumi_aws."):
        return Annotation("object", properties=_properties(hint))
    return Annotation("any")
