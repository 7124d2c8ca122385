"""Amazon Linux 2: a call of bootstrap.sh between the user's scripts, as MIME parts."""

import re
import shlex

from eks_components.render.user_data.mime import Part, multipart, parts_of
from eks_components.render.user_data.node import ClusterFacts, Node, service_word
from eks_components.spec.scripts import SHELL


def render(node: Node) -> str | None:
    bootstrap = [Part(SHELL, _bootstrap(node, node.cluster))] if node.cluster else []
    return multipart([*parts_of(node, "pre_script"), *bootstrap, *parts_of(node, "post_script")])


def _bootstrap(node: Node, cluster: ClusterFacts) -> str:
    options = {
        "--apiserver-endpoint": cluster.endpoint,
        "--b64-cluster-ca": cluster.certificate_authority,
        "--ip-family": cluster.ip_family,
        f"--service-{cluster.ip_family}-cidr": cluster.service_cidr,
        "--dns-cluster-ip": cluster.dns_ip,
    }
    if node.max_pods:
        options["--use-max-pods"] = "false"  # Or the script sets the limit of the instance type.
    if flags := node.kubelet_flags(*_reserved(node)):
        options["--kubelet-extra-args"] = _unit_value(" ".join(map(service_word, flags)))
    words = [word for option in options.items() for word in option]
    return f"#!/bin/bash\nset -euo pipefail\n{shlex.join(['/etc/eks/bootstrap.sh', cluster.name, *words])}\n"


def _reserved(node: Node) -> list[str]:
    """The flag replaces all that bootstrap.sh has reserved, so it names more than memory."""
    amounts = ",".join(f"{name}={amount}" for name, amount in sorted(node.reserved.items()))
    return [f"--kube-reserved={amounts}"] if amounts else []


def _unit_value(text: str) -> str:
    """bootstrap.sh pastes the flags between single quotes in a systemd unit, with no escaping of its own."""
    text = re.sub(r"[\\'\x01-\x1f]", lambda match: f"\\x{ord(match[0]):02x}", text)
    return re.sub(r"%(?=[%A-Za-z0-9])", "%%", text)  # systemd would expand it. `<5%,` is safe as it is.
