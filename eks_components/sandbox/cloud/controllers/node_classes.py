"""What an EC2NodeClass, or a NodeClass of Auto Mode, selects in AWS."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.controllers.objects import digest, name_of
from eks_components.sandbox.cloud.controllers.operators import Operator, Refused
from eks_components.sandbox.cloud.ec2 import images
from eks_components.sandbox.cloud.ec2.tables import GROUPS, IMAGES
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal

_AMI_TYPES = {
    "al2": ("AL2_x86_64", "AL2_ARM_64"),
    "al2023": ("AL2023_x86_64_STANDARD", "AL2023_ARM_64_STANDARD"),
    "bottlerocket": ("BOTTLEROCKET_x86_64", "BOTTLEROCKET_ARM_64"),
    **{f"windows{year}": (f"WINDOWS_CORE_{year}_x86_64",) for year in (2019, 2022, 2025)},
}


@dataclass(frozen=True)
class NodeClass:
    spec: Json
    subnets: dict[str, Any]
    """By zone."""
    security_groups: list[str]
    images: dict[str, Json]
    """By EC2's name for the architecture."""
    role: Principal | None


def resolve(operator: Operator, item: Json) -> NodeClass:
    region, spec, vpc = operator.cluster.region, item.get("spec", {}), operator.cluster.vpc["vpcId"]
    is_auto = item["kind"] == "NodeClass"
    if not is_auto:
        operator.require("ec2:DescribeSubnets", "ec2:DescribeSecurityGroups", "ec2:DescribeInstanceTypes")
    subnets = {
        str(subnet.availability_zone): subnet
        for subnet in region.ec2.describe_subnets()
        if subnet.vpc_id == vpc and _selects(spec.get("subnetSelectorTerms"), subnet.id, "", region.ec2.tags)
    }
    groups = [
        id_
        for id_, group in GROUPS.of(region).items()
        if group["VpcId"] in (vpc, None)
        and _selects(spec.get("securityGroupSelectorTerms"), id_, group["GroupName"], region.ec2.tags)
    ]
    found = _images(
        operator, [{"alias": "bottlerocket@latest"}] if is_auto else spec.get("amiSelectorTerms", [])
    )
    for field, selected in (("subnet", subnets), ("securityGroup", groups), ("ami", found)):
        if not selected:
            raise Refused(f"its {field}SelectorTerms match nothing")
    return NodeClass(spec, subnets, groups, found, _role(operator, item))


def _selects(terms: list[Json] | None, id_: str, name: str, all_tags: dict[str, dict[str, str]]) -> bool:
    """Any one term, with all its fields."""
    tags = all_tags.get(id_, {})
    return any(
        term
        and term.get("id", id_) == id_
        and fnmatchcase(name, term.get("name", "*"))
        and all(key in tags and fnmatchcase(tags[key], value) for key, value in term.get("tags", {}).items())
        for term in terms or ()
    )


def _images(operator: Operator, terms: list[Json]) -> dict[str, Json]:
    region, version = operator.cluster.region, operator.cluster.version
    if not (terms and "alias" in terms[0]):
        found = [
            images.resolve(region, f"resolve:ssm:{t['ssmParameter']}") for t in terms if "ssmParameter" in t
        ]
        own = [term for term in terms if "ssmParameter" not in term]
        found += [
            i
            for id_, i in IMAGES.of(region).items()
            if _selects(own, id_, i.get("Name", ""), region.ec2.tags)
        ]
        return {image["Architecture"]: image for image in found}
    family, _, pinned = terms[0]["alias"].partition("@")
    number = pinned.removeprefix("v")
    release = (
        None if pinned == "latest" else f"{number}-00000000" if "." in number else f"{version}.1-{number}"
    )
    flavours = [images.FLAVOURS[kind] for kind in _AMI_TYPES.get(family, ())]
    return {
        f.architecture: images.published(region, f, version, release)
        for f in flavours
        if f.exists_for(version)
    }


def _profile_name(operator: Operator, item: Json) -> str:
    return f"{operator.cluster_name}_{digest([operator.cluster.region.name, name_of(item)])}"


def _role(operator: Operator, item: Json) -> Principal | None:
    region, spec = operator.cluster.region, item["spec"]
    if "instanceProfile" in spec:
        try:
            return roles.profile_role(region, {"Name": spec["instanceProfile"]})
        except LookupError:
            raise Refused(f"the instance profile {spec['instanceProfile']} does not exist") from None
    role = next((role for role in region.iam.roles.values() if role.name == spec.get("role")), None)
    if role is None:
        raise Refused(f"the role {spec.get('role')} does not exist")
    if item["kind"] == "EC2NodeClass":
        name = _profile_name(operator, item)
        if name not in region.iam.instance_profiles:
            operator.require("iam:CreateInstanceProfile", "iam:AddRoleToInstanceProfile", "iam:PassRole")
            region.iam.create_instance_profile(name, "/", [])
        region.iam.instance_profiles[name].roles = [role]
    return Principal(role.arn, role.id)


def remove_profile(operator: Operator, item: Json) -> None:
    """Karpenter makes one for a class that names a role."""
    profiles, name = operator.cluster.region.iam.instance_profiles, _profile_name(operator, item)
    if item["kind"] == "EC2NodeClass" and name in profiles:
        operator.require("iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile")
        del profiles[name]
