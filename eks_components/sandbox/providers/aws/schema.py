"""Terraform's schemas, read from the provider once and then from the user's cache."""

import json
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from eks_components.sandbox.providers.aws import tfplugin

_NESTING = {2: "list", 3: "set", 4: "map"}


@dataclass
class Type:
    kind: str
    """string, number, bool, dynamic, list, set, map or object."""
    element: "Type | None" = None
    fields: "dict[str, Field]" = field(default_factory=dict)
    single: bool = False
    """A list or set that Pulumi shows as its one item."""
    shown_as: str | None = None
    """The scalar kind in Pulumi, which may differ from Terraform's."""

    @property
    def item(self) -> "Type":
        assert self.element
        return self.element

    @property
    def is_sequence(self) -> bool:
        return self.kind in ("list", "set")


@dataclass
class Field:
    type: Type
    required: bool = False
    optional: bool = True
    computed: bool = False
    sensitive: bool = False
    block: bool = False
    name: str = ""
    """The name in Pulumi."""

    @property
    def settable(self) -> bool:
        return self.required or self.optional

    @property
    def absent(self) -> Any:
        """The value of a field that is left out. Terraform has no null collection of blocks."""
        if self.block and self.type.kind != "object":
            return [] if self.type.is_sequence else {}
        return None


def parse_type(description: Any) -> Type:
    """From Terraform's JSON notation, such as `["list", "string"]`."""
    if isinstance(description, str):
        return Type(description)
    kind, inner = description[:2]
    if kind == "object":
        return Type(kind, fields={name: Field(parse_type(item)) for name, item in inner.items()})
    return Type(kind, parse_type(inner))


def _parse_block(block: Any) -> Type:
    fields = {
        a.name: Field(parse_type(json.loads(a.type)), a.required, a.optional, a.computed, a.sensitive)
        for a in block.attributes
    }
    for nested in block.blocks:
        body, kind = _parse_block(nested.block), _NESTING.get(nested.nesting)
        fields[nested.name] = Field(Type(kind, body) if kind else body, block=True)
    return Type("object", fields=fields)


class Schemas:
    """Each schema by its key: `provider`, `resource/aws_vpc` or `data/aws_vpc`."""

    def __init__(self, program: Path, cache: Path, fetch: Callable[[], Any]) -> None:
        self._path = cache / "schemas" / f"{program.name}-{program.stat().st_size}.zip"
        self._fetch = fetch
        self._lock = threading.Lock()
        self._archive: zipfile.ZipFile | None = None

    def names(self, section: str) -> list[str]:
        prefix = f"{section}/"
        return [key.removeprefix(prefix) for key in self._open().namelist() if key.startswith(prefix)]

    def load(self, key: str) -> Type:
        return _parse_block(tfplugin.MESSAGES["Schema"].FromString(self._open().read(key)).block)

    def _open(self) -> zipfile.ZipFile:
        with self._lock:
            if self._archive is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(self._path.with_suffix(".lock")):
                    if not zipfile.is_zipfile(self._path):
                        self._write(self._fetch())
                self._archive = zipfile.ZipFile(self._path)
            return self._archive

    def _write(self, response: Any) -> None:
        partial = self._path.with_suffix(".partial")
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr("provider", response.provider)
            for section, entries in (("resource", response.resources), ("data", response.data)):
                for entry in entries:
                    archive.writestr(f"{section}/{entry.name}", entry.schema)
        partial.replace(self._path)
