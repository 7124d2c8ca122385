"""Property names and types, from the type hints of the installed pulumi_aws."""

import inspect
import pkgutil
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import pulumi
import pulumi_aws
from pulumi_aws.provider import ProviderArgs

_SCALARS = {str: "string", bool: "bool", int: "number", float: "number"}
_COLLECTIONS = {Sequence: "list", Mapping: "map"}
_WRAPPERS = (Union, UnionType, pulumi.Output)
# `pulumi.Input` names these in a forward reference.
_INPUT_NAMES = {"Output": pulumi.Output, "T": Any}
# The SDK loads its modules lazily, and a second thread could see one half loaded.
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Annotation:
    kind: str
    """string, number, bool, list, map, object or any."""
    element: "Annotation | None" = None
    source: type | None = None
    """For an object, its class."""

    def properties(self) -> "dict[str, Annotation]":
        return _properties(self.source) if self.source else {}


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


def provider() -> Member:
    return Member(_properties(ProviderArgs))


def member(token: str) -> Member | None:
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


def load_the_usual() -> None:
    """Those modules that every cluster needs."""
    for module, name in (("iam", "Role"), ("eks", "Cluster"), ("ec2", "Vpc")):
        _class(module, name)


@cache
def _packages() -> dict[str, str]:
    return {squash(each.name): f".{each.name}" for each in pkgutil.iter_modules(pulumi_aws.__path__)}


def _class(module: str, name: str) -> type | None:
    if (package := "." if module == "index" else _packages().get(module)) is None:
        return None
    with _LOADING:
        return getattr(import_module(package, "pulumi_aws"), name, None)


@cache
def _properties(class_: type) -> dict[str, Annotation]:
    getters = {name: value.fget for name, value in vars(class_).items() if isinstance(value, property)}
    return {
        camel(name): _annotation(get_type_hints(getter, localns=_INPUT_NAMES)["return"])
        for name, getter in getters.items()
    }


def _annotation(hint: Any) -> Annotation:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in _WRAPPERS:  # The plain form of a value comes first.
        return _annotation(next(each for each in arguments if each is not NoneType))
    if origin in _COLLECTIONS:
        return Annotation(_COLLECTIONS[origin], _annotation(arguments[-1]))
    if hint in _SCALARS:
        return Annotation(_SCALARS[hint])
    if inspect.isclass(hint) and hint.__module__.startswith("pulumi_aws."):
        return Annotation("object", source=hint)
    return Annotation("any")
