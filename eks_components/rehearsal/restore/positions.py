"""Where a state says that each resource was declared.

Pulumi writes the whole state again for each resource whose place has changed. A sandbox runs the program from
another directory, so that would be all of them, and the time would grow with the square of their number.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import eks_components

_SCHEME = "project:///"
_KEY = "sourcePosition"
_LIBRARY = Path(eks_components.__file__).parent


def seen_from(directory: Path, export: dict[str, Any], project: Path | None) -> dict[str, Any]:
    """The state as the engine would have written it in `directory`. `project` is the program's own folder."""

    def moved(resource: dict[str, Any]) -> dict[str, Any]:
        rest = {key: item for key, item in resource.items() if key != _KEY}
        path, _, line = str(resource.get(_KEY)).partition("#")
        _, in_library, inner = path.rpartition(f"/{_LIBRARY.name}/")
        if not (path.startswith(_SCHEME) and (root := _LIBRARY if in_library else project)):
            return rest
        file = root / unquote(inner.removeprefix(_SCHEME))
        return rest | {_KEY: f"{_SCHEME}{quote(os.path.relpath(file, directory))}#{line}"}

    deployment = export["deployment"]
    return export | {"deployment": deployment | {"resources": list(map(moved, deployment["resources"]))}}
