"""The ids of security group rules that `imports` names by what they allow.

Terraform keeps no id for a rule with several sources, though each source is a rule of its own in EC2.
"""

import re
from typing import Any

import pulumi_aws as aws
from pulumi import Output

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse, wait
from eks_components.spec import ClusterSpec

_DESCRIBED = re.compile(r"(sg-[0-9a-z]+)_(in|e)gress_.+")
_PROTOCOLS = {"all": "-1", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
_WITH_PORTS = ("icmp", "icmpv6", "tcp", "udp")


def described(group: str, direction: str, protocol: str, first: Any, last: Any, source: str) -> str:
    """As in `sg-0a1b_ingress_tcp_22_22_10.1.0.0/16`."""
    protocol = _PROTOCOLS.get(protocol.lower(), protocol.lower())
    ports = [int(first or 0), int(last or 0)] if protocol in _WITH_PORTS else [0, 0]
    return "_".join(map(str, (group, direction, protocol, *ports, source)))


def find(spec: ClusterSpec, lookups: Lookups) -> dict[str, str]:
    """By address. With no account to ask, as in an offline plan, there are none."""
    found = {}
    for address, existing in spec.imports.items():
        match = _DESCRIBED.fullmatch(existing.id) if address.startswith("vpc.SecurityGroup") else None
        if match and (live := wait(_rules_of(match[1], lookups))):
            if existing.id not in live:
                refuse(
                    f"imports.{address}", f"{match[1]} has no such rule. It has {', '.join(sorted(live))}."
                )
            found[address] = live[existing.id]
    return found


def _rules_of(group: str, lookups: Lookups) -> Output[dict[str, str]]:
    def description(rule: Any) -> str:
        source = rule.cidr_ipv4 or rule.cidr_ipv6 or rule.prefix_list_id or rule.referenced_security_group_id
        direction = "egress" if rule.is_egress else "ingress"
        return described(group, direction, rule.ip_protocol, rule.from_port, rule.to_port, source)

    def read(answer: Any) -> Output[dict[str, str]]:
        ids = answer.ids or []
        rules = [lookups.ask(aws.vpc.get_security_group_rule_output, security_group_rule_id=i) for i in ids]
        return Output.all(*rules).apply(lambda each: dict(zip(map(description, each), ids, strict=True)))

    filters = [{"name": "group-id", "values": [group]}]
    return lookups.ask(aws.vpc.get_security_group_rules_output, filters=filters).apply(read)
