"""What kubelet is started with, and what makes it exit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from eks_components.sandbox.kube.model import Json, Taint
from eks_components.sandbox.kube.quantities import quantity

DEFAULT_MAX_PODS = 110

_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(rf"([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_NAME}")
_VALUE = re.compile(rf"({_NAME})?")
_RESERVED = re.compile(r"(.+\.)?(kubernetes|k8s)\.io/.*")
_ALLOWED = re.compile(
    r"(.+\.)?(kubelet|node)\.kubernetes\.io/.*"
    r"|kubernetes\.io/(arch|hostname|os)"
    r"|beta\.kubernetes\.io/(arch|instance-type|os)"
    r"|(topology|failure-domain\.beta)\.kubernetes\.io/(region|zone)"
)


class BootFailure(Exception):
    """The machine never becomes a node. The message says why."""


@dataclass
class Kubelet:
    """The outcome of a machine's user data. An endpoint or CA of None is looked up by the cluster's name."""

    cluster: str | None = None
    endpoint: str | None = None
    ca_data: str | None = None
    dns_ip: str | None = None
    max_pods: int | None = None
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[Taint] = field(default_factory=list)
    named_by_instance_id: bool = False
    kube_reserved: dict[str, str] = field(default_factory=dict)
    """Only what replaces the image's own amounts."""
    system_reserved: dict[str, str] = field(default_factory=dict)

    def configure(self, config: Json) -> None:
        """Take a KubeletConfiguration. Call `take_flags` afterwards, as flags win."""
        if "maxPods" in config:
            self.max_pods = whole_number(config["maxPods"], "maxPods")
        if config.get("clusterDNS"):
            self.dns_ip = config["clusterDNS"][0]
        self.kube_reserved.update(config.get("kubeReserved", {}))
        self.system_reserved.update(config.get("systemReserved", {}))
        if "registerWithTaints" in config:
            taints = config["registerWithTaints"]
            self.taints = [Taint(taint["key"], taint.get("value", ""), taint["effect"]) for taint in taints]

    def take_flags(self, arguments: Iterable[str]) -> None:
        for flag, value in _flags(arguments):
            if flag == "--node-labels":  # Repeated, this flag adds up; the others replace.
                self.labels.update(map(_label, filter(None, value.split(","))))
            elif flag == "--register-with-taints":
                self.taints = [parse_taint(text) for text in value.split(",") if text]
            elif flag == "--max-pods":
                self.max_pods = whole_number(int(value) if value.isdecimal() else value, flag)
            elif flag == "--cluster-dns":
                self.dns_ip = value.split(",")[0]
            elif flag == "--kube-reserved":
                self.kube_reserved.update(map(_label, filter(None, value.split(","))))
            elif flag == "--system-reserved":
                self.system_reserved.update(map(_label, filter(None, value.split(","))))

    def check(self) -> None:
        for name, amount in [*self.kube_reserved.items(), *self.system_reserved.items()]:
            try:
                quantity(amount)
            except ValueError:
                raise BootFailure(f"kubelet exits: it cannot reserve {amount!r} of {name}") from None
        for key, value in self.labels.items():
            if not is_label(key, value):
                raise BootFailure(f"kubelet exits: {key}={value} is not a valid label")
            if _RESERVED.fullmatch(key) and not _ALLOWED.fullmatch(key):
                raise BootFailure(f"kubelet exits: it may not give itself the reserved label {key}")
        for taint in self.taints:
            if not is_taint(taint):
                text = f"{taint.key}={taint.value}:{taint.effect}"
                raise BootFailure(f"kubelet exits: {text} is not a valid taint")


def is_label(key: str, value: str) -> bool:
    return bool(_KEY.fullmatch(key) and _VALUE.fullmatch(value))


def is_taint(taint: Taint) -> bool:
    return is_label(taint.key, taint.value or "") and taint.effect in _EFFECTS


def whole_number(value: Any, name: str) -> int:
    if type(value) is not int or value < 0:
        raise BootFailure(f"{name} is {value!r}, not a whole number")
    return value


def parse_taint(text: str) -> Taint:
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return Taint(key, value, effect)


def _label(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise BootFailure(f"kubelet exits: the label {text!r} has no value")
    return key.strip(), value.strip()


def _flags(arguments: Iterable[str]) -> Iterable[tuple[str, str]]:
    words = list(arguments)
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            raise BootFailure(f"kubelet exits: unknown command {word!r}")
        flag, equals, value = word.partition("=")
        if not equals and words and not words[0].startswith("-"):
            value = words.pop(0)
        yield flag, value
