"""Settings of the VPC, the API endpoint and security groups."""

from typing import Literal

from eks_components.spec.base import Id, Ids, Settings, Tags, setting

IpFamily = Literal["ipv4", "ipv6"]


class NetworkSpec(Settings):
    """A VPC that the library makes or, with `vpc_id` and `subnet_ids`, one of your own."""

    cidr: str = setting("10.0.0.0/16", "Range of a new VPC, /16 to /22.", "generation")
    zones: int | list[str] = setting(
        3, "How many zones (2 to 6) a new VPC has, or their names.", "generation"
    )
    nat: Literal["single", "per_zone", "none"] = setting("single", "NAT gateways of a new VPC.")
    endpoints: list[str] | None = setting(
        None,
        "Services that get a VPC endpoint in a new VPC, such as `s3` or `ecr.api`. "
        "Default: none, or with `nat: none` those that nodes need.",
    )
    pod_cidr: str | None = setting(
        None, "Custom networking in a new VPC: a second range, /16 to /25, for pods alone.", "roll"
    )
    public_subnet_tags: Tags = setting(dict, "More tags for the public subnets of a new VPC.")
    private_subnet_tags: Tags = setting(dict, "More tags for the private subnets of a new VPC.")

    vpc_id: Id | None = setting(None, "Your own VPC.", "generation")
    subnet_ids: Ids | None = setting(None, "Its subnets for nodes, in two or more zones.", "replace")
    control_plane_subnet_ids: Ids | None = setting(
        None, "Its subnets for the control plane. Default: `subnet_ids`. The zones cannot change."
    )
    pod_subnet_ids: Ids | None = setting(None, "Custom networking: its subnets for pods, one a zone.", "roll")


class EndpointSpec(Settings):
    """Where the Kubernetes API can be reached from."""

    private: bool = setting(True, "From inside the VPC.")
    public: bool = setting(False, "From the internet.")
    public_cidrs: list[str] = setting(list, "Who may reach the public endpoint. Default: everyone.")
    private_cidrs: list[str] = setting(list, "Ranges, such as a VPN's, that may reach the private endpoint.")


class RuleSpec(Settings):
    """A security group rule. It has exactly one of `cidr`, `security_group` and `prefix_list_id`."""

    direction: Literal["ingress", "egress"] = setting("ingress", "Inbound or outbound.", "replace")
    protocol: str = setting("tcp", "`tcp`, `udp`, `icmp`, `icmpv6`, `all` or a protocol number.")
    port: int | None = setting(None, "The port, or the first of a range. Needed for `tcp` and `udp`.")
    to_port: int | None = setting(None, "The last port of a range.")
    cidr: str | None = setting(None, "An IPv4 or IPv6 range at the other end.")
    security_group: Id | None = setting(
        None, "A group at the other end: an id, `self`, `control_plane` or `nodes`."
    )
    prefix_list_id: Id | None = setting(None, "A prefix list at the other end.")
    description: str | None = setting(None, "Description.")


class SecurityGroupSpec(Settings):
    """A security group that the library makes."""

    name: str | None = setting(None, "Exact name. By default it is generated.", "replace")
    name_prefix: str | None = setting(None, "Start of the generated name.", "replace")
    description: str | None = setting(None, "Description.", "replace")
    default_rules: bool = setting(True, "Add the rules that nodes and control plane need to talk.")
    rules: dict[str, RuleSpec] = setting(dict, "More rules, by name.")
    tags: Tags = setting(dict, "More tags for the group.")
