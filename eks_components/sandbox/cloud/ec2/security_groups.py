"""Security groups and their rules."""

import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2.occupants import INSTANCES, TENANTS
from eks_components.sandbox.cloud.ec2.tables import ENDPOINTS, GROUPS, RULES, requested_tags

ROUTES = Routes()
TEXT = re.compile(r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}")
PROTOCOLS = {"6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6", "all": "-1"}
# A permission's list of peers: the key of the peer in that list, and in a rule.
PEERS = {
    "IpRanges": ("CidrIp", "CidrIpv4"),
    "Ipv6Ranges": ("CidrIpv6", "CidrIpv6"),
    "PrefixListIds": ("PrefixListId", "PrefixListId"),
    "UserIdGroupPairs": ("GroupId", "ReferencedGroupId"),
}
IDENTITY = ("GroupId", "IsEgress", "IpProtocol", "FromPort", "ToPort", *(key for _, key in PEERS.values()))


def add_group(
    region: Region, name: str, description: str, vpc_id: str | None, tags: dict[str, str], id_: str = ""
) -> str:
    """A seeded group may have no VPC: it then belongs to whichever VPC uses it."""
    record = {"GroupName": name, "Description": description, "VpcId": vpc_id, "OwnerId": region.account}
    id_ = str(GROUPS.add(region, record, tags, id_)["GroupId"])
    record["SecurityGroupArn"] = region.arn("ec2", f"security-group/{id_}")
    add_rule(region, id_, egress=True, CidrIpv4="0.0.0.0/0")
    if vpc_id and region.ec2.get_vpc(vpc_id).ipv6_cidr_block_association_set:
        add_rule(region, id_, egress=True, CidrIpv6="::/0")
    return id_


def add_rule(region: Region, group_id: str, egress: bool, **fields: object) -> None:
    RULES.add(region, {"GroupId": group_id, "IsEgress": egress, **_ports({"IpProtocol": "-1"}), **fields})


def remove_group(region: Region, group_id: str) -> None:
    for rule in _rules(region, group_id):
        RULES.remove(region, rule["SecurityGroupRuleId"])
    GROUPS.remove(region, group_id)


def default_group(region: Region, vpc_id: str) -> str:
    for id_, group in GROUPS.of(region).items():
        if (group["VpcId"], group["GroupName"]) == (vpc_id, "default"):
            return id_
    id_ = add_group(region, "default", "default VPC security group", vpc_id, {})
    add_rule(region, id_, egress=False, ReferencedGroupId=id_)
    return id_


def users(region: Region, group_id: str) -> Iterator[str]:
    """What keeps a group from being deleted."""
    for rule in RULES.of(region).values():
        if rule.get("ReferencedGroupId") == group_id != rule["GroupId"]:
            yield f"a rule of {rule['GroupId']}"
    for instance in INSTANCES.of(region).values():
        if group_id in instance.security_groups:
            yield f"the instances of {instance.launched_by}"
    yield from (tenant.label for tenant in TENANTS.of(region).values() if group_id in tenant.security_groups)
    for id_, endpoint in ENDPOINTS.of(region).items():
        if {"GroupId": group_id} in endpoint["Groups"]:
            yield f"VPC endpoint {id_}"
    for id_, interface in region.ec2.enis.items():
        if any(group.id == group_id for group in interface.group_set):
            yield f"network interface {id_}"


def admits(
    region: Region, groups: list[str], egress: bool, port: int, peers: list[str], address: str
) -> bool:
    """Whether any of `groups` lets TCP pass to or from an address that is in the groups `peers`."""
    return any(
        rule["GroupId"] in groups
        and rule["IsEgress"] == egress
        and (
            rule["IpProtocol"] == "-1"
            or (rule["IpProtocol"] == "tcp" and rule["FromPort"] <= port <= rule["ToPort"])
        )
        and (
            rule.get("ReferencedGroupId") in peers
            or ("CidrIpv4" in rule and ip_address(address) in ip_network(rule["CidrIpv4"], strict=False))
        )
        for rule in RULES.of(region).values()
    )


