"""The security groups of the control plane and of the nodes, and their rules."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover, naming

_OLD_RULE = "aws_security_group_rule"
_DIRECTIONS = {
    "aws_vpc_security_group_ingress_rule": "ingress",
    "aws_vpc_security_group_egress_rule": "egress",
}
_SOURCES = {
    "cidr_blocks": "cidr_ipv4",
    "ipv6_cidr_blocks": "cidr_ipv6",
    "prefix_list_ids": "prefix_list_id",
}


@dataclass(frozen=True)
class SecurityGroups:
    settings: Tree
    shared_id: str | None  # The group that the library gives to every node.


def security_groups(takeover: Takeover, of_nodes: list[list[str]]) -> SecurityGroups:
    """`of_nodes` has the ids that each node group carries."""
    own = {g.id: g for g in takeover.state.of("aws_security_group") if g not in takeover.shared}
    ids = takeover.cluster.block("vpc_config").texts("security_group_ids")
    control_plane = next((id_ for id_ in ids if id_ in own), None)
    nodes = _nodes_group(takeover, own, of_nodes, control_plane)
    words = {id_: word for id_, word in ((control_plane, "control_plane"), (nodes, "nodes")) if id_}
    described = _group(takeover, own[control_plane], "control-plane", words) if control_plane else None
    settings = compact(
        security_group=described or False,
        security_group_ids=[id_ for id_ in ids if id_ != control_plane],
        node_security_group=_group(takeover, own[nodes], "nodes", words) if nodes else None,
    )
    return SecurityGroups(settings, nodes or takeover.primary_security_group_id)


def _nodes_group(
    takeover: Takeover, own: Mapping[str, Resource], of_nodes: list[list[str]], control_plane: str | None
) -> str | None:
    """The id of the group that most node groups carry, of those that can become `node_security_group`."""
    primary = takeover.primary_security_group_id
    tagged = {primary, *(id_ for id_, group in own.items() if takeover.cluster_tag in group.tags)}
    # The library tags the nodes' group, and a load balancer controller fails on a second tagged one.
    beside_tagged = {id_ for carried in of_nodes if tagged.intersection(carried) for id_ in carried} - tagged
    fit = own.keys() - beside_tagged - {control_plane}
    uses = Counter(id_ for carried in of_nodes for id_ in carried if id_ in fit)
    return max(uses, key=uses.__getitem__, default=None)


def _group(takeover: Takeover, group: Resource, stem: str, words: Mapping[str, str]) -> Tree:
    """`words` has the word by which a rule names each of the spec's own groups."""
    takeover.claim(f"ec2.SecurityGroup/{stem}", group)
    words = {**words, group.id: "self"}
    rules: Tree = {}
    found = [r for r in takeover.state.of(_OLD_RULE, *_DIRECTIONS) if r.text("security_group_id") == group.id]
    for rule in found:
        values, rule_id = _as_vpc_rule(rule), rule.text("security_group_rule_id")
        if not rule_id:
            takeover.reasons[rule] = "it has several sources, or the provider that wrote it kept no rule id"
            continue
        key, direction = free_key(rule.key, rules), _DIRECTIONS.get(rule.type) or rule.required("type")
        rules[key] = _rule(values, direction, words)
        takeover.claim(f"vpc.SecurityGroup{direction.title()}Rule/{stem}-{key}", rule, rule_id, values)
    if not found and (group.blocks("ingress") or group.blocks("egress")):
        takeover.notes.append(
            f"{group.address} has inline rules. They stay in AWS, but the spec does not list them."
        )
    return compact(
        **naming(group),
        description=group.text("description"),
        default_rules=False if stem == "nodes" else None,
        rules=rules,
        tags=takeover.own_tags(group.tags),
    )


def _as_vpc_rule(rule: Resource) -> Tree:
    """The attributes that the rule would have as an `aws_vpc_security_group_*_rule`."""
    if rule.type != _OLD_RULE:
        return dict(rule.values)
    protocol = rule.required("protocol")
    every = protocol in ("-1", "all")
    own_id = rule.required("security_group_id")
    peer = own_id if rule.flag("self") else rule.text("source_security_group_id")
    return {
        "security_group_id": own_id,
        "ip_protocol": "-1" if every else protocol,
        "from_port": None if every else rule.number("from_port"),
        "to_port": None if every else rule.number("to_port"),
        "description": rule.text("description"),
        "referenced_security_group_id": peer,
        **{new: next(iter(rule.texts(old)), None) for old, new in _SOURCES.items()},
        "tags": {},
    }


def _rule(values: Tree, direction: str, words: Mapping[str, str]) -> Tree:
    protocol, peer = values.get("ip_protocol"), values.get("referenced_security_group_id")
    first, last = (unless(values.get(key), -1) for key in ("from_port", "to_port"))
    has_ports = protocol in ("tcp", "udp", "icmp", "icmpv6", "6", "17", "1", "58")
    is_range = protocol in ("tcp", "udp", "6", "17")
    return compact(
        direction=unless(direction, "ingress"),
        protocol="all" if protocol == "-1" else unless(protocol, "tcp"),
        port=first if has_ports else None,
        to_port=(unless(last, first) if is_range else last) if has_ports else None,
        cidr=values.get("cidr_ipv4") or values.get("cidr_ipv6") or None,
        security_group=words.get(str(peer), peer) or None,
        prefix_list_id=values.get("prefix_list_id") or None,
        description=values.get("description") or None,
    )
