"""Makes what a spec only names, with exactly those ids.

The spec is any nested data: things are recognised by the shape of a value and the names of the keys above it.
"""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import edge, images, instances, launch_templates, security_groups
from eks_components.sandbox.cloud.ec2.tables import (
    GROUPS,
    IMAGES,
    PLACEMENTS,
    RESERVATIONS,
    TABLES,
    TEMPLATES,
)
from eks_components.sandbox.cloud.eks.cluster_rules import BANNED_ZONES
from eks_components.sandbox.cloud.iam import identity, roles
from eks_components.sandbox.cloud.judge import inventory

UNNAMED_VPC = "vpc-05eeded0000000000"
SSO_PATH = "/aws-reserved/sso.amazonaws.com/"  # Every role of IAM Identity Center is under it.
VPC_RANGES = ("10.0.0.0/16", "192.168.0.0/16", "172.16.0.0/16", "10.200.0.0/16")
SERVICES = ("eks", "ec2", "eks-fargate-pods", "pods.eks", "ssm")
POLICIES = (
    *roles.CLUSTER_NEEDS.values(),
    *roles.AUTO_MODE_NEEDS.values(),
    *roles.NODE_NEEDS.values(),
    *roles.FARGATE_NEEDS.values(),
    *roles.CNI_NEEDS["ipv4"].values(),
)
PLACEMENT_KEYS = r"placement(_group|\.group|\.name|_group\.name|\.group_name)"
FREE_TEXT = {"tags", "labels", "annotations"}


@dataclass(frozen=True)
class Mention:
    value: str
    keys: tuple[str, ...]
    """The keys above the value, outermost first."""
    index: int
    """Its place in its list."""
    scopes: tuple[Json, ...]
    """The mappings around it, innermost first."""

    def under(self, pattern: str, depth: int = 1) -> bool:
        return any(re.search(pattern, key) for key in self.keys[-depth:])

    def path_ends_with(self, pattern: str) -> bool:
        return bool(re.search(f"({pattern})$", ".".join(self.keys)))

    def nearby(self, key: str) -> Any:
        return next((scope[key] for scope in self.scopes if scope.get(key) is not None), None)


def _mentions(
    data: Any, keys: tuple[str, ...] = (), index: int = 0, scopes: tuple[Json, ...] = ()
) -> Iterator[Mention]:
    if isinstance(data, dict):
        for number, (key, value) in enumerate(data.items()):
            if key not in FREE_TEXT:
                yield from _mentions(value, (*keys, key), number, (data, *scopes))
    elif isinstance(data, list):
        for number, value in enumerate(data):
            yield from _mentions(value, keys, number, scopes)
    elif isinstance(data, str) and data:
        yield Mention(data, keys, index, scopes)


def seed(region: Region, spec: Json) -> list[str]:
    before = inventory.everything(region.cloud)
    mentions = list(_mentions(spec))
    vpc_id = _network(region, mentions)
    for mention in mentions:
        if mention.value.startswith("arn:") and mention.value.count(":") >= 5:
            _by_arn(region, mention)
        elif re.fullmatch(r"(sg|ami|lt|cr)-[0-9a-z]+", mention.value):
            _by_id(region, mention, vpc_id)
        else:
            _by_name(region, mention)
    made = sorted(inventory.everything(region.cloud).keys() - before.keys())
    region.cloud.seeded.update(made)
    return made


def name_zones(region: Region, wanted: dict[str, str]) -> None:
    """A zone that sorts before the last of `wanted`, and is not among them, is one that the account lacks."""
    wanted = {name: id_ for name, id_ in wanted.items() if not edge.is_edge_zone(name)}
    ids = {zone.name: zone.zone_id for zone in region.ec2.describe_availability_zones()}
    zones = {name: id_ for name, id_ in ids.items() if name > max(wanted, default="")}
    for name, id_ in wanted.items():
        is_usable = name in ids and ids[name] not in BANNED_ZONES
        zones[name] = id_ or (ids[name] if is_usable else f"{region.name}-az-{name[-1]}")
    backends.set_zones(region.ec2, region.name, zones)


def _network(region: Region, mentions: list[Mention]) -> str | None:
    """Returns the VPC that the spec names, if it names one."""
    vpc_ids = [item.value for item in mentions if re.fullmatch(r"vpc-(?!cni$)[0-9a-z]+", item.value)]
    subnets = [item for item in mentions if re.fullmatch(r"subnet-[0-9a-z]+", item.value)]
    if subnets and not vpc_ids:
        vpc_ids = list(dict.fromkeys(_vpc_of(region, item.value) or UNNAMED_VPC for item in subnets))
    for id_ in vpc_ids:
        if id_ not in region.ec2.vpcs:
            _vpc(region, id_, mentions)
    for item in subnets:
        if not _vpc_of(region, item.value):
            _subnet(region, item, vpc_ids[0])
    return vpc_ids[0] if vpc_ids else None


