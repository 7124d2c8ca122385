"""Amazon Linux 2: a call of bootstrap.sh between the user's scripts, as MIME parts."""

import re
import shlex

from eks_components.render.user_data.mime import SHELL, Part, multipart, parts_of
from eks_components.render.user_data.node import ClusterFacts, Node, service_word


def render(node: Node) -> str | None:
    bootstrap = [Part(SHELL, _bootstrap(node, node.cluster))] if node.cluster else []
    group = node.group
    return multipart(
        [*parts_of(group.pre_script, "pre_script"), *bootstrap, *parts_of(group.post_script, "post_script")]
    )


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
    if flags := node.kubelet_flags():
        options["--kubelet-extra-args"] = _unit_value(" ".join(map(service_word, flags)))
    words = [word for option in options.items() for word in option]
    return f"#!/bin/bash\nset -euo pipefail\n{shlex.join(['/etc/eks/bootstrap.sh', cluster.name, *words])}\n"


def _unit_value(text: str) -> str:
    """bootstrap.sh pastes the flags between single quotes in a systemd unit, with no escaping of its own."""
    text = re.sub(r"[\\'\x01-\x1f]", lambda match: f"\\x{ord(match[0]):02x}", text)
    return re.sub(r"%(?=[%A-Za-z0-9])", "%%", text)  # systemd would expand it. `<5%,` is safe as it is.
