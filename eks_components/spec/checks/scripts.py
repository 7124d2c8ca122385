"""Checks that a node's operating system can run its scripts."""

from eks_components.errors import Problem
from eks_components.spec import scripts
from eks_components.spec.checks.common import Checks, Found, value_or
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.outputs import known_text
from eks_components.spec.scope import ignored_settings
from eks_components.spec.user_data import MAX_USER_DATA_BYTES

checks = Checks()


@checks.of(NodeGroupSpec)
def scripts_suit_the_os(group: NodeGroupSpec) -> Found:
    for name in ("pre_script", "post_script"):
        script = known_text(value_or(group, name, None))
        # Other checks refuse a script that is too long or has no effect.
        if not script or len(script) > MAX_USER_DATA_BYTES or (name,) in dict(ignored_settings(group)):
            continue
        if complaint := _on_windows(script) if group.os == "windows" else _on_linux(script, group.os):
            yield Problem((name,), complaint)


def _on_windows(script: str) -> str | None:
    if scripts.kind_of(script) in (scripts.BARE, scripts.POWERSHELL):
        return None
    return "is written for Linux, and Windows runs only PowerShell. Write it in PowerShell."


def _on_linux(script: str, os: str) -> str | None:
    for kind, text in scripts.documents(script):
        if kind == scripts.NODE_CONFIG and os != "al2023":
            return "has a NodeConfig, which only AL2023 reads. Use `kubelet.args`, or `os: al2023`."
        if kind == scripts.POWERSHELL:
            return f"is PowerShell, which {os} cannot run. Write a shell script, or use `os: windows`."
        if kind == scripts.TOML:
            return (
                f"is Bottlerocket's TOML, which {os} cannot read. "
                "Use `os: bottlerocket` and `bottlerocket_settings`."
            )
        if complaint := scripts.flaw(kind, text):
            return complaint
    return None