def _vpc_of(region: Region, subnet_id: str) -> str | None:
    return next((subnet.vpc_id for subnet in region.ec2.describe_subnets() if subnet.id == subnet_id), None)


def _vpc(region: Region, id_: str, mentions: list[Mention]) -> None:
    taken = []
    for item in mentions:
        if item.under("service|remote|hybrid", depth=3) and re.fullmatch(r"[\d.]+/\d+", item.value):
            with suppress(ValueError):
                taken.append(ip_network(item.value))
    free = [cidr for cidr in VPC_RANGES if not any(ip_network(cidr).overlaps(other) for other in taken)]
    cidr = (free or VPC_RANGES)[0]
    with backends.next_id("vpc", id_):
        vpc = region.ec2.create_vpc(cidr, amazon_provided_ipv6_cidr_block=_is_ipv6(mentions))
    vpc.enable_dns_hostnames = True
    _routes(region, vpc)


def _routes(region: Region, vpc: Any) -> None:
    """The main route table leads to a NAT gateway; a second one, for public subnets, to the internet."""
    ec2 = region.ec2
    gateway = ec2.create_internet_gateway()
    ec2.attach_internet_gateway(gateway.id, vpc.id)
    public = ec2.create_route_table(vpc.id)
    ec2.create_route(public.id, "0.0.0.0/0", gateway_id=gateway.id)
    last_block = list(ip_network(vpc.cidr_block).subnets(new_prefix=24))[-1]
    subnet = ec2.create_subnet(vpc.id, str(last_block), availability_zone=_zones(region)[0])
    ec2.associate_route_table(public.id, subnet_id=subnet.id)
    nat = ec2.create_nat_gateway(subnet.id, ec2.allocate_address("vpc").allocation_id)
    main = next(t for t in ec2.route_tables.values() if t.vpc_id == vpc.id and t.main_association_id)
    ec2.create_route(main.id, "0.0.0.0/0", nat_gateway_id=nat.id)


def _is_ipv6(mentions: list[Mention]) -> bool:
    return any(item.under("family") and item.value.lower() == "ipv6" for item in mentions)


def _zones(region: Region) -> list[str]:
    return [
        zone.name for zone in region.ec2.describe_availability_zones() if zone.zone_id not in BANNED_ZONES
    ]


def _subnet(region: Region, mention: Mention, vpc_id: str) -> None:
    ec2, zones = region.ec2, _zones(region)
    vpc = ec2.get_vpc(vpc_id)
    siblings = [subnet for subnet in ec2.describe_subnets() if subnet.vpc_id == vpc_id]
    blocks = ip_network(vpc.cidr_block).subnets(prefixlen_diff=6)
    cidr = next(block for block in blocks if not any(block.overlaps(other.cidr) for other in siblings))
    ipv6 = [
        str(list(ip_network(item["cidr_block"]).subnets(new_prefix=64))[len(siblings)])
        for item in vpc.ipv6_cidr_block_association_set
    ]
    zone = next((key for key in mention.keys if key in zones), zones[mention.index % len(zones)])
    with backends.next_id("subnet", mention.value):
        subnet = ec2.create_subnet(vpc_id, str(cidr), next(iter(ipv6), None), zone)
    subnet.assign_ipv6_address_on_creation = bool(ipv6)
    if mention.under("public", depth=3):
        subnet.map_public_ip_on_launch = True
        for table in ec2.route_tables.values():
            if table.vpc_id == vpc_id and not table.main_association_id:
                ec2.associate_route_table(table.id, subnet_id=subnet.id)
                break


def _by_arn(region: Region, mention: Mention) -> None:
    arn = mention.value
    _, partition, service, place, account, resource = arn.split(":", 5)
    kind, name = resource.partition("/")[0], resource.rpartition("/")[2]
    if (partition, account) != (region.partition, region.account) or "*" in arn or name in ("", resource):
        return
    if service == "kms" and place == region.name:
        _key(region, resource)
    elif service == "iam" and kind in ("role", "user"):
        if not roles.name_is_taken(region, arn):  # aws-auth names a role without its path.
            _principal(region, arn.replace(":role/AWSReservedSSO_", f":role{SSO_PATH}AWSReservedSSO_"))
    elif service == "iam" and kind == "policy" and arn not in region.iam.managed_policies:
        document = roles.allowing("s3:GetObject", Resource="*")
        region.iam.create_policy("", roles.path_and_name(arn)[0], document, name, [])
    elif service == "iam" and kind == "instance-profile":
        _instance_profile(region, mention, *roles.path_and_name(arn))


