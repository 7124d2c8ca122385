"""How this copy was installed, and how to add an extra to it.

The project is not on PyPI, where its bare name would find nothing or a stranger's package.
"""

import json
import shlex
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any

_NAME = "eks-components"
_MODULES_OF_EXTRA = {
    "policy": ("platformdirs", "pulumi_policy"),
    "sandbox": ("awscli", "filelock", "moto", "msgpack", "platformdirs", "psutil", "rattler", "rich"),
}


def _origin() -> dict[str, Any]:
    """What the installer recorded (PEP 610), if it was given a path or a URL."""
    records = (found.read_text("direct_url.json") for found in distributions(name=_NAME))
    return dict(json.loads(next(records, None) or "{}"))


def requirement(extra: str | None = None) -> str | None:
    """A requirement that installs this same copy."""
    origin = _origin()
    if not (url := origin.get("url")):
        return None
    if vcs := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/", 1)  # Older pips want a host in a git URL.
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if subdirectory := origin.get("subdirectory"):
        url = f"{url}#subdirectory={subdirectory}"
    return f"{_NAME}[{extra}] @ {url}" if extra else f"{_NAME} @ {url}"


def missing_extra(extra: str) -> str | None:
    """If an extra is missing, the end of a sentence that says so."""
    if all(find_spec(module) for module in _MODULES_OF_EXTRA[extra]):
        return None
    origin = _origin()
    if origin.get("dir_info", {}).get("editable"):
        arguments = ["--editable", f"{origin['url']}[{extra}]"]
    else:
        arguments = [requirement(extra) or f"/path/to/a/clone[{extra}]"]
    return f"needs the `{extra}` extra. Add it with: pip install {shlex.join(arguments)}"
