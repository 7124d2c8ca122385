"""A spec as it is written, before any check: taken out of its stack file, and laid over its bases."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from eks_components.errors import KeyPath, Problem
from eks_components.spec import stack_secrets
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.derived import as_written, given
from eks_components.spec.document import Node
from eks_components.spec.files import DISK, Files
from eks_components.spec.layering import doubtful_nulls, holds_entries, laid_over
from eks_components.spec.limits import size_of
from eks_components.spec.messages import show
from eks_components.spec.outputs import spec_error
from eks_components.spec.scalars import Unquoted
from eks_components.spec.stack_file import (
    CONFIG_KEY,
    config_entry,
    config_of,
    read_spec_or_stack,
    unread_environment,
)

EXTENDS = "extends"
MAX_BASES = 50

_IN_A_STRING = f" `{CONFIG_KEY}`"
_NOT_DECRYPTED = "is a secret in a base, which Pulumi never decrypts. Set it in each stack's own config."


@dataclass(frozen=True)
class Written:
    node: Node
    """Its `value` is the data, and `place_of` gives the file and line of any part."""
    near: Path
    """The directory that its `extends` starts from."""
    problems: tuple[Problem, ...] = ()
    caveats: tuple[Problem, ...] = ()
    """What could not be read, and so may be the cause of any mistake."""
    secrets: tuple[KeyPath, ...] = ()
    """Where `node` has a placeholder for a secret."""
    bases: frozenset[Path] = frozenset()
    """The real path of each file that it extends."""
    is_in_one_file: bool = True

    def line_in_file(self, path: KeyPath) -> tuple[str, int]:
        """Where a value is written. For YAML in a string, that is the first line of its file."""
        source, line = self.node.place_of(path)
        file = str(source).removesuffix(_IN_A_STRING)
        return file, (line or 1) if file == source else 1

    def located(self, problems: Iterable[Problem]) -> list[Problem]:
        """Each with its file and line, in the order of those."""

        def placed(problem: Problem) -> Problem:
            source, line = self.node.place_of(problem.path)
            return problem if problem.line else replace(problem, source=source, line=line)

        return sorted(map(placed, problems), key=lambda problem: (problem.source or "", problem.line or 0))


def written_spec(text: str | bytes, source: str, files: Files = DISK, near: Path | None = None) -> Written:
    """From the text of a spec file or a stack file, whose path is `source`."""
    return _with_bases(_from_text(text, source, files, near or Path(source).parent), files)


def from_data(data: Any, place: Node, near: Path, problems: Iterable[Problem] = ()) -> Written:
    """From data that is parsed already. `place` is as much as is known of where it was written."""
    if not isinstance(data, Mapping) or EXTENDS not in data:
        return Written(replace(place, value=_settings_in(data)), near, tuple(problems))
    if excess := size_of(data).excess:
        raise spec_error([Problem((), f"the spec has {excess}, counting each repeat. Use fewer.")])
    return _with_bases(Written(place.holding(_plain(data)), near, tuple(problems)), DISK)


def _plain(layer: Any) -> Any:
    """Python's settings as mappings, so that they merge."""
    if isinstance(layer, ClusterSpec):
        written = as_written(layer)  # In a whole spec, a null group is one with its defaults.
        for name in (name for name in written if holds_entries((name,))):
            written[name] = {key: entry or {} for key, entry in written[name].items()}
        return written
    return {key: item if key == EXTENDS else given(item) for key, item in layer.items()}


def _settings_in(data: Any) -> Any:
    """Less the keys that hold YAML anchors, or speak to an editor."""
    if not isinstance(data, Mapping):
        return data
    return {k: v for k, v in data.items() if not str(k).startswith("x-") and k not in ("$schema", EXTENDS)}


