"""Property names and types, read from the source of the installed pulumi_aws.

Importing a module such as `pulumi_aws.ec2` costs seconds. Parsing the few classes that a token needs costs
milliseconds.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_SCALARS = {"str": "string", "bool": "bool", "int": "number", "float": "number"}
_COLLECTIONS = {"Sequence": "list", "Mapping": "map"}
_WRAPPERS = {"Optional", "Input", "Output", "Union"}
_DEFINITION = re.compile(r"\n(?:class|def) (\w+)")


@dataclass(frozen=True)
class Annotation:
    kind: str
    """string, number, bool, list, map, object or any."""
    element: "Annotation | None" = None
    source: tuple[Path, str] | None = None
    """For an object, its package and class."""

    def properties(self) -> "dict[str, Annotation]":
        if self.source is None:
            return {}
        package, name = self.source
        return _getters(package / "outputs.py", name) or _getters(package / "_inputs.py", name)


@dataclass(frozen=True)
class Member:
    """A resource or a function."""

    properties: dict[str, Annotation]
    optional_inputs: frozenset[str] = frozenset()


def squash(name: str) -> str:
    """One spelling for `open_id`, `openId` and `openid`."""
    return name.replace("_", "").lower()


def _root() -> Path:
    spec = find_spec("pulumi_aws")
    assert spec
    assert spec.origin
    return Path(spec.origin).parent


def split_token(token: str) -> tuple[str, str]:
    """`aws:eks/nodeGroup:NodeGroup` is module `eks` and member `NodeGroup`."""
    _, path, member = token.split(":")
    return path.partition("/")[0], member


def provider() -> Member:
    return Member(_getters(_root() / "provider.py", "ProviderArgs"))


def member(token: str) -> Member | None:
    module, name = split_token(token)
    package = _root() if module == "index" else _children(_root()).get(module)
    file = _children(package).get(squash(name)) if package else None
    if file is None or not file.is_file():
        return None
    if name[0].islower():
        return Member(_getters(file, f"{name[0].upper()}{name[1:]}Result"))
    arguments = f"{name}InitArgs" if f"{name}InitArgs" in _definitions(file) else f"{name}Args"
    optional = [key for key, node in _getter_nodes(file, arguments) if "Optional" in ast.unparse(node)]
    return Member(_getters(file, arguments) | _getters(file, name), frozenset(optional))


@cache
def _children(package: Path) -> dict[str, Path]:
    return {squash(child.stem): child for child in package.iterdir()}


@cache
def _definitions(file: Path) -> dict[str, str]:
    """The source of each top-level definition, by name."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    starts = list(_DEFINITION.finditer(text))
    ends = [match.start() for match in starts[1:]] + [len(text)]
    # The decorator at the end of a slice belongs to the next definition.
    return {m[1]: text[m.start() : end].partition("\n@")[0] for m, end in zip(starts, ends, strict=False)}


@cache
def _getters(file: Path, name: str) -> dict[str, Annotation]:
    return {key: _annotation(node, file.parent) for key, node in _getter_nodes(file, name)}


def _getter_nodes(file: Path, name: str) -> Iterator[tuple[str, ast.expr]]:
    """The name on the wire and the return annotation of each `@pulumi.getter` of a class."""
    for definition in ast.parse(_definitions(file).get(name, "")).body:
        for method in ast.iter_child_nodes(definition):
            if not isinstance(method, ast.FunctionDef) or method.returns is None:
                continue
            for decorator in method.decorator_list:
                match decorator:
                    case ast.Attribute(attr="getter"):
                        yield method.name, method.returns
                    case ast.Call(ast.Attribute(attr="getter"), _, [ast.keyword(_, ast.Constant(str(key)))]):
                        yield key, method.returns


def _annotation(node: ast.expr, package: Path) -> Annotation:
    match node:
        case ast.Constant(str(reference)):
            return Annotation("object", source=(package, reference.rpartition(".")[2]))
        case ast.Attribute(attr=name) if name in _SCALARS:
            return Annotation(_SCALARS[name])
        case ast.Subscript(ast.Name(name) | ast.Attribute(attr=name), inner):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            if name in _COLLECTIONS:
                return Annotation(_COLLECTIONS[name], _annotation(items[-1], package))
            if name in _WRAPPERS:
                return _annotation(items[0], package)
    return Annotation("any")
