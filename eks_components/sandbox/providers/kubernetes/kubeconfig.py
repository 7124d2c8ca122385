"""A kubeconfig's active cluster and user, and the credentials that they give."""

import base64
import json
import os
import ssl
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.sandbox.providers.plugin import Engine, ProviderError
from eks_components.sandbox.providers.values import Properties

_EXPIRY_MARGIN = timedelta(seconds=10)


@dataclass(frozen=True)
class Context:
    cluster: dict[str, Any]
    user: dict[str, Any]
    namespace: str | None


def active_context(settings: Properties, engine: Engine) -> Context:
    """`kubeconfig` is a document or a path. Without it, the engine's environment names the files."""
    document = _load(settings["kubeconfig"], engine) if settings.get("kubeconfig") else _ambient(engine)
    name = settings.get("context") or document.get("current-context")
    context = _named(document, "context", name)
    user = _named(document, "user", context["user"]) if context.get("user") else {}
    cluster = _named(document, "cluster", settings.get("cluster") or context.get("cluster"))
    return Context(cluster, user, context.get("namespace"))


def _ambient(engine: Engine) -> dict[str, Any]:
    """The files of KUBECONFIG, merged as kubectl does: the first to set a value wins."""
    merged: dict[str, Any] = {}
    for name in engine.env.get("KUBECONFIG", "~/.kube/config").split(os.pathsep):
        document = _load(name, engine) if _file(name, engine) else {}
        merged["current-context"] = merged.get("current-context") or document.get("current-context")
        for section in ("contexts", "clusters", "users"):
            merged.setdefault(section, []).extend(document.get(section) or ())
    return merged


def _file(name: str, engine: Engine) -> Path | None:
    file = Path(engine.cwd, engine.env.get("HOME", "") + name[1:] if name.startswith("~/") else name)
    # `name` may be a whole document, for which Path.is_file would raise "file name too long".
    return file if os.path.isfile(file) else None  # noqa: PTH113


def _load(source: Any, engine: Engine) -> dict[str, Any]:
    if isinstance(source, str):
        file = _file(source, engine)
        try:
            source = YAML(typ="safe").load(file.read_text(encoding="utf-8") if file else source) or {}
        except YAMLError as error:
            raise ProviderError(f"failed to parse kubeconfig: {error}") from None
    if not isinstance(source, dict):
        raise ProviderError("failed to parse kubeconfig: it is neither a document nor the path of one")
    return source


def _named(document: dict[str, Any], kind: str, name: object) -> dict[str, Any]:
    for entry in document.get(f"{kind}s") or ():
        if entry.get("name") == name:
            return entry.get(kind) or {}
    raise ProviderError(f'invalid configuration: {kind} "{name or ""}" does not exist in the kubeconfig')


def tls_context(context: Context) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if context.cluster.get("insecure-skip-tls-verify"):
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        elif authority := _pem(context.cluster, "certificate-authority"):
            tls.load_verify_locations(cadata=authority.decode())
        if certificate := _pem(context.user, "client-certificate"):
            with tempfile.NamedTemporaryFile() as file:  # ssl reads a key only from a file.
                file.write(certificate + b"\n" + _pem(context.user, "client-key"))
                file.flush()
                tls.load_cert_chain(file.name)
    except (OSError, ValueError) as error:
        raise ProviderError(f"unable to load the kubeconfig's certificates: {error}") from None
    return tls


def _pem(section: dict[str, Any], key: str) -> bytes:
    if data := section.get(f"{key}-data"):
        return base64.b64decode(data)
    return Path(section[key]).read_bytes() if section.get(key) else b""


class Tokens:
    """The user's bearer token. One from an exec plugin is kept until it expires or is refused."""

    def __init__(self, user: dict[str, Any], engine: Engine) -> None:
        self._exec = user.get("exec")
        self._engine = engine
        self._token: str | None = user.get("token")
        self._expires: datetime | None = None
        self._lock = threading.Lock()

    def get(self) -> str | None:
        with self._lock:
            expired = self._expires and self._expires - _EXPIRY_MARGIN < datetime.now(UTC)
            if self._exec and (self._token is None or expired):
                self._token, self._expires = self._run(self._exec)
            return self._token

    def refused(self) -> None:
        if self._exec:
            with self._lock:
                self._token = None

    def _run(self, plugin: dict[str, Any]) -> tuple[str, datetime | None]:
        command = plugin.get("command", "")
        request = {
            "kind": "ExecCredential",
            "apiVersion": plugin.get("apiVersion"),
            "spec": {"interactive": False},
        }
        env = {**self._engine.env, "KUBERNETES_EXEC_INFO": json.dumps(request)}
        env |= {item["name"]: item["value"] for item in plugin.get("env") or ()}
        argv = [command, *(plugin.get("args") or ())]
        try:
            done = subprocess.run(
                argv, env=env, cwd=self._engine.cwd, input="", capture_output=True, text=True
            )
        except OSError:
            raise ProviderError(f"getting credentials: exec: executable {command} not found") from None
        if done.returncode:
            failure = f"executable {command} failed with exit code {done.returncode}"
            raise ProviderError(f"getting credentials: exec: {failure}\n{done.stderr.strip()}")
        try:
            credential = json.loads(done.stdout)
            given, status = credential["apiVersion"], credential["status"]
            token, expires = status["token"], status.get("expirationTimestamp")
        except (ValueError, LookupError, TypeError):
            raise ProviderError("getting credentials: exec plugin didn't return a token") from None
        if given != request["apiVersion"]:
            raise ProviderError(
                f"getting credentials: exec plugin is configured to use API version {request['apiVersion']}, "
                f"plugin returned version {given}"
            )
        return token, datetime.fromisoformat(expires) if expires else None
