"""The files that a spec `extends`. The sandbox runs on a copy of the spec, and makes what they name too."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from eks_components.sandbox.yaml_nodes import child, compose, read_mapping, serialize

_EXTENDS = "extends"


def read_anchored(file: Path) -> bytes:
    """A spec file, stack file or project file, with paths by which a copy of it still finds its bases."""
    return _anchored(file.read_bytes(), file.parent)


def _anchored(content: bytes, directory: Path) -> bytes:
    root = compose(content)
    if root is None:
        return content
    config = child(root, "config")
    values = [value for _, value in config.value] if isinstance(config, MappingNode) else []
    declared = [child(v, key) for v in values if isinstance(v, MappingNode) for key in ("value", "default")]
    changed = [_anchor(spec, directory.absolute()) for spec in (root, *values, *declared)]
    return serialize(root) if any(changed) else content


def _anchor(spec: Node | None, directory: Path) -> bool:
    if isinstance(spec, ScalarNode) and _EXTENDS in spec.value:  # YAML in a string.
        old, spec.value = spec.value, _anchored(spec.value.encode(), directory).decode()
        return bool(old != spec.value)
    named = child(spec, _EXTENDS) if isinstance(spec, MappingNode) else None
    names = named.value if isinstance(named, SequenceNode) else [named]
    paths = [name for name in names if isinstance(name, ScalarNode) and str(name.tag).endswith(":str")]
    for path in paths:
        path.value = str(directory / path.value)
    return bool(paths)


def with_bases(spec: dict[str, Any], directory: Path, seen: set[Path] | None = None) -> dict[str, Any]:
    """A base that cannot be read is left out: the program says what is wrong with it."""
    seen = set() if seen is None else seen
    named = spec.get(_EXTENDS)
    whole: dict[str, Any] = {}
    for name in named if isinstance(named, list) else [named]:
        with suppress(OSError, ValueError, RuntimeError):
            if isinstance(name, str) and (path := directory / name).is_file() and path.resolve() not in seen:
                seen.add(path.resolve())
                whole = _merged(
                    whole, with_bases(_spec_in(read_mapping(path.read_bytes())), path.parent, seen)
                )
    own: dict[str, Any] = _merged(whole, {key: value for key, value in spec.items() if key != _EXTENDS})
    return own


def _spec_in(file: dict[str, Any]) -> dict[str, Any]:
    """A base may be another stack's file."""
    config = file.get("config")
    entries = config.items() if isinstance(config, dict) else ()
    return next((v for k, v in entries if str(k).endswith("cluster") and isinstance(v, dict)), file)


def _merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merged(base.get(key), value) for key, value in over.items()}
    return over
