"""Settings of the VPC, the API endpoint and security groups."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from eks_components.spec import values as v
from eks_components.spec.base import ON_OR_ABSENT, Settings
from eks_components.spec.changes import Replaces, ReplacesCluster, Rolls, Updates
from eks_components.spec.narrowing import Narrowed, Narrowing

IpFamily = Literal["ipv4", "ipv6"]


def is_edge_zone(zone: str) -> bool:
    """A Local Zone or a Wavelength Zone, whose name goes on after its region's: us-west-2-lax-1a."""
    return bool(re.search(r"-\d+-[a-z]", zone))


def _protocol(value: Any) -> Any:
    """One spelling for each protocol, so that a check or a duplicate is not missed for another."""
    text = str(value).lower() if type(value) is int or isinstance(value, str) else None
    names = {"-1": "all", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
    return value if text is None else names.get(text, text)


_TEXT = r"[\w .:/()#,@\[\]+=&;{}!$*-]+"
_CHARACTERS = "letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*"
GroupName = Annotated[str, v.name(255, f"(?!sg-){_TEXT}", f"{_CHARACTERS}, not starting with sg-")]
Description = Annotated[str, v.name(255, _TEXT, _CHARACTERS)]
Port = Annotated[int, Field(ge=-1, le=65535)]
Protocol = Annotated[
    str,
    v.shape(
        r"tcp|udp|icmp|icmpv6|all|1?\d?\d|2[0-4]\d|25[0-5]",
        "a protocol",
        "Use tcp, udp, icmp, icmpv6, all, or a number up to 255.",
    ),
    BeforeValidator(_protocol, json_schema_input_type=str | int),
]
Peer = Annotated[
    v.Id,
    v.id_shape(
        r"self|control_plane|nodes|(\d{12}/)?sg-[0-9a-zA-Z-]+",
        "a security group",
        "Give an id like sg-0a1b2c3d, or self, control_plane or nodes.",
    ),
]
Service = Annotated[
    str,
    v.shape(
        r"(?!com\.amazonaws\.)[a-z0-9][a-z0-9.-]*", "the short name of a service", "Give one like ecr.api."
    ),
]
OutpostArn = Annotated[
    v.Id,
    v.shape(
        r"arn:aws[a-z-]*:outposts:[a-z0-9-]+:\d{12}:outpost/op-[0-9a-f]+",
        "the ARN of an Outpost",
        "Give one like arn:aws:outposts:eu-west-1:111122223333:outpost/op-0a1b2c3d4e5f60001.",
    ),
]
Zones = Annotated[
    Annotated[int, Field(ge=2, le=6), Tag("count")]
    | Annotated[v.Unique[v.Zone], Field(min_length=2, max_length=6), Tag("names")],
    Discriminator(lambda value: "names" if isinstance(value, list | tuple) else "count"),
]


class EdgeSubnetSpec(Settings):
    """A subnet for nodes in a Local Zone or on an Outpost."""

    zone: Replaces[v.Zone]
    """A Local Zone that the account has opted in to, or the Outpost's zone. A change needs a new `cidr`."""
    cidr: Replaces[Annotated[str, v.ipv4_range(19, 28)]]
    """A range in the last eighth of the VPC, such as 10.0.224.0/22."""
    outpost_arn: Replaces[OutpostArn | None] = None
    """The Outpost. A change needs a new `cidr`."""
    public: Replaces[bool] = False
    """Give nodes public addresses, in place of the first zone's way out. A change needs a new `cidr`."""


class NetworkSpec(Settings):
    """A VPC that the library makes or, with `vpc_id` and `subnet_ids`, one of your own."""

    cidr: ReplacesCluster[Annotated[str, v.ipv4_range(16, 22)]] = "10.0.0.0/16"
    """Range of a new VPC, /16 to /22."""
    zones: ReplacesCluster[Zones] = 3
    """How many zones (2 to 6) a new VPC has, or their names."""
    nat: Updates[Literal["single", "per_zone", "none"]] = "single"
    """NAT gateways of a new VPC."""
    endpoints: Updates[v.Unique[Service] | None] = None
    """Services that get a VPC endpoint in a new VPC, such as `s3` or `ecr.api`. Default: none, or with `nat:
    none` those that nodes need.
    """
    pod_cidr: Rolls[Annotated[str, v.ipv4_range(16, 25)] | None] = None
    """Custom networking in a new VPC: a second range, /16 to /25, for pods alone."""
    public_subnet_tags: Updates[v.Tags] = {}
    """More tags for the public subnets of a new VPC."""
    private_subnet_tags: Updates[v.Tags] = {}
    """More tags for the private subnets of a new VPC."""
    edge_subnets: Updates[dict[v.Key, EdgeSubnetSpec]] = {}
    """More subnets of a new VPC, in Local Zones or on Outposts, for the groups that name them."""

    vpc_id: ReplacesCluster[v.VpcId | None] = None
    """Your own VPC."""
    subnet_ids: Replaces[v.SubnetIds | None] = None
    """Its subnets for nodes, in two or more zones."""
    control_plane_subnet_ids: Updates[v.SubnetIds | None] = None
    """Its subnets for the control plane. Default: `subnet_ids`. The zones cannot change."""
    pod_subnet_ids: Rolls[v.SubnetIds | None] = None
    """Custom networking: its subnets for pods, one a zone."""


class EndpointSpec(Narrowed):
    """Where the Kubernetes API can be reached from."""

    narrowed_by = "public_cidrs"

    private: Updates[bool] = True
    """From inside the VPC."""
    public: Updates[bool] = False
    """From the internet."""
    public_cidrs: Updates[Narrowing[v.Unique[v.Cidr]]] = []
    """Who may reach the public endpoint. Default: everyone. Refused if written but empty."""
    private_cidrs: Updates[v.Unique[v.Cidr]] = []
    """Ranges, such as a VPN's, that may reach the private endpoint."""

    def limits_nodes(self) -> bool:
        """Whether nodes have to use the public endpoint, and only some addresses may."""
        return not self.private and bool(self.public_cidrs) and "0.0.0.0/0" not in (self.public_cidrs or ())


class RuleSpec(Settings):
    """A security group rule. It has exactly one of `cidr`, `security_group` and `prefix_list_id`."""

    direction: Replaces[Literal["ingress", "egress"]] = "ingress"
    """Inbound or outbound."""
    protocol: Updates[Protocol] = "tcp"
    """`tcp`, `udp`, `icmp`, `icmpv6`, `all` or a protocol number."""
    port: Updates[Port | None] = None
    """The port, or the first of a range. Needed for `tcp` and `udp`."""
    to_port: Updates[Port | None] = None
    """The last port of a range."""
    cidr: Updates[v.Cidr | None] = None
    """An IPv4 or IPv6 range at the other end."""
    security_group: Updates[Peer | None] = None
    """A group at the other end: an id, `self`, `control_plane` or `nodes`. The last two mean EKS's own group
    where the library makes none.
    """
    prefix_list_id: Updates[v.PrefixListId | None] = None
    """A prefix list at the other end."""
    description: Updates[Description | None] = None
    """Description."""


class SecurityGroupSpec(Settings):
    """A security group that the library makes."""

    switch = ON_OR_ABSENT

    name: Replaces[GroupName | None] = None
    """Exact name. By default it is generated."""
    name_prefix: Replaces[GroupName | None] = None
    """Start of the generated name."""
    description: Replaces[Description | None] = None
    """Description."""
    default_rules: Updates[bool] = True
    """In `node_security_group`: the rules that nodes need to work."""
    rules: Updates[dict[v.Key, RuleSpec]] = {}
    """More rules, by name."""
    tags: Updates[v.Tags] = {}
    """More tags for the group."""
