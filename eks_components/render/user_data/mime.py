"""MIME multipart documents, as cloud-init, nodeadm and EKS's merge read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from hashlib import sha256

from eks_components.errors import Problem
from eks_components.render.user_data.node import Node
from eks_components.spec.error import SpecError
from eks_components.spec.outputs import known_text
from eks_components.spec.scripts import (
    BARE,
    CLOUD_CONFIG,
    INCLUDE,
    MIME,
    NODE_CONFIG,
    SHELL,
    as_unix_text,
    kind_of,
)

_BOUNDARY = "//"
_POLICY = policy.default.clone(max_line_length=100)


@dataclass(frozen=True)
class Part:
    content_type: str
    text: str
    headers: tuple[tuple[str, str], ...] = ()


def parts_of(node: Node, setting: str) -> list[Part]:
    """A user's script as parts. MIME input is flattened: nodeadm does not look into nested documents."""
    script = known_text(getattr(node.group, setting))
    if not script or not script.strip():
        return []
    script = as_unix_text(script)
    kind = kind_of(script) if node.renewed else _inherited_kind(script)
    if kind == MIME:
        return list(_flatten(script.lstrip(), setting))
    if kind == BARE:  # cloud-init cannot run a script that names no interpreter.
        return [Part(SHELL, f"#!/bin/bash\n{script}")]
    return [Part(kind, script if kind == NODE_CONFIG else script.lstrip())]


def _inherited_kind(script: str) -> str:
    """Release 0.1.0 went by the first characters alone."""
    start = script.lstrip()
    if (kind := kind_of(script)) in (MIME, SHELL):
        return kind
    if "apiVersion: node.eks.aws/" in script and start.startswith(("---", "apiVersion:", "kind:")):
        return NODE_CONFIG
    kinds = {"#cloud-config": CLOUD_CONFIG, "#cloud-boothook": "text/cloud-boothook", "#include": INCLUDE}
    return next((kind for marker, kind in kinds.items() if start.startswith(marker)), BARE)


def _flatten(document: str, setting: str) -> Iterator[Part]:
    for part in message_from_bytes(document.encode(), policy=_POLICY).walk():
        payload = part.get_payload(decode=True)
        if part.defects:
            reason = (type(part.defects[0]).__doc__ or "").strip().rstrip(".")
            message = f"starts as MIME but is broken ({reason}). Correct it, or give the bare script."
            raise SpecError([Problem((setting,), message)])
        if isinstance(payload, bytes):
            try:
                text = payload.decode()
            except UnicodeDecodeError:
                message = f"has a {part.get_content_type()} part that is not UTF-8. Give it as plain text."
                raise SpecError([Problem((setting,), message)]) from None
            # File names are dropped: cloud-init runs scripts in their order, and not in that of the parts.
            kept = [(name, str(value)) for name, value in part.items() if name.lower().endswith("merge-type")]
            yield Part(part.get_content_type(), text, tuple(kept))


def multipart(parts: Sequence[Part]) -> str | None:
    if not parts:
        return None
    message = EmailMessage(_POLICY)
    message["MIME-Version"] = "1.0"
    message.add_header("Content-Type", "multipart/mixed", boundary=_boundary(parts))
    message.set_payload([_mime_part(part) for part in parts])
    return message.as_bytes().decode()


def _boundary(parts: Sequence[Part]) -> str:
    """Fixed, as a random one would roll the nodes on every run; but never one that a part holds."""
    text = "".join(part.text for part in parts)
    return sha256(text.encode()).hexdigest() if f"--{_BOUNDARY}" in text else _BOUNDARY


def _mime_part(part: Part) -> MIMEPart:
    mime = MIMEPart(_POLICY)
    # cloud-init garbles raw text that is not ASCII, and the mail library turns a lone CR into a line feed.
    plain = part.text.isascii() and "\r" not in part.text
    maintype, subtype = part.content_type.split("/")
    if plain or part.content_type == NODE_CONFIG:  # Older nodeadm reads no base64.
        mime["Content-Type"] = part.content_type
        mime.set_payload(part.text.encode())
    else:
        mime.set_content(part.text.encode(), maintype, subtype, cte="base64", params={"charset": "utf-8"})
    for name, value in part.headers:
        mime[name] = value
    return mime
