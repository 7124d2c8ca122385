"""Plausible results for the lookups of an EKS program. Any other lookup gets its arguments back."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eks_components.testing.account import Account, digits
from eks_components.testing.placeholder_machines import instance_type
from eks_components.testing.placeholder_outputs import cluster_outputs
from eks_components.testing.records import Lookup, dotted

Values = dict[str, Any]

# Not a private range, so that an invented VPC never overlaps a service range that is fine in the real one.
EXISTING_VPC_PREFIX = "198.19"


def answer(lookup: Lookup, account: Account) -> Values:
    build = _ANSWERS.get(dotted(lookup.token))
    result = build(lookup.args, account) if build else {}
    return {"id": digits(lookup.token, 8)} | lookup.args | result


def _cluster(args: Values, account: Account) -> Values:
    made = account.made.get(args["name"], {})
    version = {"version": made["version"]} if "version" in made else {}
    return cluster_outputs(args["name"], {}, account) | version


def _partition(_: Values, account: Account) -> Values:
    reverse = ".".join(reversed(account.dns_suffix.split(".")))
    name = account.partition
    return {"id": name, "partition": name, "dnsSuffix": account.dns_suffix, "reverseDnsPrefix": reverse}


def _caller(_: Values, account: Account) -> Values:
    arn = account.deployer or account.arn("sts", "assumed-role/deployer/session")
    return {"id": account.id, "accountId": account.id, "arn": arn, "userId": "AROAEXAMPLE:session"}


def _session_context(args: Values, _: Account) -> Values:
    arn = args["arn"]
    if assumed := re.fullmatch(r"arn:([^:]+):sts::(\d+):assumed-role/([^/]+)/(.+)", arn):
        partition, account, role, session = assumed.groups()
        issuer = f"arn:{partition}:iam::{account}:role/{role}"
        return {"issuerArn": issuer, "issuerName": role, "sessionName": session}
    return {"issuerArn": arn, "issuerName": arn.rpartition("/")[2], "sessionName": ""}


def _roles(args: Values, account: Account) -> Values:
    """Only a role of IAM Identity Center's is taken to exist, since its path is the same everywhere."""
    name = re.fullmatch(r"\^(AWSReservedSSO_.*)\$", args.get("nameRegex", ""))
    names = [name[1].replace("\\", "")] if name else []
    return {
        "names": names,
        "arns": [account.arn("iam", f"role/aws-reserved/sso.amazonaws.com/{n}") for n in names],
    }


def _service_principal(args: Values, account: Account) -> Values:
    is_chinese_ec2 = account.partition == "aws-cn" and args["serviceName"] == "ec2"
    suffix = account.dns_suffix if is_chinese_ec2 else "amazonaws.com"
    return {"name": f"{args['serviceName']}.{suffix}", "suffix": suffix, "region": account.region}


def _zones(args: Values, account: Account) -> Values:
    excluded = {*args.get("excludeNames", ()), *args.get("excludeZoneIds", ())}
    kept = {name: id_ for name, id_ in account.zones.items() if excluded.isdisjoint((name, id_))}
    for named in (each["values"] for each in args.get("filters", ()) if each["name"] == "zone-name"):
        # Of any region, as a bare spec names none. Accounts differ in their letters.
        kept = {
            name: replace(account, region=name[:-1]).zones.get(name, f"{name[:-1]}-az0")
            for name in named
            if name[-1] <= "f"
        }
    return {"names": list(kept), "zoneIds": list(kept.values())}


def _subnet(args: Values, account: Account) -> Values:
    id_ = args.get("id") or f"subnet-0{digits(str(args), 16)}"
    index = account.subnets.setdefault(id_, len(account.subnets))
    zone, zone_id = account.subnet_zone(index)
    return {
        "id": id_,
        "arn": account.arn("ec2", f"subnet/{id_}"),
        "availabilityZone": zone,
        "availabilityZoneId": zone_id,
        "availableIpAddressCount": 251,
        "cidrBlock": f"{EXISTING_VPC_PREFIX}.{index % 256}.0/24",
        "ipv6CidrBlock": f"2001:db8:1234:1a{index % 256:02x}::/64",
        "mapPublicIpOnLaunch": False,
        "vpcId": args.get("vpcId", f"vpc-0{digits(account.region, 16)}"),
    } | account.made.get(id_, {})


def _vpc(args: Values, account: Account) -> Values:
    id_ = args.get("id") or f"vpc-0{digits(account.region, 16)}"
    made = account.made.get(id_, {})
    cidr = made.get("cidrBlock", f"{EXISTING_VPC_PREFIX}.0.0/16")
    return {
        "id": id_,
        "arn": account.arn("ec2", f"vpc/{id_}"),
        "cidrBlock": cidr,
        "cidrBlockAssociations": [
            {"associationId": "vpc-cidr-assoc-0", "cidrBlock": cidr, "state": "associated"}
        ],
        "ipv6CidrBlock": "2001:db8:1234:1a00::/56",
        "enableDnsHostnames": True,
        "enableDnsSupport": True,
    } | made


