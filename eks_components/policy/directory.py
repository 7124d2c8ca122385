"""The directory that `pulumi --policy-pack` takes."""

import hashlib
import os
import sys
from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from platformdirs import user_cache_path
from ruamel.yaml import YAML

from eks_components.errors import InputError

_PROGRAM = "from eks_components.policy.engine import serve\n\nserve({files!a})\n"


def write_pack(own: Sequence[Path] = ()) -> Path:
    """Write the pack's two files into the user's cache, and return their directory.

    They cannot ship in the wheel: they name this Python environment, without which the engine would
    run the pack with whichever `python3` is on PATH. The files of `own` rules are read when the engine runs.
    """
    files = [str(file.absolute()) for file in own]
    environment = hashlib.sha256(os.fsencode("\0".join([sys.prefix, *files]))).hexdigest()[:12]
    directory = user_cache_path("eks-components") / "policy-pack" / environment
    runtime: dict[str, Any] = {"name": "python"}
    if sys.prefix != sys.base_prefix:
        runtime["options"] = {"virtualenv": sys.prefix}
    manifest = StringIO()
    YAML().dump({"description": "Lifecycle and security rules for Amazon EKS", "runtime": runtime}, manifest)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        _replace(directory / "PulumiPolicy.yaml", manifest.getvalue())
        _replace(directory / "__main__.py", _PROGRAM.format(files=files))
    except OSError as error:
        raise InputError(
            f"{directory}: cannot be written: {error.strerror}. Set XDG_CACHE_HOME to a writable directory."
        ) from None
    return directory


def _replace(file: Path, content: str) -> None:
    """In one step, as another deploy may be reading the file."""
    with NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(file)