def _rules(region: Region, group_id: str) -> list[Json]:
    return [rule for rule in RULES.of(region).values() if rule["GroupId"] == group_id]


def _check_text(what: str, text: str) -> None:
    if not TEXT.fullmatch(text):
        raise AwsError(
            "InvalidParameterValue",
            f"Invalid {what}. Valid values are strings less than 256 characters from the following set: "
            "a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*",
        )


@ROUTES.serves("ec2")
def create_security_group(call: Call) -> Json:
    region, name = call.region, call["GroupName"]
    vpc_id = region.ec2.get_vpc(call.get("VpcId") or region.ec2.default_vpc.id).id
    _check_text("security group name", name)
    _check_text("security group description", call["Description"])
    if name.startswith("sg-"):
        raise AwsError("InvalidParameterValue", f"Group names may not be in the format sg-*: {name}")
    if any(
        (g["VpcId"], g["GroupName"].lower()) == (vpc_id, name.lower()) for g in GROUPS.of(region).values()
    ):
        raise AwsError(
            "InvalidGroup.Duplicate", f"The security group '{name}' already exists for VPC '{vpc_id}'"
        )
    id_ = add_group(region, name, call["Description"], vpc_id, requested_tags(call))
    return GROUPS.tagged(region, GROUPS.get(region, id_))


@ROUTES.serves("ec2")
def delete_security_group(call: Call) -> Json:
    id_ = GROUPS.get(call.region, call["GroupId"])["GroupId"]
    for user in users(call.region, id_):
        raise AwsError("DependencyViolation", f"resource {id_} has a dependent object: {user}", retried=True)
    remove_group(call.region, id_)
    return {"Return": True, "GroupId": id_}


@ROUTES.serves("ec2")
def describe_security_groups(call: Call) -> Json:
    for vpc_id in call.region.ec2.vpcs:
        default_group(call.region, vpc_id)
    groups = GROUPS.select(call, "GroupIds")
    for group in groups:
        rules = _rules(call.region, group["GroupId"])
        group["IpPermissions"] = _permissions(call.region, [r for r in rules if not r["IsEgress"]])
        group["IpPermissionsEgress"] = _permissions(call.region, [r for r in rules if r["IsEgress"]])
    names = call.get("GroupNames")
    return {"SecurityGroups": [group for group in groups if not names or group["GroupName"] in names]}


def _permissions(region: Region, rules: list[Json]) -> list[Json]:
    merged: dict[object, Json] = {}
    for rule in rules:
        keys = ("IpProtocol",) if rule["IpProtocol"] == "-1" else ("IpProtocol", "FromPort", "ToPort")
        ports = {key: rule[key] for key in keys}
        permission = merged.setdefault(tuple(ports.values()), ports | {name: [] for name in PEERS})
        for name, (peer_key, rule_key) in PEERS.items():
            if rule_key in rule:
                peer = {peer_key: rule[rule_key], "Description": rule.get("Description")}
                permission[name].append(peer | {"UserId": region.account})
    return list(merged.values())


def _shown(region: Region, rule: Json) -> Json:
    shown = RULES.tagged(region, rule) | {
        "GroupOwnerId": region.account,
        "SecurityGroupRuleArn": region.arn("ec2", f"security-group-rule/{rule['SecurityGroupRuleId']}"),
    }
    if "ReferencedGroupId" in rule:
        shown["ReferencedGroupInfo"] = {"GroupId": rule["ReferencedGroupId"], "UserId": region.account}
    return shown


@ROUTES.serves("ec2")
def describe_security_group_rules(call: Call) -> Json:
    return {
        "SecurityGroupRules": [_shown(call.region, r) for r in RULES.select(call, "SecurityGroupRuleIds")]
    }


