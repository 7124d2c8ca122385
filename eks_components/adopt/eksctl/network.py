"""The VPC, the endpoint, and the subnets that groups choose from."""

from dataclasses import dataclass, field

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.fields import Fields

_NAT = {"single": "single", "highlyavailable": "per_zone", "disable": "none"}
_PRIVATE_CLUSTER_ENDPOINTS = ("ec2", "ecr.api", "ecr.dkr", "s3", "sts")
_OWN_VPC = "belongs to an existing VPC. Add `vpc.id` and `vpc.subnets`, or delete this."


@dataclass(frozen=True)
class Subnet:
    id: str
    alias: str
    zone: str
    public: bool


@dataclass(frozen=True)
class Subnets:
    """The subnets of an existing VPC. There are none when the library makes the VPC."""

    known: list[Subnet] = field(default_factory=list)

    def ids(self, *, public: bool, zones: list[str] | None = None) -> list[str]:
        return [s.id for s in self.known if s.public == public and (not zones or s.zone in zones)]

    @property
    def default(self) -> list[str]:
        """What the spec's `network.subnet_ids` holds."""
        private = self.ids(public=False)
        return private if len(private) > 1 else [subnet.id for subnet in self.known]

    def named(self, fields: Fields, key: str) -> list[str]:
        """The ids of a list of subnets, each given by its id or by its key under `vpc.subnets`."""
        if not self.known:
            fields.unsupported(key, _OWN_VPC)
            return []
        aliases = {subnet.alias: subnet.id for subnet in self.known}
        ids = []
        for index, name in enumerate(fields.texts(key)):
            if name in aliases or name.startswith("subnet-"):
                ids.append(aliases.get(name, name))
            else:
                fields.report.mistake(
                    (*fields.path, key, index), f"`vpc.subnets` has no id for {name!r}. Add it."
                )
        return ids


def network_settings(config: Fields, region: str) -> tuple[Tree, Subnets]:
    vpc, kubernetes = config.section("vpc"), config.section("kubernetesNetworkConfig")
    subnets = _subnets(vpc)
    private = config.section("privateCluster").flag("enabled")
    _check_vpc_endpoints(config.section("privateCluster"), own_vpc=bool(subnets.known))
    vpc.no_effect("manageSharedNodeSecurityGroupRules", "nodes reach each other through the cluster's group.")
    network = _existing_vpc(config, subnets) if subnets.known else _new_vpc(config, region, private)
    settings = compact(
        network=network,
        ip_family=unless((kubernetes.text("ipFamily") or "ipv4").lower(), "ipv4"),
        service_cidr=kubernetes.text("serviceIPv4CIDR"),
        endpoint=_endpoint(vpc, private, has_nat=network.get("nat") != "none"),
        security_group_ids=_security_groups(vpc, subnets),
    )
    return settings, subnets


def _check_vpc_endpoints(cluster: Fields, *, own_vpc: bool) -> None:
    if not cluster.flag("enabled"):
        cluster.spare("additionalEndpointServices skipEndpointCreation", "the cluster is not private.")
        return
    skipped = cluster.flag("skipEndpointCreation")
    if own_vpc and not skipped:
        cluster.refuse(
            "enabled",
            "the library adds no endpoints to a VPC of your own. "
            "Make them, and add `skipEndpointCreation: true`.",
        )
    elif skipped and not own_vpc:
        cluster.refuse("skipEndpointCreation", "would leave the nodes of a new VPC no way to AWS. Delete it.")


def _subnets(vpc: Fields) -> Subnets:
    known = []
    for topology in ("private", "public"):
        listed = vpc.section("subnets").section(topology)
        for alias in listed:
            subnet = listed.section(alias)
            if subnet_id := subnet.text("id"):
                subnet.no_effect("cidr", "the subnet's id is enough.")
                known.append(Subnet(subnet_id, alias, subnet.text("az") or alias, topology == "public"))
            elif "id" in vpc:
                subnet.refuse_all("a subnet is not looked up by its range or zone. Give its `id`.")
            else:
                subnet.refuse_all(
                    "the library lays out a new VPC itself. "
                    "Delete `subnets`, and list the zones in `availabilityZones`."
                )
    if "id" in vpc and not known:
        vpc.refuse(
            "id", "an existing VPC needs its subnets. List them, each with its `id`, in `vpc.subnets`."
        )
    elif known and "id" not in vpc:
        vpc.refuse("id", "is missing, and a VPC is not looked up by its subnets. Add it.")
    return Subnets(known)


