"""What a Fargate profile means for the rest of its cluster."""

from pulumi import Resource

from eks_components.components.base import Component
from eks_components.components.ref import ClusterRef
from eks_components.components.security_group import add_rules
from eks_components.spec import RuleSpec, SelectorSpec


def admit(profile: Component, cluster: ClusterRef, selectors: list[SelectorSpec]) -> list[Resource]:
    """Note the profile's pods, and return the rules that let them reach pods on nodes."""
    order, source = cluster.order, cluster.fargate_security_group_id
    order.pods.add_selectors(selectors)
    if source is None or order.pods.fargate_rules:
        return order.pods.fargate_rules
    if isinstance(order.owner, Component):  # The rule stays while any profile does.
        owner, rules = order.owner, {"from-eks": RuleSpec(protocol="all", security_group=source)}
    else:  # EC2 refuses the same rule twice, and the cluster's stack may come to have its own.
        owner = profile
        rules = {
            f"from-eks-{protocol}": RuleSpec(protocol=protocol, port=0, to_port=65535, security_group=source)
            for protocol in ("tcp", "udp")
        }
    name = cluster.per_generation(f"{order.name}-pods")
    order.pods.fargate_rules += add_rules(owner, name, cluster.security_group_id, rules)
    return order.pods.fargate_rules
