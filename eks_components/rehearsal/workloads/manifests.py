"""Kubernetes objects from a file, a folder or a dump of a cluster, each with its file and line."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from eks_components.errors import InputError
from eks_components.rehearsal.workloads.documents import Located, documents

MAX_BYTES = 64 * 2**20

_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
_CHANGE_NO_POD = {"apiVersion", "kind", "metadata", "images", "resources", "commonAnnotations"}
_WHAT_TO_GIVE = "Give manifests, or what `kubectl get all,pdb,pvc,pv,priorityclass -A -o yaml` prints."


@dataclass(frozen=True)
class Manifest:
    """`body` is the object as written. It has an `apiVersion`, a `kind` and `metadata`."""

    body: dict[str, Any] = field(repr=False)
    source: str
    line: int

    @property
    def api_version(self) -> str:
        return str(self.body["apiVersion"])

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(self.body["metadata"])

    @property
    def name(self) -> str:
        return str(self.metadata.get("name") or self.metadata.get("generateName") or "")

    @property
    def namespace(self) -> str:
        """`default` if it has none, even if its kind needs none."""
        return str(self.metadata.get("namespace") or "default")

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"

    def __str__(self) -> str:
        return f"{self.place}: {self.kind} {self.name}"


def read_manifests(*paths: str | os.PathLike[str]) -> list[Manifest]:
    """Every object under the paths, with Lists unpacked. Raises `InputError` with the mistakes of all files.

    In a folder, a document that is no Kubernetes object is passed over: it may be a chart's values.
    """
    found: list[Manifest] = []
    problems: list[str] = []
    room = MAX_BYTES
    for path in map(Path, paths):
        contents = {}
        for file in _files(path):
            contents[file] = _read(file, room)
            if (room := room - len(contents[file])) < 0:
                fix = "Leave out the kinds that do not matter, such as ConfigMaps, Secrets and Events."
                raise InputError(f"{path}: the workloads are larger than {MAX_BYTES // 2**20} MiB. {fix}")
        before = len(found)
        for file, content in contents.items():
            try:
                for document in documents(content, str(file)):
                    if file.name in _KUSTOMIZATIONS:
                        _check_kustomization(document, file)
                    else:
                        found += _objects(document, str(file), strict=file == path)
            except InputError as error:
                problems.append(str(error))
        if len(found) == before and not problems:
            problems.append(f"{path}: holds no Kubernetes object. {_WHAT_TO_GIVE}")
    if problems:
        raise InputError("\n".join(problems))
    return found


def _files(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (it raises nothing)
        return [path]
    files: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=_refuse):
        if "Chart.yaml" in names and "templates" in folders:
            raise InputError(f"{folder}: is a Helm chart. Give what `helm template` prints for it.")
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(folder, name) for name in names if name.lower().endswith(_SUFFIXES) and name[0] != "."]
    return sorted(files)


def _read(file: Path, most: int) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(most + 1)
    except OSError as error:
        _refuse(error)


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"{error.filename}: cannot be read: {error.strerror}. Check the path.") from None


def _check_kustomization(document: Any, file: Path) -> None:
    if isinstance(document, dict) and (edits := sorted(document.keys() - _CHANGE_NO_POD)):
        fix = f"Give what `kubectl kustomize {file.parent}` prints."
        raise InputError(f"{file}: its `{edits[0]}` would change the files beside it. {fix}")


def _objects(document: Any, source: str, strict: bool, line: int = 1) -> Iterator[Manifest]:
    if isinstance(document, list):
        for item in document:
            yield from _objects(item, source, strict, line)
        return
    body = document if isinstance(document, Located) else Located()
    line, kind = body.line if body else line, body.get("kind")
    if isinstance(kind, str) and kind.endswith("List") and "items" in body:
        for item in body["items"] if isinstance(body["items"], list) else ():
            if isinstance(item, dict) and kind != "List":  # The API's own lists give these only once.
                item.setdefault("kind", kind.removesuffix("List"))
                item.setdefault("apiVersion", body.get("apiVersion"))
            yield from _objects(item, source, True, line)
    elif missing := [key for key in ("apiVersion", "kind") if not isinstance(body.get(key), str)]:
        if strict or ("metadata" in body and "spec" in body):
            problem = f"is not a Kubernetes object: it has no `{missing[0]}`"
            raise InputError(f"{source}:{line}: {problem}. {_WHAT_TO_GIVE}")
    elif isinstance(metadata := body.get("metadata") or {}, dict):
        yield Manifest({**body, "metadata": metadata}, source, line)
    else:
        raise InputError(f"{source}:{line}: {kind}: `metadata` is not a mapping. Put `name` under it.")