def _existing_vpc(config: Fields, subnets: Subnets) -> Tree:
    vpc = config.section("vpc")
    for key in ("cidr", "nat", "autoAllocateIPv6", "ipv6Cidr", "ipv6Pool"):
        vpc.no_effect(key, "the VPC is your own, and stays as it is.")
    config.no_effect("availabilityZones", "the subnets decide the zones.")
    private = subnets.ids(public=False)
    usual = private if vpc.flag("controlPlaneOnPrivateSubnets") else private + subnets.ids(public=True)
    return compact(
        vpc_id=vpc.text("id"),
        subnet_ids=subnets.default,
        control_plane_subnet_ids=unless(vpc.texts("controlPlaneSubnetIDs") or usual, subnets.default),
    )


def _new_vpc(config: Fields, region: str, private: bool) -> Tree:
    vpc = config.section("vpc")
    vpc.unsupported("controlPlaneSubnetIDs", _OWN_VPC)
    vpc.refuse_if_on(
        "autoAllocateIPv6", "only an IPv6 cluster's VPC gets an IPv6 range. Delete this, or use your own VPC."
    )
    vpc.unsupported(
        "hostnameType",
        "nodes are named by their address. Delete this, or use your own VPC.",
        unless="ip-name",
    )
    if "controlPlaneOnPrivateSubnets" in vpc and not vpc.flag("controlPlaneOnPrivateSubnets"):
        vpc.no_effect(
            "controlPlaneOnPrivateSubnets", "in a new VPC the control plane is always in private subnets."
        )
    gateway = vpc.section("nat").text("gateway") or ("Disable" if private else "Single")
    network = compact(
        cidr=vpc.text("cidr") or "192.168.0.0/16",
        zones=config.texts("availabilityZones") or (2 if region == "us-east-1" else 3),
        nat=unless(_NAT.get(gateway.lower(), gateway), "single"),
    )
    if private:
        extra = config.section("privateCluster").texts("additionalEndpointServices")
        network["endpoints"] = list(dict.fromkeys([*_PRIVATE_CLUSTER_ENDPOINTS, *extra]))
    elif network.get("nat") == "none":
        network["endpoints"] = []
    return network


def _endpoint(vpc: Fields, private_cluster: bool, *, has_nat: bool) -> Tree:
    access = vpc.section("clusterEndpoints")
    public = access.flag("publicAccess", default=not private_cluster)
    cidrs = vpc.texts("publicAccessCIDRs") if public else []
    if public and "publicAccessCIDRs" in vpc and not cidrs:
        vpc.refuse("publicAccessCIDRs", "is empty, which opens the endpoint to everyone. List your ranges.")
    nodes_need_private = not has_nat or (bool(cidrs) and "0.0.0.0/0" not in cidrs)
    private = access.flag("privateAccess", default=private_cluster or nodes_need_private)
    endpoint = compact(public=public, private=private, public_cidrs=cidrs)
    if private and not (vpc.asks("securityGroup") or vpc.asks("controlPlaneSecurityGroupIDs")):
        endpoint |= compact(private_cidrs=vpc.texts("extraCIDRs") + vpc.texts("extraIPv6CIDRs"))
    vpc.spare("publicAccessCIDRs", "the public endpoint is off.")
    vpc.spare(
        "extraCIDRs extraIPv6CIDRs", "the private endpoint is off, or has a security group of your own."
    )
    return endpoint


def _security_groups(vpc: Fields, subnets: Subnets) -> list[str]:
    keys = ("securityGroup", "controlPlaneSecurityGroupIDs", "sharedNodeSecurityGroup")
    if not subnets.known:
        for key in keys:
            vpc.unsupported(key, _OWN_VPC)
        return []
    own = vpc.text("securityGroup")
    return [*([own] if own else []), *vpc.texts("controlPlaneSecurityGroupIDs")]
