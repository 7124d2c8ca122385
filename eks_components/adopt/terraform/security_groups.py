"""The security groups of the control plane and of the nodes, and their rules."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.hardware import efa_settings
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover, naming
from eks_components.components.platform.rule_ids import described

_OLD_RULE = "aws_security_group_rule"
_PEER = "referenced_security_group_id"
_FOR_EFA = {"ingress": "efa-in", "egress": "efa-out"}  # The keys of the rules that `efa` makes.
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
    # With no group to carry it, the tagged one is that of Karpenter's nodes, or waits for the first group.
    waiting = None if any(of_nodes) else min(fit & tagged, default=None, key=str)
    return max(uses, key=uses.__getitem__, default=waiting)


def _group(takeover: Takeover, group: Resource, stem: str, words: Mapping[str, str]) -> Tree:
    """`words` has the word by which a rule names each of the spec's own groups."""
    takeover.claim(f"ec2.SecurityGroup/{stem}", group)
    if not _rules_of(takeover, group) and (group.blocks("ingress") or group.blocks("egress")):
        takeover.notes.append(
            f"{group.address} has inline rules. They stay in AWS, but the spec does not list them."
        )
    return compact(
        **naming(group),
        description=group.text("description"),
        default_rules=False if stem == "nodes" else None,
        rules=_rules(takeover, group, stem, words),
        tags=takeover.own_tags(group.tags),
    )


def with_own_security_group(takeover: Takeover, group: Group, groups: list[Group], settings: Tree) -> Tree:
    """A node group's settings, with `security_group_rules` in place of a group that only it carries."""
    address, ids = f"ec2.SecurityGroup/{group.key}", settings.get("security_group_ids", [])
    if address in takeover.claims or ("node_groups", group.key, "security_group_rules") in takeover.declined:
        return settings
    elsewhere = {id_ for other in groups if other is not group for id_ in other.machine.security_group_ids}
    elsewhere.update(takeover.cluster.block("vpc_config").texts("security_group_ids"))
    for own in takeover.state.of("aws_security_group"):
        is_free = own not in takeover.shared and not takeover.is_claimed(own) and own.id not in elsewhere
        if own.id in ids and is_free and _rules_of(takeover, own) and "description" not in own.hidden:
            takeover.claim(address, own)
            rest = {key: value for key, value in settings.items() if key != "security_group_ids"}
            efa = efa_settings(group)
            rules = _rules(takeover, own, group.key, {}, for_efa=bool(efa))
            return rest | compact(
                security_group_ids=[id_ for id_ in ids if id_ != own.id],
                security_group_rules=rules,
                **(efa if rules.keys() >= set(_FOR_EFA.values()) else {}),  # Or `efa` would add rules.
            )
    return settings


def _rules_of(takeover: Takeover, group: Resource) -> list[Resource]:
    return [r for r in takeover.state.of(_OLD_RULE, *_DIRECTIONS) if r.text("security_group_id") == group.id]


def _rules(
    takeover: Takeover, group: Resource, stem: str, words: Mapping[str, str], *, for_efa: bool = False
) -> Tree:
    words = {**words, group.id: "self"}
    rules: Tree = {}
    for rule in _rules_of(takeover, group):
        direction, singles = _DIRECTIONS.get(rule.type) or rule.required("type"), _as_vpc_rules(rule)
        for values in singles:
            lets_efa_through = for_efa and (values.get("ip_protocol"), values.get(_PEER)) == ("-1", group.id)
            key = free_key(_FOR_EFA[direction] if lets_efa_through else rule.key, rules)
            rules[key] = _rule(values, direction, words)
            id_ = rule.text("security_group_rule_id") if len(singles) == 1 else None
            address = f"vpc.SecurityGroup{direction.title()}Rule/{stem}-{key}"
            takeover.claim(address, rule, id_ or _described(values, direction), values)
    return rules


def _described(values: Tree, direction: str) -> str:
    """In place of the id, which Terraform keeps only for a rule with one source, and did not always."""
    source = next(filter(None, (values.get(key) for key in (*_SOURCES.values(), _PEER))), "")
    ports = values.get("from_port"), values.get("to_port")
    return described(values["security_group_id"], direction, str(values.get("ip_protocol")), *ports, source)


def _as_vpc_rules(rule: Resource) -> list[Tree]:
    """The attributes that the rule would have as an `aws_vpc_security_group_*_rule` for each source."""
    if rule.type != _OLD_RULE:
        return [dict(rule.values)]
    protocol = rule.required("protocol")
    every = protocol in ("-1", "all")
    own_id = rule.required("security_group_id")
    common: Tree = {
        "security_group_id": own_id,
        "ip_protocol": "-1" if every else protocol,
        "from_port": None if every else rule.number("from_port"),
        "to_port": None if every else rule.number("to_port"),
        "description": rule.text("description"),
        **dict.fromkeys((*_SOURCES.values(), _PEER)),
        "tags": {},
    }
    peer = own_id if rule.flag("self") else rule.text("source_security_group_id")
    sources = [{new: source} for old, new in _SOURCES.items() for source in rule.texts(old)]
    return [common | source for source in (*sources, *([{_PEER: peer}] if peer else []))]


def _rule(values: Tree, direction: str, words: Mapping[str, str]) -> Tree:
    protocol, peer = values.get("ip_protocol"), values.get(_PEER)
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