def _parameter(args: Values, account: Account) -> Values:
    name = args["name"]
    version = found.group() if (found := re.search(r"\d\.\d+", name)) else "1.35"
    value = {
        "image_id": f"ami-0{digits(f'{account.region}{name}', 16)}",
        "release_version": f"{version}.0-20260101",
        "image_version": "1.50.0-0a1b2c3d",
    }.get(name.rpartition("/")[2], "placeholder")
    arn = account.arn("ssm", f"parameter/{name.lstrip('/')}")
    return {"id": name, "arn": arn, "type": "String", "value": value, "insecureValue": value, "version": 1}


def _launch_template(args: Values, account: Account) -> Values:
    id_ = args.get("id") or f"lt-0{digits(str(args), 16)}"
    made = account.made.get(id_, {})
    return {
        "id": id_,
        "name": args.get("name", made.get("name", id_)),
        "latestVersion": 1,
        "defaultVersion": 1,
    }


def _policy_document(args: Values, _: Account) -> Values:
    sources = [*args.get("sourcePolicyDocuments", ()), *args.get("overridePolicyDocuments", ())]
    statements = [statement for source in sources for statement in json.loads(source)["Statement"]]
    statements += map(_statement, args.get("statements", ()))
    text = json.dumps({"Version": "2012-10-17", "Statement": statements})
    return {"json": text, "minifiedJson": text}


def _statement(given: Values) -> Values:
    lists = {
        "actions": "Action",
        "notActions": "NotAction",
        "resources": "Resource",
        "notResources": "NotResource",
    }
    statement: Values = {"Effect": given.get("effect", "Allow")}
    statement |= {field: given[key] for key, field in (lists | {"sid": "Sid"}).items() if key in given}
    for principal in given.get("principals", ()):
        statement.setdefault("Principal", {}).setdefault(principal["type"], []).extend(
            principal["identifiers"]
        )
    for condition in given.get("conditions", ()):
        tests = statement.setdefault("Condition", {}).setdefault(condition["test"], {})
        tests[condition["variable"]] = condition["values"]
    return statement


def _ids(prefix: str) -> Callable[[Values, Account], Values]:
    return lambda args, _: {"ids": [f"{prefix}-0{digits(f'{args}{index}', 16)}" for index in range(3)]}


def _iam(arn_type: str) -> Callable[[Values, Account], Values]:
    return lambda args, account: {
        "arn": args.get("arn") or account.arn("iam", f"{arn_type}/{args.get('name')}")
    }


_ANSWERS: dict[str, Callable[[Values, Account], Values]] = {
    "aws.getAvailabilityZones": _zones,
    "aws.getCallerIdentity": _caller,
    "aws.getDefaultTags": lambda _, __: {"tags": {}},
    "aws.getPartition": _partition,
    "aws.getRegion": lambda _, account: dict.fromkeys(("id", "name", "region"), account.region),
    "aws.getServicePrincipal": _service_principal,
    "aws.cloudwatch.getLogGroups": lambda _, __: {"logGroupNames": []},
    "aws.ec2.getAmi": lambda args, _: (
        dict.fromkeys(("id", "imageId"), f"ami-0{digits(str(args), 16)}") | {"rootDeviceName": "/dev/xvda"}
    ),
    "aws.ec2.getInstanceType": lambda args, _: instance_type(args["instanceType"]),
    "aws.ec2.getLaunchTemplate": _launch_template,
    "aws.ec2.getNatGateway": lambda _, __: {"publicIp": "198.51.100.10"},
    "aws.ec2.getRouteTable": lambda args, _: (
        dict.fromkeys(("id", "routeTableId"), f"rtb-0{digits(str(args), 16)}")
        | {"routes": [{"cidrBlock": "0.0.0.0/0", "natGatewayId": f"nat-0{digits(str(args), 16)}"}]}
    ),
    "aws.ec2.getRouteTables": _ids("rtb"),
    "aws.ec2.getSecurityGroup": lambda args, _: {"id": args.get("id", f"sg-0{digits(str(args), 16)}")},
    "aws.ec2.getSubnet": _subnet,
    "aws.ec2.getSubnets": _ids("subnet"),
    "aws.ec2.getVpc": _vpc,
    "aws.eks.getAddonVersion": lambda _, __: {"version": "v1.0.0-eksbuild.1"},
    "aws.eks.getCluster": _cluster,
    "aws.eks.getClusterAuth": lambda _, __: {"token": "k8s-aws-v1.placeholder"},
    "aws.eks.getClusters": lambda _, __: {"names": []},
    "aws.eks.getNodeGroups": lambda _, __: {"names": []},
    "aws.iam.getInstanceProfile": _iam("instance-profile"),
    "aws.iam.getPolicy": _iam("policy"),
    "aws.iam.getPolicyDocument": _policy_document,
    "aws.iam.getRole": _iam("role"),
    "aws.iam.getRoles": _roles,
    "aws.iam.getSessionContext": _session_context,
    "aws.ssm.getParameter": _parameter,
}
