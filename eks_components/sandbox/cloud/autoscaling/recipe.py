"""What an instance is launched from, checked as EC2 checks it at launch."""

from contextlib import suppress
from dataclasses import dataclass

from eks_components.sandbox.cloud.autoscaling import launch_configurations
from eks_components.sandbox.cloud.autoscaling.homes import HOMES, Home
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.ec2 import images, instances, launch_templates, requirements
from eks_components.sandbox.cloud.ec2.occupants import Instance
from eks_components.sandbox.cloud.ec2.tables import GROUPS, RESERVATIONS
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal, user_data
from eks_components.sandbox.kube.kubelet import BootFailure

_CHEAPEST = 2  # How many of the types that match a set of requirements are launched.


@dataclass(frozen=True)
class Recipe:
    template: Json | None
    """The id, name and version number of the launch template, as Auto Scaling spells them."""
    data: Json
    image: Json
    instance_types: list[str]
    role: Principal | None
    security_groups: list[str]
    cluster: Home | None

    def check(self, region: Region, subnet_ids: list[str]) -> None:
        vpcs = {region.ec2.get_subnet(id_).vpc_id for id_ in subnet_ids}
        for id_ in self.security_groups:
            if GROUPS.get(region, id_)["VpcId"] not in (None, *vpcs):
                raise AwsError(
                    "InvalidParameter", f"Security group {id_} and the subnets are in different VPCs"
                )
        if self.data.get("SecurityGroupIds") and self.data.get("NetworkInterfaces"):
            raise AwsError(
                "InvalidParameterCombination",
                "When a network interface is provided, the security groups must be a part of it.",
            )
        for name in self.instance_types:
            own, wanted = instances.hardware(name).architecture, self.image["Architecture"]
            if own != wanted:
                raise AwsError(
                    "InvalidParameterValue",
                    f"The architecture '{own}' of the instance type {name} does not match "
                    f"the architecture '{wanted}' of the specified AMI.",
                )
        self._check_references(region)

    def _check_references(self, region: Region) -> None:
        key = self.data.get("KeyName")
        if key and key not in region.ec2.key_pairs:
            raise AwsError("InvalidKeyPair.NotFound", f"The key pair '{key}' does not exist")
        if placement := self.data.get("Placement", {}).get("GroupName"):
            instances.placement_group(region, placement)
        target = self.data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
        if "CapacityReservationId" in target:
            RESERVATIONS.get(region, target["CapacityReservationId"])


@dataclass(eq=False)
class Member(Instance):
    """An instance of a fleet."""

    recipe: Recipe
    obstacle: str = ""
    is_leaving: bool = False


def template_reference(version: Json) -> Json:
    reference = {key: version[key] for key in ("LaunchTemplateId", "LaunchTemplateName")}
    return reference | {"Version": str(version["VersionNumber"])}


def template_of(group: Json) -> Json:
    """The launch template that an Auto Scaling group names, in either of its two places."""
    mixed = group.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
    found: Json | None = group.get("LaunchTemplate") or mixed.get("LaunchTemplateSpecification")
    if not found:
        raise AwsError(
            "ValidationError", "Valid requests must contain a LaunchTemplate or MixedInstancesPolicy"
        )
    return found


def subnets_of(group: Json) -> list[str]:
    return [id_.strip() for id_ in group["VPCZoneIdentifier"].split(",")]


def _source(region: Region, group: Json) -> tuple[Json | None, Json]:
    if "LaunchConfigurationName" in group:
        return None, launch_configurations.as_template_data(region, group["LaunchConfigurationName"])
    named = template_of(group)
    template = launch_templates.find(region, named.get("LaunchTemplateId"), named.get("LaunchTemplateName"))
    version = launch_templates.version_of(template, named.get("Version"))
    return template_reference(version), version["LaunchTemplateData"]


def for_group(region: Region, group: Json) -> Recipe:
    """The recipe of a self-managed Auto Scaling group."""
    template, data = _source(region, group)
    overrides = group.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {}).get("Overrides", [])
    types = [item["InstanceType"] for item in overrides or [data] if "InstanceType" in item]
    wanted = [item["InstanceRequirements"] for item in overrides or [data] if "InstanceRequirements" in item]
    if types and wanted:
        raise AwsError("InvalidParameterCombination", "Specify instance types or requirements, not both")
    if not (types or wanted) or "ImageId" not in data:
        raise AwsError("MissingParameter", "The request must contain an ImageId and an InstanceType")
    if "MixedInstancesPolicy" in group and data.get("InstanceMarketOptions", {}).get("MarketType") == "spot":
        raise AwsError("InvalidQueryParameter", "A template that requests Spot cannot have a mixed policy")
    try:
        role = (
            roles.profile_role(region, data["IamInstanceProfile"]) if "IamInstanceProfile" in data else None
        )
    except LookupError as name:
        raise AwsError("InvalidParameterValue", f"Invalid IAM Instance Profile {name}") from None
    image = images.resolve(region, data["ImageId"])
    for each in wanted:
        types += requirements.matching(each, image["Architecture"])[:_CHEAPEST]
    if not types:
        raise AwsError("InvalidParameterValue", "No instance type matches the requirements and the image")
    return Recipe(
        template=template,
        data=data,
        image=image,
        instance_types=types,
        role=role,
        security_groups=launch_templates.security_groups(data),
        cluster=_cluster_named_in(region, image, launch_templates.user_data(data)),
    )


def _cluster_named_in(region: Region, image: Json, data: bytes) -> Home | None:
    """Whose network the instance needs. Whether it really joins is for the Kubernetes side to say."""
    with suppress(BootFailure):  # Reading undoes gzip and base64. What cannot boot is searched as it is.
        kubelet = user_data.read(image.get("Os") or user_data.guess_os(data), data)
        data = f"{kubelet.cluster} {kubelet.endpoint}".encode()
    named = [cluster for cluster in HOMES.of(region).values() if cluster.name.encode() in data]
    return max(named, key=lambda c: (c.record["endpoint"].encode() in data, len(c.name)), default=None)
