"""Who gains or loses access by a change of one resource, and which ranges and ports open or close."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.rehearsal.nouns import counted

Inputs = Mapping[str, Any]

_EGRESS_RULE = "aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule"
_RANGES = ("cidrIpv4", "cidrIpv6", "prefixListId", "cidrBlocks", "ipv6CidrBlocks", "prefixListIds")
_GROUPS = ("referencedSecurityGroupId", "sourceSecurityGroupId", "securityGroups")
_NODE_GROUPS = {"system:nodes", "system:bootstrappers"}


class _Fact(NamedTuple):
    """Something that a resource allows, in the words for its coming and for its going."""

    comes: str
    goes: str


def particulars(type_: str, name: str, old: Inputs, new: Inputs) -> list[str]:
    """A line for each difference. The inputs of a resource that does not exist are empty."""
    read = _READERS.get(type_)
    before, after = (list(read(name, inputs)) if read and inputs else [] for inputs in (old, new))
    return [
        *(fact.comes for fact in after if fact not in before),
        *(fact.goes for fact in before if fact not in after),
    ]


def is_between_groups(type_: str, inputs: Inputs) -> bool:
    """Whether it is a rule that names no range of addresses."""
    is_rule = type_ in (tokens.INGRESS_RULE, _EGRESS_RULE, tokens.SECURITY_GROUP_RULE)
    return is_rule and not any(inputs.get(key) for key in _RANGES)


def machines(instance_types: Iterable[str]) -> str:
    """As in `2 nodes of m7g.large`, from the type of each node."""
    counts = Counter(instance_types)
    return counted(counts.total(), "node") + (f" of {', '.join(sorted(counts))}" if counts else "")


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, Mapping):  # How the engine wraps a secret.
        return "[secret]"
    return "[not yet known]" if value == UNKNOWN else str(value)


def _each(value: Any) -> list[str]:
    return [_shown(item) for item in (value if isinstance(value, list) else [value]) if item]


def _block(value: Any) -> Inputs:
    return value if isinstance(value, Mapping) else {}


def _sign_in(principal: Any, groups: Any) -> Iterator[_Fact]:
    who = _shown(principal)
    yield _Fact(f"{who} may sign in", f"{who} may no longer sign in")
    for group in _each(groups):
        yield _Fact(f"{who} joins the group {group}", f"{who} leaves the group {group}")


def _entry(_: str, inputs: Inputs) -> Iterator[_Fact]:
    if inputs.get("type", "STANDARD") == "STANDARD":  # The others are those of nodes.
        yield from _sign_in(inputs.get("principalArn"), inputs.get("kubernetesGroups"))


def _policy(_: str, inputs: Inputs) -> Iterator[_Fact]:
    who, policy = _shown(inputs.get("principalArn")), _shown(inputs.get("policyArn")).rpartition("/")[2]
    names = _each(_block(inputs.get("accessScope")).get("namespaces"))
    scope = f"in namespace{'s' * (len(names) > 1)} {', '.join(names)}" if names else "on the whole cluster"
    yield _Fact(f"{who} gets {policy} {scope}", f"{who} loses {policy} {scope}")


def _aws_auth(_: str, inputs: Inputs) -> Iterator[_Fact]:
    if _block(inputs.get("metadata")).get("name") != "aws-auth":
        return
    for section in ("mapRoles", "mapUsers", "mapAccounts"):
        for row in _rows(_block(inputs.get("data")).get(section)):
            if not isinstance(row, Mapping):
                yield from _sign_in(f"account {row}", None)
            elif not _NODE_GROUPS & set(_each(row.get("groups"))):
                yield from _sign_in(row.get("rolearn") or row.get("userarn"), row.get("groups"))


def _rows(text: Any) -> list[Any]:
    try:
        rows = yaml.load(text, yaml.BaseLoader) if isinstance(text, str) else None
    except yaml.YAMLError:
        return []
    return rows if isinstance(rows, list) else []


def _opening(what: str) -> _Fact:
    return _Fact(f"opens {what}", f"closes {what}")


def _endpoint(_: str, inputs: Inputs) -> Iterator[_Fact]:
    config = _block(inputs.get("vpcConfig"))
    if config.get("endpointPublicAccess", True):
        for cidr in _each(config.get("publicAccessCidrs")) or ["0.0.0.0/0"]:
            yield _opening(f"the public endpoint to {cidr}")


def _ports(rule: Inputs) -> str:
    protocol = _shown(rule.get("ipProtocol") or rule.get("protocol"))
    if protocol in ("-1", "all"):
        return "all ports"
    if protocol not in ("tcp", "udp"):
        return protocol if protocol.startswith("icmp") else f"protocol {protocol}"
    low, high = (_shown(rule.get(key)).removesuffix(".0") for key in ("fromPort", "toPort"))
    return f"{protocol} port {low}" if low == high else f"{protocol} ports {low}-{high}"


def _rule(name: str, rule: Inputs, direction: str) -> Iterator[_Fact]:
    peers = [peer for key in _RANGES for peer in _each(rule.get(key))]
    if rule.get("self") or any(rule.get(key) for key in _GROUPS):
        peers.append("a security group")
    for peer in peers:
        yield _opening(f"{_ports(rule)} {'outwards to' if direction == 'egress' else 'to'} {peer} ({name})")


def _inline_rules(name: str, inputs: Inputs) -> Iterator[_Fact]:
    for direction in ("ingress", "egress"):
        for rule in rules if isinstance(rules := inputs.get(direction), list) else ():
            yield from _rule(name, _block(rule), direction)


_READERS: dict[str, Callable[[str, Inputs], Iterator[_Fact]]] = {
    tokens.ACCESS_ENTRY: _entry,
    tokens.ACCESS_POLICY: _policy,
    tokens.CONFIG_MAP: _aws_auth,
    tokens.CONFIG_MAP_PATCH: _aws_auth,
    tokens.CLUSTER: _endpoint,
    tokens.INGRESS_RULE: lambda name, inputs: _rule(name, inputs, "ingress"),
    _EGRESS_RULE: lambda name, inputs: _rule(name, inputs, "egress"),
    tokens.SECURITY_GROUP_RULE: lambda name, inputs: _rule(name, inputs, _shown(inputs.get("type"))),
    tokens.SECURITY_GROUP: _inline_rules,
}
