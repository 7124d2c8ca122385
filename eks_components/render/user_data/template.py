"""The user's own user data, for an image that is not EKS-optimised."""

import re

from eks_components.render.user_data.node import Node
from eks_components.spec.outputs import known_text
from eks_components.spec.user_data import PLACEHOLDER


def render(node: Node) -> str:
    """Fill in the placeholders. Any other `{{...}}` stays, as cloud-init and Go templates have their own."""
    assert node.cluster is not None
    facts = {
        "cluster_name": node.cluster.name,
        "endpoint": node.cluster.endpoint,
        "certificate_authority": node.cluster.certificate_authority,
        "service_cidr": node.cluster.service_cidr,
        "dns_ip": node.cluster.dns_ip,
        "ip_family": node.cluster.ip_family,
    }
    return re.sub(
        PLACEHOLDER, lambda match: facts.get(match[1], match[0]), known_text(node.group.user_data_template)
    )
