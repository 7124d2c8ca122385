"""The settings in a group's user data. The data itself is kept and never copied: it often holds secrets.

With these settings, the library's own user data would start the same node. What they cannot say is reported.
"""

import re
import tomllib
from collections.abc import Callable
from typing import Any

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.source import parse_yaml, typed
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.harmless import is_plain, is_plain_setting, leaves, without_secrets
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import InputError
from eks_components.render.merge import merged
from eks_components.spec import scripts

_REGISTERING = ("--node-labels", "--register-with-taints")
_JOINING = ("cluster-name", "api-server", "cluster-certificate", "cluster-dns-ip")


def node_settings(takeover: Takeover, group: Group) -> Tree:
    reader = _Reader(group)
    for kind, text in scripts.documents(group.machine.user_data.decode(errors="replace")):
        if text.strip():
            reader.read(kind, text)
    registration = reader.registration()
    if registration and not _is_harmless(group, registration):
        takeover.uncopied.append(f"labels and taints in the user data of {group.resource.address}")
        registration = {}
    if reader.left:
        takeover.unconverted.append(f"{group.key}: {', '.join(dict.fromkeys(reader.left))}")
    return registration | compact(
        max_pods=reader.max_pods,
        kubelet=compact(args=reader.flags, config=reader.config),
        bottlerocket_settings=reader.settings,
    )


def _is_harmless(group: Group, found: Tree) -> bool:
    plain = compact(
        labels=without_secrets("labels", found.get("labels")),
        taints=without_secrets("taint", found.get("taints")),
    )
    return plain == found and not group.machine.has_sensitive_user_data


def _section(document: Any, *keys: str) -> Tree:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


class _Reader:
    """Of a group's documents, in their order: a later one wins. `left` names what becomes no setting."""

    def __init__(self, group: Group) -> None:
        self._group, machine = group, group.machine
        # EKS registers a managed group's nodes with the group's own labels and taints.
        self._labels, self._taints = (
            [] if group.managed else machine.kubelet_list(flag) for flag in _REGISTERING
        )
        limits = [int(item) for item in machine.kubelet_list("--max-pods") if item.isdecimal()]
        self._by_flag = limits[-1] if limits else None
        self._by_file: int | None = None
        self.flags: list[str] = []
        self.config: Tree = {}
        self.settings: Tree = {}
        self.left: list[str] = []

    @property
    def max_pods(self) -> int | None:
        return self._by_flag or self._by_file  # As the kubelet has it.

    def registration(self) -> Tree:
        taints = []
        for item in self._taints:
            pair, _, effect = item.rpartition(":")
            key, _, value = pair.partition("=")
            taints.append(compact(key=key, value=value or None, effect=effect))
        labels = (item.partition("=") for item in self._labels)
        return compact(labels={key: value for key, _, value in labels}, taints=taints)

    def read(self, kind: str, text: str) -> None:
        try:
            if kind == scripts.NODE_CONFIG:
                self._node_config(_section(typed(parse_yaml(text, "user data").value), "spec"))
            elif kind == scripts.TOML:
                self._bottlerocket(_section(tomllib.loads(text), "settings"))
            else:
                self.left.append("a cloud-config" if kind == scripts.CLOUD_CONFIG else "a script")
        except InputError:
            self.left.append("a NodeConfig that cannot be read")

    def _node_config(self, spec: Tree) -> None:
        self._leave(*(key for key in spec if key not in ("cluster", "kubelet")))
        config = dict(_section(spec, "kubelet", "config"))
        if isinstance(config.get("maxPods"), int):
            self._by_file = config.pop("maxPods")
        self.config = merged(self.config, self._harmless(config, ("kubelet", "config"), lambda _: True))
        flags = _section(spec, "kubelet").get("flags")
        for flag in map(str, flags) if isinstance(flags, list) else ():
            name, _, value = flag.partition("=")
            is_read = name == "--max-pods" or (name in _REGISTERING and not self._group.managed)
            if not re.fullmatch(r"--[\w-]+(=[\w./=:,<%-]*)?", flag):  # Computed, or several in one.
                self._leave(re.split(r"[^\w-]", flag)[0] or "a kubelet flag")
            elif not is_read and name not in _REGISTERING and self._may_copy(name, value, True):
                self.flags.append(flag)
            elif not is_read:
                self._leave(name)

    def _bottlerocket(self, settings: Tree) -> None:
        kubernetes = {k: v for k, v in _section(settings, "kubernetes").items() if k not in _JOINING}
        if isinstance(kubernetes.get("max-pods"), int):
            self._by_file = kubernetes.pop("max-pods")
        if not self._group.managed:
            self._labels += [f"{key}={value}" for key, value in _section(kubernetes, "node-labels").items()]
            for key, effects in _section(kubernetes, "node-taints").items():
                self._taints += [f"{key}={effect}" for _, effect in leaves(effects)]
            kubernetes = {k: v for k, v in kubernetes.items() if k not in ("node-labels", "node-taints")}
        rest = settings | {"kubernetes": kubernetes}
        self.settings = self._harmless(rest, ("settings",), lambda path: path[1] in ("kernel", "kubernetes"))

    def _harmless(
        self, tree: Tree, above: tuple[str, ...], takes_text: Callable[[tuple[str, ...]], bool]
    ) -> Tree:
        """`tree`, less what may be a secret. Text is copied only at the paths that `takes_text`."""
        found = {}
        for key, value in tree.items():
            path = (*above, key)
            if isinstance(value, dict):
                if part := self._harmless(value, path, takes_text):
                    found[key] = part
            elif all(self._may_copy(".".join((*path, p)), v, takes_text(path)) for p, v in leaves(value)):
                found[key] = value
            else:
                self._leave(".".join(path[:3]))
        return found

    def _may_copy(self, path: str, value: Any, takes_text: bool) -> bool:
        if self._group.machine.has_sensitive_user_data:
            return False
        is_copyable = isinstance(value, int | float) or (takes_text and isinstance(value, str))
        return is_copyable and is_plain_setting(path, value)

    def _leave(self, *names: str) -> None:
        self.left += [name if name.isprintable() and is_plain(name) else "another setting" for name in names]
