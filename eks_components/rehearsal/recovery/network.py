"""The recipes for a VPC and its security groups. EC2 keeps no time of creation for most of these."""

from collections.abc import Callable
from functools import partial

from eks_components.rehearsal.recovery.recipe import ID, Given, Recipe, aws, equal, filters

_PEERS = ("cidrIpv4", "cidrIpv6", "prefixListId", "referencedSecurityGroupId")


def _security_group(given: Given) -> Recipe:
    """A half-made one has no rules yet."""
    query = f"SecurityGroups[?{given.names('GroupName')} && ! IpPermissions].[GroupId]"
    look = aws("ec2 describe-security-groups", query, filters=filters({"vpc-id": given("vpcId")}))
    return Recipe(look, [aws("ec2 delete-security-group", group_id=ID)])


def _rule(direction: str, given: Given) -> Recipe:
    group = given("securityGroupId")
    conditions = (
        equal("IsEgress", direction == "egress"),
        equal("IpProtocol", given("ipProtocol")),
        equal("to_string(FromPort)", given.get("fromPort") or "-1"),
        equal("to_string(ToPort)", given.get("toPort") or "-1"),
        equal(
            "(CidrIpv4 || CidrIpv6 || PrefixListId || ReferencedGroupInfo.GroupId)",
            "".join(map(given.get, _PEERS)),
        ),
    )
    query = f"SecurityGroupRules[?{' && '.join(conditions)}].[SecurityGroupRuleId]"
    return Recipe(
        aws("ec2 describe-security-group-rules", query, filters=filters({"group-id": group})),
        [aws(f"ec2 revoke-security-group-{direction}", group_id=group, security_group_rule_ids=ID)],
    )


def _vpc(given: Given) -> Recipe:
    which = filters({"tag:Name": given("tags", "Name"), "cidr": given("cidrBlock")})
    return Recipe(
        aws("ec2 describe-vpcs", "Vpcs[].[VpcId]", filters=which),
        [aws("ec2 delete-vpc", vpc_id=ID)],
        caution="Another stack's may be listed too. AWS refuses to delete one that has subnets.",
    )


def _range(given: Given) -> Recipe:
    is_it = f"{equal('CidrBlock', given('cidrBlock'))} && CidrBlockState.State == 'associated'"
    query = f"Vpcs[].CidrBlockAssociationSet[] | [?{is_it}].[AssociationId]"
    delete = aws("ec2 disassociate-vpc-cidr-block", association_id=ID)
    return Recipe(aws("ec2 describe-vpcs", query, vpc_ids=given("vpcId")), [delete])


def _subnet(given: Given) -> Recipe:
    which = filters({"vpc-id": given("vpcId"), "cidr-block": given("cidrBlock")})
    look = aws("ec2 describe-subnets", "Subnets[].[SubnetId]", filters=which)
    return Recipe(look, [aws("ec2 delete-subnet", subnet_id=ID)])


def _internet_gateway(given: Given) -> Recipe:
    vpc = given("vpcId")
    query = f"InternetGateways[?! Attachments || {equal('Attachments[0].VpcId', vpc)}].[InternetGatewayId]"
    return Recipe(
        aws("ec2 describe-internet-gateways", query, filters=filters({"tag:Name": given("tags", "Name")})),
        [
            aws("ec2 detach-internet-gateway", may_fail=True, internet_gateway_id=ID, vpc_id=vpc),
            aws("ec2 delete-internet-gateway", internet_gateway_id=ID),
        ],
    )


def _egress_gateway(given: Given) -> Recipe:
    is_it = equal("Attachments[0].VpcId", given("vpcId"))
    query = f"EgressOnlyInternetGateways[?{is_it}].[EgressOnlyInternetGatewayId]"
    delete = aws("ec2 delete-egress-only-internet-gateway", egress_only_internet_gateway_id=ID)
    return Recipe(aws("ec2 describe-egress-only-internet-gateways", query), [delete])


def _address(given: Given) -> Recipe:
    which = filters({"tag:Subnet": given("tags", "Subnet")})
    look = aws("ec2 describe-addresses", "Addresses[].[AllocationId]", filters=which)
    return Recipe(look, [aws("ec2 release-address", allocation_id=ID)])


def _nat_gateway(given: Given) -> Recipe:
    query = "NatGateways[?State == 'pending' || State == 'available'].[NatGatewayId, CreateTime]"
    return Recipe(
        aws("ec2 describe-nat-gateways", query, filter=filters({"subnet-id": given("subnetId")})),
        [
            aws("ec2 delete-nat-gateway", nat_gateway_id=ID),
            aws("ec2 wait nat-gateway-deleted", nat_gateway_ids=ID),
        ],
    )


def _route_table(given: Given) -> Recipe:
    which = filters({"vpc-id": given("vpcId"), "tag:Name": given("tags", "Name")})
    look = aws("ec2 describe-route-tables", "RouteTables[].[RouteTableId]", filters=which)
    return Recipe(look, [aws("ec2 delete-route-table", route_table_id=ID)])


def _association(given: Given) -> Recipe:
    is_it = equal("SubnetId", given("subnetId"))
    query = f"RouteTables[].Associations[] | [?{is_it}].[RouteTableAssociationId]"
    look = aws("ec2 describe-route-tables", query, route_table_ids=given("routeTableId"))
    return Recipe(look, [aws("ec2 disassociate-route-table", association_id=ID)])


def _route(given: Given) -> Recipe:
    table, ipv4 = given("routeTableId"), given.get("destinationCidrBlock")
    ipv6 = "" if ipv4 else given("destinationIpv6CidrBlock")
    key = "destinationCidrBlock" if ipv4 else "destinationIpv6CidrBlock"
    field = f"D{key[1:]}"
    query = f"RouteTables[].Routes[] | [?{equal(field, ipv4 or ipv6)}].[{field}]"
    delete = aws(
        "ec2 delete-route",
        route_table_id=table,
        destination_cidr_block=ipv4,
        destination_ipv6_cidr_block=ipv6,
    )
    look = aws("ec2 describe-route-tables", query, route_table_ids=table)
    return Recipe(look, [delete], exact=ipv4 or ipv6, output=key)


def _endpoint(given: Given) -> Recipe:
    which = filters({"vpc-id": given("vpcId"), "service-name": given("serviceName")})
    look = aws(
        "ec2 describe-vpc-endpoints", "VpcEndpoints[].[VpcEndpointId, CreationTimestamp]", filters=which
    )
    return Recipe(look, [aws("ec2 delete-vpc-endpoints", vpc_endpoint_ids=ID)])


RECIPES: dict[str, Callable[[Given], Recipe]] = {
    "ec2/egressOnlyInternetGateway": _egress_gateway,
    "ec2/eip": _address,
    "ec2/internetGateway": _internet_gateway,
    "ec2/natGateway": _nat_gateway,
    "ec2/route": _route,
    "ec2/routeTable": _route_table,
    "ec2/routeTableAssociation": _association,
    "ec2/securityGroup": _security_group,
    "ec2/subnet": _subnet,
    "ec2/vpc": _vpc,
    "ec2/vpcEndpoint": _endpoint,
    "ec2/vpcIpv4CidrBlockAssociation": _range,
    "vpc/securityGroupEgressRule": partial(_rule, "egress"),
    "vpc/securityGroupIngressRule": partial(_rule, "ingress"),
}
