"""What kind of document a user's script is. Text that parses as no other kind is a bare script."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_string
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

BARE = "bare"
MIME = "multipart/mixed"
NODE_CONFIG = "application/node.eks.aws"
SHELL = "text/x-shellscript"
CLOUD_CONFIG = "text/cloud-config"
INCLUDE = "text/x-include-url"
POWERSHELL = "powershell"
TOML = "toml"
NODE_CONFIG_HEAD = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}

# The first lines by which cloud-init knows its own formats.
_MARKERS = {
    "#cloud-config": CLOUD_CONFIG,
    "#cloud-config-archive": "text/cloud-config-archive",
    "#cloud-config-jsonp": "text/cloud-config-jsonp",
    "#cloud-boothook": "text/cloud-boothook",
    "#include": INCLUDE,
    "#include-once": INCLUDE,
    "#part-handler": "text/part-handler",
    "## template: jinja": "text/jinja2",
}
_LIKE_CLOUD_CONFIG = re.compile(r"(?:[ \t]*(?:#.*|---)?\n)*[ \t]*# *cloud-config[ \t]*\n", re.IGNORECASE)
_OPENS_A_MANIFEST = re.compile(r"""---|%YAML|\{?\s*["']?(apiVersion|kind|metadata|spec)["']?\s*:""")


def as_unix_text(script: str) -> str:
    """Saved on Windows, `#!/bin/bash\\r` names no program, and a byte order mark hides the `#!`."""
    return script.removeprefix("\ufeff").replace("\r\n", "\n")


def kind_of(script: str) -> str:
    """A MIME type, `BARE`, `POWERSHELL` or `TOML`."""
    text = as_unix_text(script).lstrip()
    if text.startswith("#!"):
        return SHELL
    if text.lower().startswith(("mime-version:", "content-type:")):
        return MIME
    if text.lower().startswith("<powershell>"):
        return POWERSHELL
    if marked := _marked(text):
        return marked
    if _is_node_config(script):
        return NODE_CONFIG
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        if isinstance(tomllib.loads(text).get("settings"), dict):
            return TOML
    return BARE


def documents(script: str) -> Iterator[tuple[str, str]]:
    """The kind and text of a script, or of each of its parts if it is MIME."""
    if (kind := kind_of(script)) != MIME:
        yield kind, as_unix_text(script)
        return
    for part in message_from_string(as_unix_text(script).lstrip()).walk():
        if isinstance(payload := part.get_payload(decode=True), bytes):
            yield part.get_content_type(), payload.decode(errors="replace")


def flaw(kind: str, text: str) -> str | None:
    """Why a document is not the one that its kind needs. It quotes nothing: scripts hold secrets."""
    if kind == NODE_CONFIG:
        parsed = _yaml(text)
        if parsed is None:
            return "is a NodeConfig that is not valid YAML. Correct it."
        if len(parsed) != 1:
            return "has several YAML documents, and nodeadm reads one NodeConfig from a part. Merge them."
        if not (isinstance(parsed[0], dict) and parsed[0].items() >= NODE_CONFIG_HEAD.items()):
            head = " and ".join(f"`{key}: {value}`" for key, value in NODE_CONFIG_HEAD.items())
            return f"is a NodeConfig that nodeadm would not recognise. Give it {head}."
    elif kind == CLOUD_CONFIG and not _is_cloud_config(text):
        return "is a cloud-config that is not a YAML mapping. Correct it, or start a script with #!/bin/bash."
    elif kind == BARE and _LIKE_CLOUD_CONFIG.match(text) and _content(text) and _is_cloud_config(text):
        return "looks like a cloud-config, but would run in bash. Make `#cloud-config` its very first line."
    elif kind == INCLUDE and not _lists_urls(text):
        return "is an #include with a line that is no URL. Correct it, or start a script with #!/bin/bash."
    return None


def _marked(text: str) -> str | None:
    """A marker with more words on its line may be a comment, so what follows decides."""
    line = text.partition("\n")[0].rstrip()
    if line in _MARKERS:
        return _MARKERS[line]
    kind = _MARKERS.get(re.split(r"\s", line)[0])
    fits = {CLOUD_CONFIG: _is_cloud_config, INCLUDE: _lists_urls}.get(kind or "")
    return kind if fits is None or fits(text) else None


def _content(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def _lists_urls(text: str) -> bool:
    lines = _content(re.sub(r"(?m)^\s*#include(-once)?", "", text))
    return all(re.fullmatch(r"[A-Za-z][\w+.-]*://\S+", line) for line in lines)


def _is_cloud_config(text: str) -> bool:
    parsed = _yaml(text)
    return parsed is not None and len(parsed) <= 1 and all(isinstance(each, dict) for each in parsed)


def _is_node_config(text: str) -> bool:
    """A broken one counts. A script that only writes one to a file does not."""
    if "node.eks.aws" not in text and "NodeConfig" not in text:
        return False
    return bool(_OPENS_A_MANIFEST.match("\n".join(_content(as_unix_text(text)))))


def _yaml(text: str) -> list[Any] | None:
    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True  # As cloud-init does.
    try:
        return [document for document in yaml.load_all(text) if document is not None]
    except (YAMLError, ValueError, TypeError, RecursionError):
        return None