def _from_text(text: str | bytes, source: str, files: Files, near: Path) -> Written:
    document, problems = read_spec_or_stack(text, source)
    if not (found := config_entry(document, source, files)):
        return Written(document, near, tuple(problems))
    key, entry = found
    is_own = entry.source == source
    near = near if is_own else Path(str(entry.source)).parent
    caveats = tuple(filter(None, [unread_environment(document)]))
    if isinstance(entry.value, str):
        inner = _from_text(entry.value, f"{entry.source}{_IN_A_STRING}", files, near)
        return replace(inner, caveats=caveats, is_in_one_file=is_own)
    if stack_secrets.is_secure(entry.value):
        message = f"is encrypted as a whole. Save what `pulumi config get {key}` prints, and read that file."
        raise spec_error([Problem(("config", key), message, source, entry.line)])
    region = config_of(document).get("aws:region")
    data = stack_secrets.with_placeholders(
        entry.value, str(region.value) if region and region.value else None
    )
    secrets = stack_secrets.secure_paths(entry.value)
    problems += stack_secrets.refusals(secrets)
    node = entry.holding(_as_pulumi_reads(data))
    return Written(node, near, tuple(problems), caveats, tuple(secrets), is_in_one_file=is_own)


def _as_pulumi_reads(value: Any) -> Any:
    """With numbers that are not text, so that a stack file passes here only if it will under Pulumi."""
    if isinstance(value, dict):
        return {key: _as_pulumi_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_pulumi_reads(item) for item in value]
    if isinstance(value, Unquoted):
        return int(value) if value.isdecimal() and len(value) < 20 else value.typed()
    return value


def _with_bases(top: Written, files: Files) -> Written:
    if EXTENDS not in top.node.children:
        return replace(top, node=replace(top.node, value=_settings_in(top.node.value)))
    bases = _Bases(files)
    first, *rest = layers = [*bases.of(top, ()), top]
    problems = [problem for layer in layers for problem in layer.located(layer.problems)]
    merged = _own_settings(first.node)
    for node in (_own_settings(layer.node) for layer in rest):
        problems += doubtful_nulls(merged, node)
        merged = laid_over(merged, node)
    return replace(
        top, node=merged, problems=tuple(problems), bases=frozenset(bases.read), is_in_one_file=False
    )


def _own_settings(node: Node) -> Node:
    return node.with_entries({key: node.children[key] for key in _settings_in(node.value)})


@dataclass
class _Bases:
    files: Files
    read: dict[Path, Path] = field(default_factory=dict)  # By where the path leads.
    count: int = 0

    def of(self, spec: Written, heirs: tuple[Path, ...]) -> Iterator[Written]:
        """The lowest first. A file that two others extend comes once, or it would undo the first of them."""
        named = spec.node.children.get(EXTENDS)
        if named is None or named.value is None:
            return
        for entry in named.children.values() if isinstance(named.value, list) else [named]:
            self.count += 1
            if self.count > MAX_BASES:
                _refuse(entry, f"over {MAX_BASES} bases are named in all. Use fewer.")
            if isinstance(entry.value, Mapping | ClusterSpec) and not entry.line:
                base = Written(entry.holding(_plain(entry.value)), spec.near)
                yield from (*self.of(base, heirs), base)
            elif isinstance(entry.value, str | os.PathLike) and _can_be_path(name := os.fspath(entry.value)):
                yield from self._file(entry, spec.near / name, heirs)
            else:
                _refuse(entry, f"{show(entry.value)} is not a path. Give a file, or a list of files.")

    def _file(self, entry: Node, path: Path, heirs: tuple[Path, ...]) -> Iterator[Written]:
        real = Path(os.path.realpath(path))
        if os.path.realpath(short := os.path.normpath(path)) == str(real):
            path = Path(short)
        if real in heirs:
            circle = " -> ".join(str(self.read[each]) for each in (*heirs[heirs.index(real) :], real))
            _refuse(entry, f"these files extend one another in a circle: {circle}. Take one out.")
        if real in self.read:
            return
        try:
            content = self.files.read(path)
        except OSError as error:
            fix = "A path starts from the directory of the file that names it."
            _refuse(entry, f"{path} cannot be read: {error.strerror}. {fix}")
        self.read[real] = path
        base = _from_text(content, str(path), self.files, path.parent)
        if not isinstance(base.node.value, Mapping):
            _refuse(entry, f"{path} is not a mapping of settings. Write `key: value` pairs in it.")
        if secrets := [*base.secrets, *stack_secrets.secure_paths(base.node.value)]:
            raise spec_error(base.located(Problem(secret, _NOT_DECRYPTED) for secret in secrets))
        yield from (*self.of(base, (*heirs, real)), base)


def _can_be_path(name: str) -> bool:
    return bool(name.strip()) and name.isprintable()


def _refuse(entry: Node, message: str) -> NoReturn:
    raise spec_error([Problem((EXTENDS,), message, *entry.place_of(()))]) from None
