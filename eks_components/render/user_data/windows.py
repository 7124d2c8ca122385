"""Windows: one PowerShell block, with the call of EKS's bootstrap between the user's scripts."""

import re
from subprocess import list2cmdline

from eks_components.errors import KeyPath, Problem
from eks_components.render.user_data.node import ClusterFacts, Node
from eks_components.spec.error import SpecError
from eks_components.spec.outputs import known_text
from eks_components.spec.scripts import as_unix_text

_WRAPPED = re.compile(r"\s*<powershell>(.*)</powershell>\s*", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"</?powershell>", re.IGNORECASE)


def render(node: Node) -> str | None:
    steps = [
        _script(known_text(node.group.pre_script), "pre_script"),
        _bootstrap(node, node.cluster) if node.cluster else "",
        _script(known_text(node.group.post_script), "post_script"),
    ]
    body = "\n".join(filter(None, steps))
    return f"<powershell>\n{body}\n</powershell>\n" if body else None


def _script(script: str | None, setting: str) -> str:
    script = as_unix_text(script or "")
    if wrapped := _WRAPPED.fullmatch(script):
        script = wrapped[1]
    return _untagged(script.strip("\n"), (setting,)) if script.strip() else ""


def _untagged(text: str, path: KeyPath) -> str:
    if tag := _TAG.search(text):
        raise SpecError(
            [Problem(path, f"has {tag[0]} inside it, which would cut the user data short. Remove it.")]
        )
    return text


def _bootstrap(node: Node, cluster: ClusterFacts) -> str:
    options = {
        "-EKSClusterName": cluster.name,
        "-APIServerEndpoint": cluster.endpoint,
        "-Base64ClusterCA": cluster.certificate_authority,
        "-DNSClusterIP": cluster.dns_ip,
        "-ServiceCIDR": cluster.service_cidr,
    }
    if flags := node.kubelet_flags():
        options["-KubeletExtraArgs"] = _untagged(list2cmdline(flags), ("kubelet", "args"))
    arguments = " ".join(f"{name} {_quote(value)}" for name, value in options.items())
    return (
        '[string]$EKSBootstrapScriptFile = "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"\n'
        f"& $EKSBootstrapScriptFile {arguments} 3>&1 4>&1 5>&1 6>&1"
    )


def _quote(text: str) -> str:
    """A verbatim string. PowerShell ends one at a typographic quote too."""
    return "'" + re.sub("['\u2018\u2019\u201a\u201b]", r"\g<0>\g<0>", text) + "'"
