"""What a Fargate profile means for the rest of its cluster."""

from pulumi import Resource

from eks_components.components.core.base import Component
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.network.security_group import add_rules
from eks_components.spec import RuleSpec, SelectorSpec


def admit(profile: Component, cluster: ClusterRef, selectors: list[SelectorSpec]) -> list[Resource]:
    """Note the profile's pods, and return the rules that let them reach pods on nodes."""
    wiring, source = wiring_of(cluster), cluster.fargate_security_group_id
    wiring.pods.add_selectors(selectors)
    if source is None or wiring.pods.fargate_rules:
        return wiring.pods.fargate_rules
    if isinstance(wiring.owner, Component):  # The rule stays while any profile does.
        owner, rules = wiring.owner, {"from-eks": RuleSpec(protocol="all", security_group=source)}
    else:  # EC2 refuses the same rule twice, and the cluster's stack may come to have its own.
        owner = profile
        rules = {
            f"from-eks-{protocol}": RuleSpec(protocol=protocol, port=0, to_port=65535, security_group=source)
            for protocol in ("tcp", "udp")
        }
    name = cluster.per_generation(f"{wiring.name}-pods")
    wiring.pods.fargate_rules += add_rules(owner, name, cluster.security_group_id, rules)
    return wiring.pods.fargate_rules