def _ports(permission: Json) -> Json:
    protocol = permission.get("IpProtocol", "-1").lower()
    protocol = PROTOCOLS.get(protocol, protocol)
    if protocol in ("tcp", "udp") and not (
        0 <= permission.get("FromPort", -1) <= permission.get("ToPort", -1) <= 65535
    ):
        raise AwsError("InvalidParameterValue", "Must specify both from and to ports, in order, with TCP/UDP")
    ports = {} if protocol == "-1" else permission
    return {"IpProtocol": protocol, "FromPort": ports.get("FromPort", -1), "ToPort": ports.get("ToPort", -1)}


def _requested_rules(call: Call) -> Iterator[Json]:
    base = {
        "GroupId": GROUPS.get(call.region, call["GroupId"])["GroupId"],
        "IsEgress": "Egress" in call.action,
    }
    short_form = [{**call.params, "IpRanges": [call.pick("CidrIp")]}] if "CidrIp" in call else []
    for permission in call.get("IpPermissions", short_form):
        for name, (peer_key, rule_key) in PEERS.items():
            for peer in permission.get(name, []):
                description = peer.get("Description") or None
                yield {**base, **_ports(permission), rule_key: peer[peer_key], "Description": description}


def _existing(region: Region, wanted: Json) -> Json | None:
    rules = _rules(region, wanted["GroupId"])
    return next((rule for rule in rules if all(rule.get(key) == wanted.get(key) for key in IDENTITY)), None)


def _check_rule(region: Region, rule: Json) -> None:
    _check_text("rule description", rule.get("Description") or "")
    if "ReferencedGroupId" in rule:
        vpcs = {GROUPS.get(region, rule[key])["VpcId"] for key in ("GroupId", "ReferencedGroupId")}
        if len(vpcs - {None}) > 1:
            raise AwsError(
                GROUPS.missing, "You have specified two resources that belong to different networks."
            )
    twin = _existing(region, rule)
    if twin and twin["SecurityGroupRuleId"] != rule.get("SecurityGroupRuleId"):
        summary = ", ".join(f"{key}: {rule[key]}" for key in IDENTITY if key in rule)
        raise AwsError("InvalidPermission.Duplicate", f'the specified rule "{summary}" already exists')


@ROUTES.serves("ec2", "authorize_security_group_ingress", "authorize_security_group_egress")
def authorize_rules(call: Call) -> Json:
    rules = list(_requested_rules(call))
    for rule in rules:
        _check_rule(call.region, rule)
    added = [RULES.add(call.region, rule, requested_tags(call)) for rule in rules]
    return {"Return": True, "SecurityGroupRules": [_shown(call.region, rule) for rule in added]}


def _named_rules(call: Call) -> Iterator[tuple[Json, Json]]:
    for wanted in _requested_rules(call):
        rule = _existing(call.region, wanted)
        if rule is None:
            raise AwsError("InvalidPermission.NotFound", "The specified rule does not exist in this group.")
        yield rule, wanted


@ROUTES.serves("ec2", "revoke_security_group_ingress", "revoke_security_group_egress")
def revoke_rules(call: Call) -> Json:
    named = [rule["SecurityGroupRuleId"] for rule, _ in _named_rules(call)]
    for id_ in call.get("SecurityGroupRuleIds", named):
        RULES.remove(call.region, id_)
    return {"Return": True}


@ROUTES.serves(
    "ec2", "update_security_group_rule_descriptions_ingress", "update_security_group_rule_descriptions_egress"
)
def update_rule_descriptions(call: Call) -> Json:
    for rule, wanted in _named_rules(call):
        rule["Description"] = wanted["Description"]
    return {"Return": True}


@ROUTES.serves("ec2")
def modify_security_group_rules(call: Call) -> Json:
    for change in call["SecurityGroupRules"]:
        id_, wanted = change["SecurityGroupRuleId"], change["SecurityGroupRule"]
        old = RULES.get(call.region, id_)
        kept = {key: old[key] for key in ("SecurityGroupRuleId", "GroupId", "IsEgress")}
        rule = {**wanted, **_ports(wanted), **kept, "Description": wanted.get("Description") or None}
        _check_rule(call.region, rule)
        RULES.of(call.region)[id_] = rule
    return {"Return": True}
