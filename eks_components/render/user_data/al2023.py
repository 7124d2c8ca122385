"""Amazon Linux 2023: a NodeConfig for nodeadm, and the user's script, as MIME parts."""

import re
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from eks_components.render.merge import merged
from eks_components.render.user_data.mime import Part, multipart, parts_of
from eks_components.render.user_data.node import Node, in_key_order, service_word
from eks_components.spec.scope import waits_for_service
from eks_components.spec.scripts import NODE_CONFIG, NODE_CONFIG_HEAD

_BARE = re.compile(r"[A-Za-z][A-Za-z0-9_.:/+=-]*")
# A boot hook runs at each boot, and before nodeadm-run, which starts kubelet. The user's scripts still run
# while the machine is warm. `imds` comes with the image.
_WAIT_FOR_SERVICE = """\
#!/bin/bash
set -euo pipefail
mkdir -p /etc/systemd/system/nodeadm-run.service.d
cat > /etc/systemd/system/nodeadm-run.service.d/warm-pool.conf <<'END'
[Service]
TimeoutStartSec=infinity
ExecStartPre=/bin/bash -c 'until imds latest/meta-data/autoscaling/target-lifecycle-state | grep -x \
InService; do sleep 2; done'
END
systemctl daemon-reload
"""


def render(node: Node) -> str | None:
    spec = _without_empty({"cluster": _cluster(node), "kubelet": _kubelet(node)})
    document = {**NODE_CONFIG_HEAD, "spec": spec}
    ours = [Part(NODE_CONFIG, _yaml(document))] if spec else []
    if waits_for_service(node.group):
        ours.append(Part("text/cloud-boothook", _WAIT_FOR_SERVICE))
    # Later NodeConfig parts win, so one of the user's can refine ours.
    return multipart([*ours, *parts_of(node, "pre_script")])


def _cluster(node: Node) -> dict[str, str]:
    if node.cluster is None:
        return {}
    return {
        "name": node.cluster.name,
        "apiServerEndpoint": node.cluster.endpoint,
        "certificateAuthority": node.cluster.certificate_authority,
        "cidr": node.cluster.service_cidr,
    }


def _kubelet(node: Node) -> dict[str, Any]:
    ours: dict[str, Any] = {"maxPods": node.max_pods} if node.max_pods else {}
    if node.reserved:  # nodeadm reckons it from the type's own limit, whatever `maxPods` says.
        ours["kubeReserved"] = {"memory": node.reserved["memory"]}
    flags = [*node.registration_flags(), *map(service_word, node.group.kubelet.args)]
    return _without_empty({"config": in_key_order(merged(ours, node.group.kubelet.config)), "flags": flags})


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value}


def _quoted(data: Any) -> Any:
    """Go's YAML reads more forms as numbers than ours does, so only what starts with a letter goes bare."""
    if isinstance(data, dict):
        return {_quoted(key): _quoted(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_quoted(item) for item in data]
    return DoubleQuotedScalarString(data) if isinstance(data, str) and not _BARE.fullmatch(data) else data


def _yaml(document: dict[str, Any]) -> str:
    yaml = YAML(pure=True)
    yaml.version = (1, 1)  # As nodeadm reads it: the text `yes` needs quotes.
    yaml.allow_unicode = False
    yaml.width = 1 << 20
    stream = StringIO()
    yaml.dump(_quoted(document), stream)
    return stream.getvalue().removeprefix("%YAML 1.1\n")
