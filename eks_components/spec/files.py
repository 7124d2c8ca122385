"""Where a spec's files are read from."""

from pathlib import Path

from eks_components.errors import Problem
from eks_components.spec.document import MAX_BYTES
from eks_components.spec.outputs import spec_error


class Files:
    """The disk. A subclass shows the same paths as they were at another time."""

    def read(self, path: Path) -> bytes:
        """At most one byte more than a spec may have. Raises `OSError`."""
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)

    def is_file(self, path: Path) -> bool:
        return path.is_file()


DISK = Files()


def read_file(path: Path, files: Files = DISK) -> bytes:
    try:
        return files.read(path)
    except OSError as error:
        message = f"cannot be read: {error.strerror}. Check the path."
        raise spec_error([Problem((), message, str(path))]) from None
