"""Read a machine's user data as its operating system would. Nothing in it is ever run."""

import base64
import email
import gzip
import re
import shlex
import tomllib
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from eks_components.sandbox.kube.kubelet import (
    DEFAULT_MAX_PODS,
    BootFailure,
    Kubelet,
    parse_taint,
    whole_number,
)
from eks_components.sandbox.kube.model import Json, dns_ip_of
from eks_components.sandbox.kube.scripts import POWERSHELL, SHELL, commands

_GZIP = b"\x1f\x8b"
_NODE_CONFIG = "application/node.eks.aws"
_BOOTSTRAP = "/etc/eks/bootstrap.sh"
_POWERSHELL_BLOCK = re.compile(r"<powershell>(.*?)</powershell>", re.DOTALL)
_TOML_THAT_EKS_REJECTS = re.compile(r"""(?P<quote>\\")|^\s*\[[^\]\n=,]*\.["']""", re.MULTILINE)
# What the readers raise on data of the wrong encoding, syntax or shape.
_MALFORMED = (AttributeError, EOFError, LookupError, OSError, TypeError, ValueError, YAMLError, zlib.error)


def read(os: str, user_data: bytes, from_eks: Kubelet | None = None) -> Kubelet:
    """How kubelet starts. `from_eks` is what EKS merges in, for a managed group with no AMI id."""
    try:
        kubelet = _READERS[os](_unzip(user_data), from_eks)
        kubelet.check()
    except _MALFORMED as error:
        raise BootFailure(f"its user data cannot be read as that of {os}: {error}") from error
    return kubelet


def guess_os(user_data: bytes) -> str:
    """For an image that the sandbox does not know, assume the one that the user data was written for."""
    for os in _READERS:
        with suppress(BootFailure):
            read(os, user_data)
            return os
    marks = {b"<powershell>": "windows", b"[settings": "bottlerocket", _BOOTSTRAP.encode(): "al2"}
    return next((os for mark, os in marks.items() if mark in user_data), "al2023")


def _unzip(data: bytes) -> bytes:
    return gzip.decompress(data) if data.startswith(_GZIP) else data


def _parts(data: bytes, bare_type: str, merged_by_eks: bool) -> Iterator[tuple[str, str]]:
    """The type and text of each MIME part, or of the whole if it is not MIME."""
    message = email.message_from_bytes(data)
    if message.get_content_maintype() != "multipart":
        if merged_by_eks and data.strip():
            raise BootFailure("its user data is not in the MIME multipart format, so EKS cannot add its own")
        yield bare_type, data.decode()
        return
    if message.defects:
        raise BootFailure(f"its user data is broken MIME: {type(message.defects[0]).__name__}")
    for part in message.walk():
        if isinstance(payload := part.get_payload(decode=True), bytes):
            yield part.get_content_type(), _unzip(payload).decode()


def _al2023(data: bytes, from_eks: Kubelet | None) -> Kubelet:
    specs = [
        _node_config(text)
        for kind, text in _parts(data, _NODE_CONFIG, merged_by_eks=bool(from_eks))
        if kind == _NODE_CONFIG and text.strip() and not text.startswith("#!")
    ]
    if not specs and not from_eks:
        raise BootFailure("its user data has no NodeConfig, which AL2023 needs")
    cluster = {key: value for spec in specs for key, value in spec.get("cluster", {}).items() if value}
    if not from_eks:
        for key in ("name", "apiServerEndpoint", "certificateAuthority", "cidr"):
            if key not in cluster:
                raise BootFailure(f"nodeadm exits: spec.cluster.{key} is missing from the NodeConfig")
    kubelet = from_eks or Kubelet()
    kubelet.cluster = cluster.get("name", kubelet.cluster)
    kubelet.endpoint = cluster.get("apiServerEndpoint", kubelet.endpoint)
    kubelet.ca_data = cluster.get("certificateAuthority", kubelet.ca_data)
    kubelet.dns_ip = dns_ip_of(cluster["cidr"]) if "cidr" in cluster else kubelet.dns_ip
    for spec in specs:
        kubelet.configure(spec.get("kubelet", {}).get("config", {}))
        gates = spec.get("featureGates", {})
        kubelet.named_by_instance_id = gates.get("InstanceIdNodeName", kubelet.named_by_instance_id)
    # nodeadm joins the flags into one systemd variable, which is split again.
    flags = " ".join(flag for spec in specs for flag in spec.get("kubelet", {}).get("flags", ()))
    kubelet.take_flags(shlex.split(flags))
    return kubelet


def _node_config(text: str) -> Json:
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)  # As Go reads it: `yes` is true.
    document = next(yaml.load_all(text), None)  # Go reads the first, and no further.
    header = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}
    if not (isinstance(document, dict) and header.items() <= document.items()):
        raise BootFailure("nodeadm exits: its configuration is not a node.eks.aws/v1alpha1 NodeConfig")
    return document.get("spec") or {}


