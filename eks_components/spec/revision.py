"""A spec's files as they were in a git revision."""

import errno
import os
import subprocess
from pathlib import Path

from eks_components.errors import InputError
from eks_components.spec.files import Files


class Revision(Files):
    """Of the repository that holds `file`. What is `outside` it is read from the disk."""

    def __init__(self, name: str, file: Path) -> None:
        self.name = name
        self.outside: list[Path] = []
        self._answers: dict[Path, bytes | None] = {}
        self._root = Path(os.path.realpath(file.parent))
        found = self._git("rev-parse", "--show-toplevel")
        if found.returncode:
            reason = found.stderr.decode(errors="replace").strip()
            raise InputError(f"--against: {file} is in no git repository that can be read ({reason}).")
        self._root = Path(os.fsdecode(found.stdout.rstrip(b"\n")))
        found = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if found.returncode:
            raise InputError(f"--against: {name!r} is no revision here. In a shallow clone, fetch it first.")
        self._commit = found.stdout.strip()

    def read(self, path: Path) -> bytes:
        if not _place(path).is_relative_to(self._root):
            content = super().read(path)
            self.outside.append(path)
            return content
        if (stored := self._stored(_place(path))) is None:
            raise FileNotFoundError(errno.ENOENT, f"{self.name} has no such file")
        return stored

    def is_file(self, path: Path) -> bool:
        if not _place(path).is_relative_to(self._root):
            return super().is_file(path)
        return self._stored(_place(path)) is not None

    def _stored(self, place: Path) -> bytes | None:
        if place not in self._answers:
            asked = b"%s:%s\n" % (self._commit, bytes(place.relative_to(self._root)))
            answer = self._git("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=asked).stdout
            kind, _, content = answer.partition(b"\n")
            self._answers[place] = content[:-1] if kind == b"blob" else None
        return self._answers[place]

    def _git(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", "-C", self._root, *arguments], input=stdin, capture_output=True)
        except FileNotFoundError:
            raise InputError("--against: it needs git, which is not on PATH.") from None


def _place(path: Path) -> Path:
    """A link to a file is left for git to follow, since it may have led elsewhere then."""
    return Path(os.path.realpath(path.parent), path.name)