def _principal(region: Region, arn: str) -> None:
    """A seeded role is fit for any part in a cluster."""
    principal = identity.principal_for(arn, region)
    if not roles.is_role(arn):
        return
    role = region.iam.roles[principal.id]
    trusted = {"AWS": region.arn("iam", "root"), "Service": [f"{name}.amazonaws.com" for name in SERVICES]}
    role.assume_role_policy_document = roles.allowing("sts:AssumeRole", "sts:TagSession", Principal=trusted)
    for name in POLICIES:
        region.iam.attach_role_policy(roles.load_managed_policy(region, name), role.name)
    role.put_policy("cni-ipv6", roles.allowing(*roles.CNI_NEEDS["ipv6"], Resource="*"))


def _instance_profile(region: Region, mention: Mention, path: str, name: str) -> None:
    if name not in region.iam.instance_profiles:
        given = str(mention.scopes[0].get("role_arn"))
        role = given.split(":", 5)[5] if roles.PRINCIPAL_ARN.fullmatch(given) else f"role/{name}"
        arn = region.arn("iam", role)
        if not roles.name_is_taken(region, arn):
            _principal(region, arn)
        region.iam.create_instance_profile(name, path, [roles.name_of(arn)])


def _key(region: Region, resource: str) -> None:
    kms, is_alias = region.moto("kms"), resource.startswith("alias/")
    id_ = str(uuid.uuid4()) if is_alias else resource.removeprefix("key/")
    if id_ not in kms.keys and not any(resource in key.aliases for key in kms.keys.values()):
        with backends.next_id("key", id_):
            kms.create_key(None, "ENCRYPT_DECRYPT", "SYMMETRIC_DEFAULT", "seeded", None)
        if is_alias:
            kms.create_alias(id_, resource)


def _by_id(region: Region, mention: Mention, vpc_id: str | None) -> None:
    id_ = mention.value
    prefix = id_.partition("-")[0]
    if id_ in TABLES[prefix].of(region):
        return
    if prefix == GROUPS.prefix:
        security_groups.add_group(region, f"seeded-{id_}", "seeded", vpc_id, {}, id_)
        # Whoever brings a group has opened it for the cluster's own traffic.
        security_groups.add_rule(region, id_, egress=False, ReferencedGroupId=id_)
    elif prefix == IMAGES.prefix:
        windows = str(_setting(mention, "os")).lower().startswith("windows")
        fields = {"Architecture": _architecture(mention), "Platform": "windows" if windows else None}
        images.add_image(region, id_, Name=f"seeded-{id_}", OwnerId=region.account, **fields)
    elif prefix == TEMPLATES.prefix:
        _template(region, mention, f"seeded-{id_}", id_)
    else:
        RESERVATIONS.add(region, {"State": "active", "OwnerId": region.account}, id_=id_)


def _setting(mention: Mention, key: str) -> Any:
    """A node group's setting, its own or the default."""
    defaults = mention.nearby("node_group_defaults")
    return mention.nearby(key) or (defaults.get(key) if isinstance(defaults, dict) else None)


def _architecture(mention: Mention) -> str:
    types = _setting(mention, "instance_types")
    with suppress(AwsError):
        if isinstance(types, list) and types:
            return instances.hardware(str(types[0])).architecture
    return "arm64" if _setting(mention, "architecture") == "arm64" else "x86_64"


def _template(region: Region, mention: Mention, name: str, id_: str = "") -> None:
    template = launch_templates.add_template(region, name, {}, id_)
    wanted = str(mention.scopes[0].get("version")) if mention.under("^(id|name)$") else ""
    data: Json = {"MetadataOptions": {"HttpTokens": "required"}}
    if mention.nearby("has_instance_type"):
        data["InstanceType"] = "m7g.large" if _architecture(mention) == "arm64" else "m6i.large"
    if mention.nearby("has_image"):
        # No user data can name a cluster that does not exist yet, so the image is trusted to find it.
        fields = {"Architecture": _architecture(mention), "Os": "al2023", "FindsCluster": True}
        image = images.add_image(region, "", Name=f"seeded-{name}", OwnerId=region.account, **fields)
        data["ImageId"] = image["ImageId"]
    for _ in range(min(int(wanted), 1000) if wanted.isdecimal() else 1):
        launch_templates.add_version(template, data)


def _by_name(region: Region, mention: Mention) -> None:
    name, ends_with = mention.value, mention.path_ends_with
    if ends_with(r"ssh_key|key_name|ssh\.key") and name not in region.ec2.key_pairs:
        region.ec2.create_key_pair(name, key_type="ed25519", tags={})
    elif ends_with(r"instance_profile(_name|\.name)?"):
        _instance_profile(region, mention, "/", name)
    elif ends_with(r"launch_template(\.name)?") and not TEMPLATES.named(region, name):
        _template(region, mention, name)
    elif ends_with(PLACEMENT_KEYS) and not PLACEMENTS.named(region, name):
        instances.add_placement_group(region, {"GroupName": name, "Strategy": "cluster"}, {})
