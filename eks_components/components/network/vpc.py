"""A VPC for a cluster: public and private subnets in each zone, and the private ones' way out."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, get_args

import pulumi_aws as aws
from pulumi import Input, Output, Resource, ResourceOptions

from eks_components.components.core import plain_mocks
from eks_components.components.core.arguments import Dict, expect, expect_one_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import checked, refuse, text
from eks_components.components.network.security_group import add_rules, security_group, untagged
from eks_components.render import subnets
from eks_components.spec import EdgeSubnetSpec, NetworkSpec, RuleSpec, SecurityGroupSpec
from eks_components.spec.network import IpFamily


class Network(Component):
    kind = "Network"

    def __init__(
        self,
        name: str,
        spec: NetworkSpec | Dict | None = None,
        *,
        ip_family: IpFamily = "ipv4",
        tags: Mapping[str, Input[str]] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        self.spec = spec = spec_of(name, NetworkSpec, spec)
        expect_one_of(name, "ip_family", ip_family, get_args(IpFamily))
        expect(name, "tags", tags, Mapping)
        if spec.vpc_id is not None:
            refuse("network.vpc_id", "Network makes a VPC. Give one of your own to Cluster instead.")
        if spec.edge_subnets and ip_family == "ipv6":
            refuse("network.edge_subnets", "they get no IPv6 range. Use `ipv4`, or a VPC of your own.")
        super().__init__(name, opts)
        self.ip_family, self._ipv6, self._tags = ip_family, ip_family == "ipv6", tags or {}

        self.zones = self._zones()
        self.vpc = aws.ec2.Vpc(
            name,
            cidr_block=spec.cidr,
            assign_generated_ipv6_cidr_block=self._ipv6,
            enable_dns_hostnames=True,
            enable_dns_support=True,
            tags=self._named(name),
            opts=child_of(self),
        )
        plain_mocks.complete(self.vpc)
        public = self._subnets("public", {"kubernetes.io/role/elb": "1", **spec.public_subnet_tags})
        private = self._subnets(
            "private", {"kubernetes.io/role/internal-elb": "1", **spec.private_subnet_tags}
        )
        pods = self._pod_subnets()
        internet = self._route_to_internet(public)
        self._private, self._tables = private, self._private_tables(private, pods)
        # What the private subnets' traffic to the internet comes from.
        self.egress_cidrs: list[Output[str]] = [self.vpc.ipv6_cidr_block] if self._ipv6 else []
        self._route_through_nat(self._tables, public, internet)
        self.edge_subnets = {k: (each, self._edge_subnet(k, each)) for k, each in spec.edge_subnets.items()}
        self.endpoints: dict[str, Resource] = {}
        default = subnets.NODE_ENDPOINTS if spec.nat == "none" else ()
        self.add_endpoints(default if spec.endpoints is None else spec.endpoints)

        self.vpc_id = self.vpc.id
        self.public_subnet_ids = [subnet.id for subnet in public]
        self.private_subnet_ids = [subnet.id for subnet in private]
        self.pod_subnet_ids = [subnet.id for subnet in pods]
        self.register_outputs(
            {
                "vpc_id": self.vpc_id,
                "public_subnet_ids": self.public_subnet_ids,
                "private_subnet_ids": self.private_subnet_ids,
            }
        )

    def _named(self, name: str, more: Mapping[str, Input[str]] | None = None) -> dict[str, Input[str]]:
        return {**self._tags, "Name": name, **(more or {})}

    def _zones(self) -> list[Output[str]]:
        wanted = self.spec.zones
        if isinstance(wanted, list):
            return [Output.from_input(zone) for zone in wanted]

        def enough(zones: list[str]) -> None:
            if len(zones) < wanted:
                refuse(
                    "network.zones", f"{wanted} is more than EKS can use here ({', '.join(zones)}). Lower it."
                )

        zones = checked(self.lookups.zones, enough)
        return [zones[index] for index in range(wanted)]

    def _subnets(self, tier: str, tags: Mapping[str, Input[str]]) -> list[aws.ec2.Subnet]:
        public = tier == "public"
        ipv4_cidr = subnets.public_cidr if public else subnets.private_cidr
        made = []
        for index, zone in enumerate(self.zones):
            name = f"{self.logical_name}-{tier}-{index + 1}"
            ipv6_cidr = partial(subnets.ipv6_cidr, zone=index, public=public)
            made.append(
                aws.ec2.Subnet(
                    name,
                    vpc_id=self.vpc.id,
                    availability_zone=zone,
                    cidr_block=ipv4_cidr(self.spec.cidr, index),
                    ipv6_cidr_block=self.vpc.ipv6_cidr_block.apply(ipv6_cidr) if self._ipv6 else None,
                    assign_ipv6_address_on_creation=self._ipv6,
                    map_public_ip_on_launch=public,  # EKS requires it of a public subnet with nodes.
                    tags=self._named(name, tags),
                    opts=child_of(self),
                )
            )
        return made

    def _pod_subnets(self) -> list[aws.ec2.Subnet]:
        cidr = self.spec.pod_cidr
        if not cidr:
            return []
        block = aws.ec2.VpcIpv4CidrBlockAssociation(
            f"{self.logical_name}-pods", vpc_id=self.vpc.id, cidr_block=cidr, opts=child_of(self)
        )
        return [
            aws.ec2.Subnet(
                name := f"{self.logical_name}-pods-{index + 1}",
                vpc_id=self.vpc.id,
                availability_zone=zone,
                cidr_block=subnets.private_cidr(cidr, index),
                tags=self._named(name),
                opts=child_of(self, depends_on=[block]),  # Its range must be the VPC's first.
            )
            for index, zone in enumerate(self.zones)
        ]

    def _edge_subnet(self, key: str, spec: EdgeSubnetSpec) -> Output[str]:
        """It has no tags for load balancers or Karpenter, so only the groups that name it use it."""
        name = f"{self.logical_name}-edge-{key}"
        fixed = {
            f"network.edge_subnets.{key}.{setting}": text(getattr(spec, setting))
            for setting in ("zone", "outpost_arn", "public")
        }
        refusal = "changing it needs a new subnet, which is made while the old one runs. Change `cidr` too."
        lock = Lock(name, Fixed(fixed, refusal, scope=spec.cidr), opts=child_of(self))
        subnet = aws.ec2.Subnet(
            name,
            vpc_id=self.vpc.id,
            availability_zone=spec.zone,
            outpost_arn=spec.outpost_arn,
            cidr_block=spec.cidr,
            map_public_ip_on_launch=spec.public,
            tags=self._named(name),
            opts=child_of(self, depends_on=[lock]),
        )
        self._associate(name, subnet, self._public_table if spec.public else self._tables[0])
        return subnet.id

    def _table(self, name: str) -> aws.ec2.RouteTable:
        return aws.ec2.RouteTable(name, vpc_id=self.vpc.id, tags=self._named(name), opts=child_of(self))

    def _associate(self, name: str, subnet: aws.ec2.Subnet, table: aws.ec2.RouteTable) -> Resource:
        return aws.ec2.RouteTableAssociation(
            name, subnet_id=subnet.id, route_table_id=table.id, opts=child_of(self)
        )

    def _route(
        self, name: str, table: aws.ec2.RouteTable, *, ipv6: bool = False, **target: Output[str]
    ) -> Resource:
        everywhere = (
            {"destination_ipv6_cidr_block": "::/0"} if ipv6 else {"destination_cidr_block": "0.0.0.0/0"}
        )
        args: dict[str, Any] = {"route_table_id": table.id, **everywhere, **target}
        return aws.ec2.Route(f"{name}-ipv6" if ipv6 else name, **args, opts=child_of(self))

    def _route_to_internet(self, public: list[aws.ec2.Subnet]) -> aws.ec2.InternetGateway:
        name = f"{self.logical_name}-public"
        gateway = aws.ec2.InternetGateway(
            self.logical_name,
            vpc_id=self.vpc.id,
            tags=self._named(self.logical_name),
            # The provider would move it to a new VPC while the old cluster still runs.
            opts=child_of(self, replace_on_changes=["vpcId"]),
        )
        self._public_table = table = self._table(name)
        self._route(name, table, gateway_id=gateway.id)
        if self._ipv6:
            self._route(name, table, ipv6=True, gateway_id=gateway.id)
        for number, subnet in enumerate(public, 1):
            self._associate(f"{name}-{number}", subnet, table)
        return gateway

    def _private_tables(
        self, private: list[aws.ec2.Subnet], pods: list[aws.ec2.Subnet]
    ) -> list[aws.ec2.RouteTable]:
        """One for each zone whatever `nat` is, so that changing `nat` only changes routes."""
        name = self.logical_name
        tables = [self._table(f"{name}-private-{number}") for number in range(1, len(private) + 1)]
        for tier, members in (("private", private), ("pods", pods)):
            for number, (subnet, table) in enumerate(zip(members, tables, strict=False), 1):
                self._associate(f"{name}-{tier}-{number}", subnet, table)
        if self._ipv6:
            gateway = aws.ec2.EgressOnlyInternetGateway(
                name, vpc_id=self.vpc.id, tags=self._named(name), opts=child_of(self)
            )
            for number, table in enumerate(tables, 1):
                self._route(f"{name}-private-{number}", table, ipv6=True, egress_only_gateway_id=gateway.id)
        return tables

    def _route_through_nat(
        self, tables: list[aws.ec2.RouteTable], public: list[aws.ec2.Subnet], internet: Resource
    ) -> None:
        if self.spec.nat == "none":
            return
        homes = public if self.spec.nat == "per_zone" else public[:1]
        gateways = [
            self._nat(f"{self.logical_name}-nat-{n}", subnet, internet) for n, subnet in enumerate(homes, 1)
        ]
        for index, table in enumerate(tables):
            gateway = gateways[index % len(gateways)]
            self._route(f"{self.logical_name}-private-{index + 1}", table, nat_gateway_id=gateway.id)

    def _nat(self, name: str, subnet: aws.ec2.Subnet, internet: Resource) -> aws.ec2.NatGateway:
        address = aws.ec2.Eip(
            name,
            domain="vpc",
            tags=self._named(name, {"Subnet": subnet.id}),
            # A gateway in a new subnet is made while the old one still holds the old address.
            opts=child_of(self, replace_on_changes=["tags.Subnet"]),
        )
        plain_mocks.complete(address)
        self.egress_cidrs.append(Output.concat(address.public_ip, "/32"))
        return aws.ec2.NatGateway(
            name,
            allocation_id=address.id,
            subnet_id=subnet.id,
            tags=self._named(name),
            # It fails in a VPC with no gateway, and blocks detaching it.
            opts=child_of(self, depends_on=[internet]),
        )

    def add_endpoints(self, services: Sequence[str]) -> list[Resource]:
        """The VPC's endpoint for each of these services, made if it has none."""
        private, tables = self._private, self._tables
        for service in (service for service in services if service not in self.endpoints):
            name = f"{self.logical_name}-{service}"
            interface = self._endpoint_group if service not in subnets.GATEWAY_ENDPOINTS else None
            self.endpoints[service] = aws.ec2.VpcEndpoint(
                name,
                vpc_id=self.vpc.id,
                service_name=self.lookups.region.apply(partial(subnets.endpoint_service, service)),
                vpc_endpoint_type="Interface" if interface else "Gateway",
                route_table_ids=None if interface else [table.id for table in tables],
                subnet_ids=[subnet.id for subnet in private] if interface else None,
                security_group_ids=[interface.id] if interface else None,
                private_dns_enabled=True if interface else None,
                tags=self._named(name),
                opts=child_of(self),
            )
        return [self.endpoints[service] for service in services]

    @cached_property
    def _endpoint_group(self) -> aws.ec2.SecurityGroup:
        name = f"{self.logical_name}-endpoints"
        group = security_group(
            self,
            name,
            SecurityGroupSpec(),
            stem=name,
            purpose="VPC endpoints",
            vpc_id=self.vpc.id,
            tags=untagged(self._tags),
        )
        ranges = {"vpc": self.spec.cidr, "pods": self.spec.pod_cidr}
        add_rules(
            self, name, group.id, {k: RuleSpec(port=443, cidr=cidr) for k, cidr in ranges.items() if cidr}
        )
        return group
