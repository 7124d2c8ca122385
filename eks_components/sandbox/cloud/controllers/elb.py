"""The load balancers and target groups that controllers made. A caller can list and delete them."""

from dataclasses import dataclass

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region, Store
from eks_components.sandbox.cloud.ec2.occupants import TENANTS
from eks_components.sandbox.cloud.ec2.tables import tag_list

ROUTES = Routes()
SERVICE = "elasticloadbalancing"


@dataclass(eq=False)
class Balancer:
    arn: str
    name: str
    type: str
    scheme: str
    host: str
    vpc_id: str
    subnet_ids: list[str]
    security_groups: list[str]
    tags: dict[str, str]

    @property
    def label(self) -> str:
        return f"load balancer {self.name}"


@dataclass(eq=False)
class TargetGroup:
    arn: str
    name: str
    vpc_id: str
    balancer_arn: str
    tags: dict[str, str]


BALANCERS = Store[Balancer]()
TARGET_GROUPS = Store[TargetGroup]()


def add_balancer(region: Region, balancer: Balancer) -> None:
    BALANCERS.of(region)[balancer.arn] = TENANTS.of(region)[balancer.arn] = balancer


def remove_balancer(region: Region, arn: str) -> None:
    BALANCERS.of(region).pop(arn, None)
    TENANTS.of(region).pop(arn, None)


def _check_found(wanted: list[str], known: set[str], kind: str) -> None:
    if missing := set(wanted) - known:
        raise AwsError(f"{kind}NotFound", f"One or more not found: {', '.join(sorted(missing))}")


@ROUTES.serves(SERVICE)
def describe_load_balancers(call: Call) -> Json:
    balancers = BALANCERS.of(call.region).values()
    wanted = [*call.get("LoadBalancerArns", ()), *call.get("Names", ())]
    _check_found(wanted, {key for each in balancers for key in (each.arn, each.name)}, "LoadBalancer")
    return {
        "LoadBalancers": [
            {
                "LoadBalancerArn": each.arn,
                "LoadBalancerName": each.name,
                "DNSName": each.host,
                "Type": each.type,
                "Scheme": each.scheme,
                "VpcId": each.vpc_id,
                "State": {"Code": "active"},
                "AvailabilityZones": [{"SubnetId": id_} for id_ in each.subnet_ids],
                "SecurityGroups": each.security_groups,
            }
            for each in balancers
            if not wanted or {each.arn, each.name} & set(wanted)
        ]
    }


@ROUTES.serves(SERVICE)
def describe_target_groups(call: Call) -> Json:
    groups = TARGET_GROUPS.of(call.region).values()
    wanted = [*call.get("TargetGroupArns", ()), *call.get("Names", ())]
    _check_found(wanted, {key for each in groups for key in (each.arn, each.name)}, "TargetGroup")
    return {
        "TargetGroups": [
            {
                "TargetGroupArn": each.arn,
                "TargetGroupName": each.name,
                "VpcId": each.vpc_id,
                "LoadBalancerArns": list({each.balancer_arn} & BALANCERS.of(call.region).keys()),
            }
            for each in groups
            if (not wanted or {each.arn, each.name} & set(wanted))
            and call.get("LoadBalancerArn", each.balancer_arn) == each.balancer_arn
        ]
    }


@ROUTES.serves(SERVICE)
def describe_tags(call: Call) -> Json:
    things, arns = BALANCERS.of(call.region) | TARGET_GROUPS.of(call.region), call["ResourceArns"]
    if len(arns) > 20:
        raise AwsError("ValidationError", "You cannot specify more than 20 resources in one call")
    for arn in arns:
        _check_found([arn], set(things), "TargetGroup" if ":targetgroup/" in arn else "LoadBalancer")
    return {"TagDescriptions": [{"ResourceArn": arn, "Tags": tag_list(things[arn].tags)} for arn in arns]}


@ROUTES.serves(SERVICE)
def delete_load_balancer(call: Call) -> Json:
    remove_balancer(call.region, call["LoadBalancerArn"])
    return {}


@ROUTES.serves(SERVICE)
def delete_target_group(call: Call) -> Json:
    group = TARGET_GROUPS.of(call.region).get(call["TargetGroupArn"])
    if group and group.balancer_arn in BALANCERS.of(call.region):
        raise AwsError(
            "ResourceInUse", f"Target group '{group.arn}' is currently in use by a listener or a rule"
        )
    TARGET_GROUPS.of(call.region).pop(call["TargetGroupArn"], None)
    return {}
