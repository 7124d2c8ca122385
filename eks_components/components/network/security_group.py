"""A security group whose rules are resources of their own, so that groups can refer to each other."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import CustomResource, Input

from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import refuse
from eks_components.render import names
from eks_components.render.names import CLUSTER_TAG
from eks_components.spec import RuleSpec, SecurityGroupSpec


def untagged(tags: Mapping[str, Input[str]]) -> dict[str, Input[str]]:
    """Load balancer controllers need exactly one of a node's groups to carry the cluster's tag."""
    return {key: value for key, value in tags.items() if not key.startswith(CLUSTER_TAG)}


def security_group(
    owner: Component,
    name: str,
    spec: SecurityGroupSpec,
    *,
    stem: str,
    purpose: str,
    vpc_id: Input[str],
    tags: Mapping[str, Input[str]],
) -> aws.ec2.SecurityGroup:
    return aws.ec2.SecurityGroup(
        name,
        **names.choose(spec.name, spec.name_prefix, stem, names.SECURITY_GROUP_LIMIT),
        description=spec.description or purpose,  # Changing a purpose replaces users' groups.
        vpc_id=vpc_id,
        tags={"Name": stem, **tags, **spec.tags},
        opts=child_of(owner, delete_before_replace=False),
    )


def add_rules(
    owner: Component,
    name: str,
    group_id: Input[str],
    rules: Mapping[str, RuleSpec],
    peers: Mapping[str, Input[str]] | None = None,
    tags: Mapping[str, Input[str]] | None = None,
) -> list[CustomResource]:
    """`peers` are the groups that a rule may name by a word."""
    words = {"self": group_id, **(peers or {})}
    made: list[CustomResource] = []
    for key, rule in rules.items():
        kind = (
            aws.vpc.SecurityGroupIngressRule
            if rule.direction == "ingress"
            else aws.vpc.SecurityGroupEgressRule
        )
        made.append(
            kind(
                f"{name}-{key}",
                security_group_id=group_id,
                ip_protocol="-1" if rule.protocol == "all" else rule.protocol,
                description=rule.description,
                **_ports(rule),
                **_peer(f"{name}-{key}", rule, words),
                tags=dict(tags) if tags else None,
                opts=child_of(owner),
            )
        )
    return made


def _ports(rule: RuleSpec) -> dict[str, Any]:
    if rule.protocol in ("icmp", "icmpv6"):  # The ports are its type and code; -1 is any.
        return {
            "from_port": -1 if rule.port is None else rule.port,
            "to_port": -1 if rule.to_port is None else rule.to_port,
        }
    return {"from_port": rule.port, "to_port": rule.port if rule.to_port is None else rule.to_port}


def _peer(name: str, rule: RuleSpec, words: Mapping[str, Input[str]]) -> dict[str, Any]:
    if rule.cidr:
        return {"cidr_ipv6" if ":" in rule.cidr else "cidr_ipv4": rule.cidr}
    peer = rule.security_group
    if peer is None:
        return {"prefix_list_id": rule.prefix_list_id}
    if isinstance(peer, str) and not peer.startswith("sg-") and "/" not in peer:
        if peer not in words:
            refuse(name, f"`{peer}` names no group here. Use {', '.join(words)} or a group's id.")
        return {"referenced_security_group_id": words[peer]}
    return {"referenced_security_group_id": peer}