def _al2(data: bytes, from_eks: Kubelet | None) -> Kubelet:
    calls = [
        words[words.index(_BOOTSTRAP) + 1 :]
        for kind, text in _parts(data, "text/x-shellscript", merged_by_eks=bool(from_eks))
        if kind == "text/x-shellscript" and text.startswith("#!") and _BOOTSTRAP in text
        for words in commands(text, SHELL)
        if words[0] == _BOOTSTRAP or (words[0] in ("bash", "exec", "sudo") and _BOOTSTRAP in words)
    ]
    if from_eks:
        return _left_to_eks(from_eks, calls, _BOOTSTRAP)
    if not calls:
        raise BootFailure(f"its user data has no script that calls {_BOOTSTRAP}")
    names, options = _arguments(calls[0], "--")
    if not names:
        raise BootFailure(f"{_BOOTSTRAP} exits: it is given no cluster name")
    kubelet = Kubelet(cluster=names[0])
    kubelet.endpoint = options.get("apiserver-endpoint") or None
    kubelet.ca_data = options.get("b64-cluster-ca") or None
    service_cidr = options.get("service-ipv6-cidr") or options.get("service-ipv4-cidr")
    if options.get("ip-family") == "ipv6" and not service_cidr and kubelet.endpoint and kubelet.ca_data:
        raise BootFailure(f"{_BOOTSTRAP} exits: --ip-family ipv6 needs --service-ipv6-cidr")
    kubelet.dns_ip = options.get("dns-cluster-ip") or (dns_ip_of(service_cidr) if service_cidr else None)
    if options.get("use-max-pods", "true") != "true":
        kubelet.max_pods = DEFAULT_MAX_PODS
    kubelet.take_flags(shlex.split(_through_systemd(options.get("kubelet-extra-args", ""))))
    return kubelet


def _through_systemd(value: str) -> str:
    """bootstrap.sh pastes the value between single quotes in a unit file, where systemd undoes escapes."""
    quoted = re.match(r"(?:'[^']*'|[^'\s])*", f"'{value}'")  # After a quote in the value, a space ends it.
    assert quoted
    text = quoted[0].replace("'", "").replace("%%", "%")
    return re.sub(r"\\(?:x([0-9a-fA-F]{2})|([\\\"]))", lambda m: m[2] or chr(int(m[1], 16)), text)


def _windows(data: bytes, from_eks: Kubelet | None) -> Kubelet:
    block = _POWERSHELL_BLOCK.search(data.decode())
    if block is None and data.strip():
        raise BootFailure("its user data has no <powershell> block")
    calls = [
        words[2:]
        for words in commands(block[1] if block else "", POWERSHELL)
        if words[0] in ("&", ".") and words[1].lower().endswith("start-eksbootstrap.ps1")
    ]
    if from_eks:
        from_eks.max_pods = DEFAULT_MAX_PODS
        return _left_to_eks(from_eks, calls, "Start-EKSBootstrap.ps1")
    if not calls:
        raise BootFailure("its user data does not call Start-EKSBootstrap.ps1")
    _, options = _arguments(calls[0], "-")
    if not options.get("eksclustername"):
        raise BootFailure("Start-EKSBootstrap.ps1 exits: it is given no -EKSClusterName")
    kubelet = Kubelet(cluster=options["eksclustername"], max_pods=DEFAULT_MAX_PODS)
    kubelet.endpoint = options.get("apiserverendpoint")
    kubelet.ca_data = options.get("base64clusterca")
    service_cidr = options.get("servicecidr")
    kubelet.dns_ip = options.get("dnsclusterip") or (dns_ip_of(service_cidr) if service_cidr else None)
    kubelet.take_flags(shlex.split(options.get("kubeletextraargs", "").replace("\\", "\\\\")))
    return kubelet


def _left_to_eks(from_eks: Kubelet, calls: list[list[str]], script: str) -> Kubelet:
    if calls:
        raise BootFailure(f"its user data calls {script}, and so does the part that EKS adds")
    return from_eks


def _arguments(words: list[str], dash: str) -> tuple[list[str], dict[str, str]]:
    """Both bootstrap scripts take a value after every option."""
    positional, options, rest = [], {}, iter(words)
    for word in rest:
        if word.startswith(dash):
            options[word.removeprefix(dash).lower()] = next(rest, "")
        else:
            positional.append(word)
    return positional, options


def _bottlerocket(data: bytes, from_eks: Kubelet | None) -> Kubelet:
    text = data.decode()
    if from_eks and (found := _TOML_THAT_EKS_REJECTS.search(text)):
        what = "an escaped quote" if found["quote"] else "a quoted key in a table's header"
        raise BootFailure(f"EKS cannot merge TOML that has {what}")
    settings = tomllib.loads(text).get("settings", {}).get("kubernetes", {})
    if not from_eks:
        for key in ("cluster-name", "api-server", "cluster-certificate"):
            if not settings.get(key):
                raise BootFailure(f"kubelet does not start: settings.kubernetes.{key} is missing")
    kubelet = from_eks or Kubelet()
    kubelet.cluster = settings.get("cluster-name", kubelet.cluster)
    kubelet.endpoint = settings.get("api-server", kubelet.endpoint)
    kubelet.ca_data = settings.get("cluster-certificate", kubelet.ca_data)
    kubelet.dns_ip = next(iter(_listed(settings.get("cluster-dns-ip", []))), kubelet.dns_ip)
    kubelet.named_by_instance_id = settings.get("hostname-override-source") == "instance-id"
    if "max-pods" in settings:
        kubelet.max_pods = whole_number(settings["max-pods"], "settings.kubernetes.max-pods")
    kubelet.kube_reserved.update(settings.get("kube-reserved", {}))
    kubelet.system_reserved.update(settings.get("system-reserved", {}))
    kubelet.labels.update(settings.get("node-labels", {}))
    for key, values in settings.get("node-taints", {}).items():
        kubelet.taints += [parse_taint(f"{key}={value}") for value in _listed(values)]
    return kubelet


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_same_ca(given: str, ca_data: str) -> bool:
    try:
        return base64.b64decode(given).strip() == base64.b64decode(ca_data).strip()
    except (TypeError, ValueError):
        return False


_READERS: dict[str, Callable[[bytes, Kubelet | None], Kubelet]] = {
    "al2023": _al2023,
    "al2": _al2,
    "bottlerocket": _bottlerocket,
    "windows": _windows,
}
